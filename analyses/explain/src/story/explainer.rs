//! Why a run has its verdicts: each visit that fails, and one of them from close by.

use retrocheck_monitor::{Checker, Fact, Finding, Verdict};
use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::Worker;
use retrocheck_solver::Solver;
use retrocheck_spec::Bound;
use retrocheck_traces::Trace;
use serde::{Deserialize, Serialize};

use super::atlas::Atlas;
use super::closeup::Closeup;
use super::journal::{Journal, Task};
use super::tracker::Moment;

pub struct Explainer<'a> {
    checker: Checker,
    pub(super) atlas: Atlas<'a>,
    /// For each watch, its spot.
    pub(super) spots: Vec<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// No [`Explanation::closeup`].
    Visits,
    /// Of the failure with this number, or else of the first that is certain.
    Closeup(Option<u64>),
}

pub struct Explanation {
    pub finding: Finding,
    pub visit_count: u64,
    /// In order, for `violated` and `possible`.
    pub failures: Vec<FailedVisit>,
    /// Why there may be more visits than were evaluated.
    pub gap: Option<String>,
    pub closeup: Option<Closeup>,
}

/// A visit that the path does not clear.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FailedVisit {
    /// Among the assertion's visits in the run, from 1.
    pub number: u64,
    /// Whether it fails in every execution that fits the trace.
    pub is_certain: bool,
    pub moment: Option<Moment>,
    /// What the assertion read.
    pub facts: Vec<Fact>,
    /// The expressions that were asked for, where they mean something.
    pub shown: Vec<Fact>,
}

impl<'a> Explainer<'a> {
    pub fn new(build: &'a Build, bound: Bound) -> Result<Self, ProgramError> {
        let atlas = Atlas::new(build);
        let (checker, watches) = Checker::watching(build, bound, atlas.watches())?;
        let mut spots = vec![None; watches.iter().max().map_or(0, |last| last + 1)];
        watches.into_iter().enumerate().for_each(|(spot, watch)| spots[watch] = Some(spot));
        Ok(Self { checker, atlas, spots })
    }

    /// One for each assertion, in order.
    pub fn explain(&self, worker: &mut Worker, trace: &Trace, depth: Depth) -> Vec<Explanation> {
        let solver = &mut worker.solver;
        let (findings, journal) = self.replay(solver, trace, Task::List);
        let explanations =
            findings.into_iter().zip(journal.accounts).enumerate().map(|(assertion, (finding, account))| {
                let has_failures = matches!(finding.verdict, Verdict::Violated | Verdict::Possible);
                let failures = if has_failures { account.failures } else { Vec::new() };
                let first_certain = failures.iter().find(|failure| failure.is_certain);
                let forced = first_certain.map(|failure| failure.facts.clone()).unwrap_or_default();
                let chosen = match depth {
                    Depth::Visits => None,
                    Depth::Closeup(None) => first_certain.or(failures.first()),
                    Depth::Closeup(Some(number)) => failures.iter().find(|failure| failure.number == number),
                };
                let closeup = chosen.and_then(|failure| {
                    let mut closeup =
                        self.replay(solver, trace, Task::Study { assertion, visit: failure.number }).1.closeup?;
                    if failure.is_certain || (finding.verdict == Verdict::Violated && first_certain.is_none()) {
                        closeup.forcing = self.forcing(solver, trace, assertion, failure);
                    }
                    Some(closeup)
                });
                let (visit_count, gap) = (account.visits, account.gap);
                Explanation { finding: Finding { forced, ..finding }, visit_count, failures, gap, closeup }
            });
        explanations.collect()
    }

    pub(super) fn replay(&self, solver: &mut Solver, trace: &Trace, task: Task) -> (Vec<Finding>, Journal<'_>) {
        let mut journal = Journal::new(self, self.checker.assertion_count(), task);
        let findings = self.checker.inspect(solver, trace, &mut journal);
        (findings, journal)
    }
}
