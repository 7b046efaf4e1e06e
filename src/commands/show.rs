//! `retrocheck show`: why one run has its verdicts.

use anyhow::{Result, ensure};
use retrocheck_batch::Batch;
use retrocheck_batch::results::{CheckResults, CheckedRun};
use retrocheck_batch::selection::Selection;
use retrocheck_batch::store::StoredRuns;
use retrocheck_explain::{ExplanationDepth, explain_run};
use retrocheck_monitor::Verdict;
use retrocheck_spec::{ReadOptions, Spec};

use crate::args::{AnnotationArgs, CachedBatchArgs, StoreArgs};
use crate::report::explanation;
use crate::status::Status;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Options {
    /// The start of a run's id, or a label that only one run has
    #[arg(value_name = "RUN")]
    run: String,

    #[command(flatten)]
    annotations: AnnotationArgs,

    #[command(flatten)]
    store: StoreArgs,

    /// Add the value of this expression to each failing visit, such as patient->id. May be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Vec<String>,

    /// Explain the visit with this number, and not the first that fails
    #[arg(long, value_name = "N")]
    visit: Option<u64>,

    #[command(flatten)]
    batch: CachedBatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    let reading = ReadOptions { parts: true, shown: options.show.clone(), ..ReadOptions::default() };
    let spec = options.annotations.get().read(reading, &Terminal)?;
    let stored = StoredRuns::read(&options.store.path(), &Selection::default(), &options.batch.options())?;
    let status = stored.find(&options.run).and_then(|run| show(options, &spec, &stored.only(&[run])));
    if terminal::problems(&stored.problems) { status.map(|_| Status::Error) } else { status }
}

fn show(options: &Options, spec: &Spec, stored: &StoredRuns) -> Result<Status> {
    let batch_options = options.batch.options();
    let batch = Batch::prepare(spec, stored, &batch_options)?;
    batch.check_shown(&options.show)?;
    let explained = explain_run(&batch, 0, ExplanationDepth::Detail(options.visit))?;
    if let Some(visit) = options.visit {
        ensure!(explained.iter().any(|it| it.detail.is_some()), "no assertion fails at its visit {visit} in this run");
    }
    let run = CheckedRun::of(&stored.runs[0], 0, explained.iter().map(|it| it.answer.clone()).collect());
    let results = CheckResults::of_one_build(spec.assertions(), batch.checked_builds().remove(0), vec![run]);
    terminal::to_stdout(|out| {
        explanation::write(out, (&results.runs[0], &results.builds[0]), spec.assertions(), &explained)
    })?;
    Ok(Status::of(&results, &[Verdict::Violated]))
}
