//! `retrocheck show`: why one run has its verdicts.

use anyhow::{Result, ensure};
use retrocheck_replay::Verdict;
use retrocheck_replay::story::Depth;
use retrocheck_spec::{Reading, Spec};

use crate::annotations::AnnotationOptions;
use crate::batch::{self, Batch, CheckOptions};
use crate::report::explanation;
use crate::results::{CheckedRun, Results};
use crate::selection::Selection;
use crate::store::{StoreOptions, Stored};
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// The start of a run's id, or a label that only one run has
    #[arg(value_name = "RUN")]
    run: String,

    #[command(flatten)]
    annotations: AnnotationOptions,

    #[command(flatten)]
    store: StoreOptions,

    /// Add the value of this expression to each failing visit, such as patient->id. May be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Vec<String>,

    /// Explain the visit with this number, and not the first that fails
    #[arg(long, value_name = "N")]
    visit: Option<u64>,

    #[command(flatten)]
    batch: CheckOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    let spec = options.annotations.read(Reading { parts: true, shown: options.show.clone(), ..Reading::default() })?;
    let stored = options.store.read(&Selection::default(), |store| batch::list(store, &options.batch))?;
    let status = stored.find(&options.run).and_then(|run| show(options, &spec, &stored.only(&[run])));
    if stored.problems.report() { status.map(|_| Status::Error) } else { status }
}

fn show(options: &Options, spec: &Spec, stored: &Stored) -> Result<Status> {
    let batch = Batch::prepare(spec, stored, &options.batch)?;
    batch.check_shown(&options.show)?;
    let explained = batch.explain_run(0, Depth::Closeup(options.visit))?;
    if let Some(visit) = options.visit {
        ensure!(explained.iter().any(|it| it.closeup.is_some()), "no assertion fails at its visit {visit} in this run");
    }
    let run = CheckedRun::of(&stored.runs[0], 0, explained.iter().map(|it| it.answer.clone()).collect());
    let results = Results::of_one_build(spec.assertions(), batch.builds().remove(0), vec![run]);
    terminal::to_stdout(|out| {
        explanation::write(out, (&results.runs[0], &results.builds[0]), spec.assertions(), &explained)
    })?;
    Ok(results.status(&[Verdict::Violated]))
}
