//! The call's own memory: objects that it makes, and copies of those that it writes to.

use retrocheck_replay::memory::{Kind, Version};
use retrocheck_replay::{ObjectId, Value};
use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::{Executed, GuardedValue, Halt, Merger};
use crate::limits::{Limit, MAX_CALL_OBJECTS};
use crate::logic;

#[derive(Default)]
pub struct PrivateMemory {
    /// The objects that the call has made, each with the guard of the state that made it. Under other guards its bytes
    /// do not matter.
    made: FxHashMap<ObjectId, Term>,
    /// Those objects and the private copies, oldest first.
    temporaries: Vec<ObjectId>,
    /// The stack objects, which end when their function returns.
    pub stack: Vec<ObjectId>,
    /// The private copy of each object of the run that the call has written to.
    copies: FxHashMap<ObjectId, Version>,
    /// The objects that were written and may overlap others.
    overlapping: Vec<ObjectId>,
}

impl Merger<'_, '_, '_> {
    pub(super) fn make_object(&mut self, kind: Kind, size: u64, alignment: u32) -> Executed<Value> {
        if self.private.made.len() == MAX_CALL_OBJECTS {
            return Err(Halt::Abandon(Limit::CallObjects));
        }
        let object = self.view.state.memory.temporary(kind, Some(size), alignment);
        self.private.made.insert(object, self.guard);
        self.private.temporaries.push(object);
        self.private.stack.extend((kind == Kind::Stack).then_some(object));
        Ok(Value::pointer(object, 0))
    }

    /// Says whether the pointer is to an object of that kind that the call made. It ends, unless another state may
    /// still use it.
    pub(super) fn end_object(&mut self, pointer: Value, kind: Kind) -> bool {
        let Some((id, 0)) = pointer.as_exact() else { return false };
        let Some(&maker) = self.private.made.get(&id) else { return false };
        let is_right = self.view.state.memory.block(Version { id, holder: id }).kind == kind;
        if is_right && maker == self.guard {
            self.view.state.memory.release(id);
        }
        is_right
    }

    pub(super) fn unwind(&mut self, objects: usize) {
        self.private.stack.drain(objects..).for_each(|object| self.view.state.memory.release(object));
    }

    /// Drops the call's temporaries, but for those that the result may point to.
    pub(super) fn clean_up(&mut self) {
        let keeps_made = self.outcome.result.as_ref().is_some_and(GuardedValue::has_objects);
        let PrivateMemory { temporaries, made, .. } = &self.private;
        for object in temporaries.iter().rev().filter(|object| !keeps_made || !made.contains_key(object)) {
            self.view.state.memory.drop_temporary(*object);
        }
    }

    fn fault_if(&mut self, fails: Value) -> Executed<()> {
        let fails = self.view.truth(fails);
        if logic::known(self.solver(), fails) == Some(true) {
            return Err(Halt::Fault);
        }
        let faults = logic::and(self.view.solver(), self.guard, fails);
        self.outcome.faults = logic::or(self.view.solver(), self.outcome.faults, faults);
        Ok(())
    }

    fn locate(&mut self, pointer: Value, displacement: i64) -> Executed<(Version, Value)> {
        let pointer = self.view.state.displace(pointer, displacement as u64);
        let (version, offset) = self.view.locate(pointer).map_err(|is_null| match is_null.as_known() {
            Some(_) => Halt::Fault,
            None => Halt::Abandon(Limit::Call),
        })?;
        Ok((self.private.copies.get(&version.id).copied().unwrap_or(version), offset))
    }

    pub(super) fn load_private(&mut self, pointer: Value, displacement: i64, bytes: u8) -> Executed<Value> {
        let (version, offset) = self.locate(pointer, displacement)?;
        let state = &mut *self.view.state;
        if state.aliasing.is_tracked() {
            state.note_reading(offset.within(version.id), bytes.into(), self.view.snapshot);
        }
        let known = state
            .memory
            .fast_inspect(offset.within(version.holder), bytes, None)
            .filter(|_| state.memory.is_placed(version.id));
        let (value, fails) =
            known.map_or_else(|| state.inspect_version(version, offset, bytes), |it| (it, Value::known(0)));
        self.fault_if(fails)?;
        Ok(if self.is_stale(version.id) || value.is_any() {
            self.view.state.unknown(u32::from(bytes) * 8)
        } else {
            value
        })
    }

    /// A pointer to what the call would read through this one: its private copy, or the object in the state that the
    /// annotation speaks of. `None` if a write through another pointer may have changed it.
    pub(super) fn as_the_call_sees(&mut self, pointer: Value) -> Option<Value> {
        let (version, offset) = self.locate(pointer, 0).ok()?;
        if self.view.state.aliasing.is_tracked() {
            let (_, size) = self.view.state.memory.layout(version.id);
            self.view.state.note_reading(Value::pointer(version.id, 0), size?, self.view.snapshot);
        }
        (!self.is_stale(version.id)).then(|| offset.within(version.holder))
    }

    /// Whether the call has written to another object that may overlap this one.
    fn is_stale(&self, id: ObjectId) -> bool {
        self.private.overlapping.iter().any(|&it| it != id && self.view.state.memory.may_overlap(it, id))
    }

    pub(super) fn store_private(
        &mut self,
        pointer: Value,
        displacement: i64,
        bytes: u8,
        mut value: Value,
    ) -> Executed<()> {
        let (version, offset) = self.locate(pointer, displacement)?;
        let state = &mut *self.view.state;
        let fails = if state.memory.block(version).read_only {
            Value::known(1)
        } else {
            state.is_faulty(version, offset, bytes.into())
        };
        self.fault_if(fails)?;
        if self.guard != Term::TRUE && self.private.made.get(&version.id) != Some(&self.guard) {
            let old = self.load_private(pointer, displacement, bytes)?;
            let merged = self.choose(self.guard, value.into(), old.into());
            value = self.collapse(&merged, bytes * 8);
        }
        let holder = self.writable(version);
        self.view.state.store(offset.within(holder), bytes, value).map_err(|_| Halt::Fault)
    }

    /// The object that takes a write to this version: itself if the call made it, and otherwise its private copy.
    fn writable(&mut self, version: Version) -> ObjectId {
        let (own, state) = (&mut self.private, &mut *self.view.state);
        if state.memory.may_be_aliased(version.id) && !own.overlapping.contains(&version.id) {
            own.overlapping.push(version.id);
        }
        if own.made.contains_key(&version.id) {
            return version.id;
        }
        match state.memory.errno().object() == Some(version.id) {
            true => self.outcome.has_set_errno = true,
            false => self.outcome.has_written = true,
        }
        let copy = own.copies.entry(version.id).or_insert_with(|| {
            let copy = state.memory.private_copy(version);
            own.temporaries.push(copy.holder);
            copy
        });
        copy.holder
    }
}
