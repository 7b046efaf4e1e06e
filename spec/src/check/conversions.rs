//! Casts and implicit conversions.

use super::types::Ty;
use super::{Checked, Operand, TypeChecker, Value, build};
use crate::diagnostics::Problem;
use crate::syntax::{Dialect, Node, TypeName};
use crate::typed::{Conversion, Expr, Kind, Sort};

impl TypeChecker<'_> {
    pub(super) fn integer(&self, value: Value, node: &Node) -> Checked<Expr> {
        match value.expr.sort {
            Sort::Bool | Sort::Integer => Ok(build::widen(value.expr, Sort::Integer)),
            Sort::Real | Sort::Pointer => Err(self.mismatch(node, "an integer", &value.ty)),
        }
    }

    /// The value as a number of the sort that `common` has. C also wraps or rounds it to that type.
    pub(super) fn number(&self, value: Value, node: &Node, common: &Ty) -> Checked<Expr> {
        if value.expr.sort == Sort::Pointer {
            return Err(self.mismatch(node, "a number", &value.ty));
        }
        let exact = build::widen(value.expr, if common.is_real() { Sort::Real } else { Sort::Integer });
        Ok(if self.dialect == Dialect::C && !common.holds(&value.ty) { fit(exact, common) } else { exact })
    }

    /// Requires a pointer, and returns its pointee type with the address.
    pub(super) fn address(&self, value: Value, node: &Node) -> Checked<(Ty, Expr)> {
        match value.ty {
            Ty::Pointer(target) => Ok((Ty::clone(&target), value.expr)),
            _ if build::is_zero(&value.expr) => Ok((Ty::Void, build::pointer(Kind::Null))),
            other => Err(self.mismatch(node, "a pointer", &other)),
        }
    }

    pub(super) fn cast(&mut self, target: &TypeName, operand: &Node, node: &Node) -> Checked<Operand> {
        let target = self.resolve(target)?;
        if matches!(target, Ty::Void | Ty::Array(..) | Ty::Record(_) | Ty::Function(_) | Ty::Opaque { .. }) {
            let what = format!("a cast to {}", target.describe(self.model));
            return Err(Problem::unsupported(self.span(node), what));
        }
        let value = self.value(operand)?;
        let expr = self.converted(value, &target, operand)?;
        Ok(Operand::value(target, expr))
    }

    /// As C converts an argument, or the right side of an assignment.
    pub(super) fn assigned(&self, value: Value, target: &Ty, node: &Node) -> Checked<Expr> {
        match (target, value.expr.sort) {
            (Ty::Pointer(_), _) => Ok(self.address(value, node)?.1),
            (Ty::Int { .. }, Sort::Pointer) => Err(self.mismatch(node, "a number", &value.ty)),
            _ if self.dialect == Dialect::C && *target == value.ty => Ok(value.expr),
            _ => self.converted(value, target, node),
        }
    }

    fn converted(&self, value: Value, target: &Ty, node: &Node) -> Checked<Expr> {
        let whole = |expr: Expr| match expr.sort {
            Sort::Real => build::convert(Conversion::Truncate, expr),
            Sort::Pointer => build::convert(Conversion::PointerToInteger, expr),
            Sort::Bool | Sort::Integer => build::widen(expr, Sort::Integer),
        };
        Ok(match target {
            Ty::Boolean => build::truth(value.expr),
            Ty::Flag => build::widen(build::truth(value.expr), Sort::Integer),
            Ty::Integer | Ty::Int { .. } => fit(whole(value.expr), target),
            Ty::Real | Ty::Float(_) => fit(self.number(value, node, &Ty::Real)?, target),
            _ if value.expr.sort == Sort::Pointer => value.expr,
            _ if build::is_zero(&value.expr) => build::pointer(Kind::Null),
            _ => build::convert(Conversion::IntegerToPointer, fit(self.integer(value, node)?, &super::types::SIZE)),
        })
    }
}

/// Wraps or rounds a number to a C type of its own sort.
pub fn fit(exact: Expr, ty: &Ty) -> Expr {
    match ty {
        Ty::Int { bytes, signed } => build::convert(Conversion::Wrap { bits: bytes * 8, signed: *signed }, exact),
        Ty::Float(format) => build::convert(Conversion::Round(*format), exact),
        _ => exact,
    }
}
