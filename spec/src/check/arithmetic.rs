//! Arithmetic and logical operators.

use super::types::{INT, Ty};
use super::{Checked, Operand, TypeChecker, Value, build, constants, conversions};
use crate::diagnostics::{Message, Problem};
use crate::syntax::{Dialect, Node, Unary};
use crate::typed::{BigInt, Connective, Conversion, Expr, FloatFormat, Kind, Operator, Relation, Sort, Unchecked};

impl TypeChecker<'_> {
    pub(super) fn unary(&mut self, operator: Unary, node: &Node) -> Checked<Operand> {
        match operator {
            Unary::Dereference => self.dereference(node),
            Unary::AddressOf => self.address_of(node),
            Unary::Not => Ok(Operand::boolean(build::not(self.truth(node)?))),
            Unary::SizeOf => {
                let ty = self.as_c(node)?.ty;
                self.size_of(if ty == Ty::Boolean { &INT } else { &ty }, node)
            }
            Unary::Plus | Unary::Minus | Unary::Complement => {
                let value = self.value(node)?;
                let ty = value.ty.common(&INT);
                let expr = match operator {
                    Unary::Complement => build::complement(self.integer(value, node)?),
                    Unary::Minus => build::negate(self.number(value, node, &ty)?),
                    _ => self.number(value, node, &ty)?,
                };
                Ok(self.outcome(ty, expr))
            }
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, left: &Node, right: &Node) -> Checked<Operand> {
        let first = self.operand(left)?;
        let second = if operator == Operator::Add { self.offsets(&first, right)? } else { self.operand(right)? };
        let (first, second) = (self.load(first, left)?, self.load(second, right)?);
        self.combine(operator, (first, left), (second, right))
    }

    pub(super) fn combine(
        &mut self,
        operator: Operator,
        first: (Value, &Node),
        second: (Value, &Node),
    ) -> Checked<Operand> {
        let ((first, left), (second, right)) = (first, second);
        let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
        let ty = first.ty.common(if is_shift { &INT } else { &second.ty });
        let (first, second) = match (operator, &first.ty, &second.ty) {
            (Operator::Subtract, Ty::Pointer(target), Ty::Pointer(other)) => {
                let stride = self.size(target, left)?;
                if stride == 0 || stride != self.size(other, right)? {
                    let text = "these pointers have no distance: their elements must have one size, above 0";
                    return Err(Problem::Type(Message::new(self.span(left).start..self.span(right).end, text)));
                }
                let kind = Kind::Distance { left: first.expr.into(), right: second.expr.into(), stride };
                return Ok(Operand::value(Ty::Int { bytes: 8, signed: true }, Expr { sort: Sort::Integer, kind }));
            }
            (Operator::Add | Operator::Subtract, Ty::Pointer(target), _) => {
                let (stride, index) = (self.size(target, left)?, self.integer(second, right)?);
                let index = if operator == Operator::Add { index } else { build::negate(index) };
                return Ok(Operand::value(first.ty, build::advance(first.expr, index, stride)));
            }
            (Operator::Add, _, Ty::Pointer(_)) => return self.combine(operator, (second, right), (first, left)),
            (Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide, ..) => {
                (self.number(first, left, &ty)?, self.number(second, right, &ty)?)
            }
            _ if is_shift || ty.is_real() => (self.integer(first, left)?, self.integer(second, right)?),
            _ => (self.number(first, left, &ty)?, self.number(second, right, &ty)?),
        };
        let expr = match (self.dialect, operator, &ty) {
            // Clang computes these in `float`, and rounds only at the end of the expression.
            (Dialect::C, _, Ty::Float(FloatFormat::Half)) => {
                return Err(Problem::unsupported(self.span(left), "C's arithmetic on `_Float16`"));
            }
            (Dialect::C, Operator::Divide, Ty::Float(_)) => self.float_quotient(first, second)?,
            (Dialect::C, Operator::Divide | Operator::Remainder, &Ty::Int { bytes, signed: true }) => {
                self.signed_division(operator, first, second, bytes * 8)?
            }
            (Dialect::C, _, &Ty::Int { bytes, .. }) if is_shift => self.shift(operator, first, second, bytes * 8)?,
            _ => build::arithmetic(operator, first, second),
        };
        Ok(self.outcome(ty, expr))
    }

    /// Wraps or rounds an exact result to `ty` in C. ACSL keeps it exact.
    fn outcome(&self, ty: Ty, exact: Expr) -> Operand {
        let expr = if self.dialect == Dialect::C { conversions::fit(exact, &ty) } else { exact };
        Operand::value(ty, expr)
    }

    /// In C, the least number divided by -1 traps as a division by zero does.
    fn signed_division(&mut self, operator: Operator, dividend: Expr, divisor: Expr, bits: u32) -> Checked<Expr> {
        let (least, minus_one) = (-(BigInt::from(1) << (bits - 1)), BigInt::from(-1));
        let is_other = |expr: &Expr, value: &BigInt| constants::fold(expr).is_some_and(|it| it != *value);
        if is_other(&dividend, &least) || is_other(&divisor, &minus_one) {
            return Ok(build::arithmetic(operator, dividend, divisor));
        }
        self.share(dividend, |checker, dividend| {
            checker.share(divisor, |_, divisor| {
                let is = |expr: &Expr, value| build::compare(Relation::Equal, expr.clone(), build::integer(value));
                let overflows = build::logic(Connective::And, is(&divisor, minus_one), is(&dividend, least));
                Ok(build::arithmetic(operator, dividend, build::choose(overflows, build::integer(0), divisor)))
            })
        })
    }

    /// C gives no value to a shift by the width of its type or more.
    fn shift(&mut self, operator: Operator, value: Expr, count: Expr, bits: u32) -> Checked<Expr> {
        if constants::fold(&count).is_some_and(|count| count < bits.into()) {
            return Ok(build::arithmetic(operator, value, count));
        }
        self.share(count, |_, count| {
            let fits = build::compare(Relation::Less, count.clone(), build::integer(bits));
            let undefined = build::unchecked(Unchecked::Shift, Sort::Integer);
            Ok(build::arithmetic(operator, value, build::choose(fits, count, undefined)))
        })
    }

    /// In C, dividing by 0.0 gives an infinity or NaN. The sign of that zero is lost, so the result's is unknown.
    fn float_quotient(&mut self, dividend: Expr, divisor: Expr) -> Checked<Expr> {
        let is_positive = build::truth(build::convert(Conversion::Truncate, build::infinity()));
        let infinity = build::choose(is_positive, build::infinity(), build::negate(build::infinity()));
        self.share(dividend, |checker, dividend| {
            checker.share(divisor, |_, divisor| {
                let by_zero = build::arithmetic(Operator::Multiply, dividend.clone(), infinity);
                Ok(build::choose(
                    build::truth(divisor.clone()),
                    build::arithmetic(Operator::Divide, dividend, divisor),
                    by_zero,
                ))
            })
        })
    }

    pub(super) fn bit_implies(&mut self, both_ways: bool, left: &Node, right: &Node) -> Checked<Operand> {
        let (first, second) = (self.value(left)?, self.value(right)?);
        let (first, second) = (build::complement(self.integer(first, left)?), self.integer(second, right)?);
        let operator = if both_ways { Operator::BitXor } else { Operator::BitOr };
        Ok(Operand::value(Ty::Integer, build::arithmetic(operator, first, second)))
    }

    pub(super) fn connect(&mut self, connective: Connective, nodes: &[Node]) -> Checked<Operand> {
        let mut operands = Vec::new();
        for node in nodes {
            operands.push(self.truth(node)?);
        }
        Ok(Operand::boolean(build::join(connective, operands)))
    }
}
