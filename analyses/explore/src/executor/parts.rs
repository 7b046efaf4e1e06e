//! Follows each pointer that was made from a part of a larger object, such as a struct's member.
//!
//! An access past that part stays inside the object, so it need not crash and no test can confirm it. The path goes
//! on as the machine would, and notes a gap.

use std::rc::Rc;

use retrocheck_program::ir::{Comparison, IntOperator, Op, Reg, Region};
use retrocheck_replay::interpreter::Storage;
use retrocheck_replay::{ObjectId, Stop, Value};
use rustc_hash::FxHashMap;

use super::{Executor, Halt};

const MAX_NESTING: usize = 64;
const POINTER_BYTES: u8 = 8;

#[derive(Clone, Copy)]
struct Part {
    start: Value,
    bytes: u64,
    region: Region,
}

/// The parts through which a pointer was made, outermost first. Never empty.
type Nest = Rc<[Part]>;

/// The nest of each pointer that has one.
#[derive(Default)]
pub(super) struct Parts {
    /// By the position among all frames' registers.
    in_registers: FxHashMap<usize, Nest>,
    /// The pointer that was last stored at each place.
    in_memory: FxHashMap<(ObjectId, u64), (Value, Option<Nest>)>,
    /// For the pointers that reach memory without a store: in a copy of a struct, or as an argument for `...`.
    by_value: FxHashMap<Value, Nest>,
}

impl Parts {
    fn set(&mut self, position: usize, nest: Option<Nest>) {
        match nest {
            Some(nest) => self.in_registers.insert(position, nest),
            None => self.in_registers.remove(&position),
        };
    }
}

impl Executor<'_, '_> {
    fn nest_at(&self, position: usize) -> Option<Nest> {
        let nest = self.parts.in_registers.get(&position)?;
        (nest[0].start.object() == self.thread.registers[position].object()).then(|| nest.clone())
    }

    fn nest_of(&self, register: Reg) -> Option<Nest> {
        self.nest_at(register.position(self.thread.frame().base))
    }

    /// Of so many bytes, from that far behind the pointer.
    pub(super) fn keep_to_part(&mut self, pointer: Reg, skip: u64, bytes: u64) -> Result<(), Halt> {
        let Some(nest) = self.nest_of(pointer).filter(|_| bytes > 0) else { return Ok(()) };
        let (pointer, state) = (self.thread.get(pointer), &mut self.thread.state);
        let at = state.displace(pointer, skip);
        // C lets a pointer to a struct's first member stand for the struct, and `container_of` leads back to it.
        let is_meant =
            |part: &Part| part.region == Region::Whole && part.start == at && bytes.is_multiple_of(part.bytes);
        let meant = nest.iter().position(is_meant).unwrap_or(nest.len());
        let mut strays = Value::known(0);
        for (depth, part) in nest.iter().enumerate() {
            if part.region == Region::Array || (part.region == Region::Member && depth < meant) {
                let distance = state.binary(IntOperator::Sub, at.offset(), part.start.offset(), 64);
                let is_outside = match part.bytes.checked_sub(bytes) {
                    Some(last) => state.compare(Comparison::Ugt, distance, Value::known(last), 64),
                    None => Value::known(1),
                };
                strays = state.binary(IntOperator::Or, strays, is_outside, 1);
            }
        }
        if self.decide(strays)? {
            self.note_gap("what follows the access outside a member or a row");
        }
        Ok(())
    }

    fn confined(&self, pointer: Reg, bytes: u64, region: Region) -> Result<Option<Nest>, Halt> {
        let (start, mut nest) = (self.thread.get(pointer), self.nest_of(pointer).unwrap_or_default().to_vec());
        if region == Region::Whole {
            // A pointer that has come back to what it was taken from may go to any part of that.
            let is_same = |part: &Part| (part.start, part.bytes, part.region) == (start, bytes, region);
            if let Some(depth) = nest.iter().position(is_same) {
                nest.truncate(depth);
            } else {
                nest.pop_if(|part| part.region == Region::Whole && part.start != start);
            }
        }
        if nest.len() >= MAX_NESTING {
            return Err(Stop::unsupported("a pointer through this many members").into());
        }
        nest.push(Part { start, bytes, region });
        Ok(start.object().map(|_| nest.into()))
    }

    fn stored_nest(&mut self, at: Reg, displacement: i32) -> Option<Nest> {
        let at = self.thread.state.displace(self.thread.get(at), i64::from(displacement) as u64);
        let (pointer, _) = self.thread.state.inspect(at, POINTER_BYTES);
        match at.as_exact().and_then(|place| self.parts.in_memory.get(&place)) {
            Some((stored, nest)) if *stored == pointer => nest.clone(),
            _ => self.parts.by_value.get(&pointer).cloned(),
        }
    }

    fn store_nest(&mut self, from: Reg, at: Reg, displacement: i32) {
        let (pointer, nest) = (self.thread.get(from), self.nest_of(from));
        self.parts.by_value.extend(nest.clone().map(|nest| (pointer, nest)));
        if let (Some(_), Some((object, offset))) = (pointer.object(), self.thread.get(at).as_exact()) {
            self.parts.in_memory.insert((object, offset.wrapping_add_signed(displacement.into())), (pointer, nest));
        }
    }

    /// Before the op runs.
    pub(super) fn pass_parts_on(&mut self, op: Op) -> Result<(), Halt> {
        let (base, function) = (self.thread.frame().base, self.thread.frame().function);
        let (to, nest) = match op {
            Op::Confine { start, bytes, region } => (start, self.confined(start, bytes.into(), region)?),
            Op::Move { to, from } | Op::Offset { to, base: from, .. } => (to, self.nest_of(from)),
            Op::Binary { to, left, right, .. } => (to, self.nest_of(left).or_else(|| self.nest_of(right))),
            Op::Select { to, condition, if_true, if_false, .. } => {
                let truth = self.thread.get(condition).as_known();
                (to, truth.and_then(|truth| self.nest_of(if truth == 0 { if_false } else { if_true })))
            }
            _ if let Some((to, at, displacement)) = pointer_load(op).filter(|_| !self.parts.by_value.is_empty()) => {
                (to, self.stored_nest(at, displacement))
            }
            Op::Load { to, .. } | Op::Resize { to, .. } | Op::LoadShared { to, .. } => (to, None),
            Op::Store { from, at, displacement, .. } => {
                self.store_nest(from, at, displacement);
                return Ok(());
            }
            // What a library call returns, as `strchr` does, comes from its first argument if from any.
            Op::Call { site } => {
                let site = &function.calls[site as usize];
                let first = site.arguments.iter().flat_map(|it| &it.parts).next();
                let nest = first.and_then(|part| self.nest_of(part.register));
                site.results.iter().for_each(|result| self.parts.set(result.register.position(base), nest.clone()));
                return Ok(());
            }
            Op::Return { list } => {
                if let [.., caller, _] = &self.thread.frames[..] {
                    let results = &caller.pending_call().results;
                    for (taken, &given) in results.iter().zip(&function.lists[list as usize]) {
                        let nest = self.nest_of(given);
                        self.parts.set(taken.register.position(caller.base), nest);
                    }
                }
                self.parts.in_registers.retain(|&position, _| position < base);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.parts.set(to.position(base), nest);
        Ok(())
    }

    /// Once a call has entered its function.
    pub(super) fn pass_parts_in(&mut self) {
        let [.., caller, callee] = &self.thread.frames[..] else { return };
        for (index, argument) in caller.pending_call().arguments.iter().enumerate() {
            for (piece, given) in argument.parts.iter().enumerate() {
                let position = given.register.position(caller.base);
                let nest = self.nest_at(position);
                match callee.function.parameters.get(index).and_then(|it| it.parts.get(piece)) {
                    Some(taken) => self.parts.set(taken.register.position(callee.base), nest),
                    None => self.parts.by_value.extend(nest.map(|nest| (self.thread.registers[position], nest))),
                }
            }
        }
    }
}

/// Where a load that may give a pointer puts it, and where it finds it.
fn pointer_load(op: Op) -> Option<(Reg, Reg, i32)> {
    match op {
        Op::Load { to, at, displacement, bytes: POINTER_BYTES } => Some((to, at, displacement)),
        Op::LoadShared { to, at, bytes: POINTER_BYTES, .. } => Some((to, at, 0)),
        _ => None,
    }
}
