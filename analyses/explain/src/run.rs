//! Questions about one run. Each is put to a worker, so that it has the budgets of a check.

use anyhow::Result;
use retrocheck_batch::results::RunAnswer;
use retrocheck_batch::{Batch, BatchOptions, blame_build, pool, read_build};
use retrocheck_program::Build;
use retrocheck_replay::Worker;
use retrocheck_traces::{Run, Store, Trace};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::{Explainer, Explanation, ExplanationDepth, FailedVisit, FailureDetail};
use crate::tracer::Tracer;

/// An [`Explanation`] in a form that a worker can send to its parent.
#[derive(Serialize, Deserialize)]
pub struct ExplainedAssertion {
    pub answer: RunAnswer,
    pub visit_count: u64,
    pub failures: Vec<FailedVisit>,
    pub gap: Option<String>,
    pub detail: Option<FailureDetail>,
}

impl From<Explanation> for ExplainedAssertion {
    fn from(Explanation { finding, visit_count, failures, gap, detail }: Explanation) -> Self {
        Self { answer: RunAnswer::from(&finding), visit_count, failures, gap, detail }
    }
}

/// Explains each of the batch's assertions in one run, which is an index into its runs.
pub fn explain_run(batch: &Batch, run: usize, depth: ExplanationDepth) -> Result<Vec<ExplainedAssertion>> {
    let mut explained = batch.map_traces("replaying the run", &[batch.trace_of_run()[run]], |task| {
        let trace = task.trace()?;
        task.replay(
            |it| Ok(Explainer::new(&it.build, it.bound.clone())?),
            |explainer, worker| {
                explainer.explain(worker, &trace, depth).into_iter().map(ExplainedAssertion::from).collect()
            },
        )
    });
    Ok(explained.remove(0)?)
}

/// Puts a question that needs no annotations to one run. Gives the run's build with the answer.
pub fn trace_run<R: Serialize + DeserializeOwned>(
    (store, run): (&Store, &Run),
    options: &BatchOptions,
    question: impl Fn(&Tracer, &mut Worker, &Trace) -> R + Sync,
) -> Result<(Build, R)> {
    let build = read_build(store, run)?;
    let load = || blame_build(run, || Ok(Tracer::new(&build)?));
    let answer = pool::once(options, load, |tracer, worker| Ok(question(tracer, worker, &store.trace(run)?)))?;
    Ok((build, answer))
}
