//! Constructors of typed nodes, which give each its sort and fold sums of constants.

use num_traits::Zero;

use crate::typed::{BigInt, Connective, Conversion, Expr, Kind, Operator, Relation, Sort};

pub fn boolean(value: bool) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Bool(value) }
}

pub fn integer(value: impl Into<BigInt>) -> Expr {
    Expr { sort: Sort::Integer, kind: Kind::Integer(value.into()) }
}

pub fn pointer(kind: Kind) -> Expr {
    Expr { sort: Sort::Pointer, kind }
}

pub fn is_zero(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Integer(value) if value.is_zero())
}

pub fn not(operand: Expr) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Not(operand.into()) }
}

pub fn logic(connective: Connective, left: Expr, right: Expr) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Logic(connective, left.into(), right.into()) }
}

/// Joins operands into a balanced tree, so that a long run of `&&` stays shallow.
pub fn join(connective: Connective, mut operands: Vec<Expr>) -> Expr {
    if operands.len() < 2 {
        return operands.pop().unwrap_or(boolean(connective == Connective::And));
    }
    let right = operands.split_off(operands.len().div_ceil(2));
    logic(connective, join(connective, operands), join(connective, right))
}

pub fn compare(relation: Relation, left: Expr, right: Expr) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Compare(relation, left.into(), right.into()) }
}

pub fn negate(operand: Expr) -> Expr {
    match operand.kind {
        Kind::Integer(value) => integer(-value),
        _ => Expr { sort: operand.sort, kind: Kind::Negate(operand.into()) },
    }
}

pub fn arithmetic(operator: Operator, left: Expr, right: Expr) -> Expr {
    match (operator, &left.kind, &right.kind) {
        (Operator::Add, Kind::Integer(left), Kind::Integer(right)) => integer(left + right),
        (Operator::Subtract, Kind::Integer(left), Kind::Integer(right)) => integer(left - right),
        (Operator::Add | Operator::Subtract, ..) if is_zero(&right) => left,
        _ => Expr { sort: left.sort, kind: Kind::Arithmetic(operator, left.into(), right.into()) },
    }
}

pub fn complement(operand: Expr) -> Expr {
    arithmetic(Operator::BitXor, operand, integer(-1))
}

pub fn advance(base: Expr, index: Expr, stride: u64) -> Expr {
    if is_zero(&index) { base } else { pointer(Kind::Advance { pointer: base.into(), index: index.into(), stride }) }
}

pub fn convert(conversion: Conversion, operand: Expr) -> Expr {
    let sort = match conversion {
        Conversion::IntegerToReal | Conversion::Round(_) => Sort::Real,
        Conversion::IntegerToPointer => Sort::Pointer,
        _ => Sort::Integer,
    };
    Expr { sort, kind: Kind::Convert(conversion, operand.into()) }
}

/// A boolean or a number as a number of `sort`, which is no narrower.
pub fn widen(operand: Expr, sort: Sort) -> Expr {
    match (operand.sort, sort) {
        (Sort::Bool, Sort::Integer | Sort::Real) => widen(convert(Conversion::BoolToInteger, operand), sort),
        (Sort::Integer, Sort::Real) => convert(Conversion::IntegerToReal, operand),
        _ => operand,
    }
}

/// Whether a value of any sort is true, in C's sense.
pub fn truth(operand: Expr) -> Expr {
    let zero = match operand.sort {
        Sort::Bool => return operand,
        Sort::Pointer => pointer(Kind::Null),
        sort => widen(integer(0), sort),
    };
    compare(Relation::NotEqual, operand, zero)
}

/// Every node of a tree, with its depth from 1.
pub fn nodes(root: &Expr) -> impl Iterator<Item = (&Expr, usize)> {
    let mut pending = vec![(root, 1)];
    std::iter::from_fn(move || {
        let (expr, depth) = pending.pop()?;
        pending.extend(expr.operands().into_iter().map(|operand| (operand, depth + 1)));
        Some((expr, depth))
    })
}
