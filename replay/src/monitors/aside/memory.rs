//! The call's own memory: objects that it makes, and copies of those that it writes to.

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::{Aside, Halt, Held, Ran};
use crate::machine::Value;
use crate::memory::{Kind, ObjectId, View, pieces};
use crate::monitors::limits::{CALL_OBJECTS, Limit};
use crate::monitors::logic;

#[derive(Default)]
pub struct Private {
    /// Each with the condition of the strand that made it, outside which its bytes do not matter.
    made: FxHashMap<ObjectId, Term>,
    /// All of those and the copies, in order.
    temporaries: Vec<ObjectId>,
    /// Those that end with their calls.
    pub stack: Vec<ObjectId>,
    copies: FxHashMap<ObjectId, View>,
    /// The objects that were written and may overlap others.
    overlapping: Vec<ObjectId>,
}

impl Aside<'_, '_, '_> {
    pub(super) fn make(&mut self, kind: Kind, size: u64, alignment: u32, guard: Term) -> Ran<Value> {
        if self.memory.made.len() == CALL_OBJECTS {
            return Err(Halt::Abandon(Limit::CallObjects));
        }
        let object = self.scene.memory.temporary(kind, Some(size), alignment);
        self.memory.made.insert(object, guard);
        self.memory.temporaries.push(object);
        self.memory.stack.extend((kind == Kind::Stack).then_some(object));
        Ok(Value::pointer(object, 0))
    }

    /// Says whether the pointer is to an object of that kind that the call made. It ends, unless another strand may
    /// still use it.
    pub(super) fn end(&mut self, pointer: &Held, kind: Kind, guard: Term) -> bool {
        let Some((id, 0)) = pointer.sides().err().and_then(Value::as_exact) else { return false };
        let Some(&maker) = self.memory.made.get(&id) else { return false };
        let is_right = self.scene.memory.block(View { id, holder: id }).kind == kind;
        if is_right && maker == guard {
            self.scene.memory.release(id);
        }
        is_right
    }

    pub(super) fn unwind(&mut self, objects: usize) {
        self.memory.stack.drain(objects..).for_each(|object| self.scene.memory.release(object));
    }

    /// Keeps only what the result may point to.
    pub(super) fn clean_up(&mut self) {
        let keeps_made = self.outcome.result.as_ref().is_some_and(Held::has_objects);
        let Private { temporaries, made, .. } = &self.memory;
        for object in temporaries.iter().rev().filter(|object| !keeps_made || !made.contains_key(object)) {
            self.scene.memory.drop_temporary(*object);
        }
    }

    /// Whether the run's memory is still what the call sees.
    pub(super) fn sees_the_present(&self) -> bool {
        self.scene.moment.is_none() && self.memory.copies.is_empty()
    }

    fn fault_if(&mut self, fails: Value, guard: Term) -> Ran<()> {
        let fails = self.scene.truth(fails);
        if logic::known(self.solver(), fails) == Some(true) {
            return Err(Halt::Fault);
        }
        let faults = logic::and(self.solver(), guard, fails);
        self.outcome.faults = logic::or(self.scene.solver(), self.outcome.faults, faults);
        Ok(())
    }

    fn locate(&mut self, pointer: Value, displacement: i64) -> Ran<(View, Value)> {
        let pointer = self.scene.memory.displace(pointer, displacement as u64);
        let (view, offset) = self.scene.locate(pointer).map_err(|is_null| match is_null.as_known() {
            Some(_) => Halt::Fault,
            None => Halt::Abandon(Limit::Call),
        })?;
        Ok((self.memory.copies.get(&view.id).copied().unwrap_or(view), offset))
    }

    pub(super) fn load(&mut self, pointer: &Held, displacement: i64, bytes: u8, guard: Term) -> Ran<Held> {
        self.by_cases(pointer, guard, &mut |this, pointer, guard| {
            let (view, offset) = this.locate(pointer, displacement)?;
            let memory = &mut *this.scene.memory;
            if memory.meetings.are_noted() {
                memory.note_reading(offset.within(view.id), bytes.into(), this.scene.moment);
            }
            let is_stale = this.memory.overlapping.iter().any(|&it| it != view.id && memory.may_overlap(it, view.id));
            let quick =
                memory.quick_inspect(offset.within(view.holder), bytes, None).filter(|_| memory.is_placed(view.id));
            let (value, fails) =
                quick.map_or_else(|| memory.inspect_view(view, offset, bytes), |it| (it, Value::known(0)));
            this.fault_if(fails, guard)?;
            Ok(if is_stale || value.is_any() { this.scene.memory.unknown(u32::from(bytes) * 8) } else { value }.into())
        })
    }

    /// Others may have changed it at any moment, if they can reach it.
    pub(super) fn load_shared(&mut self, pointer: &Held, bytes: u8, guard: Term) -> Ran<Held> {
        self.by_cases(pointer, guard, &mut |this, pointer, guard| {
            let held = this.load(&pointer.into(), 0, bytes, guard)?;
            let is_private = pointer.object().is_some_and(|id| !this.scene.memory.may_be_aliased(id));
            Ok(if is_private { held } else { this.scene.memory.unknown(u32::from(bytes) * 8).into() })
        })
    }

    pub(super) fn store(&mut self, pointer: &Held, displacement: i64, bytes: u8, held: &Held, guard: Term) -> Ran<()> {
        let value = self.number(held, bytes * 8);
        let stored = self.by_cases(pointer, guard, &mut |this, pointer, guard| {
            let (view, offset) = this.locate(pointer, displacement)?;
            let memory = &mut *this.scene.memory;
            let fails = if memory.block(view).read_only {
                Value::known(1)
            } else {
                memory.is_faulty(view, offset, bytes.into())
            };
            this.fault_if(fails, guard)?;
            let mut value = value;
            if guard != Term::TRUE && this.memory.made.get(&view.id) != Some(&guard) {
                let old = this.load(&pointer.into(), displacement, bytes, guard)?;
                let merged = this.choose(guard, value.into(), old);
                value = this.number(&merged, bytes * 8);
            }
            let holder = this.writable(view);
            this.scene.memory.store(offset.within(holder), bytes, value).map_err(|_| Halt::Fault)?;
            Ok(Value::NULL.into())
        });
        stored.map(drop)
    }

    fn writable(&mut self, view: View) -> ObjectId {
        let (own, memory) = (&mut self.memory, &mut *self.scene.memory);
        if memory.may_be_aliased(view.id) && !own.overlapping.contains(&view.id) {
            own.overlapping.push(view.id);
        }
        if own.made.contains_key(&view.id) {
            return view.id;
        }
        match memory.errno().object() == Some(view.id) {
            true => self.outcome.has_set_errno = true,
            false => self.outcome.has_written = true,
        }
        let copy = own.copies.entry(view.id).or_insert_with(|| {
            let copy = memory.private_copy(view);
            own.temporaries.push(copy.holder);
            copy
        });
        copy.holder
    }

    /// As `memmove`.
    pub(super) fn copy(&mut self, to: &Held, from: &Held, length: u64, guard: Term) -> Ran<()> {
        self.spend(length)?;
        let values =
            pieces(length).map(|(at, bytes)| self.load(from, at as i64, bytes, guard)).collect::<Ran<Vec<_>>>()?;
        pieces(length).zip(values).try_for_each(|((at, bytes), held)| self.store(to, at as i64, bytes, &held, guard))
    }

    pub(super) fn set(&mut self, to: &Held, byte: Value, length: u64, guard: Term) -> Ran<()> {
        self.spend(length)?;
        match byte.as_known() {
            Some(byte) => pieces(length).try_for_each(|(at, bytes)| {
                let value = Value::known(u64::from_le_bytes([byte as u8; 8]) >> (64 - bytes * 8));
                self.store(to, at as i64, bytes, &value.into(), guard)
            }),
            None => (0..length as i64).try_for_each(|at| self.store(to, at, 1, &byte.into(), guard)),
        }
    }
}
