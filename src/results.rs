//! What a batch found, as the reports read it.

use std::sync::Arc;
use std::time::SystemTime;

use retrocheck_replay::story::FailedVisit;
use retrocheck_replay::{Fact, Finding, Reason, Verdict, Verification};
use retrocheck_spec::{Assertion, Diagnostics};
use retrocheck_traces::{Run, RunId};
use serde::{Deserialize, Serialize};

use crate::Status;
use crate::missing::MissingRuns;
use crate::survey::Survey;
use crate::terminal::number;

pub struct Results<'a> {
    pub assertions: &'a [Assertion],
    pub builds: Vec<CheckedBuild>,
    /// Oldest first.
    pub runs: Vec<CheckedRun>,
    pub missing: MissingRuns,
    pub survey: Survey,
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
    /// It was kept as one in so many runs.
    pub one_in: u64,
    /// An index into [`Results::builds`].
    pub build: usize,
    /// One for each assertion. Runs with the same answers share them.
    pub answers: Arc<[Answer]>,
    /// An index into [`Survey::courses`], if the run was surveyed.
    pub course: Option<u32>,
}

impl CheckedRun {
    /// Stands for something other than a stored run, so that the reports can tell of it.
    pub fn imagined(label: &str, answers: Arc<[Answer]>) -> Self {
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
            course: None,
        }
    }

    pub fn of(run: &Run, build: usize, answers: Arc<[Answer]>) -> Self {
        let Run { id, seq, started, complete, one_in, .. } = *run;
        Self { id, label: run.label.clone(), seq, started, complete, one_in, build, answers, course: None }
    }
}

/// What one run says of one assertion.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer {
    pub verdict: Verdict,
    /// Why, for `unknown`.
    pub reason: Option<Box<str>>,
    /// As [`Finding::false_premises`].
    pub false_premises: u32,
}

impl Answer {
    pub fn of(verdict: Verdict) -> Self {
        Self { verdict, reason: None, false_premises: 0 }
    }

    pub fn unknown(reason: impl Into<Box<str>>) -> Self {
        Self { reason: Some(reason.into()), ..Self::of(Verdict::Unknown) }
    }
}

impl From<&Finding> for Answer {
    fn from(finding: &Finding) -> Self {
        let reason = finding.reason.as_ref().map(|reason| reason.to_string().into());
        Self { verdict: finding.verdict, reason, false_premises: finding.false_premises }
    }
}

/// A violating run that a report lists.
pub struct Violation {
    /// An index into [`Results::runs`].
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
    /// Of the expressions that were asked for, each as C.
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

impl ShownVisit {
    pub fn cells(&self) -> [String; 4] {
        let doubt = if self.certain { "" } else { "may fail" };
        [
            format!("visit {}", number(self.visit as usize)),
            doubt.to_owned(),
            self.shown.join(", "),
            self.values.join(", "),
        ]
    }
}

impl<'a> Results<'a> {
    pub fn of_one_build(assertions: &'a [Assertion], build: CheckedBuild, runs: Vec<CheckedRun>) -> Self {
        let (missing, survey, warnings) = Default::default();
        Self { assertions, builds: vec![build], runs, missing, survey, warnings }
    }

    /// The indices of the runs in which an assertion has that verdict.
    pub fn runs_with(&self, assertion: usize, verdict: Verdict) -> impl Iterator<Item = usize> {
        (0..self.runs.len()).filter(move |&run| self.runs[run].answers[assertion].verdict == verdict)
    }

    /// Whether an assertion that holds has an implication whose premise was never true in any run.
    pub fn is_vacuous(&self, assertion: usize) -> bool {
        let answers = self.runs.iter().map(|run| &run.answers[assertion]);
        let reached = answers.filter(|answer| answer.verdict != Verdict::Unreached);
        // The checker writes implications too, as for a set, and those are none of the user's concern.
        ["==>", "⇒", "⟹"].iter().any(|arrow| self.assertions[assertion].text.replace("<==>", "").contains(arrow))
            && reached.map(|answer| answer.false_premises).reduce(|a, b| a & b).is_some_and(|common| common != 0)
    }

    /// `failing` has the verdicts that fail a check. Assertions that are warnings or notes do not count.
    pub fn status(&self, failing: &[Verdict]) -> Status {
        let binding = || (0..self.assertions.len()).filter(|&it| self.assertions[it].severity().is_none());
        let verdicts = |assertion: usize| self.runs.iter().map(move |run| run.answers[assertion].verdict);
        let is_unanswered = |assertion| {
            verdicts(assertion).all(|verdict| matches!(verdict, Verdict::Unknown | Verdict::Unreached))
                && verdicts(assertion).any(|verdict| verdict == Verdict::Unknown)
        };
        if binding().flat_map(verdicts).any(|verdict| failing.contains(&verdict)) {
            Status::Failure
        } else if self.missing.any() || binding().any(is_unanswered) {
            Status::Hole
        } else {
            Status::Success
        }
    }
}

/// How the replay of a run with no assertions went, or why there was none.
pub type Replay = Result<Arc<Replayed>, Arc<str>>;

/// A [`Verification`] in words.
#[derive(Serialize, Deserialize)]
pub struct Replayed {
    stops: Vec<String>,
    has_memory_error: bool,
    cuts: Vec<String>,
    losses: Vec<((String, String), u64)>,
}

impl From<Verification> for Replayed {
    fn from(Verification { stops, cuts, losses }: Verification) -> Self {
        let losses = losses.into_iter().map(|((at, loss), times)| ((at, loss.to_string()), times)).collect();
        let has_memory_error = stops.iter().any(|stop| matches!(stop, Reason::MemoryError { .. }));
        Self { has_memory_error, stops: stops.iter().map(ToString::to_string).collect(), cuts, losses }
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

    pub fn has_memory_error(&self) -> bool {
        self.replay.as_ref().is_ok_and(|replay| replay.has_memory_error)
    }

    pub fn cuts(&self) -> &[String] {
        self.replay.as_ref().map_or(&[], |replay| &replay.cuts)
    }

    /// Each file and line with what was forgotten there, and how often.
    pub fn losses(&self) -> impl Iterator<Item = (&(String, String), u64)> {
        self.replay.iter().flat_map(|replay| &replay.losses).map(|(loss, times)| (loss, *times))
    }
}
