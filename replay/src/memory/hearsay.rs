//! Addresses that the process may be told, though it never let them out itself.
//!
//! After a fork, two processes have the same objects at the same addresses, and either can tell the other one of them.
//! Files in `/proc` tell addresses too. Such an object is *known elsewhere*: a wildcard pointer may point to it, as to
//! one that has escaped. But it escapes only once a pointer that may be hearsay is written through or handed to
//! unrecorded code, so an ordinary daemon loses nothing by its forks.
//!
//! All that such an object points to is known elsewhere too, or has escaped.
//!
//! What both processes make after the fork may have the same address too. It escapes at a write through a pointer
//! that replay cannot account for.

use std::collections::BTreeSet;
use std::ops::Range;

use retrocheck_program::ir::GlobalKind;
use retrocheck_solver::Term;
use rustc_hash::FxHashSet;

use super::page::{Cell, Page};
use super::{Fill, Memory};
use crate::value::{ObjectId, Value};

/// Where Linux puts a fixed executable with its heap, and where it puts all else.
const USUAL_ADDRESSES: [Range<i128>; 2] = [1 << 22..1 << 30, 1 << 46..1 << 47];

const MAX_NOTED_POINTERS: usize = 1 << 16;

/// An address this far behind a handle is taken to have been made from it.
const HANDLE_REACH: u64 = 1 << 20;

#[derive(Default)]
pub struct Hearsay {
    /// Whether each object is known elsewhere from its birth.
    covers_new_objects: bool,
    /// Those that are known elsewhere, and perhaps some that have died or escaped since.
    pub(crate) objects: Vec<ObjectId>,
    /// Those that were made since the latest fork. `None` stands for all.
    newcomers: Option<Vec<ObjectId>>,
    /// The pointers that libraries have returned, as numbers.
    handles: FxHashSet<Value>,
    /// Those of them that are known.
    handle_addresses: BTreeSet<u64>,
    /// The words that were read from forgotten memory since the first fork.
    pub(crate) recalled: FxHashSet<Term>,
    /// The objects that may hold hearsay in bytes which replay has forgotten.
    pub(crate) holders: FxHashSet<ObjectId>,
    pub(crate) has_forked: bool,
}

impl Memory<'_> {
    /// Makes every object known elsewhere whose address the program could name.
    pub fn share_addresses(&mut self) {
        self.hearsay.has_forked = true;
        let all = || (1..self.objects.len() as u32).map(ObjectId).collect();
        for id in self.hearsay.newcomers.replace(Vec::new()).unwrap_or_else(all) {
            let is_addressable = match self.program.globals.get(id.0 as usize - 1).map(|it| &it.kind) {
                Some(GlobalKind::Variable(variable)) => variable.address_taken,
                Some(_) => false,
                None => id != self.errno_object() || self.program.libc_usage.takes_errno_address,
            };
            if is_addressable {
                self.mark_known_elsewhere(id);
            }
        }
        // A handler could be told an address at any moment.
        if self.escaped_are_unstable {
            self.heed_hearsay();
        }
    }

    /// The same, for the objects that are yet to be made too.
    pub fn share_all_addresses(&mut self) {
        self.share_addresses();
        self.hearsay.covers_new_objects = true;
    }

    #[inline]
    pub(crate) fn note_newcomer(&mut self, id: ObjectId) {
        if !self.hearsay.holders.is_empty() {
            self.hearsay.holders.remove(&id);
        }
        match &mut self.hearsay.newcomers {
            None => {}
            Some(_) if self.hearsay.covers_new_objects => _ = self.mark_known_elsewhere(id),
            Some(list) if list.len() < self.objects.len() => list.push(id),
            list => *list = None,
        }
    }

    /// False if that changes nothing.
    pub fn mark_known_elsewhere(&mut self, id: ObjectId) -> bool {
        let object = &mut self.objects[id.0 as usize];
        if !object.alive || object.escaped || object.known_elsewhere {
            return false;
        }
        (object.known_elsewhere, object.plain) = (true, false);
        self.history.youngest_escaped = self.history.youngest_escaped.max(object.born);
        self.hearsay.objects.push(id);
        if self.hearsay.objects.len() > self.objects.len() * 2 {
            let all = (1..self.objects.len() as u32).map(ObjectId);
            self.hearsay.objects = all.filter(|&it| self.object(it).known_elsewhere).collect();
        }
        true
    }

    /// Pointers to these are about to be stored in `holder`.
    pub(crate) fn pass_on_hearsay(&mut self, holder: ObjectId, pointees: &[ObjectId]) {
        let mut pending = if self.object(holder).known_elsewhere { pointees.to_vec() } else { Vec::new() };
        while let Some(id) = pending.pop() {
            if !self.is_temporary(id) && self.mark_known_elsewhere(id) && self.object(id).holds_pointers {
                self.pointees(id, |pointee| pending.push(pointee));
            }
        }
    }

    /// Something is now known of wildcard memory, which the next write to an object that is known elsewhere must undo.
    pub(crate) fn guard_against_hearsay(&mut self) {
        if !self.hearsay.objects.is_empty() {
            self.guard_all();
        }
    }

    /// From here on, an address that the process was told may be in use.
    pub fn heed_hearsay(&mut self) {
        for id in std::mem::take(&mut self.hearsay.objects) {
            if self.object(id).alive && self.object(id).known_elsewhere {
                self.escape(id);
            }
        }
    }

    /// A library has returned this pointer, so it is no news to libraries.
    pub fn note_handle(&mut self, pointer: Value) {
        if self.hearsay.handles.len() == MAX_NOTED_POINTERS {
            self.hearsay.handles.clear();
            self.hearsay.handle_addresses.clear();
        }
        self.hearsay.handles.insert(pointer);
        self.hearsay.handle_addresses.extend(pointer.as_known());
    }

    /// Unknown bytes have been written, enough for an address.
    pub(crate) fn note_input(&mut self, pointer: Value) {
        if !self.hearsay.objects.is_empty() {
            self.hearsay.holders.extend(pointer.object());
        }
    }

    /// The object's bytes are about to be forgotten.
    pub(crate) fn note_forgotten_hearsay(&mut self, id: ObjectId) {
        if !self.hearsay.objects.is_empty()
            && self.object(id).all_pages().any(|it| self.holds_hearsay(it, |_| false, |_| true))
        {
            self.hearsay.holders.insert(id);
        }
    }

    /// A wildcard object is about to be written at that offset.
    pub(crate) fn heed_hearsay_in(&mut self, id: ObjectId, offset: u64) {
        let Hearsay { has_forked, handles, handle_addresses, recalled, .. } = &self.hearsay;
        let is_accounted_for = || match self.object(id).address.filter(|_| id != self.outside()) {
            Some(term) => recalled.contains(&term) || handles.contains(&Value::of(term)),
            None => handle_addresses.range(offset.saturating_sub(HANDLE_REACH)..=offset).next().is_some(),
        };
        if *has_forked && !is_accounted_for() {
            self.share_addresses();
        }
        self.heed_hearsay();
    }

    /// `is_input` judges the unknown bytes that have no term yet, and `may_be_address` the terms that fill a word.
    pub(crate) fn holds_hearsay(
        &self,
        page: &Page,
        is_input: impl Fn(Fill) -> bool,
        may_be_address: impl Fn(Term) -> bool + Copy,
    ) -> bool {
        (0..page.len() / 8).map(|word| word * 8).any(|at| match page.get(at) {
            Cell::Unknown(fill) => is_input(fill),
            Cell::Term { term, position } => {
                let fills_word = position > 0 || page.get(at + 7) == Cell::Term { term, position: 7 };
                fills_word
                    && !self.hearsay.recalled.contains(&term)
                    && self.may_be_hearsay(Value::of(term), may_be_address)
            }
            _ => page.exact_value(at, 8).is_some_and(|value| self.may_be_hearsay(value, may_be_address)),
        })
    }

    /// Whether a value is a number that may be an address.
    pub(crate) fn may_be_hearsay(&self, value: Value, may_be_address: impl Fn(Term) -> bool) -> bool {
        let number = if value.object() == Some(self.outside()) { value.offset() } else { value };
        if number.object().is_some() || self.hearsay.handles.contains(&number) {
            return false;
        }
        match (number.as_known(), number.symbol()) {
            (Some(bits), _) => USUAL_ADDRESSES.iter().any(|it| it.contains(&bits.into())),
            (_, Some(term)) => may_be_address(term),
            _ => true,
        }
    }
}
