//! Integers that are not known, as bit-vector terms that are wide enough never to wrap.
//!
//! A term keeps its own width and signedness until an operation needs more. An assertion's `a < b` or `n + 1` is then
//! the very term that the program builds, which the solver can often settle without Z3.

use std::cmp::Ordering;
use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};
use retrocheck_solver::{MAX_WIDTH, Operator as Bits, Solver, Term};
use retrocheck_spec::typed::Operator;

use super::integer::{apply_big, power_of_two};
use super::{Integer, Layout, Relation};
use crate::limits::Limit;
use crate::logic;

/// The path only grows, so bounds that were read from it stay true.
#[derive(Debug)]
pub struct Symbolic {
    pub term: Term,
    pub layout: Layout,
    pub bounds: Bounds,
}

/// Both ends are included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: BigInt,
    pub high: BigInt,
}

impl Bounds {
    pub fn point(value: BigInt) -> Self {
        Self { low: value.clone(), high: value }
    }

    /// All that a layout can hold.
    pub fn of(layout: Layout) -> Self {
        let end = power_of_two((layout.width - u32::from(layout.signed)).into());
        Self { low: if layout.signed { -&end } else { BigInt::ZERO }, high: end - 1 }
    }

    fn hull(&self, other: &Self) -> Self {
        Self { low: (&self.low).min(&other.low).clone(), high: (&self.high).max(&other.high).clone() }
    }

    fn clamp(&self, value: BigInt) -> BigInt {
        value.max(self.low.clone()).min(self.high.clone())
    }

    /// The fewest bits that hold every value.
    pub fn width(&self, signed: bool) -> u64 {
        let magnitude = |value: &BigInt| if value.is_negative() { (!value).bits() } else { value.bits() };
        match signed {
            true => magnitude(&self.low).max(magnitude(&self.high)) + 1,
            false if self.low.is_negative() => u64::MAX,
            false => self.high.bits().max(1),
        }
    }
}

impl Symbolic {
    /// The integer that `term` stands for, given that it is within `bounds`.
    pub(super) fn integer(solver: &Solver, term: Term, signed: bool, mut bounds: Bounds) -> Integer {
        let layout = Layout { width: solver.width(term), signed };
        if layout.width <= 128 {
            let (low, high) = if signed {
                let (low, high) = solver.signed_range(term);
                (low.into(), high.into())
            } else {
                let (low, high) = solver.unsigned_range(term);
                (low.into(), high.into())
            };
            bounds = Bounds { low: bounds.clamp(low), high: bounds.clamp(high) };
        }
        if bounds.low == bounds.high {
            return bounds.low.into();
        }
        Integer::Symbolic(Rc::new(Self { term, layout, bounds }))
    }

    pub(super) fn resized(&self, solver: &mut Solver, width: u32) -> Term {
        match width.cmp(&self.layout.width) {
            Ordering::Less => solver.extract(self.term, 0, width),
            Ordering::Equal => self.term,
            Ordering::Greater if self.layout.signed => solver.sign_extend(self.term, width),
            Ordering::Greater => solver.zero_extend(self.term, width),
        }
    }
}

/// The low 128 bits in two's complement.
pub(super) fn low_bits(value: &BigInt) -> u128 {
    let magnitude = value.iter_u64_digits().take(2).rev().fold(0, |high, digit| high << 64 | u128::from(digit));
    if value.is_negative() { magnitude.wrapping_neg() } else { magnitude }
}

pub(super) fn constant(solver: &mut Solver, width: u32, value: &BigInt) -> Term {
    if width <= 128 {
        return solver.constant(width, low_bits(value) & u128::MAX >> (128 - width));
    }
    let high = constant(solver, width - 128, &(value >> 128));
    let low = solver.constant(128, low_bits(value));
    solver.concat(high, low)
}

/// The narrowest layout that holds `bounds` and cuts no operand's term, with the operands' signedness if it can.
fn common_layout(bounds: &Bounds, operands: [&Integer; 2]) -> Result<Layout, Limit> {
    let (mut least, mut prefer_signed) = (1, false);
    for operand in operands {
        if let Integer::Symbolic(symbolic) = operand {
            least = least.max(symbolic.layout.width.into());
            prefer_signed |= symbolic.layout.signed;
        }
    }
    let (if_signed, if_unsigned) = (bounds.width(true).max(least), bounds.width(false).max(least));
    let signed = if_signed < if_unsigned || (if_signed == if_unsigned && prefer_signed);
    let width = if_signed.min(if_unsigned);
    if width > MAX_WIDTH.into() { Err(Limit::Width) } else { Ok(Layout { width: width as u32, signed }) }
}

pub(super) fn apply(solver: &mut Solver, operator: Operator, a: &Integer, b: &Integer) -> Result<Integer, Limit> {
    use Operator::*;
    match (operator, a, b) {
        (Add | Subtract, same, Integer::Small(0))
        | (Add, Integer::Small(0), same)
        | (Multiply | Divide, same, Integer::Small(1))
        | (Multiply, Integer::Small(1), same) => return Ok(same.clone()),
        _ => {}
    }
    let (left, right) = (a.bounds(), b.bounds());
    let result = result_bounds(operator, &left, &right)?;
    if result.low == result.high {
        return Ok(result.low.into());
    }
    let held = match operator {
        // These are right modulo any power of two, so the operands may wrap as long as the result does not.
        Add | Subtract | Multiply => result.clone(),
        _ => result.hull(&left).hull(&right),
    };
    let Layout { width, signed } = common_layout(&held, [a, b])?;
    let pick = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
    let operator = match operator {
        Add => Bits::Add,
        Subtract => Bits::Sub,
        Multiply => Bits::Mul,
        Divide => pick(Bits::SDiv, Bits::UDiv),
        Remainder => pick(Bits::SRem, Bits::URem),
        BitAnd => Bits::And,
        BitOr => Bits::Or,
        BitXor => Bits::Xor,
        ShiftLeft => Bits::Shl,
        ShiftRight => pick(Bits::AShr, Bits::LShr),
    };
    let (a, b) = (a.bits(solver, width), b.bits(solver, width));
    let term = solver.binary(operator, a, b);
    Ok(Symbolic::integer(solver, term, signed, result))
}

/// Bounds on the result wherever it is defined.
fn result_bounds(operator: Operator, a: &Bounds, b: &Bounds) -> Result<Bounds, Limit> {
    use Operator::*;
    let natural = |bounds: &Bounds| !bounds.low.is_negative();
    match operator {
        Add => Ok(Bounds { low: &a.low + &b.low, high: &a.high + &b.high }),
        Subtract => Ok(Bounds { low: &a.low - &b.high, high: &a.high - &b.low }),
        ShiftLeft if b.high.to_u32().is_none_or(|amount| amount > MAX_WIDTH) => Err(Limit::Width),
        Multiply | ShiftLeft | ShiftRight => extremes(operator, a, &[b.low.clone(), b.high.clone()]),
        Divide => {
            let mut divisors = vec![b.low.clone(), b.high.clone(), b.clamp(BigInt::one()), b.clamp(-BigInt::one())];
            divisors.retain(|divisor| !divisor.is_zero());
            extremes(operator, a, &divisors)
        }
        Remainder => {
            let most = b.low.abs().max(b.high.abs()).max(BigInt::one()) - 1;
            let limits = Bounds { low: -&most, high: most };
            let dividend = a.hull(&Bounds::point(BigInt::ZERO));
            Ok(Bounds { low: limits.clamp(dividend.low), high: limits.clamp(dividend.high) })
        }
        BitAnd if let Some(high) = [a, b].into_iter().filter(|side| natural(side)).map(|side| &side.high).min() => {
            Ok(Bounds { low: BigInt::ZERO, high: high.clone() })
        }
        BitAnd | BitOr | BitXor => {
            let both = a.hull(b);
            let signed = !natural(&both);
            Ok(Bounds::of(Layout { width: both.width(signed).try_into().map_err(|_| Limit::Width)?, signed }))
        }
    }
}

/// For an operator that is monotone in its left operand, and has its extremes at one of `rights`.
fn extremes(operator: Operator, left: &Bounds, rights: &[BigInt]) -> Result<Bounds, Limit> {
    let mut found: Option<Bounds> = None;
    for right in rights {
        for end in [&left.low, &left.high] {
            let corner = Bounds::point(apply_big(operator, end, right)?);
            found = Some(found.map_or_else(|| corner.clone(), |found| found.hull(&corner)));
        }
    }
    Ok(found.unwrap_or(Bounds::point(BigInt::ZERO)))
}

pub(super) fn compare(solver: &mut Solver, relation: Relation, a: &Integer, b: &Integer) -> Result<Term, Limit> {
    let (left, right) = (a.bounds(), b.bounds());
    let least = left.low.cmp(&right.high);
    let most = left.high.cmp(&right.low);
    let mut outcomes = [Ordering::Less, Ordering::Equal, Ordering::Greater]
        .into_iter()
        .filter(|ordering| (least..=most).contains(ordering))
        .map(|ordering| relation.accepts(Some(ordering)));
    let first = relation.accepts(Some(least));
    if outcomes.all(|outcome| outcome == first) {
        return Ok(logic::constant(first));
    }
    let Layout { width, signed } = common_layout(&left.hull(&right), [a, b])?;
    let (a, b) = (a.bits(solver, width), b.bits(solver, width));
    Ok(relation.between(solver, signed, a, b))
}

pub(super) fn choose(solver: &mut Solver, condition: Term, a: &Integer, b: &Integer) -> Result<Integer, Limit> {
    let bounds = a.bounds().hull(&b.bounds());
    if bounds.low == bounds.high {
        return Ok(a.clone());
    }
    let Layout { width, signed } = common_layout(&bounds, [a, b])?;
    let (a, b) = (a.bits(solver, width), b.bits(solver, width));
    let term = solver.choose(condition, a, b);
    Ok(Symbolic::integer(solver, term, signed, bounds))
}
