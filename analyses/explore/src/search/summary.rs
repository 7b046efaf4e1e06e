//! What the paths that were followed add up to.

use std::collections::BTreeSet;

use retrocheck_batch::results::RunAnswer;
use retrocheck_monitor::Verdict;
use serde::{Deserialize, Serialize};

use super::path_runner::PathResult;
use crate::executor::{PathEnd, PathPrefix};
use crate::inputs::InputShape;

/// How many of an assertion's smallest failing paths are kept, to be tested until one is confirmed.
const MAX_CANDIDATES: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct PathSummary {
    pub paths: u64,
    /// Why some inputs within the bound were not covered.
    pub gaps: BTreeSet<String>,
    /// In words, which values each pointer that was read was given.
    pub descriptions: BTreeSet<String>,
    /// The names of the globals that paths used.
    pub globals: BTreeSet<String>,
    pub uses_ghosts: bool,
    /// Whether paths were left when time or memory ran out.
    pub is_unfinished: bool,
    /// One for each assertion, and then one for crashes.
    assertions: Vec<AssertionSummary>,
    /// A memory error or trap on some path. What that path would do next is unknown, so no assertion can hold.
    fault: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct AssertionSummary {
    /// How many paths reach the assertion.
    visits: u64,
    /// Why it is `unknown` on some path.
    unresolved: Option<String>,
    /// The paths on which it may fail, the smallest input first.
    candidates: Vec<CandidateFailure>,
}

/// A path on which something may fail.
#[derive(Clone, Serialize, Deserialize)]
pub struct CandidateFailure {
    pub shape: InputShape,
    pub choices: PathPrefix,
    pub crash: Option<String>,
    /// Each `requires` that the path's inputs need not meet.
    pub open_preconditions: Vec<usize>,
}

impl AssertionSummary {
    fn is_proved(&self) -> bool {
        self.unresolved.is_none() && self.candidates.is_empty()
    }

    fn consider(&mut self, candidates: impl IntoIterator<Item = CandidateFailure>) {
        self.candidates.extend(candidates);
        self.candidates
            .sort_by_cached_key(|it| (it.shape.size(), it.choices.len(), it.shape.clone(), it.choices.clone()));
        self.candidates.truncate(MAX_CANDIDATES);
    }
}

impl PathSummary {
    pub fn new(assertions: usize) -> Self {
        let assertions = vec![AssertionSummary::default(); assertions + 1];
        Self {
            paths: 0,
            gaps: BTreeSet::new(),
            descriptions: BTreeSet::new(),
            globals: BTreeSet::new(),
            uses_ghosts: false,
            is_unfinished: false,
            assertions,
            fault: None,
        }
    }

    pub fn add(&mut self, shape: &InputShape, PathResult { path, ending, findings }: &PathResult) {
        self.gaps.extend(path.is_partial.then(|| "only the least values of a size or an index were tried".to_owned()));
        self.gaps.extend(path.gaps.iter().filter(|_| !matches!(ending, PathEnd::NeedsPointer(_))).cloned());
        self.globals.extend(path.globals.iter().cloned());
        self.uses_ghosts |= path.uses_ghosts;
        self.descriptions.extend(path.allocates.then(|| "allocation: never fails".to_owned()));
        self.descriptions.extend(path.frees_node.then(|| "the nodes that it frees: always from malloc".to_owned()));
        let mut candidate = CandidateFailure {
            shape: shape.clone(),
            choices: path.choices.clone(),
            crash: None,
            open_preconditions: path.open_preconditions.clone(),
        };
        match ending {
            PathEnd::Impossible | PathEnd::NeedsPointer(_) => return,
            PathEnd::Normal => {}
            PathEnd::Unfollowed(why) => drop(self.gaps.insert(why.clone())),
            PathEnd::Aborted(how) | PathEnd::Fault(how) => {
                candidate.crash = Some(how.clone());
                self.fault = self.fault.take().or(matches!(ending, PathEnd::Fault(_)).then(|| how.clone()));
                let crashes = self.assertions.last_mut().expect("there is one for crashes");
                crashes.visits += 1;
                crashes.consider([candidate.clone()]);
            }
        }
        self.paths += 1;
        for (assertion_summary, finding) in self.assertions.iter_mut().zip(findings) {
            assertion_summary.visits += u64::from(finding.verdict != Verdict::Unreached);
            assertion_summary.unresolved =
                assertion_summary.unresolved.take().or_else(|| finding.reason.as_ref().map(ToString::to_string));
            // An assertion that is `unknown` on symbolic values may still fail on the concrete ones of a test.
            if !matches!(finding.verdict, Verdict::Holds | Verdict::Unreached) {
                assertion_summary.consider([candidate.clone()]);
            }
        }
    }

    pub fn give_up(&mut self, why: String) {
        self.is_unfinished = true;
        self.gaps.insert(why);
    }

    pub fn merge(&mut self, other: Self) {
        self.paths += other.paths;
        self.gaps.extend(other.gaps);
        self.descriptions.extend(other.descriptions);
        self.globals.extend(other.globals);
        self.uses_ghosts |= other.uses_ghosts;
        self.fault = self.fault.take().into_iter().chain(other.fault).min();
        for (assertion_summary, other) in self.assertions.iter_mut().zip(other.assertions) {
            assertion_summary.visits += other.visits;
            assertion_summary.unresolved =
                assertion_summary.unresolved.take().into_iter().chain(other.unresolved).min();
            assertion_summary.consider(other.candidates);
        }
    }

    /// Whether no input was left out and no path had a fault, without which no assertion can be proved.
    pub fn is_exhaustive(&self) -> bool {
        self.gaps.is_empty() && self.fault.is_none()
    }

    /// Whether this proves every assertion that `narrower`, an exploration of fewer inputs, proves.
    pub fn confirms(&self, narrower: &Self) -> bool {
        let mut assertions = self.assertions.iter().zip(&narrower.assertions);
        self.is_exhaustive()
            && assertions.all(|(assertion_summary, narrower)| assertion_summary.is_proved() || !narrower.is_proved())
    }

    /// Takes the counts of an exploration that confirms this one. The candidates stay, since a test can reproduce them.
    pub fn widen(&mut self, wider: Self) {
        self.paths = wider.paths;
        self.assertions
            .iter_mut()
            .zip(wider.assertions)
            .for_each(|(assertion_summary, wider)| assertion_summary.visits = wider.visits);
        self.descriptions.extend(wider.descriptions);
        self.globals.extend(wider.globals);
    }

    /// Here and below, the assertion `None` stands for crashes.
    fn assertion_summary(&self, assertion: Option<usize>) -> &AssertionSummary {
        &self.assertions[assertion.unwrap_or(self.assertions.len() - 1)]
    }

    pub fn may_crash(&self) -> bool {
        self.assertion_summary(None).visits > 0
    }

    pub fn visits(&self, assertion: Option<usize>) -> u64 {
        self.assertion_summary(assertion).visits
    }

    pub fn candidates(&self, assertion: Option<usize>) -> &[CandidateFailure] {
        &self.assertion_summary(assertion).candidates
    }

    /// The verdict of an assertion for which no test confirmed a failure.
    pub fn answer(&self, assertion: Option<usize>) -> RunAnswer {
        let AssertionSummary { visits, unresolved, candidates } = self.assertion_summary(assertion);
        match (unresolved, self.gaps.first(), &self.fault) {
            (Some(unresolved), ..) => RunAnswer::unknown(unresolved.clone()),
            _ if !candidates.is_empty() => RunAnswer::of(Verdict::Possible),
            (_, Some(_), _) => {
                RunAnswer::unknown("no path that was followed fails it, but the bound was not exhausted")
            }
            (_, _, Some(fault)) => RunAnswer::unknown(format!("no path fails it, but on some {fault}")),
            _ => RunAnswer::of(if *visits > 0 { Verdict::Holds } else { Verdict::Unreached }),
        }
    }
}
