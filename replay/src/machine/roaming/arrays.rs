//! Follows each pointer that was made from an array inside a larger object, such as a struct's member.
//!
//! An access past that array stays inside the object, so it need not crash and no test can confirm it. The route goes
//! on as the machine would, and notes a gap.

use retrocheck_program::ir::{Comparison, IntOperator, Op, Reg};
use rustc_hash::FxHashMap;

use super::{Halt, Machine, Rover};
use crate::memory::ObjectId;
use crate::values::Value;

#[derive(Clone, Copy)]
struct Array {
    start: Value,
    bytes: u64,
}

/// The array of each pointer that has one.
#[derive(Default)]
pub(super) struct Arrays {
    /// By the position among all frames' registers.
    in_registers: FxHashMap<usize, Array>,
    in_memory: FxHashMap<(ObjectId, u64), Array>,
}

impl Arrays {
    fn set(&mut self, position: usize, array: Option<Array>) {
        match array {
            Some(array) => self.in_registers.insert(position, array),
            None => self.in_registers.remove(&position),
        };
    }
}

impl Rover<'_, '_> {
    fn array_at(&self, position: usize) -> Option<Array> {
        let array = self.arrays.in_registers.get(&position).copied()?;
        (array.start.object() == self.machine.registers[position].object()).then_some(array)
    }

    fn array_of(&self, register: Reg) -> Option<Array> {
        self.array_at(register.position(self.machine.frame().base))
    }

    /// Of so many bytes, from that far behind the pointer.
    pub(super) fn keep_to_array(&mut self, pointer: Reg, skip: u64, bytes: u64) -> Result<(), Halt> {
        let Some(array) = self.array_of(pointer).filter(|_| bytes > 0) else { return Ok(()) };
        let (pointer, memory) = (self.machine.get(pointer), &mut self.machine.memory);
        let at = memory.displace(pointer, skip);
        let distance = memory.binary(IntOperator::Sub, at.offset(), array.start.offset(), 64);
        let strays = match array.bytes.checked_sub(bytes) {
            Some(last) => memory.compare(Comparison::Ugt, distance, Value::known(last), 64),
            None => Value::known(1),
        };
        if self.decide(strays)? {
            self.note_gap("what follows the access outside a member array or a row");
        }
        Ok(())
    }

    /// Before the op runs.
    pub(super) fn pass_arrays_on(&mut self, op: Op) -> Result<(), Halt> {
        let (base, function) = (self.machine.frame().base, self.machine.frame().function);
        let cell = |at: Reg, displacement: i32| {
            let (object, offset) = self.machine.get(at).as_exact()?;
            Some((object, offset.wrapping_add_signed(displacement.into())))
        };
        let (to, array) = match op {
            Op::Confine { start, bytes } => {
                self.keep_to_array(start, 0, bytes.into())?;
                let array = Array { start: self.machine.get(start), bytes: bytes.into() };
                (start, Some(array).filter(|array| array.start.object().is_some()))
            }
            _ if self.arrays.in_registers.is_empty() && self.arrays.in_memory.is_empty() => return Ok(()),
            Op::Move { to, from } | Op::Offset { to, base: from, .. } => (to, self.array_of(from)),
            Op::Select { to, condition, if_true, if_false, .. } => {
                let truth = self.machine.get(condition).as_known();
                (to, truth.and_then(|truth| self.array_of(if truth == 0 { if_false } else { if_true })))
            }
            Op::Load { to, at, displacement, .. } => {
                (to, cell(at, displacement).and_then(|cell| self.arrays.in_memory.get(&cell).copied()))
            }
            Op::Binary { to, .. } | Op::Resize { to, .. } | Op::LoadShared { to, .. } => (to, None),
            Op::Store { from, at, displacement, .. } => {
                match (cell(at, displacement), self.array_of(from)) {
                    (Some(cell), Some(array)) => _ = self.arrays.in_memory.insert(cell, array),
                    (Some(cell), None) => _ = self.arrays.in_memory.remove(&cell),
                    (None, _) => {}
                }
                return Ok(());
            }
            Op::Call { site } => {
                let results = &function.calls[site as usize].results;
                results.iter().for_each(|result| self.arrays.set(result.register.position(base), None));
                return Ok(());
            }
            Op::Return { list } => {
                if let [.., caller, _] = &self.machine.frames[..] {
                    for (taken, &given) in
                        Machine::pending_call(caller).results.iter().zip(&function.lists[list as usize])
                    {
                        let array = self.array_of(given);
                        self.arrays.set(taken.register.position(caller.base), array);
                    }
                }
                self.arrays.in_registers.retain(|&position, _| position < base);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.arrays.set(to.position(base), array);
        Ok(())
    }

    /// Once a call has entered its function.
    pub(super) fn pass_arrays_in(&mut self) {
        let [.., caller, callee] = &self.machine.frames[..] else { return };
        for (argument, parameter) in Machine::pending_call(caller).arguments.iter().zip(&callee.function.parameters) {
            for (given, taken) in argument.parts.iter().zip(&parameter.parts) {
                let array = self.array_at(given.register.position(caller.base));
                self.arrays.set(taken.register.position(callee.base), array);
            }
        }
    }
}
