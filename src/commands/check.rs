//! `retrocheck check`: today's annotations on every stored run.

use std::hash::Hash;

use anyhow::{Context, Result};
use retrocheck_batch::Batch;
use retrocheck_batch::selection::Shard;
use retrocheck_batch::store::StoredRuns;
use retrocheck_explain::{list_open_runs, list_violations, measure_coverage};
use retrocheck_spec::{ReadOptions, Spec};
use xxhash_rust::xxh3::Xxh3Default;

use crate::args::{AnnotationArgs, CachedBatchArgs, SelectionArgs, StoreArgs};
use crate::report::check::ReportArgs;
use crate::report::check::shards::{self, ShardEnd};
use crate::report::output::destination::ReportFormat;
use crate::status::Status;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationArgs,

    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    /// Check only the Kth of N shares of the runs; `merge` joins their JSON Lines
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// List each failing visit with the value of this expression there, such as patient->id. May be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Vec<String>,

    #[command(flatten)]
    report: ReportArgs,

    #[command(flatten)]
    batch: CachedBatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    options.report.destination.check_output()?;
    let spec = options
        .annotations
        .get()
        .read(ReadOptions { shown: options.show.clone(), ..ReadOptions::default() }, &Terminal)?;
    let stored =
        StoredRuns::read_even_if_all_missing(&options.store.path(), &options.selection.get(), &options.batch.options());
    let mut stored = stored.inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    if let Some(shard) = options.shard {
        // The builds stay, so that annotations bind as they would without shards.
        stored.runs.retain(|run| shard.has(run.id));
    }
    let status = check(options, &spec, &stored);
    // Problems are shown even if binding failed: a build that could not be read may be the one that has the name.
    let has_problems = terminal::problems(&stored.problems);
    // The process is about to end, and freeing a large listing takes a tenth of a check that the cache answers.
    std::mem::forget(stored);
    if has_problems { status.map(|_| Status::Error) } else { status }
}

fn check(options: &Options, spec: &Spec, stored: &StoredRuns) -> Result<Status> {
    let batch_options = options.batch.options();
    let batch = Batch::prepare(spec, stored, &batch_options)?;
    batch.check_shown(&options.show)?;
    let (results, report) = (batch.check(), &options.report);
    let shard = options.shard.filter(|_| report.destination.format() == ReportFormat::Jsonl);
    let coverage = measure_coverage(&batch, &results, report.coverage_scope(shard.is_some()));
    let listed = list_violations(&batch, &results, report.listed_runs(shard.is_some(), !options.show.is_empty()));
    let names_causes = shard.is_some() || report.destination.format() == ReportFormat::Text;
    let open = if names_causes { list_open_runs(&batch, &results) } else { Vec::new() };
    match shard {
        Some(shard) => {
            let end = ShardEnd::new(question(spec, options)?, &results, open, coverage, &stored.problems);
            report.destination.send(|out| shards::write(out, &results, &listed, shard, end))?;
        }
        None => report.write(&results, &listed, &open, &coverage, &stored.problems)?,
    }
    Ok(options.report.status(&results))
}

/// A hash of what was asked, which all shards of one check share. It leaves out paths, since each machine may have its
/// own checkout.
fn question(spec: &Spec, options: &Options) -> Result<String> {
    let mut hasher = Xxh3Default::new();
    (options.selection.get().describe(), &options.show).hash(&mut hasher);
    spec.assertions().iter().for_each(|assertion| (&assertion.name, &assertion.text).hash(&mut hasher));
    for path in spec.paths().iter().filter(|path| spec.is_annotated(path)) {
        std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.digest()))
}
