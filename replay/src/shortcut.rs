//! Conditions under which a visit would teach its observer nothing, so that compiled code may pass it over.
//!
//! They are about known values only. Wherever one meets an unknown, a bad pointer or a division by zero, the visit is made.

use retrocheck_program::ir::{Comparison, GlobalId, IntOperator};
use retrocheck_program::source::{FloatFormat, LocalId};

/// An image's shortcuts.
#[derive(Default)]
pub struct Shortcuts {
    /// By watch.
    pub conditions: Vec<Option<Condition>>,
    /// How many flags they use. Each is clear at the start of a stream, and the observer sets them.
    pub flag_count: usize,
}

pub enum Condition {
    Flag(usize),
    Not(Box<Condition>),
    /// These two test their parts in order, and only as far as they must.
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// The comparison is a signed one.
    Integers(Comparison, Integer, Integer),
    Reals(Comparison, Real, Real),
    Pointers(Comparison, Pointer, Pointer),
}

/// A mathematical integer, which must fit in 128 bits whatever the run's values are.
pub enum Integer {
    Constant(i64),
    /// So many bytes, as an unsigned number.
    Load(Pointer, u8),
    /// The low bits, as a number of that width.
    Wrap {
        value: Box<Integer>,
        width: u8,
        signed: bool,
    },
    /// The operator is a signed one. A shift is to the right, by a constant below 64.
    Arithmetic(IntOperator, Box<[Integer; 2]>),
}

/// One that a `double` holds exactly.
pub enum Real {
    Constant(f64),
    /// Of a `float` or a `double`.
    Load(Pointer, FloatFormat),
    /// Of up to 53 bits.
    Integer(Integer),
}

pub enum Pointer {
    Null,
    /// To a variable of the visited function, or to its result. One that is in a register can only be loaded whole.
    Local(LocalId),
    Result,
    Global(GlobalId),
    Load(Box<Pointer>),
    /// By an index of elements of that size.
    Advance(Box<(Pointer, Integer)>, u32),
}

impl Integer {
    /// How many bits it needs at most, with its sign.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Constant(value) => 65 - (value ^ value >> 63).leading_zeros(),
            Self::Load(_, bytes) => u32::from(*bytes) * 8 + 1,
            Self::Wrap { width, signed, .. } => u32::from(*width) + u32::from(!signed),
            Self::Arithmetic(IntOperator::Mul, operands) => operands.iter().map(Self::bits).sum(),
            Self::Arithmetic(_, operands) => operands.iter().map(Self::bits).fold(0, u32::max) + 1,
        }
    }
}
