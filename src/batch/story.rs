//! Questions about one run. Each is put to a worker, so that it has the budgets of a check.

use anyhow::Result;
use retrocheck_program::Build;
use retrocheck_replay::Worker;
use retrocheck_replay::story::{Closeup, Depth, Explanation, FailedVisit, Narrator};
use retrocheck_traces::{Run, Store, Trace};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::builds::{of_build, read_build};
use super::pool::{self, Desk, Failure};
use super::{Batch, BatchOptions, CheckOptions};
use crate::results::Answer;

/// An [`Explanation`] as a worker sends it.
#[derive(Serialize, Deserialize)]
pub struct Explained {
    pub answer: Answer,
    pub visit_count: u64,
    pub failures: Vec<FailedVisit>,
    pub gap: Option<String>,
    pub closeup: Option<Closeup>,
}

impl From<Explanation> for Explained {
    fn from(Explanation { finding, visit_count, failures, gap, closeup }: Explanation) -> Self {
        Self { answer: Answer::from(&finding), visit_count, failures, gap, closeup }
    }
}

impl Batch<'_> {
    /// One for each assertion. `run` is an index into the stored runs.
    pub fn explain_run(&self, run: usize, depth: Depth) -> Result<Vec<Explained>> {
        let build = self.builds[self.twins.traces[self.twins.of_run[run]].build].as_ref().map_err(Failure::clone)?;
        let (store, run) = (&self.stored.store, &self.stored.runs[run]);
        let all = Vec::from_iter(0..self.assertions.len());
        ask(
            self.options,
            || build.explainer(&all),
            |explainer, worker| {
                Ok(explainer.explain(worker, &store.trace(run)?, depth).into_iter().map(Explained::from).collect())
            },
        )
    }
}

/// Gives the run's build too.
pub fn narrate<R: Serialize + DeserializeOwned>(
    (store, run): (&Store, &Run),
    options: &CheckOptions,
    question: impl Fn(&Narrator, &mut Worker, &Trace) -> R + Sync,
) -> Result<(Build, R)> {
    let build = read_build(store, run)?;
    let load = || of_build(run, || Ok(Narrator::new(&build)?));
    let answer = ask(&options.batch, load, |narrator, worker| Ok(question(narrator, worker, &store.trace(run)?)))?;
    Ok((build, answer))
}

pub(super) fn ask<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    load: impl Fn() -> Result<T, Failure> + Sync,
    question: impl Fn(&T, &mut Worker) -> Result<R> + Sync,
) -> Result<R> {
    let mut answer = Err(Failure::Interrupted);
    let work = |_, desk: &mut Desk<T>| desk.replay(0, &load, &question);
    pool::run(options, "replaying the run", 1, work, |done| done.into_iter().for_each(|(_, result)| answer = result));
    Ok(answer?)
}
