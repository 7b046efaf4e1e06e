//! The operations of the linked program.

use smallvec::{SmallVec, smallvec};

use super::{Function, Target};
use crate::archive::{
    AddressUse, Comparison, FloatOperator, FloatUnary, IntOperator, IntUnary, MarkKind, Numeric, Restriction,
};
use crate::source::FloatFormat;

/// A register of the current frame, or one of the program's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(u32);

impl Reg {
    const CONSTANT: u32 = 1 << 31;

    pub fn local(index: u32) -> Self {
        Self(index)
    }

    pub fn constant(index: u32) -> Self {
        Self(index | Self::CONSTANT)
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.0 & Self::CONSTANT != 0
    }

    /// Its index in the frame. That of a constant is past the end of any frame.
    #[inline(always)]
    pub fn in_frame(self) -> usize {
        self.0 as usize
    }

    /// Its position in an array that starts with the constants and has the current frame at `frame`.
    #[inline(always)]
    pub fn position(self, frame: usize) -> usize {
        (self.0 & !Self::CONSTANT) as usize + if self.is_constant() { 0 } else { frame }
    }
}

/// Widths are in bits. A target is an index into the function's code. Most are a [`crate::archive::UnitOp`] of the same
/// name, with its operands resolved.
#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub enum Op {
    Move { to: Reg, from: Reg },
    /// A value that replay cannot know.
    Unknown { to: Reg, width: u8 },
    /// A value of more than 64 bits, from its halves.
    Join { to: Reg, low: Reg, high: Reg, width: u8 },
    Binary { to: Reg, operator: IntOperator, left: Reg, right: Reg, width: u8 },
    Unary { to: Reg, operator: IntUnary, from: Reg, width: u8 },
    Compare { to: Reg, comparison: Comparison, left: Reg, right: Reg, width: u8 },
    Resize { to: Reg, from: Reg, old: u8, new: u8, signed: bool },
    /// A choice that is no decision.
    Select { to: Reg, condition: Reg, if_true: Reg, if_false: Reg, width: u8 },
    /// A `strict` one is rounded in the mode of its moment. The optimiser may have folded or moved any other.
    Float { to: Reg, operator: FloatOperator, left: Reg, right: Reg, format: FloatFormat, strict: bool },
    FloatUnary { to: Reg, operator: FloatUnary, from: Reg, format: FloatFormat },
    /// `predicate` is a mask of the outcomes that make it true: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatCompare { to: Reg, predicate: u8, left: Reg, right: Reg, format: FloatFormat },
    Convert { to: Reg, from: Reg, old: Numeric, new: Numeric, strict: bool },
    /// The floating-point mode may be any from here on.
    SetFloatMode,

    /// `base + index * scale`, which points into the same object as `base`.
    Offset { to: Reg, base: Reg, index: Reg, scale: u32 },
    /// If it is `observed`, the trace may have its address and value.
    Load { to: Reg, at: Reg, displacement: i32, bytes: u8, observed: bool },
    Store { from: Reg, at: Reg, displacement: i32, bytes: u8 },
    /// A volatile or atomic load.
    LoadShared { to: Reg, at: Reg, bytes: u8, logged: bool },
    /// A volatile load at `inputs`. The trace has its value unless its thread is *alone*: no other thread, handler or
    /// outside code can write.
    LoadVolatile { to: Reg, at: Reg, bytes: u8 },
    /// Others may change these bytes at any moment, if they can reach them.
    HavocShared { at: Reg, bytes: u8, unless_alone: bool },
    /// Other threads' writes may become visible.
    Synchronise,
    /// A new object on the stack, of `size * count` bytes.
    Allocate { to: Reg, size: u32, count: Reg, alignment: u32, address_use: AddressUse },
    /// As `Allocate`, unless the variable's object is still there.
    BeginLifetime { variable: Reg, size: u32, alignment: u32, address_use: AddressUse },
    EndLifetime { variable: Reg },
    StackSave { to: Reg },
    StackRestore { from: Reg },
    /// What C forbids of a variable, though the machine would allow it. Only annotations heed it.
    Restrict { variable: Reg, restriction: Restriction },
    /// The register points to the start of so many bytes of an object. Only a program that is to be explored has these.
    Confine { start: Reg, bytes: u32, kind: MarkKind },
    /// Unless it `may_overlap`, as `memmove` may, an overlap garbles the copy.
    Copy { to: Reg, from: Reg, length: Reg, may_overlap: bool },
    Set { at: Reg, byte: Reg, length: Reg },
    VaStart { list: Reg },
    /// Code without a model, such as inline assembly, gets the values in that list and may do what a call may.
    RunUnknown { list: u32 },

    Jump { target: u32 },
    /// A decision: the condition is `below` if the path id is below `threshold`, which is otherwise taken off it.
    Decide { condition: Reg, threshold: u8, below: bool, if_true: u32, if_false: u32 },
    /// A decision that says nothing sure about its condition. It counts as true below the threshold.
    Follow { threshold: u8, if_true: u32, if_false: u32 },
    /// A branch that follows from constants.
    Branch { condition: Reg, if_true: u32, if_false: u32 },
    /// The end of an acyclic region. If it `writes`, the trace has the id of the path that led here.
    Cut { writes: bool },
    /// The program commits its stream here, as it does before a call out of the unit.
    Commit,
    Switch { table: u32 },
    Call { site: u32 },
    Return { list: u32 },
    /// The program traps here, or has broken a promise that it would not get here.
    Unreachable,
    Unsupported { why: u32 },

    /// Takes the value from the trace.
    Logged { to: Reg, width: u8 },
    /// The trace has this register's value, which replay may know already.
    Learn { value: Reg, width: u8 },
    /// The same for an address, which the trace gives through that slot.
    LearnAddress { value: Reg, slot: u8 },
    /// The same for bytes in memory; the trace has their number too.
    LearnBytes { at: Reg, length: Reg },
    /// The trace may have this address, and some bytes that lie there.
    Observe { at: Reg },
    /// The same for the source of the copy that was just made.
    ObserveCopy { to: Reg, from: Reg },
    /// The thread observes its loads from here on.
    BeginObserving,
    /// The trace has the thread's ticket, if it takes any, and says whether it observes its loads.
    Ticket,
    /// Comes before each volatile or atomic store, which changes the bytes at an address from `old` to `new`. It gives
    /// `new`, unless `old` is known and replay makes the changes of several threads in another order than the run did.
    Rebase { to: Reg, at: Reg, old: Reg, new: Reg, bytes: u8 },
    /// A place that someone watches.
    Visit { watch: u32 },
}

impl Op {
    /// The register to which it gives a value, other than the address of a new variable or the result of a call.
    pub fn result(self) -> Option<Reg> {
        use Op::*;
        match self {
            Move { to, .. } | Unknown { to, .. } | Join { to, .. } | Binary { to, .. } | Unary { to, .. } => Some(to),
            Compare { to, .. } | Resize { to, .. } | Select { to, .. } | Offset { to, .. } => Some(to),
            Float { to, .. } | FloatUnary { to, .. } | FloatCompare { to, .. } | Convert { to, .. } => Some(to),
            Load { to, .. }
            | LoadShared { to, .. }
            | LoadVolatile { to, .. }
            | Logged { to, .. }
            | Rebase { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The register that it may change, other than the results of a call.
    pub fn written(self) -> Option<Reg> {
        match self {
            Self::Allocate { to, .. } | Self::StackSave { to } | Self::BeginLifetime { variable: to, .. } => Some(to),
            Self::EndLifetime { variable } => Some(variable),
            Self::Learn { value, .. } | Self::LearnAddress { value, .. } => Some(value),
            _ => self.result(),
        }
    }

    /// The registers that it reads. A visit also reads those of the function's variables.
    pub fn reads(self, function: &Function) -> SmallVec<[Reg; 4]> {
        use Op::*;
        match self {
            Unknown { .. } | Logged { .. } | StackSave { .. } | SetFloatMode | Synchronise | Commit => smallvec![],
            Jump { .. } | Follow { .. } | Cut { .. } | Unreachable | Unsupported { .. } => smallvec![],
            BeginObserving | Ticket | Visit { .. } => smallvec![],
            Move { from, .. } | Unary { from, .. } | Resize { from, .. } | StackRestore { from } => smallvec![from],
            FloatUnary { from, .. } | Convert { from, .. } => smallvec![from],
            Load { at, .. } | LoadShared { at, .. } | LoadVolatile { at, .. } | HavocShared { at, .. } => smallvec![at],
            Observe { at } | Confine { start: at, .. } | VaStart { list: at } => smallvec![at],
            BeginLifetime { variable, .. } | EndLifetime { variable } | Restrict { variable, .. } => {
                smallvec![variable]
            }
            Decide { condition, .. } | Branch { condition, .. } => smallvec![condition],
            Learn { value, .. } | LearnAddress { value, .. } | Allocate { count: value, .. } => smallvec![value],
            Binary { left, right, .. } | Compare { left, right, .. } => smallvec![left, right],
            Float { left, right, .. } | FloatCompare { left, right, .. } => smallvec![left, right],
            Join { low, high, .. } => smallvec![low, high],
            Offset { base, index, .. } => smallvec![base, index],
            Store { from, at: to, .. } | ObserveCopy { to, from } => smallvec![from, to],
            LearnBytes { at, length } => smallvec![at, length],
            Select { condition, if_true, if_false, .. } => smallvec![condition, if_true, if_false],
            Copy { to, from, length, .. } => smallvec![to, from, length],
            Set { at, byte, length } => smallvec![at, byte, length],
            Rebase { at, old, new, .. } => smallvec![at, old, new],
            RunUnknown { list } | Return { list } => function.lists[list as usize][..].into(),
            Switch { table } => function.switches[table as usize].subject.iter().map(|&(subject, _)| subject).collect(),
            Call { site } => {
                let site = &function.calls[site as usize];
                let callee = if let Target::Out(call) = &site.target { Some(call.callee) } else { None };
                site.arguments.iter().flat_map(|it| &it.parts).map(|part| part.register).chain(callee).collect()
            }
        }
    }

    /// Where a jump or a two-way branch may go.
    pub fn targets(&mut self) -> impl Iterator<Item = &mut u32> {
        match self {
            Self::Jump { target } => [Some(target), None],
            Self::Decide { if_true, if_false, .. }
            | Self::Branch { if_true, if_false, .. }
            | Self::Follow { if_true, if_false, .. } => [Some(if_true), Some(if_false)],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }
}
