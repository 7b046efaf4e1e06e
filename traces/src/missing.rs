//! Runs that happened and could not be stored.
//!
//! Each count is the name of an empty file, which a full disk or a limit on file sizes still allows.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::format::MISSING_EXTENSION;
pub use crate::format::missing::Cause;
use crate::id::ProcessId;

/// The runs that one program and its children lost for one cause.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Missing {
    /// When the first of them was lost.
    pub since: SystemTime,
    pub(crate) family: ProcessId,
    #[serde(with = "by_name")]
    pub cause: Cause,
    /// `None` if nothing was left to count them. There may then be none.
    pub count: Option<u64>,
}

impl Missing {
    /// From `FAMILY.SECONDS.CAUSE.COUNT.missing`, without its first part.
    pub(crate) fn parse(family: ProcessId, rest: &str) -> Option<Self> {
        let [seconds, cause, count, MISSING_EXTENSION] = Vec::from_iter(rest.split('.'))[..] else { return None };
        let since = UNIX_EPOCH + Duration::from_secs(seconds.parse::<u32>().ok()?.into());
        let count = Some(count.parse().ok()?).filter(|&count| count > 0);
        let missing = Self { since, family, cause: Cause::named(cause)?, count };
        (missing.name() == format!("{family}.{rest}")).then_some(missing)
    }

    /// The keeper of that log was killed, so any run of its family after the log's start may be missing.
    pub(crate) fn after_killed_keeper(log: ProcessId, started: SystemTime) -> Self {
        let seconds = started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().min(u32::MAX.into());
        Self { since: UNIX_EPOCH + Duration::from_secs(seconds), family: log, cause: Cause::KeeperKilled, count: None }
    }

    /// A keeper has not answered a reader, and may hold runs that have ended.
    pub(crate) fn behind_stalled_keeper() -> Self {
        Self { since: UNIX_EPOCH, family: ProcessId([0; 2]), cause: Cause::Stalled, count: None }
    }

    fn name(&self) -> String {
        let seconds = self.since.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let (cause, count) = (self.cause.name(), self.count.unwrap_or(0));
        format!("{}.{seconds}.{cause}.{count}.{MISSING_EXTENSION}", self.family)
    }

    pub(crate) fn path(&self, runs_folder: &Path) -> PathBuf {
        runs_folder.join(self.name())
    }

    /// Whether they are two readings of one count, as copies of a store that were made at different times have.
    pub fn is_same_count(&self, other: &Self) -> bool {
        (self.since, self.family, self.cause) == (other.since, other.family, other.cause)
    }

    /// Keeps the highest reading of each count, oldest first.
    pub fn latest(mut all: Vec<Self>) -> Vec<Self> {
        all.sort_unstable();
        all.chunk_by(Self::is_same_count).filter_map(|readings| readings.last().cloned()).collect()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DiskFull => "the disk or quota was full",
            Self::SizeLimit => "the program had a limit on file sizes",
            Self::Unwritable => "the store could not be written",
            Self::NoMemory => "the recorder had no memory for them",
            Self::NoKeeper => "the recorder could not start its keeper process",
            Self::Stalled => "the recorder's keeper process did not keep up",
            Self::KeeperKilled => "the recorder's keeper process was killed, or the machine stopped",
            Self::Overwritten => "a log was overwritten while it was being recorded",
            Self::TooManyModules => "the process loaded more libraries than a run can have",
            Self::ForkedByHandler => "a signal handler forked while it had interrupted recorded code",
        })
    }
}

mod by_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Cause;

    pub fn serialize<S: Serializer>(cause: &Cause, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(cause.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cause, D::Error> {
        Cause::named(&String::deserialize(deserializer)?).ok_or_else(|| Error::custom("this is no cause of loss"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Option<Missing> {
        Missing::parse(ProcessId([1, 2]), rest)
    }

    #[test]
    fn a_name_has_one_spelling() {
        let missing = parse("1700000000.disk-full.12.missing").unwrap();
        assert_eq!((missing.cause, missing.count), (Cause::DiskFull, Some(12)));
        assert_eq!(parse("5.keeper-killed.0.missing").unwrap().count, None);
        for name in ["5.disk-full.012.missing", "5.bad-luck.1.missing", "5.disk-full.1", "+5.disk-full.1.missing"] {
            assert_eq!(parse(name), None, "{name}");
        }
    }

    #[test]
    fn copies_of_a_count_do_not_add_up() {
        let names = ["5.disk-full.9.missing", "5.disk-full.10.missing", "5.stalled.2.missing"];
        let latest = Missing::latest(names.into_iter().filter_map(parse).collect());
        assert_eq!(Vec::from_iter(latest.iter().map(|it| it.count)), [Some(10), Some(2)]);
    }
}
