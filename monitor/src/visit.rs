//! The result of evaluating an assertion once. Each term is a condition on the executions that fit the path.

use retrocheck_solver::Term;

use crate::limits::Limit;
use crate::numbers::Integer;

pub struct Visit {
    /// Where the assertion's guard is true. It can fail only there.
    pub required: Term,
    /// Where the assertion is false or undefined.
    pub fails: Term,
    /// Where `fails` is approximate, because a limit was hit and a fresh unknown took a value's place.
    pub inexact: Term,
    /// The first limit that was hit.
    pub limit: Option<Limit>,
    pub(crate) overruns: Vec<Overrun>,
}

/// A quantifier's range that may extend past the unrolling bound.
pub struct Overrun {
    /// Where the range does extend further, and no value that was tried decided the quantifier.
    pub left_open: Term,
    /// The range's last value minus the first value that was not tried.
    pub untried: Integer,
}
