//! Forks off the executions in which an op has a fault, so that the path goes on only with the others.

use retrocheck_program::ir::{IntOperator, Op, Reg};
use retrocheck_replay::interpreter::{self, Storage};
use retrocheck_replay::memory::{Access, Kind};
use retrocheck_replay::{MemoryError, Stop, Value};

use super::{Executor, Halt};

pub(super) const OVERLAP: &str = "copies between bytes that overlap";

impl Executor<'_, '_> {
    /// Runs before each op. Forks off the executions in which it has a fault, and concretises the operands that must be
    /// known, such as those without which a pointer would lose its provenance.
    pub(super) fn prepare(&mut self, op: Op) -> Result<(), Halt> {
        use IntOperator::{SDiv, SRem, UDiv, URem};
        let skip = |displacement: i32| i64::from(displacement) as u64;
        let has_object = |register| self.thread.get(register).object().is_some();
        match op {
            Op::Load { at, displacement, bytes, .. } => self.guard(at, skip(displacement), bytes.into(), Access::Read),
            Op::LoadShared { at, bytes, .. } | Op::LoadVolatile { at, bytes, .. } => {
                self.guard(at, 0, bytes.into(), Access::Read)
            }
            Op::Store { from, at, displacement, bytes } => {
                let is_pointer = has_object(from);
                self.guard(at, skip(displacement), bytes.into(), Access::Write)?;
                if is_pointer { self.pin(at, 64) } else { Ok(()) }
            }
            Op::Copy { to, from, length, may_overlap } => {
                self.guard_range(to, Some(from), length)?;
                if may_overlap { Ok(()) } else { self.guard_overlap([to, from], length) }
            }
            Op::Set { at, length, .. } => self.guard_range(at, None, length),
            Op::Allocate { count, size, .. } => {
                self.pin(count, 64)?;
                let bytes = self.thread.get(count).as_known().and_then(|count| count.checked_mul(size.into()));
                self.stack.allocate(bytes)
            }
            Op::StackRestore { from } => self.stack.restore(self.thread.get(from)),
            Op::Select { condition, if_true, if_false, .. } if has_object(if_true) || has_object(if_false) => {
                self.pin(condition, 1)
            }
            Op::Binary { operator: operator @ (SDiv | SRem | UDiv | URem), left, right, width, .. } => {
                let operands = [left, right].map(|register| self.thread.get(register));
                self.guard_division(operands, width, matches!(operator, SDiv | SRem))
            }
            // A recorded run would have logged this value, so the ops after it work best if it is known.
            Op::Learn { value, width } => self.pin(value, width),
            _ => Ok(()),
        }
    }

    pub(super) fn guard_division(&mut self, operands: [Value; 2], width: u8, is_signed: bool) -> Result<(), Halt> {
        let [is_by_zero, overflows] = interpreter::division_traps(&mut self.thread.state, operands, width, is_signed);
        if self.decide(is_by_zero)? {
            return Err(Halt::Fault("divides by zero"));
        }
        if self.decide(overflows)? { Err(Halt::Fault("divides the least number by -1")) } else { Ok(()) }
    }

    /// Guards an access to `bytes` bytes at `at + skip`, and records it for the checks of aliasing and subobjects.
    pub(super) fn guard(&mut self, at: Reg, skip: u64, bytes: u64, access: Access) -> Result<(), Halt> {
        if bytes == 0 {
            return Ok(());
        }
        let pointer = self.thread.state.displace(self.thread.get(at), skip);
        self.guard_pointer(pointer, bytes)?;
        if self.variadic_calls.is_past_arguments(pointer, bytes) {
            self.note_gap("what follows the `va_arg` for which no argument was passed");
        }
        match access {
            Access::Read => self.thread.state.note_reading(pointer, bytes, None),
            Access::Write => self.note_write(pointer, bytes),
        }
        self.guard_subobjects(at, skip, bytes)
    }

    /// Guards a `memset` or, with a `source`, a `memcpy`.
    fn guard_range(&mut self, target: Reg, source: Option<Reg>, length: Reg) -> Result<(), Halt> {
        self.pin(length, 64)?;
        let bytes = self.thread.get(length).as_known().unwrap_or(0);
        self.guard(target, 0, bytes, Access::Write)?;
        source.map_or(Ok(()), |source| self.guard(source, 0, bytes, Access::Read))
    }

    /// Guards a copy whose sides must not overlap. An exact overlap is allowed, since assigning a struct to itself
    /// makes one.
    fn guard_overlap(&mut self, sides: [Reg; 2], length: Reg) -> Result<(), Halt> {
        let [to, from] = sides.map(|side| self.thread.get(side));
        if to.object() != from.object() {
            return Ok(());
        }
        sides.into_iter().try_for_each(|side| self.pin(side, 64))?;
        let bytes = self.thread.get(length).as_known().unwrap_or(u64::MAX);
        let [to, from] = sides.map(|side| (self.thread.get(side), bytes));
        if self.thread.state.may_overlap_partly(to, from) { Err(Halt::Fault(OVERLAP)) } else { Ok(()) }
    }

    /// Halts with a memory error on the path on which `bytes` bytes at the pointer are not all valid.
    pub(super) fn guard_pointer(&mut self, pointer: Value, bytes: u64) -> Result<(), Halt> {
        let state = &mut self.thread.state;
        let Ok((id, offset)) = state.split_pointer(pointer) else { return Err(MemoryError::Null.into()) };
        let version = state.memory.version(id, None);
        let fails = state.is_faulty(version, offset, bytes);
        let block = state.memory.block(version);
        let is_wildcard = block.kind == Kind::Wildcard;
        // An unrecorded variable has its first scalar at least. On the stack, only variable arguments have no end.
        if block.size.is_none() && !is_wildcard && block.kind != Kind::Stack && offset.as_known() != Some(0) {
            self.note_gap("the end of an object whose size is not known, for the access");
        }
        self.note_use(id);
        if !self.decide(fails)? {
            return if is_wildcard { Err(Stop::unsupported("a pointer of unknown origin").into()) } else { Ok(()) };
        }
        if self.thread.state.lazy_pointers.needed.is_some() {
            return Err(Stop::End.into());
        }
        // A load names the more specific errors, such as a use after free.
        self.thread.state.load(pointer, 1)?;
        Err(MemoryError::OutOfBounds.into())
    }
}
