//! Constructors of typed nodes, which give each its sort and fold sums of constants.

use num_traits::Zero;

use crate::typed::{
    BigInt, BigRational, Connective, Conversion, Expr, FloatFormat, Kind, Operator, Quantifier, Relation, Sort,
    StateLabel, Unchecked, Variable, VariableId,
};

pub fn boolean(value: bool) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Bool(value) }
}

pub fn integer(value: impl Into<BigInt>) -> Expr {
    Expr { sort: Sort::Integer, kind: Kind::Integer(value.into()) }
}

pub fn pointer(kind: Kind) -> Expr {
    Expr { sort: Sort::Pointer, kind }
}

pub fn variable(id: VariableId, sort: Sort) -> Expr {
    Expr { sort, kind: Kind::Variable(id) }
}

pub fn infinity() -> Expr {
    let too_large = Expr { sort: Sort::Real, kind: Kind::Real(BigRational::from(BigInt::from(1) << 128)) };
    convert(Conversion::Round(FloatFormat::Single), too_large)
}

pub fn let_in(variable: VariableId, value: Expr, body: Expr) -> Expr {
    Expr { sort: body.sort, kind: Kind::Let { variable, value: value.into(), body: body.into() } }
}

pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr {
        sort: then.sort,
        kind: Kind::Choose { condition: condition.into(), then: then.into(), otherwise: otherwise.into() },
    }
}

pub fn quantified(quantifier: Quantifier, (variable, low, high): (Variable, Expr, Expr), body: Expr) -> Expr {
    let kind = Kind::Quantified { quantifier, variable, low: low.into(), high: high.into(), body: body.into() };
    Expr { sort: Sort::Bool, kind }
}

/// Whether it has the same value in every state.
pub fn is_timeless(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Advance { .. } | Kind::Arithmetic(..) | Kind::Negate(_) => expr.operands().into_iter().all(is_timeless),
        Kind::Unchanged { .. } | Kind::Apply { .. } | Kind::Inside(_) | Kind::Condition(_) => false,
        _ => expr.operands().is_empty(),
    }
}

pub fn at(state: StateLabel, value: Expr) -> Expr {
    if is_timeless(&value) { value } else { Expr { sort: value.sort, kind: Kind::At { state, value: value.into() } } }
}

pub fn is_zero(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Integer(value) if value.is_zero())
}

pub fn not(operand: Expr) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Not(operand.into()) }
}

/// Whether a boolean is true and does not fail.
pub fn succeeds(operand: Expr) -> Expr {
    Expr { sort: Sort::Bool, kind: Kind::Succeeds(operand.into()) }
}

pub fn unchecked(what: Unchecked, sort: Sort) -> Expr {
    Expr { sort, kind: Kind::Unchecked(what) }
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

/// How many of the booleans are true.
pub fn count(mut operands: Vec<Expr>) -> Expr {
    if operands.len() < 2 {
        return operands.pop().map_or(integer(0), |only| widen(only, Sort::Integer));
    }
    let right = operands.split_off(operands.len() / 2);
    arithmetic(Operator::Add, count(operands), count(right))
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
        (Operator::Multiply, Kind::Integer(left), Kind::Integer(right)) if right.bits() <= 64 => integer(left * right),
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
        Conversion::IntegerToPointer | Conversion::Freeze => Sort::Pointer,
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
