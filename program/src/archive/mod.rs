//! What is stored of a build, and must stay readable: each unit's code and source model, and each link's record.
//!
//! The encoding is bincode, which knows fields and variants only by position. So no type that can be reached from here
//! may change without a new [`VERSION`] and a migration; the test in `schema.rs` notices if one does. Nor may the
//! meaning of an op change. No type here refers to the linked IR or to a row of the library table.

mod calls;
mod code;
mod encoding;
mod link_record;
mod operators;
mod probes;
#[cfg(test)]
mod schema;
mod sharing;
mod symbols;

use serde::{Deserialize, Serialize};

pub use calls::{ArgumentHint, Class, ImportCall, ParameterLog, UnitArgument, UnitCall, UnitPart, UnitTarget};
pub use code::{Chosen, Operand, Routine, UnitFunction, UnitLocal, UnitOp, UnitSwitch};
pub use encoding::{DecodeError, decode, encode};
pub use link_record::{LinkRecord, Overrides};
pub use operators::{
    AddressUse, Comparison, FloatOperator, FloatUnary, IntOperator, IntUnary, MarkKind, Numeric, Restriction,
};
pub use probes::{Probe, Quantity};
pub use sharing::{EncodedUnit, HeaderCounts};
pub use symbols::{InitialValue, Symbol, SymbolBinding, SymbolId, SymbolKind, SymbolUses, UnitConstant, UnitVariable};

use crate::source::SourceModel;

/// The version of the store's format whose archives these types describe.
pub const VERSION: u64 = 2;

/// How much a unit's code logs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// Decisions and shapes.
    #[default]
    Path,
    /// The same, and the values that came from outside.
    Inputs,
}

/// One translation unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    pub level: Level,
    pub source: SourceModel,
    pub code: UnitCode,
}

/// A unit's functions and data before linking, much as an object file has them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UnitCode {
    pub symbols: Vec<Symbol>,
    /// What each [`Operand::Constant`] stands for.
    pub constants: Vec<UnitConstant>,
    /// The recorded functions. Traces number them in this order.
    pub functions: Vec<UnitFunction>,
    /// The names of the files that [`UnitOp::Line`] refers to.
    pub files: Vec<String>,
    /// The assembly that stands outside functions, which may define symbols or give them second names.
    pub assembly: String,
    pub libc_usage: LibcUsage,
}

/// What code does with libc's state, other than by calls that have a row.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LibcUsage {
    /// Whether a pointer to `errno` is used for anything but reading and writing it on the spot.
    pub takes_errno_address: bool,
    /// Whether `errno` may change at any moment: with `-fno-math-errno`, the optimiser moves calls of libm freely.
    pub sets_errno_unseen: bool,
    /// Whether `main` takes the environment as its third parameter.
    pub takes_environment: bool,
    /// Whether a constructor takes the parameters of `main`, which glibc gives it too.
    pub constructor_takes_arguments: bool,
    /// Whether a stream may be given a buffer of the program's.
    pub gives_buffers: bool,
    /// Whether any code uses the members of a `FILE`.
    pub looks_into_streams: bool,
    /// Whether it has fast arithmetic. A link with the same flags makes the process take subnormal numbers for 0.
    pub may_flush_subnormals: bool,
    /// Whether it has a value of that type, and so needs the x87 registers.
    pub uses_long_double: bool,
}

impl LibcUsage {
    /// That of two pieces of code together.
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            takes_errno_address: self.takes_errno_address || other.takes_errno_address,
            sets_errno_unseen: self.sets_errno_unseen || other.sets_errno_unseen,
            takes_environment: self.takes_environment || other.takes_environment,
            constructor_takes_arguments: self.constructor_takes_arguments || other.constructor_takes_arguments,
            gives_buffers: self.gives_buffers || other.gives_buffers,
            looks_into_streams: self.looks_into_streams || other.looks_into_streams,
            may_flush_subnormals: self.may_flush_subnormals || other.may_flush_subnormals,
            uses_long_double: self.uses_long_double || other.uses_long_double,
        }
    }
}
