//! Why a report's assertions are `possible`, as one run of each shows it.

use anyhow::Result;
use retrocheck_batch::results::CheckResults;
use retrocheck_batch::{Batch, BoundBuild, TraceEvaluator};
use retrocheck_monitor::{Checker, Finding, OpenValue, Verdict};
use retrocheck_replay::Worker;
use retrocheck_traces::{RunId, Trace};
use serde::{Deserialize, Serialize};

/// A run that stands for those in which an assertion is `possible`.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenRun {
    pub assertion: usize,
    pub run: RunId,
    pub values: Vec<OpenValue>,
}

/// For each assertion and each level of recording, the first run in which it is `possible`. Only those are replayed
/// again.
pub fn list_open_runs(batch: &Batch, results: &CheckResults) -> Vec<OpenRun> {
    let mut pairs = Vec::new();
    for assertion in 0..batch.assertions().len() {
        for has_inputs in [false, true] {
            let is_at_level = |&run: &usize| results.builds[results.runs[run].build].has_inputs == has_inputs;
            pairs.extend(results.runs_with(assertion, Verdict::Possible).find(is_at_level).map(|run| (run, assertion)));
        }
    }
    let found = pairs.iter().zip(batch.details::<CauseFinder>(&pairs));
    found.map(|(&(run, assertion), values)| OpenRun { assertion, run: results.runs[run].id, values }).collect()
}

struct CauseFinder(Checker);

impl TraceEvaluator<'_> for CauseFinder {
    type Details = Vec<OpenValue>;
    const DETAILS_NAME: Option<&'static str> = Some("open values");
    const ACTIVITY: &'static str = "finding causes";

    fn load(build: &BoundBuild, assertions: &[usize]) -> Result<Self> {
        Checker::load(build, assertions).map(Self)
    }

    fn evaluate(&self, worker: &mut Worker, trace: Trace) -> Vec<(Finding, Vec<OpenValue>)> {
        let with_values = |mut finding: Finding| {
            let values = std::mem::take(&mut finding.open);
            (finding, values)
        };
        self.0.check_with_causes(worker, trace).into_iter().map(with_values).collect()
    }
}
