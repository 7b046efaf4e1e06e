//! The result of evaluating an assertion once. Each term is a condition on the executions that fit the path.

use retrocheck_solver::Term;

use crate::limits::Limit;
use crate::numbers::Integer;

pub struct Visit {
    /// Where the assertion applies. It fails nowhere else.
    pub required: Term,
    /// Where the assertion is false or undefined.
    pub fails: Term,
    /// Where `fails` rests on a fresh unknown that stands in for something past a limit.
    pub inexact: Term,
    /// The first such limit.
    pub limit: Option<Limit>,
    pub(crate) overruns: Vec<Overrun>,
}

/// A range that may go on past the values that were tried.
pub struct Overrun {
    /// Where it does, and none of those decided the quantifier.
    pub left_open: Term,
    /// How far its last value is past the first that was not tried.
    pub untried: Integer,
}
