//! `retrocheck check`: today's annotations on every stored run.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use retrocheck_replay::Verdict;
use retrocheck_spec::{Reading, Spec};

use crate::Status;
use crate::batch::{Batch, CheckOptions};
use crate::choice::Choice;
use crate::report::{Format, jsonl, text};
use crate::store::{StoreOptions, Stored};
use crate::terminal::{self, Advice};

/// How many violating runs the text report lists for an assertion, without `--all`.
const LISTED_RUNS: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// Source files and folders that hold the annotations
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    choice: Choice,

    /// Check C's own assert(...) statements too, as if -DNDEBUG had not removed them
    #[arg(long)]
    c_asserts: bool,

    /// Exit with status 1 on these verdicts too
    #[arg(long, value_enum, value_name = "VERDICT", value_delimiter = ',')]
    fail_on: Vec<Undecided>,

    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every violating run in the text report, and not just the first 20 for each assertion
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    batch: CheckOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Undecided {
    Possible,
    Unknown,
}

impl From<Undecided> for Verdict {
    fn from(undecided: Undecided) -> Self {
        match undecided {
            Undecided::Possible => Self::Possible,
            Undecided::Unknown => Self::Unknown,
        }
    }
}

pub fn run(options: &Options) -> Result<Status> {
    let spec = read_annotations(options)?;
    let Stored { store, runs, problems } =
        options.store.open().inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    let verdicts = Batch::prepare(&spec, &store, &runs, &problems, &options.batch).and_then(|batch| {
        let results = batch.check();
        match options.format {
            Format::Text => {
                let listed = batch.explain(&results, if options.all { usize::MAX } else { LISTED_RUNS });
                terminal::to_stdout(|out| text::write(out, &results, &listed))?;
            }
            Format::Jsonl => terminal::to_stdout(|out| jsonl::write(out, &results))?,
        }
        let failing = Vec::from_iter(options.fail_on.iter().copied().map(Verdict::from).chain([Verdict::Violated]));
        Ok(if results.has_any(&failing) { Status::Failure } else { Status::Success })
    });
    // The process is about to end, and freeing a large listing takes a tenth of a check that the cache answers.
    std::mem::forget(runs);
    // Even if binding failed: a build that could not be read may be the one that has the name.
    if problems.report() { verdicts.map(|_| Status::Error) } else { verdicts }
}

/// Mistakes wait for binding, so that the user gets them together with those that only a build shows.
fn read_annotations(options: &Options) -> Result<Spec> {
    let mut spec = retrocheck_spec::read_despite_mistakes(&options.paths, Reading { c_asserts: options.c_asserts });
    terminal::diagnostics(spec.warnings());
    if spec.assertions().is_empty() {
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        let paths: Vec<String> = options.paths.iter().map(|path| format!("`{}`", path.display())).collect();
        bail!(Advice::new(
            format!("found no assertion in {}", paths.join(", ")),
            "write one as a comment in the C source, such as `//@ assert name: x > 0;`, or name the files that have them",
        ));
    }
    options.choice.apply(&mut spec).inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    Ok(spec)
}
