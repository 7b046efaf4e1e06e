//! What a term is made of.

use std::num::NonZeroU32;

use super::TableId;
use crate::operator::{Operator, Relation};

/// A bit-vector value of one run. Width 1 is a boolean. All but `TRUE` and `FALSE` are void after a reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(NonZeroU32);

impl Term {
    pub const FALSE: Term = Term::from_raw(1);
    pub const TRUE: Term = Term::from_raw(2);

    /// A number that is never 0, and is below `MAX_TERMS`.
    #[inline]
    pub const fn raw(self) -> u32 {
        self.0.get()
    }

    /// The term whose `raw` is given.
    #[inline]
    pub const fn from_raw(raw: u32) -> Term {
        Term(NonZeroU32::new(raw).expect("no term has the number 0"))
    }

    #[inline]
    pub const fn of_bool(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.raw() as usize
    }
}

/// A term's operation and operands. Operands are older than the term, so order by number is bottom-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// Its value is its range.
    Constant,
    Unknown,
    Not(Term),
    Binary(Operator, Term, Term),
    Compare(Relation, Term, Term),
    ZeroExtend(Term),
    SignExtend(Term),
    /// The operand and the lowest bit taken.
    Extract(Term, u32),
    /// High bits, then low bits.
    Concat(Term, Term),
    Choose(Term, Term, Term),
    /// An index past the end gives the last entry.
    Lookup(TableId, Term),
}

impl Node {
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Term> {
        let (terms, count) = match self {
            Self::Constant | Self::Unknown => ([Term::FALSE; 3], 0),
            Self::Not(a) | Self::ZeroExtend(a) | Self::SignExtend(a) | Self::Extract(a, _) | Self::Lookup(_, a) => {
                ([a; 3], 1)
            }
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Concat(a, b) => ([a, b, b], 2),
            Self::Choose(condition, a, b) => ([condition, a, b], 3),
        };
        terms.into_iter().take(count)
    }

    /// The same operation on other operands.
    #[inline]
    pub fn map(self, mut to: impl FnMut(Term) -> Term) -> Self {
        match self {
            Self::Constant | Self::Unknown => self,
            Self::Not(a) => Self::Not(to(a)),
            Self::Binary(operator, a, b) => Self::Binary(operator, to(a), to(b)),
            Self::Compare(relation, a, b) => Self::Compare(relation, to(a), to(b)),
            Self::ZeroExtend(a) => Self::ZeroExtend(to(a)),
            Self::SignExtend(a) => Self::SignExtend(to(a)),
            Self::Extract(a, low) => Self::Extract(to(a), low),
            Self::Concat(high, low) => Self::Concat(to(high), to(low)),
            Self::Choose(condition, a, b) => Self::Choose(to(condition), to(a), to(b)),
            Self::Lookup(table, index) => Self::Lookup(table, to(index)),
        }
    }
}
