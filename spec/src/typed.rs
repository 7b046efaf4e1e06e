//! The type-checked tree: what a monitor evaluates at a visit.
//!
//! It is self-contained. Sizes, offsets and signedness are resolved, macros are expanded, and every conversion is a
//! node, so each operand has exactly the [`Sort`] that its parent's documentation names. Structs and arrays never
//! appear as values: they are addresses, and [`Kind::Load`] is the only node that reads the program's memory.
//!
//! Evaluating a node can *fail* (a bad read, a division by zero), which fails the visit. A node fails if an operand
//! that it evaluates does; the nodes that guard an operand say so.
//!
//! A tree is at most [`MAX_DEPTH`] nodes deep, so it may be walked by recursion.

pub use num_bigint::BigInt;
pub use num_rational::BigRational;
pub use retrocheck_program::source::{FloatFormat, LocalId};

/// The greatest depth of a tree.
pub const MAX_DEPTH: usize = 400;

/// The kind of value that an expression has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// A mathematical integer.
    Integer,
    /// An exact rational, or an infinity or NaN that came from a floating-point value.
    Real,
    Pointer,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub sort: Sort,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool(bool),
    Integer(BigInt),
    Real(BigRational),
    /// The null pointer.
    Null,
    /// The address of a parameter or variable of the function that holds the site.
    Local(LocalId),
    /// The address of a variable or function, by its symbol as the site's unit sees it. `errno` is `__errno`.
    Global(String),
    /// The value of a `\let` or quantified variable.
    Variable(VariableId),
    /// Reads memory, and fails where the address is null, dangling or out of bounds.
    Load {
        address: Box<Expr>,
        scalar: Scalar,
        /// As a report shows it: `p->age`, `a[i]`.
        text: String,
    },
    /// An element of a string literal, by an integer index. Fails outside `elements`, which includes the final 0.
    Element {
        elements: Vec<i64>,
        index: Box<Expr>,
    },

    /// Of a boolean.
    Not(Box<Expr>),
    /// Of two booleans.
    Logic(Connective, Box<Expr>, Box<Expr>),
    /// Of two operands of one sort, which is never [`Sort::Bool`]. A comparison with NaN is false, but for `!=`.
    Compare(Relation, Box<Expr>, Box<Expr>),
    /// `condition ? then : otherwise`, for any sort. Only the chosen side can fail.
    Choose {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },

    /// Of an integer or a real.
    Negate(Box<Expr>),
    /// Of two integers or two reals. Reals have only `Add`, `Subtract`, `Multiply` and `Divide`.
    Arithmetic(Operator, Box<Expr>, Box<Expr>),
    /// `pointer` moved by `index * stride` bytes. `index` is an integer. Never fails by itself.
    Advance {
        pointer: Box<Expr>,
        index: Box<Expr>,
        stride: u64,
    },
    /// The integer `(left - right) / stride`, for two pointers. `stride` is not 0.
    Distance {
        left: Box<Expr>,
        right: Box<Expr>,
        stride: u64,
    },
    Convert(Conversion, Box<Expr>),

    /// `value` is evaluated first, and its failure is the node's whether or not `body` uses it.
    Let {
        variable: VariableId,
        value: Box<Expr>,
        body: Box<Expr>,
    },
    /// Over the integers `low <= variable <= high`, an empty range if `high < low`. The bounds are integers, and may
    /// use outer variables. `body` is a boolean that still holds the whole guard: outside the range it would be
    /// true for `\forall` and false for `\exists`. Several variables make nested nodes.
    Quantified {
        quantifier: Quantifier,
        variable: Variable,
        low: Box<Expr>,
        high: Box<Expr>,
        body: Box<Expr>,
    },
}

/// Counted from 0 in each tree. No binder lies inside another that has the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub id: VariableId,
    pub name: String,
}

/// How a value lies in memory, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// 1 to 16 bytes, giving [`Sort::Integer`]. `_Bool` is one unsigned byte.
    Integer { bytes: u32, signed: bool },
    /// Read `bytes` bytes (1 to 16), then take `bits` bits from bit `shift` (below 8). Gives [`Sort::Integer`].
    BitField { bytes: u32, shift: u32, bits: u32, signed: bool },
    /// `format.bits() / 8` bytes, giving [`Sort::Real`].
    Float(FloatFormat),
    /// 8 bytes, giving [`Sort::Pointer`].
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    ForAll,
    Exists,
}

impl Scalar {
    /// How many are read.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Integer { bytes, .. } | Self::BitField { bytes, .. } => bytes,
            Self::Float(format) => format.bits() / 8,
            Self::Pointer => 8,
        }
    }
}

impl Expr {
    /// Whether evaluating it fails in some state.
    pub fn can_fail(&self) -> bool {
        self.can_fail_by_itself() || self.operands().into_iter().any(Self::can_fail)
    }

    /// Whether this node can fail where its operands do not.
    pub(crate) fn can_fail_by_itself(&self) -> bool {
        match &self.kind {
            Kind::Load { address, .. } => !matches!(address.kind, Kind::Local(_) | Kind::Global(_)),
            Kind::Element { .. } => true,
            Kind::Arithmetic(
                Operator::Divide | Operator::Remainder | Operator::ShiftLeft | Operator::ShiftRight,
                _,
                right,
            ) => !matches!(&right.kind, Kind::Integer(value) if *value > BigInt::ZERO),
            _ => false,
        }
    }

    /// The direct operands, in the order written.
    pub fn operands(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Bool(_) | Kind::Integer(_) | Kind::Real(_) | Kind::Null => vec![],
            Kind::Local(_) | Kind::Global(_) | Kind::Variable(_) => vec![],
            Kind::Load { address: only, .. } | Kind::Element { index: only, .. } => vec![only],
            Kind::Not(only) | Kind::Negate(only) | Kind::Convert(_, only) => vec![only],
            Kind::Logic(_, left, right)
            | Kind::Compare(_, left, right)
            | Kind::Arithmetic(_, left, right)
            | Kind::Advance { pointer: left, index: right, .. }
            | Kind::Distance { left, right, .. }
            | Kind::Let { value: left, body: right, .. } => vec![left, right],
            Kind::Choose { condition, then, otherwise } => vec![condition, then, otherwise],
            Kind::Quantified { low, high, body, .. } => vec![low, high, body],
        }
    }
}
