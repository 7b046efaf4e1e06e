//! Floating-point operations on bit patterns.
//!
//! Known operands give the exact IEEE result, rounded to nearest, where the [`mode`] allows. Comparisons of unknown ones
//! are exact too, and arithmetic on them is an unknown that depends only on the operands. Where such a result keeps
//! the order of an operand, comparing it is also a condition on that operand.

mod directed;
pub(crate) mod known;
pub(crate) mod mode;
mod monotone;
pub(crate) mod operation;
pub(crate) mod symbolic;

use retrocheck_program::ir::FloatOperator;
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Comparison, Solver, Term};

use self::mode::is_tiny;

pub use self::mode::FloatMode;

// The outcomes of a comparison. A predicate is a mask of those that make it true, as in LLVM.
pub(crate) const EQUAL: u8 = 1;
pub(crate) const GREATER: u8 = 2;
pub(crate) const LESS: u8 = 4;
pub(crate) const UNORDERED: u8 = 8;

/// The condition that two bit patterns, as floats, satisfy a predicate.
pub fn compare(solver: &mut Solver, format: FloatFormat, predicate: u8, a: Term, b: Term) -> Term {
    monotone::compare(solver, format, predicate, a, b)
        .unwrap_or_else(|| symbolic::compare(solver, format, predicate, a, b))
}

/// Like [`compare`], and ties the answer to the operands' own bits too, by an assumption that every execution
/// satisfies.
pub(crate) fn compare_for_path(solver: &mut Solver, format: FloatFormat, predicate: u8, a: Term, b: Term) -> Term {
    let by_bits = symbolic::compare(solver, format, predicate, a, b);
    let Some(by_origin) = monotone::compare(solver, format, predicate, a, b) else { return by_bits };
    let agree = solver.compare(Comparison::Eq, by_bits, by_origin);
    // This is true of every execution. If it fits none, the solver remembers that the path is contradictory.
    let _ = solver.assume(agree);
    by_origin
}

/// The fast path for known operands of up to 64 bits. `None` for a NaN, or where the floating-point mode may matter.
#[inline]
pub(crate) fn ordinary_binary(
    mode: FloatMode,
    operator: FloatOperator,
    [a, b]: [u64; 2],
    format: FloatFormat,
) -> Option<u64> {
    let bits = (format.bits() <= 64).then(|| known::binary(operator, a.into(), b.into(), format))?;
    let is_ordinary = !is_nan(bits, format) && ![a.into(), b.into(), bits].iter().any(|&it| is_tiny(it, format));
    (is_ordinary && mode.relies_on_rounding()).then_some(bits as u64)
}

#[inline]
pub(crate) fn is_nan(bits: u128, format: FloatFormat) -> bool {
    bits & !(1 << (format.bits() - 1)) > format.infinity()
}
