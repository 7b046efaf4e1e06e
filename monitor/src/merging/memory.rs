//! The call's own memory: objects that it makes, and copies of those that it writes to.

use retrocheck_program::ir::{GlobalKind, Restriction};
use retrocheck_replay::memory::{Kind, Version};
use retrocheck_replay::{ObjectId, Value};
use retrocheck_solver::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Executed, GuardedValue, Halt, Merger, UNFOLLOWED};
use crate::limits::{Limit, MAX_CALL_OBJECTS};
use crate::logic;

#[derive(Default)]
pub struct PrivateMemory {
    /// The objects that the call has made, each with the guard of the state that made it. Under other guards its bytes
    /// do not matter.
    made: FxHashMap<ObjectId, Term>,
    /// Those that have ended in some states only, each with where it has.
    ended: FxHashMap<ObjectId, Term>,
    /// Those whose block may have ended.
    out_of_scope: FxHashSet<ObjectId>,
    /// All that it made and the private copies, oldest first.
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

    /// The object that the pointer is the start of, if the call made it and it is of that kind.
    fn own_object(&self, pointer: Value, kind: Kind) -> Option<ObjectId> {
        let (id, 0) = pointer.as_exact()? else { return None };
        let is_own = self.private.made.contains_key(&id);
        (is_own && self.view.state.memory.block(Version { id, holder: id }).kind == kind).then_some(id)
    }

    /// Whether no other state can use one of the call's objects.
    fn is_unshared(&self, id: ObjectId) -> bool {
        self.private.made.get(&id) == Some(&self.guard)
    }

    fn end_object(&mut self, id: ObjectId) {
        if self.is_unshared(id) {
            self.view.state.memory.release(id);
        } else {
            let ended = self.private.ended.entry(id).or_insert(Term::FALSE);
            *ended = logic::or(self.view.solver(), *ended, self.guard);
        }
    }

    pub(super) fn end_variable(&mut self, variable: Value) {
        if let Some(id) = self.own_object(variable, Kind::Stack) {
            self.end_object(id);
        }
    }

    /// Ends the variable-length arrays that were made since the mark was.
    pub(super) fn end_variables_since(&mut self, mark: Value) {
        let Some(position) = self.private.stack.iter().rposition(|&id| mark.object() == Some(id)) else { return };
        (position..self.private.stack.len()).for_each(|index| self.end_object(self.private.stack[index]));
    }

    pub(super) fn set_out_of_scope(&mut self, variable: Value, is_out: bool) {
        if let Some(id) = self.own_object(variable, Kind::Stack).filter(|&id| !is_out || self.is_unshared(id)) {
            self.view.state.memory.restrict(variable, Restriction::OutOfScope(is_out));
            self.private.out_of_scope.remove(&id);
            self.private.out_of_scope.extend(is_out.then_some(id));
        }
    }

    /// The run's own blocks cannot be freed in private.
    pub(super) fn free(&mut self, block: Value) -> Executed<()> {
        if block == Value::NULL {
            return Ok(());
        }
        let id = self.own_object(block, Kind::Heap).ok_or(UNFOLLOWED)?;
        let (version, _) = self.locate(block, 0)?;
        if self.view.state.memory.block(version).alive == Some(false) {
            return Err(Halt::Fault);
        }
        self.end_object(id);
        Ok(())
    }

    pub(super) fn unwind(&mut self, objects: usize) {
        self.private.stack.drain(objects..).for_each(|object| self.view.state.memory.release(object));
    }

    /// Drops the call's temporaries, but for those that the result may point to.
    pub(super) fn clean_up(&mut self) {
        let keeps_made = self.outcome.result.as_ref().is_some_and(GuardedValue::has_objects);
        if keeps_made {
            self.outcome.undone =
                self.private.copies.keys().copied().filter(|&id| self.may_be_pointed_to(id)).collect();
        }
        let PrivateMemory { temporaries, made, ended, .. } = &self.private;
        for &id in ended.keys().filter(|_| keeps_made) {
            self.view.state.memory.restrict(Value::pointer(id, 0), Restriction::OutOfScope(true));
        }
        for object in temporaries.iter().rev().filter(|object| !keeps_made || !made.contains_key(object)) {
            self.view.state.memory.drop_temporary(*object);
        }
    }

    /// False for a static variable that the program uses only by its name, such as a counter.
    fn may_be_pointed_to(&self, id: ObjectId) -> bool {
        let global =
            self.view.state.memory.global_at(Value::pointer(id, 0)).map(|it| &self.view.program.global(it).kind);
        !matches!(global, Some(GlobalKind::Variable(it)) if !it.public && !it.address_taken)
    }

    pub(super) fn fault_if(&mut self, fails: Value) -> Executed<()> {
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
        if let Some(&ended) = self.private.ended.get(&version.id) {
            let has_ended = logic::and(self.view.solver(), self.guard, ended);
            self.outcome.faults = logic::or(self.view.solver(), self.outcome.faults, has_ended);
        }
        Ok((self.private.copies.get(&version.id).copied().unwrap_or(version), offset))
    }

    pub(super) fn load_private(&mut self, pointer: Value, displacement: i64, bytes: u8) -> Executed<Value> {
        let (version, offset) = self.locate(pointer, displacement)?;
        let state = &mut *self.view.state;
        if state.aliasing.is_tracked() {
            state.note_reading(offset.within(version.id), bytes.into(), self.view.snapshot);
            state.required.note_read(self.op_address, offset.within(version.id), bytes.into(), Some(self.guard));
        }
        let known = state
            .memory
            .fast_inspect(offset.within(version.holder), bytes, None)
            .filter(|_| state.memory.is_placed(version.id));
        let (value, fails) =
            known.map_or_else(|| state.inspect_version(version, offset, bytes), |it| (it, Value::known(0)));
        self.fault_if(fails)?;
        if self.undone.contains(&version.id) {
            self.note_inexact(Limit::Undone, self.guard);
        }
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

    /// Whether the call has written to another object that may overlap this one, or an earlier call's write was undone.
    fn is_stale(&self, id: ObjectId) -> bool {
        self.undone.contains(&id)
            || self.private.overlapping.iter().any(|&it| it != id && self.view.state.memory.may_overlap(it, id))
    }

    pub(super) fn store_private(
        &mut self,
        pointer: Value,
        displacement: i64,
        bytes: u8,
        mut value: Value,
    ) -> Executed<()> {
        let (version, offset) = self.locate(pointer, displacement)?;
        // An initialiser runs before its variable comes into scope.
        if self.private.out_of_scope.contains(&version.id) {
            self.set_out_of_scope(Value::pointer(version.id, 0), false);
        }
        let state = &mut *self.view.state;
        let fails = if state.memory.block(version).read_only {
            Value::known(1)
        } else {
            state.is_faulty(version, offset, bytes.into())
        };
        self.fault_if(fails)?;
        if self.guard != Term::TRUE && !self.is_unshared(version.id) {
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
