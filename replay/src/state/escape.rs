//! What escapes through a pointer, and what a write makes replay forget of other objects.

use super::State;
use crate::memory::Kind;
use crate::memory::cells::spans;
use crate::memory::escape::MAX_SCAN_BYTES;
use crate::memory::havoc_lists::HavocList;
use crate::memory::page::{Cell, PAGE_BYTES};
use crate::stop::Loss;
use crate::value::{ObjectId, Value};

impl State<'_> {
    /// Lets the targets of all pointers among these bytes escape, since the bytes have left replay's sight.
    pub(crate) fn escape_bytes(&mut self, pointer: Value, length: u64) {
        let pointer = self.with_provenance(pointer);
        if let Some(id) = pointer.object() {
            let (low, high) = self.bounds(pointer.offset());
            self.memory.escape_range(id, low, high.saturating_add(length));
        }
    }

    /// As [`Self::escape_bytes`] for a string, up to its first certain NUL.
    pub(crate) fn escape_text(&mut self, pointer: Value) {
        let pointer = self.with_provenance(pointer);
        let Some(id) = pointer.object() else { return };
        let (object, (low, high)) = (self.memory.object(id), self.bounds(pointer.offset()));
        if !object.holds_pointers || !object.alive || object.escaped {
            return;
        }
        let limit = object.size.unwrap_or(u64::MAX).min(high.saturating_add(MAX_SCAN_BYTES));
        let nul = spans(high, limit.saturating_sub(high)).find_map(|(number, mut range)| {
            let page = self.memory.page(id, number);
            range.find(|&at| page.get(at) == Cell::Known(0)).map(|at| number * PAGE_BYTES + at as u64)
        });
        self.memory.escape_range(id, low, nul.unwrap_or(u64::MAX));
    }

    /// Runs a write by libc to one of its variables, without forgetting its other memory, which cannot overlap that.
    pub(crate) fn write_unaliased<T>(&mut self, id: ObjectId, write: impl FnOnce(&mut Self) -> T) -> T {
        let kind = std::mem::replace(&mut self.memory.object_mut(id).kind, Kind::Static);
        let outcome = write(self);
        let object = self.memory.object_mut(id);
        (object.kind, object.allows_fast_store) = (kind, false);
        outcome
    }

    /// The bookkeeping before any write but a fast one: it preserves old bytes for snapshots, logs the write, and
    /// forgets the objects that may alias this one.
    pub(super) fn before_write(&mut self, id: ObjectId, offset: Value, length: u64) {
        let (low, high) = self.bounds(offset);
        if id == self.memory.absolute_memory() && self.memory.may_have_other_view(low, high.saturating_add(length)) {
            self.memory.forget_wildcards(None);
        }
        let is_watched = self.memory.preserve_bytes(id, low, high.saturating_add(length))
            | self.memory.note_write(id, offset, (low, high), length)
            | self.memory.note_racing_write(id, (low, high), length);
        if self.memory.may_be_aliased(id) {
            self.note_write_after_early_reads(id, (low, high), length);
        }
        let is_absolute = id == self.memory.absolute_memory() && !self.memory.straddles(id, (low, high), length);
        let (object_count, errno) = (self.memory.objects.len(), self.memory.errno_object());
        let object = &mut self.memory.objects[id.0 as usize];
        object.written = true;
        // This write leaves nothing known of the wildcard objects, so the next has none to forget until one is read.
        let is_own = !matches!(object.kind, Kind::Wildcard | Kind::Library) && id != errno;
        let is_plain = !object.may_be_aliased() || is_own && !self.early_reads.are_waiting();
        let allowed_fast_store = std::mem::replace(&mut object.allows_fast_store, is_plain && !is_watched);
        if object.allows_fast_store && !allowed_fast_store {
            self.memory.history.note_fast_store_allowed(id, object_count);
            self.memory.note_aliased_fast_stores(id);
        }
        let object = self.memory.object_mut(id);
        // This loses no pointer: one that was stored at a symbolic offset has escaped already.
        object.recent.clear();
        match (object.escaped, object.kind) {
            (false, _) if object.address_leaked => self.memory.forget_wildcards_over(id),
            (false, _) => {}
            (true, _) if is_absolute => {
                self.memory.escape_leaked_before_write(id, low);
                self.memory.wrote_anywhere = true;
                self.memory.havoc_listed(HavocList::Wildcards, |_, _| true);
                self.memory.havoc_listed(HavocList::Others, |_, _| true);
            }
            (true, Kind::Wildcard) => {
                self.memory.escape_leaked_before_write(id, low);
                if self.memory.havoc_lists.has_own_objects() {
                    self.memory.loss = Some(Loss::UnknownPointer);
                }
                self.memory.wrote_anywhere = true;
                self.memory.forget_wildcards(Some(id));
                self.memory.forget_own_escaped();
            }
            (true, Kind::Library) => {
                self.memory.forget_wildcards(None);
                self.memory
                    .havoc_listed(HavocList::Others, |other, object| object.kind == Kind::Library && other != id);
            }
            (true, _) if id == errno => self.memory.forget_aliases_of_errno(),
            (true, _) => self.memory.forget_wildcards_over(id),
        }
    }
}
