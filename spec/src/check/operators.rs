//! Arithmetic, comparisons, logic and casts.

use super::types::{INT, Ty};
use super::{Checked, Checker, Operand, Storage, Value, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::{Node, TypeName, Unary};
use crate::typed::{Connective, Conversion, Expr, Kind, Operator, Relation, Sort};

impl Checker<'_> {
    pub(super) fn integer(&self, value: Value, node: &Node) -> Checked<Expr> {
        match value.expr.sort {
            Sort::Bool | Sort::Integer => Ok(build::widen(value.expr, Sort::Integer)),
            Sort::Real | Sort::Pointer => Err(self.mismatch(node, "an integer", &value.ty)),
        }
    }

    /// The value as a number of the sort that `common` has.
    fn number(&self, value: Value, node: &Node, common: &Ty) -> Checked<Expr> {
        match value.expr.sort {
            Sort::Pointer => Err(self.mismatch(node, "a number", &value.ty)),
            _ => Ok(build::widen(value.expr, if common.is_real() { Sort::Real } else { Sort::Integer })),
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, node: &Node) -> Checked<Operand> {
        match operator {
            Unary::Dereference => self.dereference(node),
            Unary::AddressOf => self.address_of(node),
            Unary::Not => Ok(Operand::boolean(build::not(self.truth(node)?))),
            Unary::SizeOf => {
                let ty = self.operand(node)?.ty;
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
                Ok(Operand::value(ty, expr))
            }
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, left: &Node, right: &Node) -> Checked<Operand> {
        let (first, second) = (self.value(left)?, self.value(right)?);
        self.combine(operator, (first, left), (second, right))
    }

    fn combine(&self, operator: Operator, first: (Value, &Node), second: (Value, &Node)) -> Checked<Operand> {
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
            _ => (self.integer(first, left)?, self.integer(second, right)?),
        };
        Ok(Operand::value(ty, build::arithmetic(operator, first, second)))
    }

    pub(super) fn bit_implies(&mut self, both_ways: bool, left: &Node, right: &Node) -> Checked<Operand> {
        let (first, second) = (self.value(left)?, self.value(right)?);
        let (first, second) = (build::complement(self.integer(first, left)?), self.integer(second, right)?);
        let operator = if both_ways { Operator::BitXor } else { Operator::BitOr };
        Ok(Operand::value(Ty::Integer, build::arithmetic(operator, first, second)))
    }

    pub(super) fn logic(&mut self, connective: Connective, nodes: &[Node]) -> Checked<Operand> {
        let mut operands = Vec::new();
        for node in nodes {
            operands.push(self.truth(node)?);
        }
        Ok(Operand::boolean(build::join(connective, operands)))
    }

    pub(super) fn chain(&mut self, relations: &[Relation], nodes: &[Node]) -> Checked<Operand> {
        let mut left = self.operand(&nodes[0])?;
        let mut links = Vec::new();
        for (index, relation) in relations.iter().enumerate() {
            let right = self.operand(&nodes[index + 1])?;
            let next =
                if index + 1 < relations.len() { self.copy(&right, &nodes[index + 1])? } else { Operand::null() };
            let sides = [(std::mem::replace(&mut left, next), &nodes[index]), (right, &nodes[index + 1])];
            links.push(self.link(*relation, sides)?);
        }
        Ok(Operand::boolean(build::join(Connective::And, links)))
    }

    fn copy(&mut self, operand: &Operand, node: &Node) -> Checked<Operand> {
        if let Storage::Value(expr) | Storage::Memory { address: expr } | Storage::BitField { address: expr, .. } =
            &operand.storage
        {
            self.count_copy(expr, node)?;
        }
        Ok(operand.clone())
    }

    fn link(&self, relation: Relation, [(first, left), (second, right)]: [(Operand, &Node); 2]) -> Checked<Expr> {
        // ACSL compares their contents, where C would compare the addresses of arrays.
        if let (Ty::Array(..), Ty::Array(..)) | (Ty::Record(_), Ty::Record(_)) = (&first.ty, &second.ty) {
            return Err(Problem::unsupported(self.span(left), "comparing whole arrays or structs"));
        }
        let (_, first, second) = self.unify((self.load(first, left)?, left), (self.load(second, right)?, right))?;
        Ok(build::compare(relation, first, second))
    }

    /// Two numbers or two pointers, in one sort.
    fn unify(&self, (first, left): (Value, &Node), (second, right): (Value, &Node)) -> Checked<(Ty, Expr, Expr)> {
        let null = || build::pointer(Kind::Null);
        match (first.expr.sort, second.expr.sort) {
            (Sort::Pointer, Sort::Pointer) => {
                Ok((if first.expr.kind == Kind::Null { second.ty } else { first.ty }, first.expr, second.expr))
            }
            (Sort::Pointer, _) if build::is_zero(&second.expr) => Ok((first.ty, first.expr, null())),
            (_, Sort::Pointer) if build::is_zero(&first.expr) => Ok((second.ty, null(), second.expr)),
            (Sort::Pointer, _) => Err(self.mismatch(right, "a pointer", &second.ty)),
            _ => {
                let ty = first.ty.common(&second.ty);
                Ok((ty.clone(), self.number(first, left, &ty)?, self.number(second, right, &ty)?))
            }
        }
    }

    pub(super) fn choose(&mut self, [condition, left, right]: &[Node; 3]) -> Checked<Operand> {
        let condition = self.truth(condition)?.into();
        let (first, second) = (self.operand(left)?, self.operand(right)?);
        let chosen = |then: Expr, otherwise: Expr| Expr {
            sort: then.sort,
            kind: Kind::Choose { condition, then: then.into(), otherwise: otherwise.into() },
        };
        if let (Ty::Record(_), Storage::Memory { address: then }, Storage::Memory { address: otherwise }) =
            (&first.ty, &first.storage, &second.storage)
            && first.ty == second.ty
        {
            return Ok(Operand::memory(second.ty, chosen(then.clone(), otherwise.clone())));
        }
        let (first, second) = (self.load(first, left)?, self.load(second, right)?);
        if (first.expr.sort, second.expr.sort) == (Sort::Bool, Sort::Bool) {
            return Ok(Operand::boolean(chosen(first.expr, second.expr)));
        }
        let (ty, then, otherwise) = self.unify((first, left), (second, right))?;
        Ok(Operand::value(ty, chosen(then, otherwise)))
    }

    pub(super) fn cast(&mut self, target: &TypeName, operand: &Node, node: &Node) -> Checked<Operand> {
        let target = self.resolve(target)?;
        if matches!(target, Ty::Void | Ty::Array(..) | Ty::Record(_) | Ty::Function | Ty::Opaque { .. }) {
            return Err(Problem::unsupported(
                self.span(node),
                format_args!("a cast to {}", target.describe(self.model)),
            ));
        }
        let value = self.value(operand)?;
        let whole = |expr: Expr| match expr.sort {
            Sort::Real => build::convert(Conversion::Truncate, expr),
            Sort::Pointer => build::convert(Conversion::PointerToInteger, expr),
            Sort::Bool | Sort::Integer => build::widen(expr, Sort::Integer),
        };
        let wrap = |bits, signed, expr| build::convert(Conversion::Wrap { bits, signed }, expr);
        let expr = match &target {
            Ty::Boolean => build::truth(value.expr),
            Ty::Flag => build::widen(build::truth(value.expr), Sort::Integer),
            Ty::Integer => whole(value.expr),
            Ty::Int { bytes, signed } => wrap(bytes * 8, *signed, whole(value.expr)),
            Ty::Real => self.number(value, operand, &target)?,
            Ty::Float(format) => build::convert(Conversion::Round(*format), self.number(value, operand, &target)?),
            _ if value.expr.sort == Sort::Pointer => value.expr,
            _ if build::is_zero(&value.expr) => build::pointer(Kind::Null),
            _ => build::convert(Conversion::IntegerToPointer, wrap(64, false, self.integer(value, operand)?)),
        };
        Ok(Operand::value(target, expr))
    }
}
