//! Exact reals: known ones, quotients of integers that are not known, and floats that are not known.

use std::cmp::Ordering;
use std::rc::Rc;

use num_rational::BigRational;
use num_traits::{Signed, Zero};
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::Operator;

use super::float::{self, Exact};
use super::scaled::Scaled;
use super::{Integer, Relation};
use crate::limits::{Limit, MAX_NUMBER_BITS};
use crate::logic;

#[derive(Clone, Debug)]
pub(crate) enum Real {
    Known(Rc<Exact>),
    /// At least one part is not known.
    Fraction(Rc<Fraction>),
    Float {
        format: FloatFormat,
        bits: Term,
    },
    Scaled(Rc<Scaled>),
}

#[derive(Clone, Debug)]
pub(crate) struct Fraction {
    numerator: Integer,
    /// Positive, unless a division by zero has failed the visit.
    denominator: Integer,
}

impl From<Exact> for Real {
    fn from(value: Exact) -> Self {
        Self::Known(Rc::new(value))
    }
}

impl From<BigRational> for Real {
    fn from(value: BigRational) -> Self {
        Exact::Finite(value).into()
    }
}

impl From<Integer> for Real {
    fn from(numerator: Integer) -> Self {
        match numerator.known() {
            Some(known) => BigRational::from(known).into(),
            None => Self::Fraction(Rc::new(Fraction { numerator, denominator: Integer::ONE })),
        }
    }
}

impl Real {
    pub fn from_bits(format: FloatFormat, bits: u128) -> Self {
        float::decode(format, bits).into()
    }

    /// `bits` is as wide as the format.
    pub fn from_term(solver: &Solver, format: FloatFormat, bits: Term) -> Self {
        solver.value(bits).map_or(Self::Float { format, bits }, |bits| Self::from_bits(format, bits))
    }

    fn quotient(numerator: Integer, denominator: Integer) -> Self {
        match (numerator.known(), denominator.known()) {
            (_, Some(denominator)) if denominator.is_zero() => Integer::ZERO.into(),
            (Some(numerator), Some(denominator)) => BigRational::new(numerator, denominator).into(),
            _ => Self::Fraction(Rc::new(Fraction { numerator, denominator })),
        }
    }

    fn fraction(&self) -> Result<Fraction, Limit> {
        match self {
            Self::Known(known) if let Exact::Finite(value) = &**known => {
                Ok(Fraction { numerator: value.numer().clone().into(), denominator: value.denom().clone().into() })
            }
            Self::Fraction(fraction) => Ok(Fraction::clone(fraction)),
            _ => Err(Limit::FloatArithmetic),
        }
    }

    /// Whether it is a known zero or NaN, each of which stands for several bit patterns.
    pub fn is_zero_or_nan(&self) -> bool {
        let Self::Known(known) = self else { return false };
        match &**known {
            Exact::Finite(value) => value.is_zero(),
            Exact::Infinite { .. } => false,
            Exact::Nan => true,
        }
    }

    /// How many 64-bit words a known value takes, as a measure of the work that it causes.
    pub fn weight(&self) -> u64 {
        match self {
            Self::Known(known) if let Exact::Finite(value) = &**known => {
                2 + (value.numer().bits() + value.denom().bits()) / 64
            }
            _ => 0,
        }
    }

    pub fn negate(&self, solver: &mut Solver) -> Result<Self, Limit> {
        Ok(match self {
            Self::Known(known) => negate_known(known).into(),
            Self::Fraction(value) => Self::quotient(value.numerator.negate(solver)?, value.denominator.clone()),
            &Self::Float { format, bits } => Self::Float { format, bits: float::negate(solver, format, bits) },
            Self::Scaled(scaled) => Scaled::clone(scaled).negate(solver)?,
        })
    }

    pub fn apply(&self, solver: &mut Solver, operator: Operator, other: &Self) -> Result<Self, Limit> {
        if let (Self::Known(a), Self::Known(b)) = (self, other) {
            return apply_known(operator, a, b).map(Self::from);
        }
        match (Scaled::of(self), Scaled::of(other), operator) {
            (Some(scaled), ..) => return scaled.apply(solver, operator, other),
            (_, Some(scaled), Operator::Add | Operator::Multiply) => return scaled.apply(solver, operator, self),
            (_, Some(_), Operator::Subtract) => return other.negate(solver)?.apply(solver, Operator::Add, self),
            _ => {}
        }
        let (a, b) = (self.fraction()?, other.fraction()?);
        let (numerator, denominator) = match operator {
            Operator::Add | Operator::Subtract => {
                let (a, b, denominator) = a.over_common_denominator(solver, &b)?;
                (a.apply(solver, operator, &b)?, denominator)
            }
            Operator::Multiply => {
                (times(solver, &a.numerator, &b.numerator)?, times(solver, &a.denominator, &b.denominator)?)
            }
            Operator::Divide => {
                let negative = b.numerator.compare(solver, Relation::LT, &Integer::ZERO)?;
                let mut cross = |x: &Integer, y: &Integer| {
                    let product = times(solver, x, y)?;
                    if negative == Term::FALSE {
                        return Ok(product);
                    }
                    let negated = product.negate(solver)?;
                    Integer::choose(solver, negative, &negated, &product)
                };
                (cross(&a.numerator, &b.denominator)?, cross(&a.denominator, &b.numerator)?)
            }
            _ => unreachable!("reals have no {operator:?}"),
        };
        Ok(Self::quotient(numerator, denominator))
    }

    pub fn compare(&self, solver: &mut Solver, relation: Relation, other: &Self) -> Result<Term, Limit> {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Ok(logic::constant(relation.accepts(a.order(b)))),
            (Self::Known(_), _) | (Self::Fraction(_), Self::Float { .. } | Self::Scaled(_)) => {
                other.compare(solver, relation.swapped(), self)
            }
            (Self::Scaled(scaled), Self::Known(_) | Self::Fraction(_)) => scaled.compare(solver, relation, other),
            (&Self::Float { format, bits }, Self::Fraction(fraction)) => {
                fraction.compare_with_float(solver, relation.swapped(), format, bits)
            }
            (&Self::Float { format, bits }, Self::Known(known)) => {
                let nearest = float::round(format, known);
                let Some(side) = float::decode(format, nearest).order(known) else {
                    return Ok(logic::constant(relation.accepts(None)));
                };
                let nearest = solver.constant(format.bits(), nearest);
                Ok(retrocheck_replay::float::compare(
                    solver,
                    format,
                    relation.against_neighbour(side).predicate(),
                    bits,
                    nearest,
                ))
            }
            (Self::Float { .. }, Self::Float { .. }) => {
                let (format, a, b) = self.in_common_format(solver, other)?;
                Ok(retrocheck_replay::float::compare(solver, format, relation.predicate(), a, b))
            }
            (Self::Fraction(fraction), Self::Known(known)) => match (&**known, fraction.denominator.known()) {
                // Scaling the known side keeps a multiplication out of the term.
                (Exact::Finite(value), Some(denominator)) => {
                    let scaled = value * denominator;
                    let side = if scaled.is_integer() { Ordering::Equal } else { Ordering::Less };
                    let floor = scaled.floor().to_integer().into();
                    fraction.numerator.compare(solver, relation.against_neighbour(side), &floor)
                }
                (Exact::Finite(_), None) => fraction.compare(solver, relation, &other.fraction()?),
                _ => Ok(logic::constant(relation.accepts(Exact::Finite(BigRational::zero()).order(known)))),
            },
            _ => self.fraction()?.compare(solver, relation, &other.fraction()?),
        }
    }

    pub fn choose(solver: &mut Solver, condition: Term, then: &Self, otherwise: &Self) -> Result<Self, Limit> {
        if let (Ok(a), Ok(b)) = (then.fraction(), otherwise.fraction()) {
            let (a, b, denominator) = a.over_common_denominator(solver, &b)?;
            return Ok(Self::quotient(Integer::choose(solver, condition, &a, &b)?, denominator));
        }
        let (format, a, b) = then.in_common_format(solver, otherwise)?;
        let bits = solver.choose(condition, a, b);
        Ok(Self::from_term(solver, format, bits))
    }

    /// Both as bit patterns of the narrowest format that holds them exactly.
    fn in_common_format(&self, solver: &mut Solver, other: &Self) -> Result<(FloatFormat, Term, Term), Limit> {
        use FloatFormat::*;
        let fits = |real: &Self, target: FloatFormat| match real {
            Self::Known(known) => float::decode(target, float::round(target, known)) == **known,
            Self::Fraction(_) | Self::Scaled(_) => false,
            Self::Float { format, .. } => format.bits() <= target.bits(),
        };
        let mut formats = [Half, Single, Double, Extended, Quad].into_iter();
        let target = formats.find(|&target| fits(self, target) && fits(other, target)).ok_or(Limit::FloatArithmetic)?;
        Ok((target, self.bits(solver, target)?, other.bits(solver, target)?))
    }

    /// A cast to a floating-point type.
    pub fn round(&self, target: FloatFormat) -> Result<Self, Limit> {
        let unchanged = match self {
            Self::Known(known) => return Ok(Self::from_bits(target, float::round(target, known))),
            Self::Fraction(fraction) => {
                matches!(fraction.denominator, Integer::Small(1))
                    && fraction.numerator.bounds().width(true) <= u64::from(float::precision(target)) + 1
            }
            Self::Float { format, .. } => format.bits() <= target.bits(),
            Self::Scaled(_) => false,
        };
        if unchanged { Ok(self.clone()) } else { Err(Limit::Rounding) }
    }

    /// The bit pattern of the nearest value of a format.
    pub fn bits(&self, solver: &mut Solver, target: FloatFormat) -> Result<Term, Limit> {
        match self {
            Self::Known(known) => Ok(solver.constant(target.bits(), float::round(target, known))),
            &Self::Float { format, bits } if format.bits() <= target.bits() => {
                Ok(float::widen(solver, format, target, bits))
            }
            _ => Err(Limit::Rounding),
        }
    }

    /// The integer part.
    pub fn truncate(&self, solver: &mut Solver) -> Result<Integer, Limit> {
        if matches!(self, Self::Known(known) if !matches!(**known, Exact::Finite(_))) {
            return Err(Limit::NotFinite);
        }
        let Fraction { numerator, denominator } = self.fraction()?;
        numerator.apply(solver, Operator::Divide, &denominator)
    }
}

impl Fraction {
    /// Both numerators over a common denominator, and that denominator.
    fn over_common_denominator(&self, solver: &mut Solver, other: &Self) -> Result<(Integer, Integer, Integer), Limit> {
        let (own_factor, other_factor) = match (self.denominator.known(), other.denominator.known()) {
            (Some(own), Some(other)) => {
                let (other, own) = BigRational::new(other, own).into_raw();
                (other.into(), own.into())
            }
            _ => (other.denominator.clone(), self.denominator.clone()),
        };
        Ok((
            times(solver, &self.numerator, &own_factor)?,
            times(solver, &other.numerator, &other_factor)?,
            times(solver, &self.denominator, &own_factor)?,
        ))
    }

    fn compare(&self, solver: &mut Solver, relation: Relation, other: &Self) -> Result<Term, Limit> {
        let (a, b, _) = self.over_common_denominator(solver, other)?;
        a.compare(solver, relation, &b)
    }

    fn compare_with_float(
        &self,
        solver: &mut Solver,
        relation: Relation,
        format: FloatFormat,
        bits: Term,
    ) -> Result<Term, Limit> {
        let denominator = self.denominator.known().filter(Signed::is_positive).ok_or(Limit::FloatArithmetic)?;
        let product =
            float::doubled_product(solver, (format, bits), &denominator, self.numerator.bounds().width(true))?;
        let product = Integer::from_term(solver, product, true);
        let mut ordered = times(solver, &self.numerator, &Integer::Small(2))?.compare(solver, relation, &product)?;
        // Z3 is slow on the product, and does not need it where the float lies beyond the fraction's bounds.
        let bounds = self.numerator.bounds();
        for (end, beyond, order) in
            [(bounds.low, Relation::LT, Ordering::Greater), (bounds.high, Relation::GT, Ordering::Less)]
        {
            let end = BigRational::new(end, denominator.clone()).into();
            let is_beyond = Real::Float { format, bits }.compare(solver, beyond, &end)?;
            ordered = logic::choose(solver, is_beyond, logic::constant(relation.accepts(Some(order))), ordered);
        }
        let is_nan = retrocheck_replay::float::compare(solver, format, Relation::UNORDERED.predicate(), bits, bits);
        Ok(logic::choose(solver, is_nan, logic::constant(relation.accepts(None)), ordered))
    }
}

fn times(solver: &mut Solver, a: &Integer, b: &Integer) -> Result<Integer, Limit> {
    a.apply(solver, Operator::Multiply, b)
}

fn negate_known(value: &Exact) -> Exact {
    match value {
        Exact::Finite(value) => Exact::Finite(-value),
        Exact::Infinite { negative } => Exact::Infinite { negative: !negative },
        Exact::Nan => Exact::Nan,
    }
}

fn apply_known(operator: Operator, a: &Exact, b: &Exact) -> Result<Exact, Limit> {
    let (Exact::Finite(a), Exact::Finite(b)) = (a, b) else {
        return Ok(apply_not_finite(operator, a, b));
    };
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide if b.is_zero() => BigRational::zero(),
        Operator::Divide => a / b,
        _ => unreachable!("reals have no {operator:?}"),
    };
    let too_big = result.numer().bits().max(result.denom().bits()) > MAX_NUMBER_BITS;
    if too_big { Err(Limit::NumberSize) } else { Ok(Exact::Finite(result)) }
}

/// IEEE 754's rules. Beside an infinity or a NaN only the sign of a finite operand matters, so doubles can stand in.
fn apply_not_finite(operator: Operator, a: &Exact, b: &Exact) -> Exact {
    let stand_in = |value: &Exact| match value {
        Exact::Finite(value) => f64::from(i8::from(value.is_positive()) - i8::from(value.is_negative())),
        Exact::Infinite { negative: true } => f64::NEG_INFINITY,
        Exact::Infinite { negative: false } => f64::INFINITY,
        Exact::Nan => f64::NAN,
    };
    let (a, b) = (stand_in(a), stand_in(b));
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        _ => unreachable!("reals have no {operator:?}"),
    };
    float::decode(FloatFormat::Double, result.to_bits().into())
}
