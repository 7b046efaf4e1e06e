//! Annotations: parse, bind to a build, type-check.

pub mod typed;

use std::path::PathBuf;

use retrocheck_program::UnitId;
use retrocheck_program::source::PlaceId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    pub name: String,
    pub file: PathBuf,
    pub line: u32,
    /// The condition as written, on one line.
    pub text: String,
}

/// Compiler-style messages.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    messages: Vec<String>,
}

impl Diagnostics {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }
}

impl std::fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.messages.iter().try_for_each(|message| formatter.write_str(message))
    }
}

impl std::error::Error for Diagnostics {}

/// The assertions as they apply to one build.
#[derive(Clone, Debug, Default)]
pub struct Bound {
    /// One for each assertion, in order.
    pub bindings: Vec<Binding>,
    pub warnings: Diagnostics,
}

/// With no sites and no doubt, the assertion is unreached.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub sites: Vec<Site>,
    /// Why the verdict is unknown, unless a site is violated.
    pub doubt: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub unit: UnitId,
    pub place: PlaceId,
    /// A boolean.
    pub condition: typed::Expr,
}
