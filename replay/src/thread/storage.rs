//! A thread as the interpreter sees it: one value in each register, and memory that is written in place.

use retrocheck_program::ir::{Op, Reg, Restriction};

use super::Thread;
use crate::interpreter::{self, Storage, VariableArguments};
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

impl<'a> Storage<'a> for Thread<'a> {
    type Contents = Value;
    type Halt = Stop;

    fn state(&mut self) -> &mut State<'a> {
        &mut self.state
    }

    #[inline]
    fn get(&self, register: Reg) -> Value {
        self.registers[register.position(self.frame().base)]
    }

    #[inline]
    fn set(&mut self, register: Reg, value: Value) {
        let position = register.position(self.frame().base);
        self.registers[position] = value;
    }

    fn go_to(&mut self, target: u32) {
        self.frame_mut().next = target as usize;
    }

    fn number(&mut self, value: &Value, _: u8) -> Value {
        *value
    }

    fn unknown(&mut self, width: u8) -> Value {
        self.state.unknown(width.into())
    }

    fn compute(&mut self, op: Op) -> Result<(), Stop> {
        let (base, registers) = (self.frame().base, &self.registers);
        let (to, value) = interpreter::compute(&mut self.state, op, |register| registers[register.position(base)])
            .ok_or_else(|| Stop::unsupported("a comparison of a number that may be flushed to 0"))?;
        self.set(to, value);
        Ok(())
    }

    fn load(&mut self, at: &Value, displacement: i64, bytes: u8) -> Result<Value, Stop> {
        let at = self.state.displace(*at, displacement as u64);
        self.state.load(at, bytes)
    }

    fn load_shared(&mut self, at: &Value, bytes: u8) -> Result<Option<Value>, Stop> {
        self.state.load_shared(*at, bytes)
    }

    fn store(&mut self, at: &Value, displacement: i64, bytes: u8, value: &Value) -> Result<(), Stop> {
        let at = self.state.displace(*at, displacement as u64);
        self.state.store(at, bytes, *value)
    }

    fn copy(&mut self, &to: &Value, &from: &Value, length: Value, may_overlap: bool) -> Result<(), Stop> {
        self.state.note_copy(to, from, length);
        if may_overlap { self.state.copy(to, from, length) } else { self.state.copy_apart(to, from, length) }
    }

    fn fill(&mut self, at: &Value, byte: Value, length: Value) -> Result<(), Stop> {
        self.state.fill(*at, byte, length)
    }

    fn havoc_shared(&mut self, at: &Value, bytes: u8) {
        self.state.havoc_shared(*at, bytes);
    }

    fn rebase(&mut self, at: &Value, old: &Value, new: Value, bytes: u8) -> Value {
        self.state.rebase(*at, *old, new, bytes)
    }

    fn synchronise(&mut self) {
        self.synchronise_unless_ordered();
    }

    fn allocate(&mut self, bytes: Option<u64>, alignment: u32) -> Result<Value, Stop> {
        Ok(self.push_object(bytes, alignment))
    }

    /// It has no end, since code that takes more arguments than it was given reads garbage from the stack, and survives.
    fn allocate_argument_area(&mut self, _: u64, alignment: u32) -> Result<Value, Stop> {
        Ok(self.push_object(None, alignment))
    }

    fn is_live(&self, variable: &Value) -> bool {
        self.stack_position(*variable).is_some()
    }

    fn end_lifetime(&mut self, variable: Reg) -> Result<(), Stop> {
        let Some(position) = self.stack_position(self.get(variable)) else { return Ok(()) };
        if let Some(tombstone) = self.state.memory.release_variable(self.stack.remove(position)) {
            self.set(variable, Value::pointer(tombstone, 0));
        }
        self.collect_garbage_if_due()
    }

    fn restore_stack(&mut self, mark: &Value) -> Result<(), Stop> {
        let position = self.stack_position(*mark).ok_or_else(|| Stop::unsupported("a change of stack"))?;
        // Registers still point to these.
        self.stack.drain(position..).for_each(|object| self.state.memory.release(object));
        Ok(())
    }

    fn restrict(&mut self, variable: &Value, restriction: Restriction) {
        self.state.memory.restrict(*variable, restriction);
    }

    fn variable_arguments(&self) -> Result<Option<VariableArguments>, Stop> {
        Ok(self.frame().variable_arguments)
    }
}

impl Thread<'_> {
    pub(super) fn push_object(&mut self, size: Option<u64>, alignment: u32) -> Value {
        let object = self.state.memory.allocate_variable(size, alignment);
        if self.frames.len() <= self.forked_frames {
            self.state.memory.mark_leaked(object);
        }
        self.stack.push(object);
        Value::pointer(object, 0)
    }

    /// Ends all but the oldest `keep` objects on the stack, as their frames end.
    #[inline]
    pub(super) fn pop_objects(&mut self, keep: usize) {
        self.stack.drain(keep..).for_each(|object| _ = self.state.memory.release_variable(object));
    }

    /// Where on the stack one of the running call's objects is.
    fn stack_position(&self, pointer: Value) -> Option<usize> {
        let (object, mark) = (pointer.object()?, self.frame().stack_mark);
        self.stack[mark..].iter().rposition(|&it| it == object).map(|position| mark + position)
    }
}
