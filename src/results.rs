//! The verdicts of a batch, as the reports read them.

use std::sync::Arc;

use retrocheck_replay::{Fact, Verdict};
use retrocheck_spec::Assertion;
use retrocheck_traces::Run;

pub struct Results<'a> {
    pub assertions: &'a [Assertion],
    /// Oldest first.
    pub runs: Vec<CheckedRun<'a>>,
}

pub struct CheckedRun<'a> {
    pub run: &'a Run,
    /// Whether all of its build was recorded at `inputs`.
    pub has_inputs: bool,
    /// One for each assertion. Runs with the same trace share them.
    pub answers: Arc<[Answer]>,
}

/// What one run says of one assertion.
#[derive(Clone)]
pub struct Answer {
    pub verdict: Verdict,
    /// Why, for `unknown`.
    pub reason: Option<Box<str>>,
}

/// A violating run that a report lists.
pub struct Violation<'a> {
    pub run: &'a Run,
    /// What the trace makes certain of the assertion's parts.
    pub forced: Vec<Fact>,
}

impl Results<'_> {
    /// The indices of the runs in which an assertion has that verdict.
    pub fn runs_with(&self, assertion: usize, verdict: Verdict) -> impl Iterator<Item = usize> {
        (0..self.runs.len()).filter(move |&run| self.runs[run].answers[assertion].verdict == verdict)
    }

    pub fn any_violated(&self) -> bool {
        self.runs.iter().any(|run| run.answers.iter().any(|answer| answer.verdict == Verdict::Violated))
    }
}
