//! What checked expressions denote.

use super::build;
use super::types::Ty;
use crate::typed::{Expr, Kind, StateLabel};

/// What an expression denotes, before C turns an object into its value and an array into a pointer.
#[derive(Clone)]
pub struct Operand {
    pub ty: Ty,
    pub storage: Storage,
    /// The state that its memory is read in, if that is not the reader's own: `\old(*p)` is still a struct.
    pub state: Option<StateLabel>,
}

#[derive(Clone)]
pub enum Storage {
    Value(Expr),
    Memory {
        address: Expr,
    },
    BitField {
        address: Expr,
        shift: u32,
        bits: u32,
    },
    /// A string literal.
    Text(Vec<i64>),
}

/// A boolean, a number or a pointer.
pub struct Value {
    pub ty: Ty,
    pub expr: Expr,
}

impl Storage {
    /// Changes the value or the address.
    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Self {
        match self {
            Self::Value(expr) => Self::Value(change(expr)),
            Self::Memory { address } => Self::Memory { address: change(address) },
            Self::BitField { address, shift, bits } => Self::BitField { address: change(address), shift, bits },
            Self::Text(_) => self,
        }
    }
}

impl Operand {
    pub fn value(ty: Ty, expr: Expr) -> Self {
        Self { ty, storage: Storage::Value(expr), state: None }
    }

    pub fn boolean(expr: Expr) -> Self {
        Self::value(Ty::Boolean, expr)
    }

    pub fn memory(ty: Ty, address: Expr) -> Self {
        Self { ty, storage: Storage::Memory { address }, state: None }
    }

    /// For where only an array's address matters, which is the same in every state.
    pub fn without_array_state(self) -> Self {
        Self { state: self.state.filter(|_| !matches!(self.ty, Ty::Array(..))), ..self }
    }

    pub fn null() -> Self {
        Self::value(Ty::Void.pointer(), build::pointer(Kind::Null))
    }
}
