//! Explains each assertion's verdict in one run, by as many replays as that takes.

use retrocheck_monitor::{Checker, Fact, Finding, Verdict};
use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::Worker;
use retrocheck_replay::memory::Journal;
use retrocheck_solver::Solver;
use retrocheck_spec::Bound;
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use super::detail::FailureDetail;
use super::inspector::{FailureInspector, InspectionTask};
use crate::call_stack::Moment;
use crate::source_map::SourceMap;

pub struct Explainer<'a> {
    checker: Checker,
    pub(super) map: SourceMap<'a>,
    /// The location of each of the checker's watches. `None` for a watch that only an assertion needs.
    pub(super) locations: Vec<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExplanationDepth {
    /// Only lists the failing visits.
    Visits,
    /// Also details one of them: the visit with this number, or else the first that certainly fails, or else the first.
    Detail(Option<u64>),
}

pub struct Explanation {
    pub finding: Finding,
    pub visit_count: u64,
    /// The visits that fail or may fail, in order. Empty unless the verdict is `violated` or `possible`.
    pub failures: Vec<FailedVisit>,
    /// Why there may be more visits than were evaluated.
    pub gap: Option<String>,
    pub detail: Option<FailureDetail>,
}

/// A visit at which the assertion fails in some execution that fits the trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FailedVisit {
    /// Its number among the assertion's visits in the run, from 1.
    pub number: u64,
    /// Whether it fails in every execution that fits the trace.
    pub is_certain: bool,
    /// `None` if it is in a function that the source map leaves out.
    pub moment: Option<Moment>,
    /// What the assertion read.
    pub facts: Vec<Fact>,
    /// The values of the expressions of `--show`, apart from those that have no meaning at this place.
    pub shown: Vec<Fact>,
}

impl<'a> Explainer<'a> {
    pub fn new(build: &'a Build, bound: Bound) -> Result<Self, ProgramError> {
        let map = SourceMap::new(build);
        let (checker, watches) = Checker::watching(build, bound, map.watches())?;
        let mut locations = vec![None; watches.iter().max().map_or(0, |last| last + 1)];
        watches.into_iter().enumerate().for_each(|(location, watch)| locations[watch] = Some(location));
        Ok(Self { checker, map, locations })
    }

    /// Gives an explanation for each assertion, in order.
    pub fn explain(&self, worker: &mut Worker, trace: &Trace, depth: ExplanationDepth) -> Vec<Explanation> {
        let solver = &mut worker.solver;
        let (findings, inspector) = self.replay(solver, trace, InspectionTask::List);
        let explanations =
            findings.into_iter().zip(inspector.results).enumerate().map(|(assertion, (finding, result))| {
                let has_failures = matches!(finding.verdict, Verdict::Violated | Verdict::Possible);
                let failures = if has_failures { result.failures } else { Vec::new() };
                let first_certain = failures.iter().find(|failure| failure.is_certain);
                let forced = first_certain.map(|failure| failure.facts.clone()).unwrap_or_default();
                let chosen = match depth {
                    ExplanationDepth::Visits => None,
                    ExplanationDepth::Detail(None) => first_certain.or(failures.first()),
                    ExplanationDepth::Detail(Some(number)) => failures.iter().find(|failure| failure.number == number),
                };
                let detail = chosen.and_then(|failure| {
                    let task =
                        InspectionTask::Detail { assertion, visit: failure.number, journal: Journal::new(trace.kind) };
                    let mut detail = self.replay(solver, trace, task).1.detail?;
                    if failure.is_certain || (finding.verdict == Verdict::Violated && first_certain.is_none()) {
                        detail.minimal_core = self.minimal_core(solver, trace, assertion, failure);
                    }
                    Some(detail)
                });
                let (visit_count, gap) = (result.visits, result.gap);
                Explanation { finding: Finding { forced, ..finding }, visit_count, failures, gap, detail }
            });
        explanations.collect()
    }

    pub(super) fn replay(
        &self,
        solver: &mut Solver,
        trace: &Trace,
        task: InspectionTask,
    ) -> (Vec<Finding>, FailureInspector<'_>) {
        let mut inspector = FailureInspector::new(self, self.checker.assertion_count(), task);
        let findings = self.checker.inspect(solver, trace, &mut inspector);
        (findings, inspector)
    }
}
