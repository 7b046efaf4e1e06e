//! The bit patterns of C's floating-point types, and the exact values that they stand for.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer as _;
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Comparison, MAX_WIDTH, Operator, Solver, Term};
use rustc_apfloat::{Float as _, ieee};

use super::integer::power_of_two;
use super::symbolic::{constant, low_bits};
use crate::limits::Limit;

/// A known real, or one of the values that floating-point types have beside them.
#[derive(Clone, Debug, PartialEq)]
pub enum Exact {
    Finite(BigRational),
    Infinite { negative: bool },
    Nan,
}

impl Exact {
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let rank = |value: &Self| match value {
            Self::Finite(_) => Some(0),
            Self::Infinite { negative } => Some(if *negative { -1 } else { 1 }),
            Self::Nan => None,
        };
        match (self, other) {
            // Denominators are positive. This is faster than the library's comparison, which divides.
            (Self::Finite(a), Self::Finite(b)) => Some((a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))),
            _ => Some(rank(self)?.cmp(&rank(other)?)),
        }
    }
}

#[derive(Clone, Copy)]
struct Fields {
    exponent: u32,
    /// The bits after the binary point.
    fraction: u32,
    /// x87 stores the bit before the binary point too.
    stores_unit: bool,
}

impl Fields {
    fn of(format: FloatFormat) -> Self {
        Self { exponent: format.exponent_bits(), fraction: format.fraction_bits(), stores_unit: format.stores_unit() }
    }

    fn exponent_at(self) -> u32 {
        self.fraction + u32::from(self.stores_unit)
    }

    /// The exponent field of infinities and NaNs.
    fn top(self) -> u128 {
        (1 << self.exponent) - 1
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    fn pack(self, negative: bool, exponent: u128, fraction: u128) -> u128 {
        let unit = u128::from(self.stores_unit && exponent != 0) << self.fraction;
        (u128::from(negative) << self.exponent | exponent) << self.exponent_at() | unit | fraction
    }
}

/// The bits of the significand: every integer of at most this many converts exactly.
pub(super) fn precision(format: FloatFormat) -> u32 {
    format.fraction_bits() + 1
}

pub(super) fn decode(format: FloatFormat, bits: u128) -> Exact {
    let fields = Fields::of(format);
    let negative = bits >> (format.bits() - 1) & 1 != 0;
    let exponent = bits >> fields.exponent_at() & fields.top();
    let fraction = bits & ((1 << fields.fraction) - 1);
    let unit = if fields.stores_unit { bits >> fields.fraction & 1 } else { (exponent != 0).into() };
    // x87 treats an exponent without the unit bit as an invalid operand, which compares as a NaN does.
    if (exponent != 0 && unit == 0) || (exponent == fields.top() && fraction != 0) {
        return Exact::Nan;
    }
    if exponent == fields.top() {
        return Exact::Infinite { negative };
    }
    let significand = unit << fields.fraction | fraction;
    if significand == 0 {
        return Exact::Finite(BigRational::zero());
    }
    let zeros = significand.trailing_zeros();
    let odd = (significand >> zeros) as i128;
    let odd = BigInt::from(if negative { -odd } else { odd });
    let scale = exponent.max(1) as i64 - fields.bias() - i64::from(fields.fraction) + i64::from(zeros);
    Exact::Finite(BigRational::new_raw(odd << scale.max(0), power_of_two(scale.min(0).unsigned_abs())))
}

/// The nearest value of the format, with ties to even.
pub(super) fn round(format: FloatFormat, value: &Exact) -> u128 {
    let fields = Fields::of(format);
    let value = match value {
        Exact::Nan => return format.quiet_nan(),
        Exact::Infinite { negative } => return fields.pack(*negative, fields.top(), 0),
        Exact::Finite(value) if value.is_zero() => return 0,
        Exact::Finite(value) => value,
    };
    let divided_by_power = |scale: i64| (value.numer().abs() << (-scale).max(0), value.denom() << scale.max(0));
    let estimate = value.numer().bits() as i64 - value.denom().bits() as i64;
    let (numerator, denominator) = divided_by_power(estimate);
    let exponent = (estimate - i64::from(numerator < denominator)).max(1 - fields.bias());
    if exponent > fields.bias() {
        return fields.pack(value.is_negative(), fields.top(), 0);
    }
    let (numerator, denominator) = divided_by_power(exponent - i64::from(fields.fraction));
    let (significand, rest) = numerator.div_rem(&denominator);
    let up = (rest << 1u32).cmp(&denominator).then(significand.is_odd().cmp(&false)) == Ordering::Greater;
    // The unit bit adds one to the exponent field. So does a carry, which takes the largest value to infinity.
    let packed =
        (((exponent + fields.bias() - 1) as u128) << fields.fraction) + low_bits(&significand) + u128::from(up);
    fields.pack(value.is_negative(), packed >> fields.fraction, packed & ((1 << fields.fraction) - 1))
}

/// In decimal, with enough digits to tell it from its neighbours.
pub(crate) fn describe(format: FloatFormat, bits: u128) -> String {
    match format {
        FloatFormat::Half => ieee::Half::from_bits(bits).to_string(),
        FloatFormat::Single => format!("{:?}", f32::from_bits(bits as u32)),
        FloatFormat::Double => format!("{:?}", f64::from_bits(bits as u64)),
        FloatFormat::Extended => ieee::X87DoubleExtended::from_bits(bits).to_string(),
        FloatFormat::Quad => ieee::Quad::from_bits(bits).to_string(),
    }
}

pub(super) fn negate(solver: &mut Solver, format: FloatFormat, bits: Term) -> Term {
    let sign = solver.constant(format.bits(), 1 << (format.bits() - 1));
    solver.binary(Operator::Xor, bits, sign)
}

/// The same value in a format of at least as many bits.
pub(super) fn widen(solver: &mut Solver, from: FloatFormat, to: FloatFormat, bits: Term) -> Term {
    if from == to {
        return bits;
    }
    let (narrow, wide) = (Fields::of(from), Fields::of(to));
    let sign = solver.extract(bits, from.bits() - 1, 1);
    let field = solver.extract(bits, narrow.exponent_at(), narrow.exponent);
    let fraction = solver.extract(bits, 0, narrow.fraction);
    let (exponent, fraction) = if narrow.stores_unit {
        let unit = solver.extract(bits, narrow.fraction, 1);
        drop_unit(solver, narrow, field, unit, fraction)
    } else {
        rebias(solver, narrow, wide, field, fraction)
    };
    let mut result = solver.concat(sign, exponent);
    if wide.stores_unit {
        let is_zero = equals(solver, exponent, 0);
        let unit = solver.not(is_zero);
        result = solver.concat(result, unit);
    }
    let result = solver.concat(result, fraction);
    let padding = solver.constant(wide.fraction - narrow.fraction, 0);
    solver.concat(result, padding)
}

/// A signed integer that compares with `2 * n` as the float times `factor` does with `n`, for any `n` of at most
/// `magnitude_bits` bits and a sign. `factor` is positive. For a NaN the result means nothing.
pub(super) fn doubled_product(
    solver: &mut Solver,
    (format, bits): (FloatFormat, Term),
    factor: &BigInt,
    magnitude_bits: u64,
) -> Result<Term, Limit> {
    if format.stores_unit() {
        let quad = widen(solver, format, FloatFormat::Quad, bits);
        return doubled_product(solver, (FloatFormat::Quad, quad), factor, magnitude_bits);
    }
    let fields = Fields::of(format);
    let width = (u64::from(precision(format)) + factor.bits() + magnitude_bits).max(u32::BITS.into());
    let width = u32::try_from(width).ok().filter(|width| width + 2 <= MAX_WIDTH).ok_or(Limit::Width)?;
    let field = solver.extract(bits, fields.fraction, fields.exponent);
    let (small, special) = (equals(solver, field, 0), equals(solver, field, fields.top()));
    let (unit, fraction) = (solver.not(small), solver.extract(bits, 0, fields.fraction));
    let significand = solver.concat(unit, fraction);
    let (significand, factor) =
        (solver.zero_extend(significand, width), constant(solver, width, &(factor << magnitude_bits)));
    let product = solver.binary(Operator::Mul, significand, factor);

    // At this exponent the product needs no shift and is past every `n`, so it stands for all greater floats too.
    let ceiling =
        solver.constant(width, u128::from(magnitude_bits) + fields.bias() as u128 + u128::from(fields.fraction));
    let (one, exponent) = (solver.constant(width, 1), solver.zero_extend(field, width));
    let exponent = solver.choose(small, one, exponent);
    let above = solver.compare(Comparison::Ugt, exponent, ceiling);
    let above = solver.or(above, special);
    let exponent = solver.choose(above, ceiling, exponent);
    let shift = solver.binary(Operator::Sub, ceiling, exponent);
    let whole = solver.binary(Operator::LShr, product, shift);
    let restored = solver.binary(Operator::Shl, whole, shift);
    let has_rest = solver.compare(Comparison::Ne, restored, product);

    let size = solver.concat(whole, has_rest);
    let (size, zero) = (solver.zero_extend(size, width + 2), solver.constant(width + 2, 0));
    let (negative, negated) = (solver.extract(bits, format.bits() - 1, 1), solver.binary(Operator::Sub, zero, size));
    Ok(solver.choose(negative, negated, size))
}

/// x87's exponent and fraction in the IEEE format with the same range of exponents.
fn drop_unit(solver: &mut Solver, fields: Fields, field: Term, unit: Term, fraction: Term) -> (Term, Term) {
    let small = equals(solver, field, 0);
    let valid = solver.or(small, unit);
    let least = solver.zero_extend(unit, fields.exponent);
    let exponent = solver.choose(small, least, field);
    let (top, payload) = (solver.constant(fields.exponent, fields.top()), solver.constant(fields.fraction, 1));
    (solver.choose(valid, exponent, top), solver.choose(valid, fraction, payload))
}

/// The exponent and fraction in a format whose range of exponents makes every subnormal a normal number.
fn rebias(solver: &mut Solver, narrow: Fields, wide: Fields, field: Term, fraction: Term) -> (Term, Term) {
    let offset = (wide.bias() - narrow.bias()) as u128;
    let mut small_exponent = solver.constant(wide.exponent, 0);
    let mut small_fraction = fraction;
    // The highest set bit is tested last, so it wins.
    for position in 0..narrow.fraction {
        let (set, shift) = (solver.extract(fraction, position, 1), u128::from(narrow.fraction - position));
        let exponent = solver.constant(wide.exponent, offset + 1 - shift);
        let shift = solver.constant(narrow.fraction, shift);
        let shifted = solver.binary(Operator::Shl, fraction, shift);
        small_exponent = solver.choose(set, exponent, small_exponent);
        small_fraction = solver.choose(set, shifted, small_fraction);
    }
    let (small, special) = (equals(solver, field, 0), equals(solver, field, narrow.top()));
    let (extended, offset) = (solver.zero_extend(field, wide.exponent), solver.constant(wide.exponent, offset));
    let (normal, top) = (solver.binary(Operator::Add, extended, offset), solver.constant(wide.exponent, wide.top()));
    let large = solver.choose(special, top, normal);
    (solver.choose(small, small_exponent, large), solver.choose(small, small_fraction, fraction))
}

fn equals(solver: &mut Solver, term: Term, value: u128) -> Term {
    let value = solver.constant(solver.width(term), value);
    solver.compare(Comparison::Eq, term, value)
}
