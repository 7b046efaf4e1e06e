//! The values with which a report's violating runs fail.

use anyhow::Result;
use retrocheck_batch::results::CheckResults;
use retrocheck_batch::{Batch, BoundBuild, TraceEvaluator};
use retrocheck_monitor::{Checker, Fact, Finding, Verdict};
use retrocheck_replay::Worker;
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use super::explainer::{Explainer, ExplanationDepth, FailedVisit};

/// A violating run that a report lists.
pub struct Violation {
    /// An index into [`CheckResults::runs`].
    pub run: usize,
    /// What the trace makes certain of the assertion's parts, each as C.
    pub values: Vec<String>,
    /// With `--show`, each visit that fails or may fail.
    pub visits: Vec<ShownVisit>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ShownVisit {
    /// Its number among the assertion's visits in the run, from 1.
    pub visit: u64,
    pub certain: bool,
    /// The values of the expressions of `--show`, each as C.
    pub shown: Vec<String>,
    pub values: Vec<String>,
}

impl From<&FailedVisit> for ShownVisit {
    fn from(failure: &FailedVisit) -> Self {
        let texts = |facts: &[Fact]| Vec::from_iter(facts.iter().map(ToString::to_string));
        let (shown, mut values) = (texts(&failure.shown), texts(&failure.facts));
        values.retain(|value| !shown.contains(value));
        Self { visit: failure.number, certain: failure.is_certain, shown, values }
    }
}

/// For each assertion, its first `limit` violating runs, with the values that their traces force.
///
/// Those values cost solver calls, so they come from a second replay of just these runs.
pub fn list_violations(batch: &Batch, results: &CheckResults, limit: usize) -> Vec<Vec<Violation>> {
    let assertions = 0..batch.assertions().len();
    let pairs_of =
        |assertion| results.runs_with(assertion, Verdict::Violated).take(limit).map(move |run| (run, assertion));
    let pairs = Vec::from_iter(assertions.clone().flat_map(pairs_of));
    let mut listed = Vec::from_iter(assertions.map(|_| Vec::new()));
    for (&(run, assertion), FailingValues { forced, visits }) in pairs.iter().zip(batch.details::<ValueFinder>(&pairs))
    {
        let values = forced.iter().map(ToString::to_string).collect();
        listed[assertion].push(Violation { run, values, visits: visits.iter().map(Into::into).collect() });
    }
    listed
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct FailingValues {
    /// What is certain at the first visit that fails.
    forced: Vec<Fact>,
    /// Empty without `--show`.
    visits: Vec<FailedVisit>,
}

enum ValueFinder<'a> {
    FirstVisit(Checker),
    /// For `--show`. It is slower, since it watches every place of the build.
    EveryVisit(Explainer<'a>),
}

impl<'a> TraceEvaluator<'a> for ValueFinder<'a> {
    type Details = FailingValues;
    const DETAILS_NAME: Option<&'static str> = Some("failing values");
    const ACTIVITY: &'static str = "finding values";

    fn load(build: &'a BoundBuild<'a>, assertions: &[usize]) -> Result<Self> {
        let bound = build.bound_for(assertions);
        let shows = bound.bindings.iter().flat_map(|binding| &binding.sites).any(|site| !site.shown.is_empty());
        Ok(match shows {
            true => Self::EveryVisit(Explainer::new(&build.build, bound)?),
            false => Self::FirstVisit(Checker::new(&build.build, bound)?),
        })
    }

    fn evaluate(&self, worker: &mut Worker, trace: Trace) -> Vec<(Finding, FailingValues)> {
        let with_values = |mut finding: Finding, visits| {
            let forced = std::mem::take(&mut finding.forced);
            (finding, FailingValues { forced, visits })
        };
        match self {
            Self::FirstVisit(checker) => {
                checker.check(worker, trace, true).into_iter().map(|it| with_values(it, Vec::new())).collect()
            }
            Self::EveryVisit(explainer) => {
                let explanations = explainer.explain(worker, &trace, ExplanationDepth::Visits);
                explanations.into_iter().map(|it| with_values(it.finding, it.failures)).collect()
            }
        }
    }
}
