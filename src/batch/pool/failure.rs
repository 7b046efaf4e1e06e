//! Why a task has no result.

use std::fmt::{self, Display};
use std::time::Duration;

use indicatif::BinaryBytes;
use retrocheck_traces::StoreError;
use serde::{Deserialize, Serialize};

use crate::store::Problems;
use crate::terminal;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Failure {
    Time(Duration),
    Memory(u64),
    /// How the worker ended.
    Crash(String),
    Interrupted,
    /// The store is at fault.
    Damage(String),
    Error(String),
}

impl Failure {
    /// Names the error as `text` does.
    pub fn of(error: &anyhow::Error, text: String) -> Self {
        if error.downcast_ref().is_some_and(StoreError::is_damage) { Self::Damage(text) } else { Self::Error(text) }
    }

    /// A spent budget is an answer. Anything else is an error of the command.
    pub fn report(&self, problems: &Problems) {
        match self {
            Self::Time(_) | Self::Memory(_) => {}
            Self::Interrupted => problems.add("interrupted: the report has what was found so far"),
            Self::Crash(_) | Self::Damage(_) | Self::Error(_) => problems.add(self),
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::of(&error, terminal::describe(&error))
    }
}

impl std::error::Error for Failure {}

impl Display for Failure {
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
