//! A float that is not known, times a known number, plus a finite one: `price * 100 - cents`.
//!
//! A comparison is solved for the float, so the sum is never built. Its exact value would take thousands of bits.

use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::Operator;

use super::float::Exact;
use super::{Integer, Real, Relation};
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub(crate) struct Scaled {
    format: FloatFormat,
    bits: Term,
    /// Not zero.
    factor: BigRational,
    /// Finite, and free of floats that are not known.
    offset: Real,
}

impl Scaled {
    pub fn of(real: &Real) -> Option<Self> {
        match *real {
            Real::Float { format, bits } => {
                Some(Self { format, bits, factor: BigRational::one(), offset: Integer::ZERO.into() })
            }
            Real::Scaled(ref scaled) => Some(Self::clone(scaled)),
            Real::Known(_) | Real::Fraction(_) => None,
        }
    }

    pub fn apply(self, solver: &mut Solver, operator: Operator, other: &Real) -> Result<Real, Limit> {
        let known = match other {
            Real::Known(known) if let Exact::Finite(value) = &**known => Some(value),
            Real::Fraction(_) => None,
            _ => return Err(Limit::FloatArithmetic),
        };
        // Zero would make NaN of an infinity.
        let factor = match (operator, known.filter(|known| !known.is_zero())) {
            (Operator::Add | Operator::Subtract, _) => self.factor,
            (Operator::Multiply | Operator::Divide, Some(_)) => {
                match &Real::from(self.factor).apply(solver, operator, other)? {
                    Real::Known(known) if let Exact::Finite(factor) = &**known => factor.clone(),
                    _ => unreachable!("finite numbers give a finite one"),
                }
            }
            _ => return Err(Limit::FloatArithmetic),
        };
        let offset = self.offset.apply(solver, operator, other)?;
        Ok(Real::Scaled(Rc::new(Self { factor, offset, ..self })))
    }

    pub fn negate(self, solver: &mut Solver) -> Result<Real, Limit> {
        self.apply(solver, Operator::Multiply, &BigRational::from(BigInt::from(-1)).into())
    }

    /// `other` is free of floats that are not known.
    pub fn compare(&self, solver: &mut Solver, relation: Relation, other: &Real) -> Result<Term, Limit> {
        let difference = other.apply(solver, Operator::Subtract, &self.offset)?;
        let bound = difference.apply(solver, Operator::Divide, &self.factor.clone().into())?;
        let relation = if self.factor.is_negative() { relation.swapped() } else { relation };
        Real::Float { format: self.format, bits: self.bits }.compare(solver, relation, &bound)
    }
}
