//! `retrocheck check`: today's annotations on every stored run.

use std::hash::Hash;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use retrocheck_spec::{Reading, Spec};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Status;
use crate::batch::{self, Batch, CheckOptions};
use crate::choice::Choice;
use crate::report::shards::{self, End};
use crate::report::{Format, ReportOptions};
use crate::selection::{Selection, Shard};
use crate::store::{StoreOptions, Stored};
use crate::terminal::{self, Advice};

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

    #[command(flatten)]
    selection: Selection,

    /// Check only the Kth of N shares of the runs; `merge` joins their JSON Lines
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    report: ReportOptions,

    #[command(flatten)]
    batch: CheckOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    let spec = read_annotations(options)?;
    let stored = options.store.read(&options.selection, |store| batch::list(store, &options.batch));
    let mut stored = stored.inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    if let Some(shard) = options.shard {
        // The builds stay, so that annotations bind as they would without shards.
        stored.runs.retain(|run| shard.has(run.id));
    }
    let status = check(options, &spec, &stored);
    // Even if binding failed: a build that could not be read may be the one that has the name.
    let has_problems = stored.problems.report();
    // The process is about to end, and freeing a large listing takes a tenth of a check that the cache answers.
    std::mem::forget(stored);
    if has_problems { status.map(|_| Status::Error) } else { status }
}

fn check(options: &Options, spec: &Spec, stored: &Stored) -> Result<Status> {
    let batch = Batch::prepare(spec, stored, &options.batch)?;
    let results = batch.check();
    match options.shard.filter(|_| options.report.format == Format::Jsonl) {
        Some(shard) => {
            let listed = batch.explain(&results, options.report.listed_runs());
            let end = End {
                question: question(spec, &options.selection)?,
                assertions: spec.assertions().iter().map(Into::into).collect(),
                runs: results.runs.len(),
                errors: stored.problems.texts(),
            };
            terminal::to_stdout(|out| shards::write(out, &results, &listed, shard, end))?;
        }
        None => options.report.write(&results, |limit| batch.explain(&results, limit))?,
    }
    Ok(options.report.status(&results))
}

/// Paths do not count, since each machine may have its own checkout.
fn question(spec: &Spec, selection: &Selection) -> Result<String> {
    let mut hasher = Xxh3Default::new();
    selection.describe().hash(&mut hasher);
    spec.assertions().iter().for_each(|assertion| (&assertion.name, &assertion.text).hash(&mut hasher));
    for path in spec.paths().iter().filter(|path| spec.is_annotated(path)) {
        std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.digest()))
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
