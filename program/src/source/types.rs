//! C types with their layout on x86-64. Typedefs and qualifiers are resolved away.

use serde::{Deserialize, Serialize};

/// An index into [`super::SourceModel::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Void,
    Bool,
    /// Any integer, character or enumeration type.
    Integer {
        name: String,
        bytes: u32,
        signed: bool,
    },
    Float(FloatFormat),
    Pointer(TypeId),
    /// `length` is `None` for `[]` and for an array of variable length.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    Record(Record),
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
        variadic: bool,
    },
    /// A type that annotations cannot look into, such as a vector or a complex number.
    Other {
        name: String,
        bytes: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatFormat {
    Half,
    Single,
    Double,
    /// x87's 80 bits, stored in 16 bytes.
    Extended,
    Quad,
}

impl FloatFormat {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad => 128,
        }
    }

    /// In memory, with its padding.
    pub fn bytes(self) -> u64 {
        u64::from(self.bits() / 8).next_power_of_two()
    }
}

/// A struct or a union.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// As C spells it: `struct node`.
    pub name: String,
    /// `None` where the unit never defines it.
    pub bytes: Option<u64>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Empty for an anonymous struct or union, whose members count as the outer record's.
    pub name: String,
    pub ty: TypeId,
    pub bit_offset: u64,
    /// The width of a bit-field.
    pub bits: Option<u32>,
}

/// A format's fields, and the bit patterns of its landmarks.
impl FloatFormat {
    /// The bits of the significand that are stored after the point.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Single => 23,
            Self::Double => 52,
            Self::Extended => 63,
            Self::Quad => 112,
        }
    }

    /// Whether the bit before the point is stored too, as on x87.
    pub fn stores_unit(self) -> bool {
        self == Self::Extended
    }

    pub fn exponent_bits(self) -> u32 {
        self.bits() - 1 - u32::from(self.stores_unit()) - self.fraction_bits()
    }

    pub fn infinity(self) -> u128 {
        ((1 << (self.bits() - 1)) - 1) >> self.fraction_bits() << self.fraction_bits()
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }

    pub fn least_normal(self) -> u128 {
        (if self.stores_unit() { 3 } else { 1 }) << self.fraction_bits()
    }
}
