//! What the interpreter leaves to each machine.

use retrocheck_program::ir::{CallSite, Op, Reg, Restriction, Switch};

use super::VariableArguments;
use crate::reader::Reader;
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

/// The registers of the call that is running, and the memory that it sees.
pub trait Storage<'p> {
    /// What a register holds: one value, or a choice among several where states have merged.
    type Contents: Clone + From<Value>;
    type Halt: From<Stop>;

    fn state(&mut self) -> &mut State<'p>;

    fn get(&self, register: Reg) -> Self::Contents;

    fn set(&mut self, register: Reg, contents: Self::Contents);

    /// Makes the op with that index the next to run.
    fn go_to(&mut self, target: u32);

    /// The contents as one value. A choice between pointers may lose its provenance by this.
    fn number(&mut self, contents: &Self::Contents, width: u8) -> Value;

    /// Stands for a value that only the real run had.
    fn unknown(&mut self, width: u8) -> Value;

    /// Runs an op that only computes, by [`super::compute`].
    fn compute(&mut self, op: Op) -> Result<(), Self::Halt>;

    fn load(&mut self, at: &Self::Contents, displacement: i64, bytes: u8) -> Result<Self::Contents, Self::Halt>;

    /// A volatile or atomic load. `None` if nothing is known of its result.
    fn load_shared(&mut self, at: &Self::Contents, bytes: u8) -> Result<Option<Self::Contents>, Self::Halt>;

    fn store(
        &mut self,
        at: &Self::Contents,
        displacement: i64,
        bytes: u8,
        contents: &Self::Contents,
    ) -> Result<(), Self::Halt>;

    /// As `memmove` if the sides `may_overlap`, and otherwise as `memcpy`.
    fn copy(
        &mut self,
        to: &Self::Contents,
        from: &Self::Contents,
        length: Value,
        may_overlap: bool,
    ) -> Result<(), Self::Halt>;

    /// As `memset`.
    fn fill(&mut self, at: &Self::Contents, byte: Value, length: Value) -> Result<(), Self::Halt>;

    /// Other threads may change these bytes at any moment.
    fn havoc_shared(&mut self, at: &Self::Contents, bytes: u8);

    /// What a volatile or atomic access stores, which changes memory from `old` to `new`.
    fn rebase(
        &mut self,
        _at: &Self::Contents,
        _old: &Self::Contents,
        new: Self::Contents,
        _bytes: u8,
    ) -> Self::Contents {
        new
    }

    /// The writes of other threads may become visible.
    fn synchronise(&mut self);

    /// A new object on the stack. Its size is `None` where that is not known.
    fn allocate(&mut self, bytes: Option<u64>, alignment: u32) -> Result<Value, Self::Halt>;

    /// The object for the variable arguments that do not fit in registers.
    fn allocate_argument_area(&mut self, bytes: u64, alignment: u32) -> Result<Value, Self::Halt>;

    /// Whether a variable of the running call still has the object that it got in an earlier pass through its block.
    fn is_live(&self, variable: &Self::Contents) -> bool;

    fn end_lifetime(&mut self, variable: Reg) -> Result<(), Self::Halt>;

    /// Ends the objects that were put on the stack since the mark was.
    fn restore_stack(&mut self, mark: &Self::Contents) -> Result<(), Self::Halt>;

    fn restrict(&mut self, variable: &Self::Contents, restriction: Restriction);

    /// The variable arguments of the running call. `None` if unrecorded code made the call.
    fn variable_arguments(&self) -> Result<Option<VariableArguments>, Self::Halt>;
}

/// A two-way branch. The targets are indices of ops.
#[derive(Clone, Copy)]
pub struct Branch {
    /// `None` where the way that was taken says nothing sure about any value.
    pub condition: Option<Reg>,
    /// `None` for a branch that follows from constants, and so is not in a trace.
    pub coding: Option<PathCoding>,
    pub if_true: u32,
    pub if_false: u32,
}

/// How a path id gives a decision: the condition is `below` if the id is below the threshold.
#[derive(Clone, Copy)]
pub struct PathCoding {
    pub threshold: u8,
    pub below: bool,
}

/// Decides where control goes. The defaults suit a machine that has no trace.
pub trait Machine<'p> {
    type Storage: Storage<'p>;
    type Halt: From<Stop> + From<<Self::Storage as Storage<'p>>::Halt>;

    fn storage(&mut self) -> &mut Self::Storage;

    /// Where logged values come from.
    fn trace(&mut self) -> Option<&mut Reader> {
        None
    }

    fn branch(&mut self, branch: Branch) -> Result<(), Self::Halt>;

    fn switch(&mut self, switch: &'p Switch) -> Result<(), Self::Halt>;

    /// The end of an acyclic region, where the recorded program wrote a path id if it `writes`.
    fn end_region(&mut self, _writes: bool) -> Result<(), Self::Halt> {
        Ok(())
    }

    /// The recorded program has made all its stores so far, and committed its stream.
    fn commit(&mut self) {}

    fn call(&mut self, site: &'p CallSite) -> Result<(), Self::Halt>;

    /// Returns from the running call with the contents of these registers.
    fn leave(&mut self, results: &'p [Reg]);

    /// Inline assembly or a built-in without a model gets the contents of these registers.
    fn run_assembly(&mut self, _operands: &'p [Reg]) -> Result<(), Self::Halt> {
        Err(Stop::assembly().into())
    }

    /// Inline assembly or a built-in sets the floating-point mode.
    fn set_float_mode(&mut self) -> Result<(), Self::Halt> {
        Err(Stop::assembly().into())
    }

    /// Whether no other thread, handler or outside code can write to a volatile object.
    fn is_alone(&self) -> bool {
        false
    }

    /// A volatile load may have been a signal from a thread or process that this machine does not run.
    fn see_unseen_writers(&mut self) {}

    /// The recorded program logged a ticket here, if it took one.
    fn take_ticket(&mut self) -> Result<(), Self::Halt> {
        Ok(())
    }

    /// Control has come to a watched place.
    fn visit(&mut self, watch: usize) -> Result<(), Self::Halt>;

    /// What it means that control has come to a trap, or to code that was promised to be unreachable.
    fn trap(&self) -> Self::Halt;
}
