//! The types of operands: C's, and ACSL's three.

use std::rc::Rc;

use retrocheck_program::source::{FloatFormat, SourceModel, Type, TypeId};

use crate::typed::{Scalar, Sort};

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Boolean,
    Integer,
    Real,
    Void,
    /// C's `_Bool`.
    Flag,
    /// The value is mathematical all the same: the size matters to memory, casts and `sizeof`.
    Int {
        bytes: u32,
        signed: bool,
    },
    Float(FloatFormat),
    Pointer(Rc<Ty>),
    Array(Rc<Ty>, Option<u64>),
    Record(TypeId),
    /// With its signature, unless a cast made it.
    Function(Option<TypeId>),
    Opaque {
        name: String,
        bytes: Option<u64>,
    },
}

pub const INT: Ty = Ty::Int { bytes: 4, signed: true };
pub const SIZE: Ty = Ty::Int { bytes: 8, signed: false };

impl Ty {
    pub fn of(model: &SourceModel, id: TypeId) -> Self {
        match model.ty(id) {
            Type::Void => Self::Void,
            Type::Bool => Self::Flag,
            Type::Integer { name, bytes, .. } if !(1..=16).contains(bytes) => {
                Self::Opaque { name: name.clone(), bytes: Some((*bytes).into()) }
            }
            Type::Integer { bytes, signed, .. } => Self::Int { bytes: *bytes, signed: *signed },
            Type::Float(format) => Self::Float(*format),
            Type::Pointer(target) => Self::of(model, *target).pointer(),
            Type::Array { element, length } => Self::Array(Self::of(model, *element).into(), *length),
            Type::Record(_) => Self::Record(id),
            Type::Function { .. } => Self::Function(Some(id)),
            Type::Other { name, bytes } => Self::Opaque { name: name.clone(), bytes: *bytes },
        }
    }

    pub fn pointer(self) -> Self {
        Self::Pointer(self.into())
    }

    /// `void` and functions have size 1, as in GNU C.
    pub fn size(&self, model: &SourceModel) -> Option<u64> {
        match self {
            Self::Boolean | Self::Integer | Self::Real => None,
            Self::Void | Self::Flag | Self::Function(_) => Some(1),
            Self::Int { bytes, .. } => Some((*bytes).into()),
            Self::Float(format) => Some(format.bytes()),
            Self::Pointer(_) => Some(8),
            Self::Array(element, length) => element.size(model)?.checked_mul((*length)?),
            Self::Record(id) => match model.ty(*id) {
                Type::Record(record) => record.bytes,
                _ => None,
            },
            Self::Opaque { bytes, .. } => *bytes,
        }
    }

    pub fn describe(&self, model: &SourceModel) -> String {
        match self {
            Self::Boolean => "a truth value".to_owned(),
            Self::Integer | Self::Flag | Self::Int { .. } => "an integer".to_owned(),
            Self::Real | Self::Float(_) => "a real number".to_owned(),
            Self::Void => "`void`".to_owned(),
            Self::Pointer(_) => "a pointer".to_owned(),
            Self::Array(..) => "an array".to_owned(),
            Self::Function(_) => "a function".to_owned(),
            Self::Record(id) => match model.ty(*id) {
                Type::Record(record) => format!("a `{}`", record.name),
                _ => "a struct".to_owned(),
            },
            Self::Opaque { name, .. } => format!("a `{name}`"),
        }
    }

    /// How a number or a pointer of C lies in memory.
    pub fn scalar(&self) -> Option<Scalar> {
        Some(match self {
            Self::Flag => Scalar::Integer { bytes: 1, signed: false },
            Self::Int { bytes, signed } => Scalar::Integer { bytes: *bytes, signed: *signed },
            Self::Float(format) => Scalar::Float(*format),
            Self::Pointer(_) => Scalar::Pointer,
            _ => return None,
        })
    }

    /// The sort of its values. For a struct, array or function, that of its address.
    pub fn sort(&self) -> Sort {
        match self {
            Self::Boolean => Sort::Bool,
            Self::Integer | Self::Flag | Self::Int { .. } => Sort::Integer,
            Self::Real | Self::Float(_) => Sort::Real,
            _ => Sort::Pointer,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Record(_))
    }

    /// Whether each value of the C type `other` is one of this.
    pub fn holds(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int { .. }, Self::Boolean | Self::Flag) => true,
            (Self::Int { bytes, signed: true }, Self::Int { bytes: fewer, .. }) if fewer < bytes => true,
            (Self::Int { bytes, .. }, Self::Int { bytes: fewer, signed: false }) if fewer < bytes => true,
            (Self::Float(format), Self::Float(narrower)) => narrower.bits() <= format.bits(),
            _ => self == other,
        }
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Self::Real | Self::Float(_))
    }

    /// The type that C gives to arithmetic on two numbers.
    pub fn common(&self, other: &Self) -> Self {
        let promoted = |ty: &Self| match ty {
            Self::Boolean | Self::Flag | Self::Int { bytes: ..4, .. } => INT,
            _ => ty.clone(),
        };
        match (promoted(self), promoted(other)) {
            (Self::Int { bytes, signed }, Self::Int { bytes: other_bytes, signed: other_signed }) => {
                let (bytes, unsigned) = (bytes, !signed).max((other_bytes, !other_signed));
                Self::Int { bytes, signed: !unsigned }
            }
            (Self::Float(left), Self::Float(right)) => {
                Self::Float(if left.bits() > right.bits() { left } else { right })
            }
            (Self::Float(format), Self::Int { .. }) | (Self::Int { .. }, Self::Float(format)) => Self::Float(format),
            _ if self.is_real() || other.is_real() => Self::Real,
            _ => Self::Integer,
        }
    }
}
