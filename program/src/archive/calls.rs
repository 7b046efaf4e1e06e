//! Calls and parameters in a unit's code.

use serde::{Deserialize, Serialize};

use super::code::Operand;
use super::probes::Probe;
use super::symbols::SymbolId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitCall {
    pub target: UnitTarget,
    pub arguments: Vec<UnitArgument>,
    pub results: Vec<UnitPart>,
    /// The label at which its function goes on if the thread is unwound.
    pub cleanup: Option<u32>,
}

/// A `signature` has a letter for the result, a colon, and a letter for each argument: `p` pointer, `i` int, `l` long,
/// `s` short, `c` char, `f` float, `d` double, `e` long double, `v` void and `?` anything else.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UnitTarget {
    /// The function at this position in the same unit.
    Within(u32),
    /// A call that leaves the unit. The trace announces its target, if that was recorded.
    Out {
        callee: Operand,
        signature: String,
        import: Option<ImportCall>,
        /// Whether it is a `musttail` call.
        forced_tail: bool,
        /// Whether `errno` is logged after it.
        errno: bool,
        probes: Vec<Probe>,
        /// What is logged after it instead where those may be secret, if that differs.
        private_probes: Option<Vec<Probe>>,
    },
    /// A call of a library function that leaves no mark in the trace.
    Quiet {
        signature: String,
        import: ImportCall,
    },
    Setjmp,
    /// `getcontext`, or `swapcontext` if it `switches`. The trace shows its returns as those of `setjmp`.
    Context {
        switches: bool,
    },
    /// The unwinder, at the end of a cleanup.
    Resume,
}

/// A direct call of a function that the unit does not define, with all that it takes to choose and fit a row for it.
/// It is kept whether or not the function had a row when the unit was compiled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImportCall {
    pub symbol: SymbolId,
    /// One for each argument.
    pub hints: Vec<ArgumentHint>,
}

/// What the code of a call shows of an argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentHint {
    Nothing,
    /// A floating-point number of any format.
    Float,
    /// An integer constant, zero-extended.
    Integer(u64),
    /// A pointer to a string literal, with its text up to the first NUL.
    Literal(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A pointer that was just made from an array of so many `char`s.
    CharArray(u64),
}

/// An argument at a call, or a parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitArgument {
    pub parts: Vec<UnitPart>,
    pub class: Class,
    pub size: u32,
    pub alignment: u32,
}

/// One scalar of a value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct UnitPart {
    pub register: Operand,
    pub width: u8,
    pub is_float: bool,
    /// Where it would be if the value were in memory.
    pub offset: u32,
}

/// How the x86-64 ABI passes an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    Integer,
    Pointer,
    Vector,
    Stack,
    /// On the stack, copied from where the argument points.
    Copied,
}

/// What the trace has of a parameter, when its function is entered from outside recorded code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParameterLog {
    Nothing,
    Value,
    /// `argv`: the count, and each string's length.
    Lengths,
    /// `argv` with its bytes.
    Strings,
}
