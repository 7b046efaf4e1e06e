//! Volatile and atomic accesses, which other threads may make at the same time without a fault.

use super::State;
use crate::memory::Kind;
use crate::memory::races::StoreKind;
use crate::stop::{Loss, Stop};
use crate::value::{ObjectId, Value, mask};

impl State<'_> {
    /// Only a pointer that nobody else could have replaced is still known, since the trace may have the value.
    pub(crate) fn load_shared(&mut self, pointer: Value, bytes: u8) -> Result<Option<Value>, Stop> {
        self.havoc_shared(pointer, bytes);
        let value = self.load(pointer, bytes)?;
        self.memory.loss.take_if(|loss| *loss == Loss::Race);
        Ok(value.object().is_some_and(|id| self.memory.is_placed(id)).then_some(value))
    }

    /// A volatile flag that another thread sets may say that a library has written something, in that thread or in one
    /// of its own. The program logs its loads again after each volatile one, once it takes tickets.
    pub(crate) fn heed_flag(&mut self, pointer: Value, bytes: u8) {
        if !self.memory.may_have_unseen_code_beside() {
            return;
        }
        let place = self.with_provenance(pointer).as_exact();
        let may_be_set = |(id, at)| self.memory.object(id).escaped || self.memory.is_contended(id, at, bytes.into());
        if place.is_none_or(may_be_set) {
            self.memory.forget_escaped();
            self.memory.loss = Some(Loss::OtherThreads);
        }
    }

    /// Forgets the bytes if their object has escaped, since code that replay does not see may have changed them.
    pub(crate) fn havoc_shared(&mut self, pointer: Value, bytes: u8) {
        let pointer = self.with_provenance(pointer);
        let Some(id) = pointer.object() else { return };
        let (object, (low, high)) = (self.memory.object(id), self.bounds(pointer.offset()));
        let is_seen = self.memory.races.sees_all_writers && !matches!(object.kind, Kind::Wildcard | Kind::Library);
        if object.escaped && object.alive && !object.read_only && !is_seen {
            self.forget_changed(id, (low, high), bytes.into());
        }
    }

    /// Forgets bytes that someone else may have written, at an offset within those bounds.
    pub(super) fn forget_changed(&mut self, id: ObjectId, (low, high): (u64, u64), length: u64) {
        self.memory.preserve(id);
        self.memory.history.note_unseen_write();
        self.memory.object_mut(id).recent.clear();
        self.memory.havoc_range(id, low, high.saturating_add(length));
        self.note_write_after_early_reads(id, (low, high), length);
    }

    /// What to store for an operation that changed memory from `old` to `new`.
    ///
    /// Replay does not know the order of operations that overlap. But each began with what another had left, so the
    /// sum of their changes is the change from the first value to the last.
    pub(crate) fn rebase(&mut self, pointer: Value, old: Value, new: Value, bytes: u8) -> Value {
        if !self.memory.races.notes_writes {
            return new;
        }
        let place = self.with_provenance(pointer);
        // The store must take the slow path, which heeds its kind.
        place.object().into_iter().for_each(|id| self.memory.object_mut(id).allows_fast_store = false);
        self.memory.races.next_store = StoreKind::Shared;
        let is_word = |&(_, offset): &(_, u64)| matches!(bytes, 1 | 2 | 4 | 8) && offset.is_multiple_of(bytes.into());
        let Some((id, offset)) = place.as_exact().filter(is_word) else { return new };
        let [Some(from), Some(to)] = [old, new].map(|it| self.memory.known_number(self.simplify(it))) else {
            return new;
        };
        self.memory.races.next_store = StoreKind::Change;
        let object = self.memory.object(id);
        let is_readable = object.alive && !object.unstable && object.contains(offset, bytes.into());
        if !is_readable || !self.memory.is_contended(id, offset, bytes.into()) {
            return new;
        }
        self.memory.races.is_exempt = true;
        let held = self.read_at(id, offset, bytes);
        self.memory.races.is_exempt = false;
        [held, new].into_iter().for_each(|value| self.memory.escape_pointer(value));
        let sum = |held: u64| Value::known(held.wrapping_add(to).wrapping_sub(from) & mask(bytes * 8));
        self.memory.known_number(held).map_or(Value::ANY, sum)
    }
}
