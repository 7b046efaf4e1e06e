//! Operators, comparisons and conversions.

use retrocheck_solver::Term;
use retrocheck_spec::typed::{Conversion, Expr, Operator, Sort};

use super::effects::Evaluated;
use super::{Evaluator, Operand};
use crate::limits::{Limit, MAX_UNKNOWN_SHIFT};
use crate::numbers::{Integer, Layout, Real, Relation};

impl<'a> Evaluator<'a, '_, '_, '_> {
    #[inline]
    pub(super) fn integer_result(&mut self, result: Result<Integer, Limit>) -> Evaluated<Operand> {
        let integer = self.or_give_up(result, || Integer::ZERO);
        self.spend(integer.weight())?;
        Ok(Operand::Integer(integer))
    }

    pub(super) fn real_result(&mut self, result: Result<Real, Limit>) -> Evaluated<Operand> {
        let real = self.or_give_up(result, || Integer::ZERO.into());
        self.spend(real.weight())?;
        Ok(Operand::Real(real))
    }

    /// Compares two integers. Past a limit the result is marked arbitrary, and the caller must havoc it.
    #[inline]
    pub(super) fn test(&mut self, a: &Integer, relation: Relation, b: &Integer) -> Term {
        let result = a.compare(self.solver(), relation, b);
        self.or_give_up(result, || Term::FALSE)
    }

    #[inline]
    pub(super) fn calculate(&mut self, a: &Integer, operator: Operator, b: &Integer) -> Integer {
        let result = a.apply(self.solver(), operator, b);
        self.or_give_up(result, || Integer::ZERO)
    }

    pub(super) fn compare(&mut self, relation: Relation, left: &'a Expr, right: &'a Expr) -> Evaluated<Term> {
        let (truth, effects) = self.operand(|this| match left.sort {
            Sort::Pointer => this.compare_pointers(relation, left, right),
            Sort::Real => {
                let (a, b) = (this.real(left)?, this.real(right)?);
                this.spend(a.weight() * b.weight())?;
                let result = a.compare(this.solver(), relation, &b);
                Ok(this.or_give_up(result, || Term::FALSE))
            }
            Sort::Integer | Sort::Bool => {
                let (a, b) = (this.integer(left)?, this.integer(right)?);
                Ok(this.test(&a, relation, &b))
            }
        })?;
        Ok(self.havoc(effects.arbitrary, truth))
    }

    pub(super) fn negate(&mut self, operand: &'a Expr) -> Evaluated<Operand> {
        if operand.sort == Sort::Real {
            let negated = self.real(operand)?.negate(self.solver());
            self.real_result(negated)
        } else {
            let negated = self.integer(operand)?.negate(self.solver());
            self.integer_result(negated)
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, left: &'a Expr, right: &'a Expr) -> Evaluated<Operand> {
        if left.sort == Sort::Real {
            let a = self.real(left)?;
            let b = if operator == Operator::Divide { self.real_divisor(right)? } else { self.real(right)? };
            return self.real_arithmetic(&a, operator, &b);
        }
        let a = self.integer(left)?;
        let mut b = match operator {
            Operator::Divide | Operator::Remainder => self.integer_unless(right, Relation::EQ)?,
            Operator::ShiftLeft | Operator::ShiftRight => self.integer_unless(right, Relation::LT)?,
            _ => self.integer(right)?,
        };
        if operator == Operator::ShiftLeft && matches!(b, Integer::Symbolic(_)) {
            let too_far = self.test(&b, Relation::GT, &Integer::Small(MAX_UNKNOWN_SHIFT.into()));
            self.give_up_if(too_far, Limit::Shift);
            b = b.trusted_up_to(self.solver(), MAX_UNKNOWN_SHIFT);
        }
        self.integer_arithmetic(&a, operator, &b)
    }

    #[inline]
    pub(super) fn integer_arithmetic(&mut self, a: &Integer, operator: Operator, b: &Integer) -> Evaluated<Operand> {
        self.spend(a.weight() * b.weight())?;
        let result = a.apply(self.solver(), operator, b);
        self.integer_result(result)
    }

    pub(super) fn real_arithmetic(&mut self, a: &Real, operator: Operator, b: &Real) -> Evaluated<Operand> {
        // Reducing a fraction takes a pass over its words for each of its bits.
        let words = a.weight() + b.weight();
        self.spend(words * (words + 16))?;
        let result = a.apply(self.solver(), operator, b);
        self.real_result(result)
    }

    /// Evaluates an integer, and fails the visit if it is in the `forbidden` relation to zero.
    fn integer_unless(&mut self, expr: &'a Expr, forbidden: Relation) -> Evaluated<Integer> {
        let ((integer, is_forbidden), effects) = self.operand(|this| {
            let integer = this.integer(expr)?;
            let is_forbidden = this.test(&integer, forbidden, &Integer::ZERO);
            Ok((integer, is_forbidden))
        })?;
        self.fail_if(is_forbidden, effects.arbitrary)?;
        Ok(integer)
    }

    fn real_divisor(&mut self, expr: &'a Expr) -> Evaluated<Real> {
        let ((real, is_zero), effects) = self.operand(|this| {
            let real = this.real(expr)?;
            let is_zero = real.compare(this.solver(), Relation::EQ, &Integer::ZERO.into());
            Ok((real, this.or_give_up(is_zero, || Term::FALSE)))
        })?;
        self.fail_if(is_zero, effects.arbitrary)?;
        Ok(real)
    }

    pub(super) fn convert(&mut self, conversion: Conversion, operand: &'a Expr) -> Evaluated<Operand> {
        match conversion {
            Conversion::BoolToInteger => {
                let truth = self.truth(operand)?;
                Ok(Operand::Integer(Integer::from_truth(self.solver(), truth)))
            }
            Conversion::Wrap { bits, signed } => {
                Ok(Operand::Integer(self.integer(operand)?.wrap(self.solver(), Layout { width: bits, signed })))
            }
            Conversion::IntegerToReal => Ok(Operand::Real(self.integer(operand)?.into())),
            Conversion::Truncate => {
                let truncated = self.real(operand)?.truncate(self.solver());
                self.integer_result(truncated)
            }
            Conversion::Round(format) => {
                let rounded = self.real(operand)?.round(format);
                self.real_result(rounded)
            }
            Conversion::PointerToInteger => self.pointer_to_integer(operand),
            Conversion::Freeze => self.freeze(operand),
            Conversion::IntegerToPointer => {
                let address = self.integer(operand)?;
                Ok(Operand::Pointer(self.word(&address).into()))
            }
        }
    }
}
