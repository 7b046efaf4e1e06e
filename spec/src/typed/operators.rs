//! Scalars, and the operators on them.

use super::FloatFormat;

/// How a value lies in memory, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// 1 to 16 bytes, giving an integer. `_Bool` is one unsigned byte.
    Integer { bytes: u32, signed: bool },
    /// Read `bytes` bytes (1 to 16), then take `bits` bits from bit `shift` (below 8). Gives an integer.
    BitField { bytes: u32, shift: u32, bits: u32, signed: bool },
    /// `format.bits() / 8` bytes, giving a real.
    Float(FloatFormat),
    /// 8 bytes, giving a pointer.
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Connective {
    /// The right side is evaluated only if the left is true.
    And,
    /// The right side is evaluated only if the left is false.
    Or,
    /// The right side is evaluated only if the left is true.
    Implies,
    /// `<==>`; both sides are evaluated.
    Equivalent,
    /// `^^`; both sides are evaluated.
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Nothing wraps. Bitwise operators see an integer as two's complement of unlimited width; `~x` is `x ^ -1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Truncates integers, and is exact for reals. Fails for a divisor of 0.
    Divide,
    /// Has the sign of the dividend. Fails for a divisor of 0.
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    /// Multiplies by a power of two. Fails for a negative count.
    ShiftLeft,
    /// Divides by a power of two, rounding down. Fails for a negative count.
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// 0 or 1.
    BoolToInteger,
    /// Integer to integer, modulo `2^bits`, for 8 to 128 bits.
    Wrap { bits: u32, signed: bool },
    /// Exact.
    IntegerToReal,
    /// Real to integer, towards zero. An infinity or NaN gives an unknown value.
    Truncate,
    /// Real to real: the nearest value of the format, ties to even.
    Round(FloatFormat),
    /// The address as an unsigned 64-bit number.
    PointerToInteger,
    /// The operand is an integer from 0 to `2^64 - 1`.
    IntegerToPointer,
    /// Pointer to pointer: into a copy of its object as it is in the current state, which later states do not change.
    /// If the object has not changed since, it is its own copy.
    Freeze,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    ForAll,
    Exists,
}

/// Of integers or of reals. Over an empty range, a sum is 0, a product is 1, and the others have an unknown value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Product,
    Minimum,
    Maximum,
}

impl Scalar {
    /// How many bytes a load of it reads.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Integer { bytes, .. } | Self::BitField { bytes, .. } => bytes,
            Self::Float(format) => format.bits() / 8,
            Self::Pointer => 8,
        }
    }
}
