//! The operations whose results on unknown operands are opaque terms, and their numbers in the solver.

use retrocheck_program::ir::{FloatOperator, FloatUnary, Numeric};
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Solver, Term};

/// A floating-point operation, without its formats: the solver already tells terms of different widths apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Binary(FloatOperator),
    Unary(FloatUnary),
    FromSigned,
    FromUnsigned,
    ToSigned,
    ToUnsigned,
    Reformat,
}

/// An operation's number is its position here.
const OPERATIONS: [Operation; 16] = {
    use {FloatOperator::*, FloatUnary::*, Operation::*};
    [
        Binary(Add),
        Binary(Sub),
        Binary(Mul),
        Binary(Div),
        Binary(Rem),
        Unary(SquareRoot),
        Unary(Floor),
        Unary(Ceiling),
        Unary(Truncate),
        Unary(RoundHalfAway),
        Unary(RoundHalfEven),
        FromSigned,
        FromUnsigned,
        ToSigned,
        ToUnsigned,
        Reformat,
    ]
};

impl Operation {
    pub fn converting(old: Numeric, new: Numeric) -> Self {
        match (old, new) {
            (Numeric::Signed(_), _) => Self::FromSigned,
            (Numeric::Unsigned(_), _) => Self::FromUnsigned,
            (_, Numeric::Signed(_)) => Self::ToSigned,
            (_, Numeric::Unsigned(_)) => Self::ToUnsigned,
            _ => Self::Reformat,
        }
    }

    pub fn apply(self, solver: &mut Solver, width: u32, operands: &[Term]) -> Term {
        match OPERATIONS.iter().position(|&it| it == self) {
            Some(number) => solver.opaque(number as u32, width, operands),
            None => solver.unknown(width),
        }
    }

    /// The operation that made a term, and its operands.
    pub fn behind(solver: &Solver, term: Term) -> Option<(Self, &[Term])> {
        let (number, operands) = solver.origin(term)?;
        Some((*OPERATIONS.get(number as usize)?, operands))
    }
}

pub fn width(numeric: Numeric) -> u32 {
    match numeric {
        Numeric::Signed(width) | Numeric::Unsigned(width) => width.into(),
        Numeric::Float(format) => format.bits(),
    }
}

pub fn format_of_width(width: u32) -> Option<FloatFormat> {
    use FloatFormat::*;
    [Half, Single, Double, Extended, Quad].into_iter().find(|format| format.bits() == width)
}
