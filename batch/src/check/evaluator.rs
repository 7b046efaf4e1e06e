//! What a worker runs on a trace to get its verdicts.

use std::hash::Hash;

use anyhow::Result;
use retrocheck_monitor::{Checker, Finding};
use retrocheck_replay::Worker;
use retrocheck_traces::Trace;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::builds::BoundBuild;

/// Some assertions, loaded for one build. A plain check uses [`Checker`]; an analysis brings its own evaluator to learn
/// more about each verdict, and gets the same deduplication, caching and budgets.
pub trait TraceEvaluator<'a>: Sized {
    /// What comes with each verdict.
    type Details: Clone + Default + Eq + Hash + Serialize + DeserializeOwned;
    /// Names the details in the cache, so no two evaluators may share it. `None` if there are only verdicts.
    const DETAILS_NAME: Option<&'static str>;
    /// What the progress bar says.
    const ACTIVITY: &'static str;

    fn load(build: &'a BoundBuild<'a>, assertions: &[usize]) -> Result<Self>;

    /// Gives one finding for each loaded assertion, in order.
    fn evaluate(&self, worker: &mut Worker, trace: Trace) -> Vec<(Finding, Self::Details)>;
}

impl TraceEvaluator<'_> for Checker {
    type Details = ();
    const DETAILS_NAME: Option<&'static str> = None;
    const ACTIVITY: &'static str = "checking runs";

    fn load(build: &BoundBuild, assertions: &[usize]) -> Result<Self> {
        Ok(Self::new(&build.build, build.bound_for(assertions))?)
    }

    fn evaluate(&self, worker: &mut Worker, trace: Trace) -> Vec<(Finding, ())> {
        self.check(worker, trace, false).into_iter().map(|finding| (finding, ())).collect()
    }
}
