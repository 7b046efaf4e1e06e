//! What a batch found, as the reports read it.

use std::sync::Arc;
use std::time::SystemTime;

use retrocheck_replay::{Finding, Verdict, Verification};
use retrocheck_spec::Assertion;
use retrocheck_traces::{Run, RunId};
use serde::{Deserialize, Serialize};

pub struct Results<'a> {
    pub assertions: &'a [Assertion],
    pub builds: Vec<CheckedBuild>,
    /// Oldest first.
    pub runs: Vec<CheckedRun>,
}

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
    /// An index into [`Results::builds`].
    pub build: usize,
    /// One for each assertion. Runs with the same answers share them.
    pub answers: Arc<[Answer]>,
}

impl CheckedRun {
    pub fn of(run: &Run, build: usize, answers: Arc<[Answer]>) -> Self {
        let Run { id, seq, started, complete, .. } = *run;
        Self { id, label: run.label.clone(), seq, started, complete, build, answers }
    }
}

/// What one run says of one assertion.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer {
    pub verdict: Verdict,
    /// Why, for `unknown`.
    pub reason: Option<Box<str>>,
}

impl From<&Finding> for Answer {
    fn from(finding: &Finding) -> Self {
        Self { verdict: finding.verdict, reason: finding.reason.as_ref().map(|reason| reason.to_string().into()) }
    }
}

/// A violating run that a report lists.
pub struct Violation {
    /// An index into [`Results::runs`].
    pub run: usize,
    /// What the trace makes certain of the assertion's parts, each as C.
    pub values: Vec<String>,
}

impl Results<'_> {
    /// The indices of the runs in which an assertion has that verdict.
    pub fn runs_with(&self, assertion: usize, verdict: Verdict) -> impl Iterator<Item = usize> {
        (0..self.runs.len()).filter(move |&run| self.runs[run].answers[assertion].verdict == verdict)
    }

    /// Whether an assertion that is neither a warning nor a note has one of these verdicts.
    pub fn has_any(&self, verdicts: &[Verdict]) -> bool {
        let mut errors =
            (0..self.assertions.len()).filter(|&assertion| self.assertions[assertion].severity().is_none());
        errors.any(|assertion| self.runs.iter().any(|run| verdicts.contains(&run.answers[assertion].verdict)))
    }
}

/// How the replay of a run with no assertions went, or why there was none.
pub type Replay = Result<Arc<Replayed>, Arc<str>>;

/// A [`Verification`] in words.
#[derive(Serialize, Deserialize)]
pub struct Replayed {
    stops: Vec<String>,
    cuts: Vec<String>,
    losses: Vec<((String, String), u64)>,
}

impl From<Verification> for Replayed {
    fn from(Verification { stops, cuts, losses }: Verification) -> Self {
        let losses = losses.into_iter().map(|((at, loss), times)| ((at, loss.to_string()), times)).collect();
        Self { stops: stops.iter().map(ToString::to_string).collect(), cuts, losses }
    }
}

pub struct VerifiedRun<'a> {
    pub run: &'a Run,
    pub replay: Replay,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Whole,
    /// The process died or is still running, and all that it kept replays.
    CutShort,
    Failed,
}

impl VerifiedRun<'_> {
    pub fn standing(&self) -> Standing {
        match &self.replay {
            Ok(replay) if replay.stops.is_empty() && replay.cuts.is_empty() => Standing::Whole,
            Ok(replay) if replay.stops.is_empty() => Standing::CutShort,
            _ => Standing::Failed,
        }
    }

    pub fn stops(&self) -> Vec<String> {
        match &self.replay {
            Ok(replay) => replay.stops.clone(),
            Err(reason) => vec![reason.to_string()],
        }
    }

    pub fn cuts(&self) -> &[String] {
        self.replay.as_ref().map_or(&[], |replay| &replay.cuts)
    }

    /// Each file and line with what was forgotten there, and how often.
    pub fn losses(&self) -> impl Iterator<Item = (&(String, String), u64)> {
        self.replay.iter().flat_map(|replay| &replay.losses).map(|(loss, times)| (loss, *times))
    }
}
