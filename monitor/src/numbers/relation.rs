//! A comparison, as the set of outcomes for which it is true.

use std::cmp::Ordering;

use retrocheck_solver::{Comparison, Solver, Term};
use retrocheck_spec::typed;

use crate::logic;

/// The bits are those of LLVM's floating-point predicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relation(u8);

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

impl From<typed::Relation> for Relation {
    fn from(relation: typed::Relation) -> Self {
        match relation {
            typed::Relation::Equal => Self::EQ,
            typed::Relation::NotEqual => Self::NE,
            typed::Relation::Less => Self::LT,
            typed::Relation::LessOrEqual => Self::LE,
            typed::Relation::Greater => Self::GT,
            typed::Relation::GreaterOrEqual => Self::GE,
        }
    }
}

impl Relation {
    pub const EQ: Self = Self(EQUAL);
    pub const NE: Self = Self(LESS | GREATER | UNORDERED);
    pub const LT: Self = Self(LESS);
    pub const LE: Self = Self(LESS | EQUAL);
    pub const GT: Self = Self(GREATER);
    pub const GE: Self = Self(GREATER | EQUAL);
    pub const UNORDERED: Self = Self(UNORDERED);

    pub fn predicate(self) -> u8 {
        self.0
    }

    /// `None` is a comparison with NaN.
    #[inline]
    pub fn accepts(self, ordering: Option<Ordering>) -> bool {
        let outcome = match ordering {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self.0 & outcome != 0
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        let moved = |from, to| if self.0 & from != 0 { to } else { 0 };
        Self(self.0 & (EQUAL | UNORDERED) | moved(LESS, GREATER) | moved(GREATER, LESS))
    }

    /// The same test against a stand-in for the right operand, which is on the given `side` of it. No value of the
    /// left operand may lie between the two, or equal the right operand unless the stand-in does.
    pub fn against_neighbour(self, side: Ordering) -> Self {
        Self(self.0 & !EQUAL | if self.accepts(Some(side)) { EQUAL } else { 0 })
    }

    /// The test on two bit-vectors, or its result where it is the same for all.
    pub fn on_bits(self, signed: bool) -> Result<Comparison, bool> {
        let pick = |if_signed, if_unsigned| Ok(if signed { if_signed } else { if_unsigned });
        match (self.0 & LESS != 0, self.0 & EQUAL != 0, self.0 & GREATER != 0) {
            (false, true, false) => Ok(Comparison::Eq),
            (true, false, true) => Ok(Comparison::Ne),
            (true, false, false) => pick(Comparison::Slt, Comparison::Ult),
            (true, true, false) => pick(Comparison::Sle, Comparison::Ule),
            (false, false, true) => pick(Comparison::Sgt, Comparison::Ugt),
            (false, true, true) => pick(Comparison::Sge, Comparison::Uge),
            (always, ..) => Err(always),
        }
    }

    pub fn between(self, solver: &mut Solver, signed: bool, a: Term, b: Term) -> Term {
        self.on_bits(signed).map_or_else(logic::constant, |comparison| solver.compare(comparison, a, b))
    }
}
