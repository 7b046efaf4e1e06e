//! The exit status.

use std::process::ExitCode;

use retrocheck_batch::results::CheckResults;
use retrocheck_monitor::Verdict;

/// The exit status of every subcommand but `cc`, which gives the compiler's.
#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    /// A verdict is `violated` or one that `--fail-on` names, or a run does not pass `verify`.
    Failure = 1,
    Error = 2,
    /// Nothing fails, but runs are missing from the store, or no run says anything of an assertion but `unknown`.
    Hole = 3,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

impl Status {
    /// `failing` has the verdicts that fail a check. Assertions that are warnings or notes do not count.
    pub fn of(results: &CheckResults, failing: &[Verdict]) -> Self {
        let binding = || (0..results.assertions.len()).filter(|&it| results.assertions[it].severity().is_none());
        let verdicts = |assertion: usize| results.runs.iter().map(move |run| run.answers[assertion].verdict);
        let is_unanswered = |assertion| {
            verdicts(assertion).all(|verdict| matches!(verdict, Verdict::Unknown | Verdict::Unreached))
                && verdicts(assertion).any(|verdict| verdict == Verdict::Unknown)
        };
        if binding().flat_map(verdicts).any(|verdict| failing.contains(&verdict)) {
            Self::Failure
        } else if results.missing.any() || binding().any(is_unanswered) {
            Self::Hole
        } else {
            Self::Success
        }
    }
}
