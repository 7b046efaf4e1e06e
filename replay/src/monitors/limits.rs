//! Where evaluation gives up. `docs/verdicts.md` states the same figures.

use retrocheck_solver::MAX_WIDTH;

/// Operators, operands and quantifier steps at one visit. Big numbers count by their size.
pub(super) const STEPS_PER_VISIT: u64 = 50_000_000;
/// New solver terms at one visit.
pub(super) const TERMS_PER_VISIT: usize = 200_000;
/// New solver terms over all visits of one assertion in one run.
pub(super) const TERMS_PER_RUN: usize = 4_000_000;
/// The size of a known integer, numerator or denominator. Any `long double` fits several times over.
pub(super) const NUMBER_BITS: u64 = 65_536;
/// A quantifier is unrolled in full if at most this many of its values may or may not be in range.
pub(super) const SMALL_RANGE: u32 = 256;
/// How far a quantifier is otherwise unrolled past the values that are certainly in range.
pub(super) const UNCERTAIN_STEPS: u32 = 64;
/// How far it is unrolled in a second replay, if the whole path shows that the range ends by then.
pub(super) const HINDSIGHT_STEPS: u32 = 8_192;
/// A pointer is read from a table for each value of an index that has at most this many.
pub(super) const POINTER_SLOTS: i128 = 64;
/// The longest left shift by an amount that is not known.
pub(super) const UNKNOWN_SHIFT: u32 = 128;

/// Why an assertion could not be evaluated exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("a visit takes more than {STEPS_PER_VISIT} steps")]
    Steps,
    #[error("a visit builds more than {TERMS_PER_VISIT} terms over unknown values")]
    VisitTerms,
    #[error("the visits build more than {TERMS_PER_RUN} terms over unknown values")]
    RunTerms,
    #[error(
        "a quantifier's range is not known at the visit, and the path does not limit it to {HINDSIGHT_STEPS} values"
    )]
    Range,
    #[error("a number takes more than {NUMBER_BITS} bits")]
    NumberSize,
    #[error("an integer that is not known at the visit may take more than {MAX_WIDTH} bits")]
    Width,
    #[error("a left shift is by an amount that is not known at the visit, and may be above {UNKNOWN_SHIFT}")]
    Shift,
    #[error("the assertion computes with a floating-point value that is not known at the visit")]
    FloatArithmetic,
    #[error("a cast to a floating-point type rounds a value that is not known at the visit")]
    Rounding,
    #[error("an infinity or a NaN is cast to an integer type")]
    NotFinite,
    #[error("a pointer may be moved by more than the address space holds")]
    PointerOffset,
    #[error("the build has no storage for a variable that the assertion names")]
    Storage,
}
