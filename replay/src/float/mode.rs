//! Arithmetic in a thread whose floating-point mode is not the one that C starts with.
//!
//! The optimiser assumes the first mode. It folds constants by that, and moves operations across the call that changes
//! it. So a result is known only if every mode that the stream has had would give the same.

use retrocheck_program::ir::{FloatOperator, FloatUnary, Numeric};
use retrocheck_program::source::FloatFormat;
use retrocheck_traces::protocol::float_mode::{FLUSHES, NARROWS, ROUNDS};

use super::known;
use crate::stop::Stop;

/// What replay knows of a thread's floating-point mode. Both fields are sets of the flags in `protocol::float_mode`.
#[derive(Clone, Copy, Default)]
pub struct FloatMode {
    /// The ways in which the mode has ever differed from the standard one.
    seen: u8,
    /// The ways of differing that would have changed a result which replay took as known.
    relied_on: u8,
}

impl FloatMode {
    pub fn any() -> Self {
        Self { seen: ROUNDS | FLUSHES | NARROWS, relied_on: 0 }
    }

    pub fn flushing() -> Self {
        Self { seen: FLUSHES, relied_on: 0 }
    }

    pub fn is_standard(self) -> bool {
        self.seen == 0
    }

    /// Notes a new mode. It fails if that would change an earlier result, which the optimiser may have moved past the
    /// change.
    pub fn change(&mut self, flags: u8) -> Result<(), Stop> {
        self.seen |= flags & (ROUNDS | FLUSHES | NARROWS);
        match self.seen & self.relied_on {
            0 => Ok(()),
            _ => Err(Stop::unsupported("a change of the floating-point mode")),
        }
    }

    /// Whether an earlier result relied on rounding to nearest, so that a further one needs no bookkeeping.
    #[inline]
    pub(crate) fn relies_on_rounding(self) -> bool {
        self.relied_on & ROUNDS != 0
    }

    /// Whether a result can be trusted that modes with these `flags` would change. If so, replay relies on it from now
    /// on.
    #[inline]
    pub(crate) fn allows(&mut self, flags: u8) -> bool {
        let is_allowed = self.seen & flags == 0;
        self.relied_on |= if is_allowed { flags } else { 0 };
        is_allowed
    }

    pub(crate) fn allows_binary(
        &mut self,
        operator: FloatOperator,
        [a, b, result]: [u128; 3],
        format: FloatFormat,
    ) -> bool {
        // The difference of equal numbers is -0 when rounding down.
        let has_open_sign =
            matches!(operator, FloatOperator::Add | FloatOperator::Sub) && magnitude(result, format) == 0;
        let rounds = has_open_sign || !known::is_exact(operator, a, b, format);
        self.allows(flag(rounds, ROUNDS) | sensitivity(&[a, b, result], format))
    }

    pub(crate) fn allows_unary(
        &mut self,
        operator: FloatUnary,
        [bits, result]: [u128; 2],
        format: FloatFormat,
    ) -> bool {
        // `round` may be compiled as an addition.
        let is_directed = matches!(operator, FloatUnary::Floor | FloatUnary::Ceiling | FloatUnary::Truncate);
        self.allows(flag(!is_directed && bits != result, ROUNDS) | sensitivity(&[bits, result], format))
    }

    pub(crate) fn allows_conversion(&mut self, [bits, result]: [u128; 2], old: Numeric, new: Numeric) -> bool {
        let of = |bits, numeric| if let Numeric::Float(format) = numeric { sensitivity(&[bits], format) } else { 0 };
        // An unsigned 0 may be converted by a subtraction.
        let rounds = matches!(new, Numeric::Float(_))
            && (known::convert(result, new, old) != Some(bits) || matches!(old, Numeric::Unsigned(_)) && bits == 0);
        self.allows(flag(rounds, ROUNDS) | of(bits, old) | of(result, new))
    }
}

fn flag(is_set: bool, flag: u8) -> u8 {
    if is_set { flag } else { 0 }
}

#[inline]
fn magnitude(bits: u128, format: FloatFormat) -> u128 {
    bits & !(1 << (format.bits() - 1))
}

pub(crate) fn is_subnormal(bits: u128, format: FloatFormat) -> bool {
    (1..format.least_normal()).contains(&magnitude(bits, format))
}

/// Whether flushing to zero may affect a number. That includes the least normal one, since a result that rounds to it
/// may have been flushed first.
#[inline]
pub(crate) fn is_tiny(bits: u128, format: FloatFormat) -> bool {
    (1..=format.least_normal()).contains(&magnitude(bits, format))
}

/// The modes besides rounding that matter to an operation with these operands and results.
fn sensitivity(values: &[u128], format: FloatFormat) -> u8 {
    flag(values.iter().any(|&bits| is_tiny(bits, format)), FLUSHES) | flag(format == FloatFormat::Extended, NARROWS)
}

/// The modes that may matter to an operation on unknown values. The operand's type comes first.
pub(crate) fn sensitivity_of(numerics: &[Numeric]) -> u8 {
    ROUNDS
        | flag(matches!(numerics[0], Numeric::Float(_)), FLUSHES)
        | flag(numerics.contains(&Numeric::Float(FloatFormat::Extended)), NARROWS)
}
