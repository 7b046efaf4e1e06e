//! Subobject bounds: tracks which members and array rows each pointer was derived through.
//!
//! An access that leaves such a subobject may stay inside the whole object, so it need not crash and no test can
//! confirm it. The path goes on as the hardware would, and notes a gap.

use std::rc::Rc;

use retrocheck_program::ir::{Comparison, IntOperator, MarkKind, Op, Reg};
use retrocheck_replay::interpreter::Storage;
use retrocheck_replay::{ObjectId, Stop, Value};
use rustc_hash::FxHashMap;

use super::{Executor, Halt};

const MAX_NESTING: usize = 64;
const POINTER_BYTES: u8 = 8;

#[derive(Clone, Copy)]
struct Subobject {
    start: Value,
    bytes: u64,
    kind: MarkKind,
}

/// The subobjects through which a pointer was derived, outermost first. Never empty.
type SubobjectChain = Rc<[Subobject]>;

/// Shadow state that holds the chain of each pointer that has one.
#[derive(Default)]
pub(super) struct SubobjectBounds {
    /// Keyed by a register's position among those of all frames.
    in_registers: FxHashMap<usize, SubobjectChain>,
    /// The pointer that was last stored at each address, with its chain. That is stale if memory now holds another.
    in_memory: FxHashMap<(ObjectId, u64), (Value, Option<SubobjectChain>)>,
    /// For the pointers that reach memory without a store: in a copy of a struct, or as an argument for `...`.
    by_value: FxHashMap<Value, SubobjectChain>,
}

impl SubobjectBounds {
    fn set(&mut self, position: usize, chain: Option<SubobjectChain>) {
        match chain {
            Some(chain) => self.in_registers.insert(position, chain),
            None => self.in_registers.remove(&position),
        };
    }
}

impl Executor<'_, '_> {
    /// The chain of a register, unless the register has since come to point into another object.
    fn chain_at(&self, position: usize) -> Option<SubobjectChain> {
        let chain = self.subobjects.in_registers.get(&position)?;
        (chain[0].start.object() == self.thread.registers[position].object()).then(|| chain.clone())
    }

    fn chain_of(&self, register: Reg) -> Option<SubobjectChain> {
        self.chain_at(register.position(self.thread.frame().base))
    }

    /// Notes a gap if an access to `bytes` bytes at `pointer + skip` leaves a subobject of the pointer's chain.
    pub(super) fn guard_subobjects(&mut self, pointer: Reg, skip: u64, bytes: u64) -> Result<(), Halt> {
        let Some(chain) = self.chain_of(pointer).filter(|_| bytes > 0) else { return Ok(()) };
        let (pointer, state) = (self.thread.get(pointer), &mut self.thread.state);
        let at = state.displace(pointer, skip);
        // C lets a pointer to a struct's first member stand for the struct, and `container_of` leads back to it.
        let is_meant = |subobject: &Subobject| {
            subobject.kind == MarkKind::Whole && subobject.start == at && bytes.is_multiple_of(subobject.bytes)
        };
        let meant = chain.iter().position(is_meant).unwrap_or(chain.len());
        let mut is_out_of_bounds = Value::known(0);
        for (depth, subobject) in chain.iter().enumerate() {
            if subobject.kind == MarkKind::Array || (subobject.kind == MarkKind::Member && depth < meant) {
                let distance = state.binary(IntOperator::Sub, at.offset(), subobject.start.offset(), 64);
                let is_outside = match subobject.bytes.checked_sub(bytes) {
                    Some(last) => state.compare(Comparison::Ugt, distance, Value::known(last), 64),
                    None => Value::known(1),
                };
                is_out_of_bounds = state.binary(IntOperator::Or, is_out_of_bounds, is_outside, 1);
            }
        }
        if self.decide(is_out_of_bounds)? {
            self.note_gap("what follows the access outside a member or a row");
        }
        Ok(())
    }

    /// The pointer's chain, extended by a subobject that starts where it points.
    fn confined(&self, pointer: Reg, bytes: u64, kind: MarkKind) -> Result<Option<SubobjectChain>, Halt> {
        let (start, mut chain) = (self.thread.get(pointer), self.chain_of(pointer).unwrap_or_default().to_vec());
        if kind == MarkKind::Whole {
            // A pointer that is back at an enclosing struct may go to any member of it, so inner bounds are dropped.
            let is_same =
                |subobject: &Subobject| (subobject.start, subobject.bytes, subobject.kind) == (start, bytes, kind);
            if let Some(depth) = chain.iter().position(is_same) {
                chain.truncate(depth);
            } else {
                chain.pop_if(|subobject| subobject.kind == MarkKind::Whole && subobject.start != start);
            }
        }
        if chain.len() >= MAX_NESTING {
            return Err(Stop::unsupported("a pointer through this many members").into());
        }
        chain.push(Subobject { start, bytes, kind });
        Ok(start.object().map(|_| chain.into()))
    }

    /// The chain of the pointer that is in memory at that address.
    fn stored_chain(&mut self, at: Reg, displacement: i32) -> Option<SubobjectChain> {
        let at = self.thread.state.displace(self.thread.get(at), i64::from(displacement) as u64);
        let (pointer, _) = self.thread.state.inspect(at, POINTER_BYTES);
        match at.as_exact().and_then(|place| self.subobjects.in_memory.get(&place)) {
            Some((stored, chain)) if *stored == pointer => chain.clone(),
            _ => self.subobjects.by_value.get(&pointer).cloned(),
        }
    }

    fn store_chain(&mut self, from: Reg, at: Reg, displacement: i32) {
        let (pointer, chain) = (self.thread.get(from), self.chain_of(from));
        self.subobjects.by_value.extend(chain.clone().map(|chain| (pointer, chain)));
        if let (Some(_), Some((object, offset))) = (pointer.object(), self.thread.get(at).as_exact()) {
            self.subobjects
                .in_memory
                .insert((object, offset.wrapping_add_signed(displacement.into())), (pointer, chain));
        }
    }

    /// Gives an op's result the chain of the pointer that it comes from. Call it before the op runs.
    pub(super) fn propagate_subobjects(&mut self, op: Op) -> Result<(), Halt> {
        let (base, function) = (self.thread.frame().base, self.thread.frame().function);
        let (to, chain) = match op {
            Op::Confine { start, bytes, kind } => (start, self.confined(start, bytes.into(), kind)?),
            Op::Move { to, from } | Op::Rebase { to, new: from, .. } | Op::Offset { to, base: from, .. } => {
                (to, self.chain_of(from))
            }
            Op::Binary { to, left, right, .. } => (to, self.chain_of(left).or_else(|| self.chain_of(right))),
            Op::Select { to, condition, if_true, if_false, .. } => {
                let truth = self.thread.get(condition).as_known();
                (to, truth.and_then(|truth| self.chain_of(if truth == 0 { if_false } else { if_true })))
            }
            _ if let Some((to, at, displacement)) =
                pointer_load(op).filter(|_| !self.subobjects.by_value.is_empty()) =>
            {
                (to, self.stored_chain(at, displacement))
            }
            Op::Load { to, .. } | Op::Resize { to, .. } | Op::LoadShared { to, .. } | Op::LoadVolatile { to, .. } => {
                (to, None)
            }
            Op::Store { from, at, displacement, .. } => {
                self.store_chain(from, at, displacement);
                return Ok(());
            }
            // What a library call returns, as `strchr` does, comes from its first argument if from any.
            Op::Call { site } => {
                let site = &function.calls[site as usize];
                let first = site.arguments.iter().flat_map(|it| &it.parts).next();
                let chain = first.and_then(|first| self.chain_of(first.register));
                site.results
                    .iter()
                    .for_each(|result| self.subobjects.set(result.register.position(base), chain.clone()));
                return Ok(());
            }
            Op::Return { list } => {
                if let [.., caller, _] = &self.thread.frames[..] {
                    let results = &caller.pending_call().results;
                    for (taken, &given) in results.iter().zip(&function.lists[list as usize]) {
                        let chain = self.chain_of(given);
                        self.subobjects.set(taken.register.position(caller.base), chain);
                    }
                }
                self.subobjects.in_registers.retain(|&position, _| position < base);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.subobjects.set(to.position(base), chain);
        Ok(())
    }

    /// Gives the parameters the chains of their arguments. Call it once the callee's frame has been pushed.
    pub(super) fn pass_subobjects_to_callee(&mut self) {
        let [.., caller, callee] = &self.thread.frames[..] else { return };
        for (index, argument) in caller.pending_call().arguments.iter().enumerate() {
            for (piece, given) in argument.parts.iter().enumerate() {
                let position = given.register.position(caller.base);
                let chain = self.chain_at(position);
                match callee.function.parameters.get(index).and_then(|it| it.parts.get(piece)) {
                    Some(taken) => self.subobjects.set(taken.register.position(callee.base), chain),
                    None => {
                        self.subobjects.by_value.extend(chain.map(|chain| (self.thread.registers[position], chain)))
                    }
                }
            }
        }
    }
}

/// The destination, address and displacement of a load that is as wide as a pointer.
fn pointer_load(op: Op) -> Option<(Reg, Reg, i32)> {
    match op {
        Op::Load { to, at, displacement, bytes: POINTER_BYTES, .. } => Some((to, at, displacement)),
        Op::LoadShared { to, at, bytes: POINTER_BYTES, .. } | Op::LoadVolatile { to, at, bytes: POINTER_BYTES } => {
            Some((to, at, 0))
        }
        _ => None,
    }
}
