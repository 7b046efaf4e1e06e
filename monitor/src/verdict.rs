//! What a check says of one assertion in one run.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{OpenValue, Reason};

/// A verdict speaks of every execution that fits the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// None of them fails the assertion.
    Holds,
    /// All of them do, so the real one did.
    Violated,
    /// Some do and some do not.
    Possible,
    /// The assertion was never visited.
    Unreached,
    /// The check could not tell.
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Possible => "possible",
            Self::Unreached => "unreached",
            Self::Unknown => "unknown",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// Present exactly for [`Verdict::Unknown`].
    pub reason: Option<Reason>,
    /// For a violation that was checked with `wants_facts`: what is certain at the first visit that certainly fails.
    pub forced: Vec<Fact>,
    /// For [`Verdict::Possible`], if causes were asked for: why the first visit that may fail is not settled.
    pub open: Vec<OpenValue>,
    /// If it holds: a bit for each of its implications whose premise was false at every visit.
    pub false_premises: u32,
}

impl Finding {
    pub(super) fn of(verdict: Verdict) -> Self {
        Self { verdict, reason: None, forced: Vec::new(), open: Vec::new(), false_premises: 0 }
    }

    pub(super) fn unknown(reason: Reason) -> Self {
        Self { reason: Some(reason), ..Self::of(Verdict::Unknown) }
    }
}

/// Something that is true in every execution that fits the trace. It displays as C: `age == 70`, `age >= 70`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fact {
    /// A variable or a memory read, as the assertion spells it.
    pub name: String,
    pub knowledge: Knowledge,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Knowledge {
    Exactly(String),
    AtLeast(String),
    AtMost(String),
    /// Both ends are included.
    Between(String, String),
    /// It reads through a null, dangling or out-of-bounds pointer, or divides by zero.
    Unreadable,
    NotNull,
    /// Of a string whose later bytes are not known, or are too many.
    StartsWith(String),
    /// Only what was asked for by name is reported so.
    Nothing,
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match &self.knowledge {
            Knowledge::Exactly(value) => write!(f, "{name} == {value}"),
            Knowledge::AtLeast(low) => write!(f, "{name} >= {low}"),
            Knowledge::AtMost(high) => write!(f, "{name} <= {high}"),
            Knowledge::Between(low, high) => write!(f, "{low} <= {name} <= {high}"),
            Knowledge::Unreadable => write!(f, "{name} cannot be read"),
            Knowledge::NotNull => write!(f, "{name} != NULL"),
            Knowledge::StartsWith(start) => write!(f, "{name} starts with {start}"),
            Knowledge::Nothing => write!(f, "{name} is not known"),
        }
    }
}

/// The value alone, as a table shows it.
impl fmt::Display for Knowledge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(value) => f.write_str(value),
            Self::AtLeast(low) => write!(f, "{low} or more"),
            Self::AtMost(high) => write!(f, "{high} or less"),
            Self::Between(low, high) => write!(f, "{low} to {high}"),
            Self::Unreadable => f.write_str("undefined"),
            Self::NotNull => f.write_str("not NULL"),
            Self::StartsWith(start) => write!(f, "{start}..."),
            Self::Nothing => f.write_str("?"),
        }
    }
}
