//! A function's code before linking.
//!
//! It is a register machine's. A register holds one scalar of 1 to 128 bits, so structs and vectors are spread over
//! several. Like assembly, it has labels in place of addresses, and directives that may leave nothing to run.

use serde::{Deserialize, Serialize};

use super::calls::{ParameterLog, UnitArgument, UnitCall, UnitPart};
use super::operators::{
    AddressUse, Comparison, FloatOperator, FloatUnary, IntOperator, IntUnary, MarkKind, Numeric, Restriction,
};
use super::symbols::SymbolId;
use crate::source::FloatFormat;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitFunction {
    pub symbol: SymbolId,
    /// Whether code outside its unit can enter it.
    pub open: bool,
    pub parameters: Vec<UnitArgument>,
    pub variadic: bool,
    /// The scalars of the result. Their registers mean nothing, since each return names its own.
    pub results: Vec<UnitPart>,
    /// What is logged of each parameter when unrecorded code calls it.
    pub callback_logs: Vec<ParameterLog>,
    /// The same for a call that begins a run, if this is a `--record-fn` function.
    pub run_logs: Option<Vec<ParameterLog>>,
    pub register_count: u32,
    pub code: Vec<UnitOp>,
    /// Where each of the source function's locals is.
    pub locals: Vec<UnitLocal>,
    /// For each of them, as in [`Restriction::Writable`].
    pub writable_locals: Vec<Option<bool>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum UnitLocal {
    NotFound,
    /// Its value is in the register, with that width.
    Register(Operand, u8),
    /// Its address is in the register.
    Address(Operand),
    Static(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    Register(u32),
    /// An index into [`super::UnitCode::constants`].
    Constant(u32),
    /// The `base` of the latest [`UnitOp::Mark`] with this number, in the order of the code.
    Marked(u32),
}

/// Widths are in bits. A `target`, `if_true` or `if_false` that is a number is that of a [`UnitOp::Label`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum UnitOp {
    Label(u32),
    /// The ops from here on come from that line.
    Line { file: u32, line: u32 },
    /// A place of the source, by the number of its marker. It leaves an op only if it is watched.
    Place { marker: u32 },
    /// A member, an array or a whole object of so many bytes starts at `base + displacement`. The ops that make a
    /// pointer through it use [`Operand::Marked`] in place of `base`, and do so only while `base` keeps its value. It
    /// leaves ops only in a program that is to be explored.
    Mark { number: u32, base: Operand, displacement: i64, bytes: u32, kind: MarkKind },
    /// Ops for which the code generator may have called a routine. If the process has its own routine of that name,
    /// `otherwise` runs in their place. Neither list has a label or a directive.
    UnlessReplaced { routine: Routine, ops: Box<[UnitOp]>, otherwise: Box<[UnitOp]> },

    Move { to: Operand, from: Operand },
    /// A value that replay cannot know.
    Unknown { to: Operand, width: u8 },
    /// A value of more than 64 bits, from its halves.
    Join { to: Operand, low: Operand, high: Operand, width: u8 },
    Binary { to: Operand, operator: IntOperator, left: Operand, right: Operand, width: u8 },
    Unary { to: Operand, operator: IntUnary, from: Operand, width: u8 },
    Compare { to: Operand, comparison: Comparison, left: Operand, right: Operand, width: u8 },
    Resize { to: Operand, from: Operand, old: u8, new: u8, signed: bool },
    /// A choice that is no decision.
    Select { to: Operand, condition: Operand, if_true: Operand, if_false: Operand, width: u8 },
    /// A `strict` one is rounded in the mode of its moment. The optimiser may have folded or moved any other.
    Float { to: Operand, operator: FloatOperator, left: Operand, right: Operand, format: FloatFormat, strict: bool },
    FloatUnary { to: Operand, operator: FloatUnary, from: Operand, format: FloatFormat },
    /// `predicate` is a mask of the outcomes that make it true: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatCompare { to: Operand, predicate: u8, left: Operand, right: Operand, format: FloatFormat },
    Convert { to: Operand, from: Operand, old: Numeric, new: Numeric, strict: bool },
    /// The floating-point mode may be any from here on.
    SetFloatMode,

    /// `base + index * scale`, which points into the same object as `base`.
    Offset { to: Operand, base: Operand, index: Operand, scale: u32 },
    /// If it is `observed`, the trace may have its address and value.
    Load { to: Operand, at: Operand, displacement: i32, bytes: u8, observed: bool },
    Store { from: Operand, at: Operand, displacement: i32, bytes: u8 },
    /// A volatile or atomic load, whose value may be in the trace.
    LoadShared { to: Operand, at: Operand, bytes: u8, logged: bool },
    /// A volatile load at `inputs`. The trace has its value unless its thread is *alone*: no other thread, handler or
    /// outside code can write.
    LoadVolatile { to: Operand, at: Operand, bytes: u8 },
    /// Other threads, handlers or devices may change these bytes at any moment, if they can reach them.
    HavocShared { at: Operand, bytes: u8, unless_alone: bool },
    /// Other threads' writes may become visible.
    Synchronise,
    /// Assembly leaves the x87 registers in use as those of MMX, so that loading a `long double` gives a NaN.
    OccupyX87,
    /// A new object on the stack, of `size * count` bytes.
    Allocate { to: Operand, size: u32, count: Operand, alignment: u32, address_use: AddressUse },
    /// As `Allocate`, unless the variable's object is still there.
    BeginLifetime { variable: Operand, size: u32, alignment: u32, address_use: AddressUse },
    EndLifetime { variable: Operand },
    StackSave { to: Operand },
    StackRestore { from: Operand },
    /// What C forbids of a variable, though the machine would allow it. Only annotations heed it.
    Restrict { variable: Operand, restriction: Restriction },
    /// Unless it `may_overlap`, as `memmove` may, an overlap garbles the copy.
    Copy { to: Operand, from: Operand, length: Operand, may_overlap: bool },
    Set { at: Operand, byte: Operand, length: Operand },
    VaStart { list: Operand },
    /// Code without a model, such as inline assembly, gets these values and may do what a call may.
    RunUnknown(Vec<Operand>),

    Jump { target: u32 },
    /// A decision: the condition is `below` if the path id is below `threshold`, which is otherwise taken off it.
    Decide { condition: Operand, threshold: u8, below: bool, if_true: u32, if_false: u32 },
    /// A decision that says nothing sure about its condition. It counts as true below the threshold.
    Follow { threshold: u8, if_true: u32, if_false: u32 },
    /// A branch that follows from constants, and so is not in the trace.
    Branch { condition: Operand, if_true: u32, if_false: u32 },
    /// The end of an acyclic region. If it `writes`, the trace has the id of the path that led here.
    Cut { writes: bool },
    /// Each iteration of a loop passes here, though it may write nothing to the trace.
    Iterate,
    /// The program commits its stream here, as it does before a call out of the unit.
    Commit,
    Switch(Box<UnitSwitch>),
    Call(Box<UnitCall>),
    /// With the scalars of the result.
    Return(Vec<Operand>),
    /// The program traps here, or has broken a promise that it would not get here.
    Unreachable,
    /// Replay has no model for what is described, and stops.
    Unsupported(String),

    /// Takes the value from the trace.
    Logged { to: Operand, width: u8 },
    /// The trace has this register's value, which replay may know already.
    Learn { value: Operand, width: u8 },
    /// The same for an address, which the trace gives through that slot.
    LearnAddress { value: Operand, slot: u8 },
    /// The same for bytes in memory; the trace has their number too.
    LearnBytes { at: Operand, length: Operand },
    /// The trace may have this address, and some bytes that lie there.
    Observe { at: Operand },
    /// The same for the source of the copy that was just made.
    ObserveCopy { to: Operand, from: Operand },
    /// The thread observes its loads from here on.
    BeginObserving,
    /// The trace has the thread's ticket, if it takes any, and says whether it observes its loads.
    Ticket,
    /// Comes before each volatile or atomic store, which changes the bytes at an address from `old` to `new`. It gives
    /// `new`, unless `old` is known and replay makes the changes of several threads in another order than the run did.
    Rebase { to: Operand, at: Operand, old: Operand, new: Operand, bytes: u8 },
}

/// What the code generator may call where the source has no call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Routine {
    Memcpy,
    Memmove,
    Memset,
    /// One of libgcc's, for 128-bit integers, `__float128` or `_Float16`.
    Arithmetic,
    /// This function of libm's, or its kin for `float` and `long double`.
    Math(Box<str>),
}

/// A branch with any number of choices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitSwitch {
    pub how: Chosen,
    /// The label at which each choice goes on. For a `switch` statement, the first is the default.
    pub targets: Vec<u32>,
    /// What the choice depends on, and its width. `asm goto` has none.
    pub subject: Option<(Operand, u8)>,
    /// The values that lead to each choice, sorted by value.
    pub cases: Vec<(u128, u32)>,
    /// For a computed goto, the symbol whose address leads to each choice.
    pub labels: Vec<SymbolId>,
}

/// How replay learns which choice of a switch was taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Chosen {
    /// By the path id. Each choice's position comes after its least id, in the order of the ids.
    ByPath(Vec<(u8, u8)>),
    /// The choice's position is a number in the trace.
    ByLog,
    /// The subject follows from constants.
    ByValue,
}
