//! Arithmetic in a thread whose floating-point mode is not the one that C starts with.
//!
//! The optimiser assumes the first mode. It folds constants by that, and moves operations across the call that changes
//! it. So a result is known only if every mode that the stream has had would give the same.
//! Only *strict* arithmetic, which the optimiser leaves alone, is rounded in the mode of its moment.

use retrocheck_program::ir::{FloatOperator, FloatUnary, Numeric};
use retrocheck_program::source::FloatFormat;
use retrocheck_traces::protocol::float_mode::{DOWNWARD, FLUSHES, NARROWS, NEAREST, ROUNDS, TOWARD_ZERO, UPWARD};
use rustc_apfloat::Round;

use super::{directed, known};
use crate::stop::Stop;

const ALL: u8 = ROUNDS | FLUSHES | NARROWS;

/// What replay knows of a thread's floating-point mode. The numbers are sets of the flags in `protocol::float_mode`.
#[derive(Clone, Copy)]
pub struct FloatMode {
    /// The ways in which the mode has ever differed from the standard one, or is known to later.
    seen: u8,
    /// The ways of differing that would have changed a result which replay took as known.
    relied_on: u8,
    /// The ways in which it may differ now.
    current: u8,
    /// How it rounds now, if that is known.
    direction: Option<Round>,
    /// Whether the build is of version 1, whose traces do not show the mode.
    pub(crate) is_hidden: bool,
}

impl Default for FloatMode {
    fn default() -> Self {
        Self { seen: 0, relied_on: 0, current: 0, direction: Some(Round::NearestTiesToEven), is_hidden: false }
    }
}

impl FloatMode {
    pub fn any() -> Self {
        Self { seen: ALL, current: ALL, direction: None, ..Self::default() }
    }

    pub fn flushing() -> Self {
        Self { seen: FLUSHES, current: FLUSHES, ..Self::default() }
    }

    /// Whether it is now, which is what counts for a call of libc.
    pub fn is_standard(self) -> bool {
        self.current == 0
    }

    /// Leaves open the results that modes with these flags would change.
    pub(crate) fn foresee(&mut self, flags: u8) {
        self.seen |= flags & ALL;
    }

    /// The flags that should have been foreseen.
    pub(crate) fn unforeseen(self) -> u8 {
        self.seen & self.relied_on
    }

    /// Notes a new mode. It fails if that would change an earlier result, which the optimiser may have moved past the
    /// change.
    #[inline]
    pub fn change(&mut self, flags: u8, direction: Option<u8>) -> Result<(), Stop> {
        self.foresee(flags);
        self.current = flags & ALL;
        self.direction = match direction {
            Some(NEAREST) => Some(Round::NearestTiesToEven),
            Some(DOWNWARD) => Some(Round::TowardNegative),
            Some(UPWARD) => Some(Round::TowardPositive),
            Some(TOWARD_ZERO) => Some(Round::TowardZero),
            _ => None,
        };
        if self.unforeseen() == 0 { Ok(()) } else { Err(Stop::unsupported("a change of the floating-point mode")) }
    }

    /// The result of strict arithmetic, if the mode settles it.
    pub(crate) fn strict_binary(self, operator: FloatOperator, [a, b]: [u128; 2], format: FloatFormat) -> Option<u128> {
        let result = directed::binary(operator, a, b, format, self.direction?);
        // The optimiser folds an exact difference even here, and so gives +0 where rounding down gives -0.
        let has_open_sign = self.direction == Some(Round::TowardNegative) && cancels(operator, result, format);
        (!has_open_sign && self.current & sensitivity(&[a, b, result], format) == 0).then_some(result)
    }

    /// The same for a strict conversion.
    pub(crate) fn strict_conversion(self, bits: u128, old: Numeric, new: Numeric) -> Option<u128> {
        let result = directed::convert(bits, old, new, self.direction?)?;
        let has_open_sign = self.direction == Some(Round::TowardNegative) && is_unsigned_zero(bits, old);
        let flags = sensitivity_as(bits, old) | sensitivity_as(result, new);
        (!has_open_sign && self.current & flags == 0).then_some(result)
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
        let rounds = cancels(operator, result, format) || !known::is_exact(operator, a, b, format);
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
        let rounds = matches!(new, Numeric::Float(_))
            && (known::convert(result, new, old) != Some(bits) || is_unsigned_zero(bits, old));
        self.allows(flag(rounds, ROUNDS) | sensitivity_as(bits, old) | sensitivity_as(result, new))
    }
}

/// Whether a result is the difference of equal numbers, which is -0 when rounding down.
fn cancels(operator: FloatOperator, result: u128, format: FloatFormat) -> bool {
    matches!(operator, FloatOperator::Add | FloatOperator::Sub) && magnitude(result, format) == 0
}

/// Such a number may be converted by a subtraction that cancels.
fn is_unsigned_zero(bits: u128, numeric: Numeric) -> bool {
    matches!(numeric, Numeric::Unsigned(_)) && bits == 0
}

fn sensitivity_as(bits: u128, numeric: Numeric) -> u8 {
    if let Numeric::Float(format) = numeric { sensitivity(&[bits], format) } else { 0 }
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
