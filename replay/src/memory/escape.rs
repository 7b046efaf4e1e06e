//! Escaping and forgetting.

use retrocheck_program::ir::Constant;

use super::bulk::spans;
use super::object::{Background, Object};
use super::page::{Cell, PAGE_BYTES};
use super::{Kind, Memory, ObjectId};
use crate::reason::Loss;
use crate::values::Value;

/// Reads through ever new foreign pointers must not pile up pages.
const MOST_KNOWN_FOREIGN: usize = 1 << 14;

const LONGEST_SCAN: u64 = 1 << 14;

impl Memory<'_> {
    pub fn escape_pointer(&mut self, value: Value) {
        if let Some(object) = value.object() {
            self.escape(object);
        }
    }

    pub fn escape(&mut self, id: ObjectId) {
        if self.object(id).escaped {
            return;
        }
        if self.temporaries.is_asking && !matches!(self.kind(id), Kind::Foreign | Kind::Library) {
            self.temporaries.has_lost_pointer = true;
            return;
        }
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.object_mut(id).escaped, true) {
                continue;
            }
            self.take_pointees(id, &mut pending);
            self.object_mut(id).plain = false;
            if !self.is_temporary(id) {
                self.history.youngest_escaped = self.history.youngest_escaped.max(self.object(id).born);
            }
            let may_be_lent = id.0 >= self.outside().0 && matches!(self.kind(id), Kind::Foreign | Kind::Library);
            if self.escaped_are_unstable || (self.libc_state_is_unstable && may_be_lent) {
                self.destabilise(id);
            } else if self.object(id).background != Background::Forgotten
                || self.object(id).kind == Kind::Heap
                || self.object(id).has_own_pages()
            {
                self.list(id);
            }
        }
    }

    /// Lets all that an object points to escape, before replay loses sight of some of its pointers.
    pub(super) fn escape_contents(&mut self, id: ObjectId) {
        let mut pointees = Vec::new();
        if !self.temporaries.is_asking {
            self.take_pointees(id, &mut pointees);
        } else if self.object(id).holds_pointers {
            self.pointees(id, |pointee| pointees.push(pointee));
        }
        pointees.into_iter().for_each(|pointee| self.escape(pointee));
    }

    /// The same for the pointers from `start` up to `end` alone, where that is cheap.
    pub(super) fn escape_range(&mut self, id: ObjectId, start: u64, end: u64) {
        let object = self.object(id);
        let length = end.min(object.size.unwrap_or(u64::MAX)).saturating_sub(start);
        if !object.holds_pointers || object.escaped || length > LONGEST_SCAN || Some(length) == object.size {
            return self.escape_contents(id);
        }
        for (number, range) in spans(start, length) {
            let cells: Vec<Cell> = self.page(id, number).pointer_cells(range).collect();
            let pointees: Vec<ObjectId> = cells.into_iter().filter_map(|cell| self.pointee(cell)).collect();
            pointees.into_iter().for_each(|pointee| self.escape(pointee));
            // If it was among its own pointees, the rest has escaped with it.
            if self.object(id).escaped {
                return;
            }
        }
    }

    /// These bytes have left the program, and any pointer among them may come back.
    pub fn escape_bytes(&mut self, pointer: Value, length: u64) {
        let pointer = self.anchor(pointer);
        if let Some(id) = pointer.object() {
            let (low, high) = self.bounds(pointer.offset());
            self.escape_range(id, low, high.saturating_add(length));
        }
    }

    /// The same for a string, up to its first certain NUL.
    pub fn escape_text(&mut self, pointer: Value) {
        let pointer = self.anchor(pointer);
        let Some(id) = pointer.object() else { return };
        let (object, (low, high)) = (self.object(id), self.bounds(pointer.offset()));
        if !object.holds_pointers || !object.alive || object.escaped {
            return;
        }
        let limit = object.size.unwrap_or(u64::MAX).min(high.saturating_add(LONGEST_SCAN));
        let nul = spans(high, limit.saturating_sub(high)).find_map(|(number, mut range)| {
            let page = self.page(id, number);
            range.find(|&at| page.get(at) == Cell::Known(0)).map(|at| number * PAGE_BYTES + at as u64)
        });
        self.escape_range(id, low, nul.unwrap_or(u64::MAX));
    }

    fn take_pointees(&mut self, id: ObjectId, found: &mut Vec<ObjectId>) {
        if std::mem::take(&mut self.object_mut(id).holds_pointers) {
            self.pointees(id, |pointee| {
                if !self.object(pointee).escaped && found.last() != Some(&pointee) {
                    found.push(pointee);
                }
            });
        }
    }

    pub(super) fn pointees(&self, id: ObjectId, visit: impl FnMut(ObjectId)) {
        self.pointees_of(self.object(id), visit);
    }

    pub(super) fn pointees_of(&self, object: &Object, mut visit: impl FnMut(ObjectId)) {
        object
            .all_pages()
            .flat_map(|page| page.pointer_cells(0..page.len()))
            .filter_map(|cell| self.pointee(cell))
            .for_each(&mut visit);
        object.recent.iter().filter_map(|(.., value)| value.object()).for_each(&mut visit);
        if let Background::Initial(global) = object.background {
            for patch in self.initial_contents(global).into_iter().flat_map(|contents| &contents.patches) {
                if let Constant::Address(target, _) = patch.value {
                    visit(Self::global(target));
                }
            }
        }
    }

    pub(super) fn pointee(&self, cell: Cell) -> Option<ObjectId> {
        match cell {
            Cell::Pointer { object, .. } => Some(object),
            Cell::LoosePointer { number, .. } => self.stored_pointers[number as usize].object(),
            _ => None,
        }
    }

    /// From now on, others may change the object at any moment.
    pub fn destabilise(&mut self, id: ObjectId) {
        self.escape(id);
        if !self.object(id).read_only {
            self.forget_bytes(id);
            self.object_mut(id).unstable = true;
        }
    }

    pub(super) fn forget_bytes(&mut self, id: ObjectId) {
        self.note_forgotten_hearsay(id);
        self.keep(id);
        self.lose_track(id);
        self.object_mut(id).clear(Background::Forgotten);
    }

    fn list(&mut self, id: ObjectId) {
        if self.object(id).kind == Kind::Foreign && self.known_foreign.len() >= MOST_KNOWN_FOREIGN {
            self.forget_foreign(None);
        }
        let object = self.object_mut(id);
        if object.escaped && !object.read_only && !std::mem::replace(&mut object.listed, true) {
            let is_foreign = object.kind == Kind::Foreign;
            self.list_of(is_foreign).push(id);
            if is_foreign {
                self.guard_against_hearsay();
            }
        }
    }

    /// To be called before anything about an object's bytes is noted, so that it is forgotten when it must be.
    pub(super) fn touch(&mut self, id: ObjectId) {
        if self.object(id).is_out_of_sight() {
            self.keep_forgotten(id);
        }
        self.list(id);
        if self.object(id).background == Background::Forgotten {
            self.object_mut(id).background = Background::Fill(self.fills.fresh(false));
        }
    }

    /// Forgets what a write to this object may change besides the bytes that it names.
    pub(super) fn before_write(&mut self, id: ObjectId, offset: Value, length: u64) {
        let (low, high) = self.bounds(offset);
        let is_watched = self.keep_bytes(id, low, high.saturating_add(length)) | self.note_write(id, offset, length);
        let (object_count, errno) = (self.objects.len(), self.errno_object());
        let object = &mut self.objects[id.0 as usize];
        object.written = true;
        let was_plain = std::mem::replace(&mut object.plain, !object.escaped && !is_watched);
        if object.plain && !was_plain {
            self.history.note_plain(id, object_count);
        }
        // What was written at an unknown offset is only there, so its pointers have escaped already.
        object.recent.clear();
        match (object.escaped, object.kind) {
            (false, _) if object.known_elsewhere => self.forget_foreign(None),
            (false, _) => {}
            (true, Kind::Foreign) => {
                self.heed_hearsay_in(id, low);
                if !self.known_escaped.is_empty() {
                    self.loss = Some(Loss::UnknownPointer);
                }
                self.wrote_anywhere = true;
                self.forget_foreign(Some(id));
                self.forget_listed(false, |_, _| true);
            }
            (true, Kind::Library) => {
                self.forget_foreign(None);
                self.forget_listed(false, |other, object| object.kind == Kind::Library && other != id);
            }
            (true, _) if id == errno => self.forget_aliases_of_errno(),
            (true, _) => self.forget_foreign(None),
        }
    }

    pub(super) fn forget_listed(&mut self, foreign: bool, chosen: impl Fn(ObjectId, &Object) -> bool) {
        self.history.forgotten[usize::from(foreign)] = self.history.clock;
        let mut list = std::mem::take(self.list_of(foreign));
        list.retain(|&id| {
            if !chosen(id, self.object(id)) {
                return true;
            }
            self.forget_bytes(id);
            let object = self.object_mut(id);
            // Off the list, it would miss being marked when something may free it, unmap it or protect it.
            object.doubt_protection();
            (object.listed, object.maybe_freed) = (false, object.kind == Kind::Heap);
            false
        });
        *self.list_of(foreign) = list;
    }

    fn list_of(&mut self, foreign: bool) -> &mut Vec<ObjectId> {
        if foreign { &mut self.known_foreign } else { &mut self.known_escaped }
    }

    pub(super) fn forget_foreign(&mut self, except: Option<ObjectId>) {
        self.forget_listed(true, |id, _| Some(id) != except);
    }

    /// Forgets all that code which replay does not see can reach.
    pub fn forget_escaped(&mut self) {
        self.history.note_unseen_write();
        self.forget_foreign(None);
        self.forget_listed(false, |_, _| true);
    }

    /// As [`Self::forget_escaped`], for code that this stream itself ran.
    pub fn note_unrecorded_writes(&mut self) {
        self.wrote_anywhere = true;
        self.forget_escaped();
    }
}
