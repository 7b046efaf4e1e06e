//! The error of an assumption that makes the path condition unsatisfiable.

use std::fmt;

/// No values fit the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contradiction;

impl fmt::Display for Contradiction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("no values fit the path")
    }
}

impl std::error::Error for Contradiction {}
