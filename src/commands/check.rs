//! `retrocheck check`: today's annotations on every stored run.

use std::hash::Hash;

use anyhow::{Context, Result};
use retrocheck_spec::{Reading, Spec};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Status;
use crate::annotations::AnnotationOptions;
use crate::batch::{self, Batch, CheckOptions};
use crate::report::shards::{self, End};
use crate::report::{ReportFormat, ReportOptions};
use crate::selection::{Selection, Shard};
use crate::store::{StoreOptions, Stored};
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationOptions,

    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    selection: Selection,

    /// Check only the Kth of N shares of the runs; `merge` joins their JSON Lines
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// List each failing visit with the value of this expression there, such as patient->id. May be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Vec<String>,

    #[command(flatten)]
    report: ReportOptions,

    #[command(flatten)]
    batch: CheckOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    options.report.destination.check_output()?;
    let spec = options.annotations.read(Reading { shown: options.show.clone(), ..Reading::default() })?;
    let stored = options.store.read_even_if_all_missing(&options.selection, |store| batch::list(store, &options.batch));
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
    batch.check_shown(&options.show)?;
    let (mut results, report) = (batch.check(), &options.report);
    let shard = options.shard.filter(|_| report.destination.format() == ReportFormat::Jsonl);
    batch.survey(&mut results, report.survey(shard.is_some()));
    let listed = batch.explain(&results, report.listed_runs(shard.is_some(), !options.show.is_empty()));
    match shard {
        Some(shard) => {
            let end = End::new(question(spec, options)?, &results, &stored.problems);
            report.destination.send(|out| shards::write(out, &results, &listed, shard, end))?;
        }
        None => report.write(&results, &listed, &stored.problems)?,
    }
    Ok(options.report.status(&results))
}

/// Paths do not count, since each machine may have its own checkout.
fn question(spec: &Spec, options: &Options) -> Result<String> {
    let mut hasher = Xxh3Default::new();
    (options.selection.describe(), &options.show).hash(&mut hasher);
    spec.assertions().iter().for_each(|assertion| (&assertion.name, &assertion.text).hash(&mut hasher));
    for path in spec.paths().iter().filter(|path| spec.is_annotated(path)) {
        std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.digest()))
}
