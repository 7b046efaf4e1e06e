//! Why a task has no result.

use std::fmt::{self, Display};
use std::time::Duration;

use indicatif::BinaryBytes;
use retrocheck_traces::StoreError;
use serde::{Deserialize, Serialize};

use crate::store::Problems;
use crate::wording::describe;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TaskFailure {
    /// The task passed this `--timeout`.
    Time(Duration),
    /// The task passed this `--max-memory`, in bytes.
    Memory(u64),
    /// The worker died, with this signal or exit status.
    Crash(String),
    Interrupted,
    /// A file of the store is damaged.
    Damage(String),
    Error(String),
}

impl TaskFailure {
    /// A failure with the message `text`, which counts as damage if `error` does.
    pub fn of(error: &anyhow::Error, text: String) -> Self {
        if error.downcast_ref().is_some_and(StoreError::is_damage) { Self::Damage(text) } else { Self::Error(text) }
    }

    /// Adds it to the command's problems, unless it is a spent budget: that is an ordinary `unknown`.
    pub fn report(&self, problems: &Problems) {
        match self {
            Self::Time(_) | Self::Memory(_) => {}
            Self::Interrupted => problems.add("interrupted: the report has what was found so far"),
            Self::Crash(_) | Self::Damage(_) | Self::Error(_) => problems.add(self),
        }
    }
}

impl From<anyhow::Error> for TaskFailure {
    fn from(error: anyhow::Error) -> Self {
        Self::of(&error, describe(&error))
    }
}

impl std::error::Error for TaskFailure {}

impl Display for TaskFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(limit) => write!(f, "replay took more than {} s (--timeout)", limit.as_secs_f64()),
            Self::Memory(limit) => write!(f, "replay took more than {} of memory (--max-memory)", BinaryBytes(*limit)),
            Self::Crash(how) => write!(f, "replay crashed with {how}"),
            Self::Interrupted => f.write_str("interrupted before this run was replayed"),
            Self::Damage(text) | Self::Error(text) => f.write_str(text),
        }
    }
}
