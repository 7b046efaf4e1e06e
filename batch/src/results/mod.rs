//! What a batch found, as the reports read it.

mod counts;
mod verified;

use std::sync::Arc;
use std::time::SystemTime;

use retrocheck_monitor::{Finding, Verdict};
use retrocheck_spec::{Assertion, Diagnostics};
use retrocheck_traces::{Run, RunId};
use serde::{Deserialize, Serialize};

use crate::store::MissingRuns;

pub use self::counts::{VerdictCounts, WORST_FIRST};
pub use self::verified::{ReplayResult, ReplayStatus, Replayed, VerifiedRun};

/// The verdict of every assertion in every run.
pub struct CheckResults<'a> {
    pub assertions: &'a [Assertion],
    pub builds: Vec<CheckedBuild>,
    /// Oldest first.
    pub runs: Vec<CheckedRun>,
    pub missing: MissingRuns,
    /// From reading the annotations, and binding them to the builds.
    pub warnings: Diagnostics,
}

#[derive(Clone)]
pub struct CheckedBuild {
    pub id: String,
    pub commit: Option<String>,
    /// Whether all of it was recorded at `inputs`.
    pub has_inputs: bool,
}

pub struct CheckedRun {
    pub id: RunId,
    pub label: Arc<str>,
    pub seq: u64,
    pub started: SystemTime,
    pub complete: bool,
    /// The `RETROCHECK_SAMPLE` that it was recorded under, or 1.
    pub one_in: u64,
    /// An index into [`CheckResults::builds`].
    pub build: usize,
    /// One for each assertion. Runs with the same answers share them.
    pub answers: Arc<[RunAnswer]>,
}

impl CheckedRun {
    /// A stand-in for a run, so that the usual reports can show verdicts that come from no stored run.
    pub fn synthetic(label: &str, answers: Arc<[RunAnswer]>) -> Self {
        let id = RunId(xxhash_rust::xxh3::xxh3_64(label.as_bytes()));
        Self {
            id,
            label: label.into(),
            seq: 0,
            started: SystemTime::now(),
            complete: true,
            one_in: 1,
            build: 0,
            answers,
        }
    }

    pub fn of(run: &Run, build: usize, answers: Arc<[RunAnswer]>) -> Self {
        let Run { id, seq, started, complete, one_in, .. } = *run;
        Self { id, label: run.label.clone(), seq, started, complete, one_in, build, answers }
    }
}

/// What one run says of one assertion.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunAnswer {
    pub verdict: Verdict,
    /// Why, for `unknown`.
    pub reason: Option<Box<str>>,
    /// As [`Finding::false_premises`].
    pub false_premises: u32,
}

impl RunAnswer {
    pub fn of(verdict: Verdict) -> Self {
        Self { verdict, reason: None, false_premises: 0 }
    }

    pub fn unknown(reason: impl Into<Box<str>>) -> Self {
        Self { reason: Some(reason.into()), ..Self::of(Verdict::Unknown) }
    }
}

impl From<&Finding> for RunAnswer {
    fn from(finding: &Finding) -> Self {
        let reason = finding.reason.as_ref().map(|reason| reason.to_string().into());
        Self { verdict: finding.verdict, reason, false_premises: finding.false_premises }
    }
}

impl<'a> CheckResults<'a> {
    pub fn of_one_build(assertions: &'a [Assertion], build: CheckedBuild, runs: Vec<CheckedRun>) -> Self {
        let (missing, warnings) = Default::default();
        Self { assertions, builds: vec![build], runs, missing, warnings }
    }

    /// The indices of the runs in which an assertion has that verdict.
    pub fn runs_with(&self, assertion: usize, verdict: Verdict) -> impl Iterator<Item = usize> {
        (0..self.runs.len()).filter(move |&run| self.runs[run].answers[assertion].verdict == verdict)
    }

    /// Whether an assertion that holds has an implication whose premise was never true in any run.
    pub fn is_vacuous(&self, assertion: usize) -> bool {
        let answers = self.runs.iter().map(|run| &run.answers[assertion]);
        let reached = answers.filter(|answer| answer.verdict != Verdict::Unreached);
        // The type checker makes implications of its own, as for a set, so only an arrow in the user's text counts.
        ["==>", "⇒", "⟹"].iter().any(|arrow| self.assertions[assertion].text.replace("<==>", "").contains(arrow))
            && reached.map(|answer| answer.false_premises).reduce(|a, b| a & b).is_some_and(|common| common != 0)
    }
}
