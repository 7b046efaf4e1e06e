//! Numbers that can be worked out just after a call, and what a call site logs of them.

use serde::{Deserialize, Serialize};

/// A 64-bit number. Narrower integers are sign-extended, and a truth is 0 or 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quantity {
    Result,
    Argument(u8),
    Constant(i64),
    /// `strlen`, or 0 for null.
    Length(Box<Quantity>),
    /// The signed integer of that many bytes at an address, or 0 for null.
    Load(Box<Quantity>, u8),
    Sum(Box<Quantity>, Box<Quantity>),
    Difference(Box<Quantity>, Box<Quantity>),
    Product(Box<Quantity>, Box<Quantity>),
    /// The smaller, as unsigned numbers.
    Least(Box<Quantity>, Box<Quantity>),
    /// As signed numbers.
    Less(Box<Quantity>, Box<Quantity>),
    Equal(Box<Quantity>, Box<Quantity>),
    /// The second where the first is not 0. Otherwise 0, and the second is not worked out.
    When(Box<Quantity>, Box<Quantity>),
    /// `strnlen`, or 0 for null.
    BoundedLength(Box<Quantity>, Box<Quantity>),
    BitsOf(Box<Quantity>, Box<Quantity>),
    /// As unsigned numbers, by a divisor that is not 0.
    Quotient(Box<Quantity>, u32),
    /// The address of one of libc's variables.
    Variable(String),
    /// What it was just before the call. It is worked out whatever conditions stand around it.
    Before(Box<Quantity>),
    /// Whether each of that many pointers at an address is above the one before.
    Ascending(Box<Quantity>, Box<Quantity>),
    /// For `strtok`: the result's position in the first argument or, if that is null, in the result before it.
    TokenPosition,
    /// `wcsnlen`, or 0 for null.
    WideLength(Box<Quantity>, Box<Quantity>),
}

/// One thing that a site logs: once its call has come back from unrecorded code, unless it [`Probe::is_early`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Probe {
    /// All the bits of the result, whatever its type.
    Result,
    Number(Quantity),
    /// A length, then that many bytes. A null address has length 0.
    Bytes {
        at: Quantity,
        length: Quantity,
    },
    /// That argument, which is a pointer, as a number.
    Address(u8),
    /// As `Bytes`, for the addresses among what that argument points to.
    Addresses {
        at: u8,
        length: Quantity,
    },
    /// The first `length` bytes of the buffers that so many `struct iovec`s describe. Each buffer's share is logged as
    /// 1 and then as `Bytes` are, and 0 follows the last.
    Scattered {
        vectors: Quantity,
        count: Quantity,
        length: Quantity,
    },
    /// An observation of the string that this argument points to, which the call is about to print.
    ObservedText(u8),
    /// An observation of the bytes that the call has read through the argument `at`. The trace may lack it.
    Observed {
        at: u8,
        /// The argument at which those bytes are after the call: `at`, or the target of a copy.
        copy: u8,
        length: Quantity,
    },
}

impl Probe {
    /// Whether it is logged before the call, whatever the target turns out to be.
    pub fn is_early(&self) -> bool {
        matches!(self, Self::Address(_) | Self::Addresses { .. } | Self::ObservedText(_))
    }
}

impl From<i64> for Quantity {
    fn from(value: i64) -> Self {
        Self::Constant(value)
    }
}

macro_rules! pairs {
    ($($method:ident = $variant:ident,)*) => {
        $(pub fn $method(self, other: impl Into<Quantity>) -> Self {
            Self::$variant(Box::new(self), Box::new(other.into()))
        })*
    };
}

impl Quantity {
    pairs! {
        plus = Sum,
        minus = Difference,
        times = Product,
        at_most = Least,
        less_than = Less,
        equals = Equal,
        then = When,
        length_within = BoundedLength,
        wide_length_within = WideLength,
        bits = BitsOf,
        ascends_for = Ascending,
    }

    pub fn over(self, divisor: u32) -> Self {
        Self::Quotient(Box::new(self), divisor)
    }

    pub fn before(self) -> Self {
        Self::Before(Box::new(self))
    }

    /// The quantities that it is made of.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Result | Self::Argument(_) | Self::Constant(_) | Self::Variable(_) | Self::TokenPosition => vec![],
            Self::Length(only) | Self::Load(only, _) | Self::Quotient(only, _) | Self::Before(only) => vec![only],
            Self::Sum(left, right)
            | Self::Difference(left, right)
            | Self::Product(left, right)
            | Self::Least(left, right)
            | Self::Less(left, right)
            | Self::Equal(left, right)
            | Self::When(left, right)
            | Self::BoundedLength(left, right)
            | Self::WideLength(left, right)
            | Self::BitsOf(left, right)
            | Self::Ascending(left, right) => vec![left, right],
        }
    }

    /// Whether it follows from the values of its parts alone.
    pub fn is_arithmetic(&self) -> bool {
        use Quantity::*;
        matches!(self, Constant(_) | Sum(..) | Difference(..) | Product(..) | Quotient(..) | BitsOf(..))
            || matches!(self, Least(..) | Less(..) | Equal(..) | When(..))
    }

    pub fn length(self) -> Self {
        Self::Length(Box::new(self))
    }

    pub fn load(self, bytes: u8) -> Self {
        Self::Load(Box::new(self), bytes)
    }

    pub fn is_zero(self) -> Self {
        self.equals(0)
    }

    pub fn is_not_zero(self) -> Self {
        self.is_zero().is_zero()
    }

    pub fn more_than(self, other: impl Into<Quantity>) -> Self {
        other.into().less_than(self)
    }

    /// Itself where it is positive, else 0.
    pub fn if_positive(self) -> Self {
        self.clone().more_than(0).then(self)
    }

    /// 0, 1 or 2 for negative, zero or positive.
    pub fn sign(self) -> Self {
        self.clone().more_than(-1).plus(self.more_than(0))
    }

    /// 0 for null, else one more than its distance from `base`.
    pub fn position_in(self, base: Quantity) -> Self {
        self.clone().then(self.minus(base).plus(1))
    }
}
