//! Mathematical integers, and their arithmetic where both operands are known.

use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::Operator;

use super::Relation;
use super::symbolic::{self, Bounds, Symbolic};
use crate::limits::{Limit, MAX_NUMBER_BITS};
use crate::logic;

#[derive(Clone, Debug)]
pub enum Integer {
    Small(i128),
    /// Never a value that fits `Small`.
    Big(Rc<BigInt>),
    Symbolic(Rc<Symbolic>),
}

/// How bits stand for an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub width: u32,
    pub signed: bool,
}

impl Layout {
    /// Reads the low bits as an integer. `None` if it does not fit an `i128`.
    #[inline]
    pub fn small(self, bits: u128) -> Option<i128> {
        let spare = 128 - self.width;
        if self.signed { Some((bits << spare) as i128 >> spare) } else { i128::try_from(bits << spare >> spare).ok() }
    }
}

impl From<BigInt> for Integer {
    fn from(value: BigInt) -> Self {
        value.to_i128().map_or_else(|| Self::Big(Rc::new(value)), Self::Small)
    }
}

impl Integer {
    pub const ZERO: Self = Self::Small(0);
    pub const ONE: Self = Self::Small(1);

    /// The integer in the low bits, of which the layout takes at most 128.
    #[inline]
    pub fn from_bits(bits: u128, layout: Layout) -> Self {
        layout.small(bits).map_or_else(|| BigInt::from(bits).into(), Self::Small)
    }

    pub fn from_term(solver: &mut Solver, term: Term, signed: bool) -> Self {
        let layout = Layout { width: solver.width(term), signed };
        match solver.value(term) {
            Some(bits) if layout.width <= 128 => Self::from_bits(bits, layout),
            _ => Symbolic::integer(solver, term, signed, Bounds::of(layout)),
        }
    }

    /// 1 or 0.
    pub fn from_truth(solver: &mut Solver, truth: Term) -> Self {
        match logic::known(solver, truth) {
            Some(truth) => Self::Small(truth.into()),
            None => Self::from_term(solver, truth, false),
        }
    }

    pub fn known(&self) -> Option<BigInt> {
        match self {
            Self::Small(value) => Some((*value).into()),
            Self::Big(value) => Some(BigInt::clone(value)),
            Self::Symbolic(_) => None,
        }
    }

    /// Its bounds under the path condition so far.
    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Small(value) => Bounds::point((*value).into()),
            Self::Big(value) => Bounds::point(BigInt::clone(value)),
            Self::Symbolic(symbolic) => symbolic.bounds.clone(),
        }
    }

    /// How many 64-bit words a big value takes, as a measure of the work that it causes.
    pub fn weight(&self) -> u64 {
        if let Self::Big(value) = self { value.bits() / 64 } else { 0 }
    }

    /// Its low bits in two's complement.
    pub fn bits(&self, solver: &mut Solver, width: u32) -> Term {
        match self {
            Self::Small(value) => symbolic::constant(solver, width, &(*value).into()),
            Self::Big(value) => symbolic::constant(solver, width, value),
            Self::Symbolic(symbolic) => symbolic.resized(solver, width),
        }
    }

    /// A cast to a C type of at most 128 bits.
    pub fn wrap(&self, solver: &mut Solver, layout: Layout) -> Self {
        match self {
            Self::Small(value) => Self::from_bits(*value as u128, layout),
            Self::Big(value) => Self::from_bits(symbolic::low_bits(value), layout),
            Self::Symbolic(symbolic) if symbolic.bounds.width(layout.signed) <= layout.width.into() => self.clone(),
            Self::Symbolic(symbolic) => {
                let term = symbolic.resized(solver, layout.width);
                Self::from_term(solver, term, layout.signed)
            }
        }
    }

    /// The same integer wherever it is at most `most`, and an arbitrary one elsewhere.
    pub fn trusted_up_to(&self, solver: &Solver, most: u32) -> Self {
        let Bounds { low, high } = self.bounds();
        let bounds = Bounds { low: low.min(most.into()), high: high.min(most.into()) };
        match self {
            Self::Symbolic(symbolic) => Symbolic::integer(solver, symbolic.term, symbolic.layout.signed, bounds),
            _ => bounds.low.into(),
        }
    }

    #[inline]
    pub fn apply(&self, solver: &mut Solver, operator: Operator, other: &Self) -> Result<Self, Limit> {
        if let (Self::Small(a), Self::Small(b)) = (self, other)
            && let Some(result) = apply_small(operator, *a, *b)
        {
            return Ok(Self::Small(result));
        }
        match (self.known(), other.known()) {
            (Some(a), Some(b)) => apply_big(operator, &a, &b).map(Self::from),
            _ => symbolic::apply(solver, operator, self, other),
        }
    }

    pub fn negate(&self, solver: &mut Solver) -> Result<Self, Limit> {
        Self::ZERO.apply(solver, Operator::Subtract, self)
    }

    #[inline]
    pub(crate) fn compare(&self, solver: &mut Solver, relation: Relation, other: &Self) -> Result<Term, Limit> {
        match (self, other) {
            (Self::Small(a), Self::Small(b)) => Ok(logic::constant(relation.accepts(Some(a.cmp(b))))),
            _ => symbolic::compare(solver, relation, self, other),
        }
    }

    pub fn choose(solver: &mut Solver, condition: Term, then: &Self, otherwise: &Self) -> Result<Self, Limit> {
        match logic::known(solver, condition) {
            Some(true) => Ok(then.clone()),
            Some(false) => Ok(otherwise.clone()),
            None => symbolic::choose(solver, condition, then, otherwise),
        }
    }
}

/// `None` where the result is undefined, or may not fit.
#[inline]
pub(crate) fn apply_small(operator: Operator, a: i128, b: i128) -> Option<i128> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => a.checked_div(b),
        Operator::Remainder => a.checked_rem(b),
        Operator::BitAnd => Some(a & b),
        Operator::BitOr => Some(a | b),
        Operator::BitXor => Some(a ^ b),
        Operator::ShiftLeft if (0..127).contains(&b) => a.checked_mul(1 << b),
        Operator::ShiftRight if b >= 0 => Some(a >> b.min(127)),
        Operator::ShiftLeft | Operator::ShiftRight => None,
    }
}

pub(super) fn apply_big(operator: Operator, a: &BigInt, b: &BigInt) -> Result<BigInt, Limit> {
    let amount = || if b.is_negative() { 0 } else { b.to_u64().unwrap_or(u64::MAX) };
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide | Operator::Remainder if b.is_zero() => BigInt::ZERO,
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::ShiftLeft if a.is_zero() => BigInt::ZERO,
        Operator::ShiftLeft if amount() > MAX_NUMBER_BITS => return Err(Limit::NumberSize),
        Operator::ShiftLeft => a << amount(),
        Operator::ShiftRight => a >> amount().min(a.bits()),
    };
    if result.bits() > MAX_NUMBER_BITS { Err(Limit::NumberSize) } else { Ok(result) }
}

pub(super) fn power_of_two(exponent: u64) -> BigInt {
    BigInt::one() << exponent
}
