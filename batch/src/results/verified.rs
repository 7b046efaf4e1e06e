//! What `verify` found of each run.

use std::sync::Arc;

use retrocheck_replay::{Interruption, Verification};
use retrocheck_traces::Run;
use serde::{Deserialize, Serialize};

/// How the replay of a run with no assertions went, or why there was none.
pub type ReplayResult = Result<Arc<Replayed>, Arc<str>>;

/// A [`Verification`] as text, which a worker can send to its parent.
#[derive(Serialize, Deserialize)]
pub struct Replayed {
    /// Why replay stopped before the end of a stream.
    stops: Vec<String>,
    has_memory_error: bool,
    /// The last place of each stream that was cut short.
    cuts: Vec<String>,
    losses: Vec<((String, String), u64)>,
}

impl From<Verification> for Replayed {
    fn from(Verification { stops, cuts, losses }: Verification) -> Self {
        let losses = losses.into_iter().map(|((at, loss), times)| ((at, loss.to_string()), times)).collect();
        let has_memory_error = stops.iter().any(|stop| matches!(stop, Interruption::MemoryError { .. }));
        Self { has_memory_error, stops: stops.iter().map(ToString::to_string).collect(), cuts, losses }
    }
}

pub struct VerifiedRun<'a> {
    pub run: &'a Run,
    pub replay: ReplayResult,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplayStatus {
    Whole,
    /// The process died or is still running, and all that it kept replays.
    CutShort,
    Failed,
}

impl VerifiedRun<'_> {
    pub fn replay_status(&self) -> ReplayStatus {
        match &self.replay {
            Ok(replay) if replay.stops.is_empty() && replay.cuts.is_empty() => ReplayStatus::Whole,
            Ok(replay) if replay.stops.is_empty() => ReplayStatus::CutShort,
            _ => ReplayStatus::Failed,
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
