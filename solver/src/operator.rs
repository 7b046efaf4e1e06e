//! The operations on bit-vectors, and what they give on constants of 1 to 128 bits.

/// All ones in the low `width` bits.
#[inline]
pub(crate) fn mask(width: u32) -> u128 {
    match width {
        ..64 => ((1u64 << width) - 1).into(),
        64..128 => (1 << width) - 1,
        _ => u128::MAX,
    }
}

/// The low `width` bits read as two's complement.
#[inline]
pub(crate) fn signed(width: u32, value: u128) -> i128 {
    if width <= 64 {
        ((value as i64) << (64 - width) >> (64 - width)).into()
    } else {
        (value as i128) << (128 - width) >> (128 - width)
    }
}

/// An operation on two values of one width, total as in SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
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

impl Operator {
    /// The result on constants of 1 to 128 bits. Bits above `width` are ignored.
    #[inline]
    pub fn apply(self, width: u32, a: u128, b: u128) -> u128 {
        let ones = mask(width);
        let (a, b) = (a & ones, b & ones);
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UDiv => a.checked_div(b).unwrap_or(ones),
            Self::URem => a.checked_rem(b).unwrap_or(a),
            Self::SDiv if b == 0 && signed(width, a) < 0 => 1,
            Self::SDiv if b == 0 => ones,
            Self::SDiv => signed(width, a).wrapping_div(signed(width, b)) as u128,
            Self::SRem if b == 0 => a,
            Self::SRem => signed(width, a).wrapping_rem(signed(width, b)) as u128,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl | Self::LShr if b >= u128::from(width) => 0,
            Self::Shl => a << b,
            Self::LShr => a >> b,
            Self::AShr => (signed(width, a) >> b.min(127)) as u128,
        };
        result & ones
    }

    pub(crate) fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

/// A test on two values of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

impl Comparison {
    /// The result on constants of 1 to 128 bits. Bits above `width` are ignored.
    #[inline]
    pub fn holds(self, width: u32, a: u128, b: u128) -> bool {
        let (a, b) = (a & mask(width), b & mask(width));
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Ult => a < b,
            Self::Ule => a <= b,
            Self::Ugt => a > b,
            Self::Uge => a >= b,
            Self::Slt => signed(width, a) < signed(width, b),
            Self::Sle => signed(width, a) <= signed(width, b),
            Self::Sgt => signed(width, a) > signed(width, b),
            Self::Sge => signed(width, a) >= signed(width, b),
        }
    }
}

/// The three comparisons that terms are made of. The others swap or negate one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Equal,
    Below,
    Less,
}

impl Relation {
    pub fn holds(self, width: u32, a: u128, b: u128) -> bool {
        match self {
            Self::Equal => a == b,
            Self::Below => a < b,
            Self::Less => signed(width, a) < signed(width, b),
        }
    }
}
