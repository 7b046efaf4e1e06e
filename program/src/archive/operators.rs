//! The operators and other small enums that ops carry, in a unit and in the linked program alike.

use serde::{Deserialize, Serialize};

use crate::source::FloatFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IntOperator {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IntUnary {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FloatOperator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FloatUnary {
    SquareRoot,
    Floor,
    Ceiling,
    Truncate,
    RoundHalfAway,
    RoundHalfEven,
}

/// What bits mean to a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Numeric {
    Signed(u8),
    Unsigned(u8),
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Restriction {
    /// Whether its type lets it be written. `None` where the archive does not say.
    Writable(Option<bool>),
    /// Whether its block may have ended, for a variable that clang keeps until its function returns.
    OutOfScope(bool),
}

/// How far the address of a local can get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressUse {
    /// It is only loaded from, stored to and copied.
    Direct,
    /// It is also passed to functions of the unit, but no pointer to it outlasts it.
    Lent,
    Kept,
}

/// What the bytes of a [`super::UnitOp::Mark`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MarkKind {
    /// A struct or an array of which a part is about to be named. A pointer may step from it to its neighbours.
    Whole,
    /// A pointer must stay within it, unless it is used for the whole again.
    Member,
    /// A pointer to an element must stay within it.
    Array,
}
