//! Escape analysis and havoc: which objects unseen code can reach, and forgetting their bytes when it may have run.

use retrocheck_program::ir::Constant;

use super::cells::spans;
use super::havoc_lists::HavocList;
use super::object::{Background, Object};
use super::page::Cell;
use super::{Kind, Memory};
use crate::stop::Loss;
use crate::value::{ObjectId, Value};

/// Reads through ever new wildcard pointers must not pile up pages.
const MAX_WILDCARDS_TO_HAVOC: usize = 1 << 14;

/// A longer range is not searched for pointers. All that its object points to escapes instead.
pub(crate) const MAX_SCAN_BYTES: u64 = 1 << 14;

impl Memory<'_> {
    pub fn escape_pointer(&mut self, value: Value) {
        if let Some(object) = value.object() {
            self.escape(object);
        }
    }

    /// Marks an object, and all that it leads to, as reachable by unrecorded code and through wildcard pointers.
    pub fn escape(&mut self, id: ObjectId) {
        if self.object(id).escaped {
            return;
        }
        if self.temporaries.in_assertion && !matches!(self.kind(id), Kind::Wildcard | Kind::Library) {
            self.temporaries.has_lost_pointer = true;
            return;
        }
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.object_mut(id).escaped, true) {
                continue;
            }
            self.take_pointees(id, &mut pending);
            self.races.newly_escaped.extend(self.races.notes_writes.then_some(id));
            self.object_mut(id).allows_fast_store = false;
            if !self.is_temporary(id) {
                self.history.youngest_escaped = self.history.youngest_escaped.max(self.object(id).born);
            }
            let may_be_lent =
                id.0 >= self.absolute_memory().0 && matches!(self.kind(id), Kind::Wildcard | Kind::Library);
            if self.escaped_are_unstable || (self.libc_state_is_unstable && may_be_lent) {
                self.escape_as_unstable(id);
            } else if self.object(id).background != Background::Forgotten
                || self.object(id).kind == Kind::Heap
                || self.object(id).has_own_pages()
            {
                self.add_to_havoc_list(id);
            }
        }
    }

    /// Lets all the strings of `argv` escape.
    pub(crate) fn escape_arguments(&mut self) {
        if !std::mem::replace(&mut self.arguments_have_escaped, true) {
            let arguments = (0..).map(ObjectId).zip(&self.objects).filter(|(_, object)| object.is_argument);
            Vec::from_iter(arguments.map(|(id, _)| id)).into_iter().for_each(|id| self.escape(id));
        }
    }

    /// Lets every object escape that the program can make a pointer to.
    pub(crate) fn escape_addressable(&mut self) {
        self.escape_variables(|variable| variable.address_taken);
        for id in (self.absolute_memory().0..self.objects.len() as u32).map(ObjectId) {
            if self.object(id).alive {
                self.escape(id);
            }
        }
    }

    pub(crate) fn escaped_objects(&self) -> impl Iterator<Item = ObjectId> {
        (1..self.objects.len() as u32).map(ObjectId).filter(|&id| self.object(id).alive && self.object(id).escaped)
    }

    /// Lets all that an object points to escape, before replay loses sight of some of its pointers.
    pub(crate) fn escape_contents(&mut self, id: ObjectId) {
        let mut pointees = Vec::new();
        if !self.temporaries.in_assertion {
            self.take_pointees(id, &mut pointees);
        } else if self.object(id).holds_pointers {
            self.pointees(id, |pointee| pointees.push(pointee));
        }
        pointees.into_iter().for_each(|pointee| self.escape(pointee));
    }

    /// Lets all escape that the pointer's object points to, but not that object itself.
    pub(crate) fn escape_pointees(&mut self, pointer: Value) {
        pointer.object().into_iter().for_each(|id| self.escape_contents(id));
    }

    /// Lets the targets of the pointers from `start` up to `end` escape. Those of the rest of the object may escape
    /// too.
    pub(crate) fn escape_range(&mut self, id: ObjectId, start: u64, end: u64) {
        let object = self.object(id);
        let length = end.min(object.size.unwrap_or(u64::MAX)).saturating_sub(start);
        let had_escaped = object.escaped;
        if !object.holds_pointers || length > MAX_SCAN_BYTES || Some(length) == object.size {
            return self.escape_contents(id);
        }
        for (number, range) in spans(start, length) {
            // What its initialiser points to has escaped with it, so it needs no new page.
            if !had_escaped {
                self.page(id, number);
            }
            let Some(page) = self.object(id).page(number) else { continue };
            let pointees = Vec::from_iter(page.pointer_cells(range).filter_map(|cell| self.pointee(cell)));
            pointees.into_iter().for_each(|pointee| self.escape(pointee));
            // If it was among its own pointees, the rest has escaped with it.
            if self.object(id).escaped && !had_escaped {
                return;
            }
        }
    }

    /// Adds the objects that this one points to and that have not escaped. The caller must let them escape.
    fn take_pointees(&mut self, id: ObjectId, found: &mut Vec<ObjectId>) {
        if std::mem::take(&mut self.object_mut(id).holds_pointers) {
            self.pointees(id, |pointee| {
                if !self.object(pointee).escaped && found.last() != Some(&pointee) {
                    found.push(pointee);
                }
            });
        }
    }

    pub(crate) fn pointees(&self, id: ObjectId, visit: impl FnMut(ObjectId)) {
        self.pointees_of(self.object(id), visit);
    }

    pub(crate) fn pointees_of(&self, object: &Object, mut visit: impl FnMut(ObjectId)) {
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

    pub(crate) fn pointee(&self, cell: Cell) -> Option<ObjectId> {
        match cell {
            Cell::Pointer { object, .. } => Some(object),
            Cell::SymbolicPointer { number, .. } => self.stored_pointers[number as usize].object(),
            _ => None,
        }
    }

    /// Lets an object escape to others who may change it at any moment, so that each later read is a new unknown.
    pub(crate) fn escape_as_unstable(&mut self, id: ObjectId) {
        self.escape(id);
        if !self.object(id).read_only {
            self.forget_bytes(id);
            self.object_mut(id).unstable = true;
        }
    }

    /// Makes each later read of an object a new unknown, without letting it escape.
    pub fn make_unstable(&mut self, id: ObjectId) {
        if !self.object(id).unstable {
            self.forget_bytes(id);
            self.object_mut(id).unstable = true;
        }
    }

    pub(crate) fn forget_bytes(&mut self, id: ObjectId) {
        self.note_forgotten_addresses(id);
        self.preserve(id);
        self.summarise_initialisation(id);
        self.object_mut(id).forget();
        self.note_forgetting(id);
    }

    fn add_to_havoc_list(&mut self, id: ObjectId) {
        let list = self.havoc_list_of(id);
        if list == HavocList::Wildcards && self.havoc_lists.of(list).len() >= MAX_WILDCARDS_TO_HAVOC {
            self.havoc_listed(list, |_, _| true);
        }
        let object = self.object_mut(id);
        if object.escaped && !object.read_only && !std::mem::replace(&mut object.on_havoc_list, true) {
            self.havoc_lists.of(list).push(id);
            if self.kind(id) == Kind::Wildcard {
                self.disable_aliased_fast_stores();
            }
        }
    }

    /// An object has come to allow fast stores. If a wildcard object may overlap it, that lasts only while nothing is
    /// known of those.
    pub(crate) fn note_aliased_fast_stores(&mut self, id: ObjectId) {
        if self.havoc_lists.aliased_fast_stores.len() > self.objects.len() {
            self.disable_aliased_fast_stores();
        }
        if self.may_be_aliased(id) {
            self.havoc_lists.aliased_fast_stores.push(id);
        }
    }

    /// Something is now known of a wildcard object. The next write that may overlap it must make replay forget that, which
    /// a fast store would not.
    pub(crate) fn disable_aliased_fast_stores(&mut self) {
        for id in self.havoc_lists.aliased_fast_stores.drain(..) {
            self.objects[id.0 as usize].allows_fast_store = false;
        }
    }

    pub(super) fn havoc_list_of(&self, id: ObjectId) -> HavocList {
        match self.object(id) {
            _ if id == self.absolute_memory() => HavocList::Absolute,
            Object { kind: Kind::Wildcard, .. } => HavocList::Wildcards,
            Object { is_indexed: true, .. } => HavocList::Indexed,
            _ => HavocList::Others,
        }
    }

    /// Must come before replay records anything about an object's bytes. It gives forgotten bytes a symbolic array, and
    /// puts an escaped object on its havoc list so that the next havoc finds it.
    pub(crate) fn materialise(&mut self, id: ObjectId) {
        if self.object(id).changes_unnoticed() {
            self.preserve_forgotten(id);
        }
        self.add_to_havoc_list(id);
        if self.object(id).background == Background::Forgotten {
            let array = self.arrays.fresh(false);
            self.object_mut(id).background = Background::Symbolic(array);
            self.journal_array(id, array);
        }
    }

    /// Forgets the `chosen` objects of one havoc list, and takes them off it.
    pub(crate) fn havoc_listed(&mut self, which: HavocList, chosen: impl Fn(ObjectId, &Object) -> bool) {
        self.history.forgotten[which as usize] = self.history.clock;
        self.absolute_havocs += u64::from(which == HavocList::Absolute);
        let mut list = std::mem::take(self.havoc_lists.of(which));
        list.retain(|&id| {
            if which == HavocList::Others && self.object(id).is_indexed {
                self.havoc_lists.of(HavocList::Indexed).push(id);
                return false;
            }
            if !chosen(id, self.object(id)) {
                return true;
            }
            self.forget_bytes(id);
            let object = self.object_mut(id);
            // Later havocs will pass it over, so assume now that unseen code may free, unmap or protect it.
            object.doubt_protection();
            (object.on_havoc_list, object.maybe_freed) = (false, object.kind == Kind::Heap);
            object.allows_fast_store = false;
            false
        });
        *self.havoc_lists.of(which) = list;
    }

    /// Forgets the escaped objects that are not wildcard ones.
    pub(crate) fn forget_own_escaped(&mut self) {
        // The first hands on to the second.
        self.havoc_listed(HavocList::Others, |_, _| true);
        self.havoc_listed(HavocList::Indexed, |_, _| true);
    }

    /// Forgets the wildcard objects that may overlap this one, which is not one itself.
    pub(crate) fn forget_wildcards_over(&mut self, id: ObjectId) {
        match self.object(id).is_indexed {
            true => self.havoc_listed(HavocList::Wildcards, |_, _| true),
            false => self.forget_wildcards(None),
        }
    }

    pub(crate) fn forget_wildcards(&mut self, except: Option<ObjectId>) {
        self.havoc_listed(HavocList::Wildcards, |id, _| Some(id) != except);
        self.havoc_listed(HavocList::Absolute, |id, _| Some(id) != except);
    }

    /// Forgets all that unseen code can reach, as when another thread may have run.
    pub fn forget_escaped(&mut self) {
        self.history.note_unseen_write();
        self.forget_wildcards(None);
        self.forget_own_escaped();
    }

    /// As [`Self::forget_escaped`], where this stream itself ran the code. That matters if it is a signal handler's.
    pub(crate) fn note_unrecorded_writes(&mut self) {
        self.wrote_anywhere = true;
        self.forget_escaped();
    }

    /// Accounts for a write through a pointer of which nothing is known.
    pub(crate) fn write_anywhere(&mut self) {
        self.loss = Some(Loss::UnknownPointer);
        self.note_racing_write_anywhere();
        self.escape_leaked();
        self.note_unrecorded_writes();
    }
}
