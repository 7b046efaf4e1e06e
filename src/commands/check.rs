//! `retrocheck check`: today's annotations on every stored run.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use retrocheck_spec::Spec;

use crate::Status;
use crate::batch::Batch;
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

    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every violating run in the text report, and not just the first 20 for each assertion
    #[arg(long)]
    all: bool,

    /// How many runs to check at once [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(options: &Options) -> Result<Status> {
    let spec = read_annotations(&options.paths)?;
    let Stored { store, runs, problems } =
        options.store.open().inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    let verdicts = Batch::prepare(&spec, &store, &runs, &problems, options.jobs).and_then(|batch| {
        let results = batch.check();
        match options.format {
            Format::Text => {
                let listed = batch.explain(&results, if options.all { usize::MAX } else { LISTED_RUNS });
                terminal::to_stdout(|out| text::write(out, &results, &listed))?;
            }
            Format::Jsonl => terminal::to_stdout(|out| jsonl::write(out, &results))?,
        }
        Ok(if results.any_violated() { Status::Failure } else { Status::Success })
    });
    // Even if binding failed: a build that could not be read may be the one that has the name.
    if problems.report() { verdicts.map(|_| Status::Error) } else { verdicts }
}

/// Mistakes wait for binding, so that the user gets them together with those that only a build shows.
fn read_annotations(paths: &[PathBuf]) -> Result<Spec> {
    let spec = retrocheck_spec::read_despite_mistakes(paths);
    terminal::diagnostics(spec.warnings());
    if spec.assertions().is_empty() {
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        let paths: Vec<String> = paths.iter().map(|path| format!("`{}`", path.display())).collect();
        bail!(Advice::new(
            format!("found no assertion in {}", paths.join(", ")),
            "write one as a comment in the C source, such as `//@ assert name: x > 0;`, or name the files that have them",
        ));
    }
    Ok(spec)
}
