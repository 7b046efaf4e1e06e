//! The runs that happened and could not be stored: how many, and why.

use std::collections::BTreeMap;
use std::fmt;

use retrocheck_traces::{Cause, Missing};
use serde::{Deserialize, Serialize};

use crate::wording::{counted, local_time};

/// Holds each count once, however many copies of a store or shards of a check brought it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Missing>", into = "Vec<Missing>")]
pub struct MissingRuns {
    /// Oldest first.
    counts: Vec<Missing>,
    /// Worked out once, since each row of a report repeats it.
    total: Option<MissingTotal>,
}

/// The sum of some counts, as reports for programs give it.
#[derive(Clone, Serialize, Deserialize)]
pub struct MissingTotal {
    pub runs: u64,
    /// Whether more runs may be missing, of which not even a count could be stored.
    pub uncounted: bool,
    pub causes: Vec<String>,
}

impl MissingTotal {
    fn of<'a>(counts: impl Iterator<Item = &'a Missing> + Clone) -> Self {
        let causes = Cause::ALL.into_iter().filter(|&cause| counts.clone().any(|it| it.cause == cause));
        Self {
            runs: counts.clone().filter_map(|it| it.count).fold(0, u64::saturating_add),
            uncounted: counts.clone().any(|it| it.count.is_none()),
            causes: causes.map(|cause| cause.name().to_owned()).collect(),
        }
    }

    /// `12 runs are missing`.
    pub fn headline(&self) -> String {
        match self.runs {
            0 => format!("{self} may be missing"),
            1 => format!("{self} is missing"),
            _ => format!("{self} are missing"),
        }
    }
}

/// `12 runs`, `at least 12 runs` or `an unknown number of runs`.
impl fmt::Display for MissingTotal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.runs, self.uncounted) {
            (0, true) => f.write_str("an unknown number of runs"),
            (runs, true) => write!(f, "at least {}", counted(runs as usize, "run")),
            (runs, false) => f.write_str(&counted(runs as usize, "run")),
        }
    }
}

impl MissingRuns {
    /// `None` if no run is missing.
    pub fn total(&self) -> Option<&MissingTotal> {
        self.total.as_ref()
    }

    pub fn any(&self) -> bool {
        self.total.is_some()
    }

    pub fn counts(&self) -> &[Missing] {
        &self.counts
    }

    /// One sentence with the total and each cause, or `None` if no run is missing.
    pub fn describe(&self) -> Option<String> {
        let mut by_cause = BTreeMap::<Cause, Vec<&Missing>>::new();
        self.counts.iter().for_each(|count| by_cause.entry(count.cause).or_default().push(count));
        let causes = by_cause.iter().map(|(cause, counts)| {
            let since = local_time(counts[0].since);
            match by_cause.len() {
                1 => format!("{cause} (since {since})"),
                _ => format!("{cause} ({}, since {since})", MissingTotal::of(counts.iter().copied())),
            }
        });
        Some(format!("{} from the store: {}", self.total()?.headline(), Vec::from_iter(causes).join("; ")))
    }
}

impl From<Vec<Missing>> for MissingRuns {
    fn from(readings: Vec<Missing>) -> Self {
        let counts = Missing::latest(readings);
        Self { total: (!counts.is_empty()).then(|| MissingTotal::of(counts.iter())), counts }
    }
}

impl From<MissingRuns> for Vec<Missing> {
    fn from(missing: MissingRuns) -> Self {
        missing.counts
    }
}
