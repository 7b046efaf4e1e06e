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
use super::{Memory, SymbolicArray};
use crate::value::{ObjectId, Value};

/// Where Linux puts a fixed executable with its heap, and where it puts all else.
const USUAL_ADDRESSES: [Range<i128>; 2] = [1 << 22..1 << 30, 1 << 46..1 << 47];

const MAX_NOTED_POINTERS: usize = 1 << 16;

/// An address this far behind a handle is taken to have been made from it.
const HANDLE_REACH: u64 = 1 << 20;

#[derive(Default)]
pub struct LeakedAddresses {
    /// Whether each object is known elsewhere from its birth.
    covers_new_objects: bool,
    /// Those that are known elsewhere, and perhaps some that have died or escaped since.
    pub(crate) objects: Vec<ObjectId>,
    /// Those that were made since the latest fork. `None` stands for all.
    made_since_fork: Option<Vec<ObjectId>>,
    /// The pointers that libraries have returned, as numbers.
    handles: FxHashSet<Value>,
    /// Those of them that are known.
    handle_addresses: BTreeSet<u64>,
    /// The words that were read from forgotten memory since the first fork.
    pub(crate) reloaded_words: FxHashSet<Term>,
    /// The objects that may hold hearsay in bytes which replay has forgotten.
    pub(crate) holders: FxHashSet<ObjectId>,
    pub(crate) has_forked: bool,
}

impl Memory<'_> {
    /// Makes every object known elsewhere whose address the program could name.
    pub(crate) fn leak_addresses(&mut self) {
        self.leaks.has_forked = true;
        let all = || (1..self.objects.len() as u32).map(ObjectId).collect();
        for id in self.leaks.made_since_fork.replace(Vec::new()).unwrap_or_else(all) {
            let is_addressable = match self.program.globals.get(id.0 as usize - 1).map(|it| &it.kind) {
                Some(GlobalKind::Variable(variable)) => variable.address_taken,
                Some(_) => false,
                None => id != self.errno_object() || self.program.libc_usage.takes_errno_address,
            };
            if is_addressable {
                self.mark_leaked(id);
            }
        }
        // A handler could be told an address at any moment.
        if self.escaped_are_unstable {
            self.escape_leaked();
        }
    }

    /// The same, for the objects that are yet to be made too.
    pub(crate) fn leak_all_addresses(&mut self) {
        self.leak_addresses();
        self.leaks.covers_new_objects = true;
    }

    #[inline]
    pub(crate) fn note_allocation(&mut self, id: ObjectId) {
        if !self.leaks.holders.is_empty() {
            self.leaks.holders.remove(&id);
        }
        match &mut self.leaks.made_since_fork {
            None => {}
            Some(_) if self.leaks.covers_new_objects => _ = self.mark_leaked(id),
            Some(list) if list.len() < self.objects.len() => list.push(id),
            list => *list = None,
        }
    }

    /// False if that changes nothing.
    pub(crate) fn mark_leaked(&mut self, id: ObjectId) -> bool {
        let object = &mut self.objects[id.0 as usize];
        if !object.alive || object.escaped || object.address_leaked {
            return false;
        }
        (object.address_leaked, object.allows_fast_store) = (true, false);
        self.history.youngest_escaped = self.history.youngest_escaped.max(object.born);
        self.leaks.objects.push(id);
        if self.leaks.objects.len() > self.objects.len() * 2 {
            let all = (1..self.objects.len() as u32).map(ObjectId);
            self.leaks.objects = all.filter(|&it| self.object(it).address_leaked).collect();
        }
        true
    }

    /// Pointers to these are about to be stored in `holder`.
    pub(crate) fn propagate_leak(&mut self, holder: ObjectId, pointees: &[ObjectId]) {
        let mut pending = if self.object(holder).address_leaked { pointees.to_vec() } else { Vec::new() };
        while let Some(id) = pending.pop() {
            if !self.is_temporary(id) && self.mark_leaked(id) && self.object(id).holds_pointers {
                self.pointees(id, |pointee| pending.push(pointee));
            }
        }
    }

    /// Something is now known of wildcard memory, which the next write to an object that is known elsewhere must undo.
    pub(crate) fn disable_fast_stores_if_leaked(&mut self) {
        if !self.leaks.objects.is_empty() {
            self.disable_fast_stores();
        }
    }

    /// From here on, an address that the process was told may be in use.
    pub(crate) fn escape_leaked(&mut self) {
        for id in std::mem::take(&mut self.leaks.objects) {
            if self.object(id).alive && self.object(id).address_leaked {
                self.escape(id);
            }
        }
    }

    /// A library has returned this pointer, so it is no news to libraries.
    pub(crate) fn note_handle(&mut self, pointer: Value) {
        if self.leaks.handles.len() == MAX_NOTED_POINTERS {
            self.leaks.handles.clear();
            self.leaks.handle_addresses.clear();
        }
        self.leaks.handles.insert(pointer);
        self.leaks.handle_addresses.extend(pointer.as_known());
    }

    /// Unknown bytes have been written, enough for an address.
    pub(crate) fn note_input(&mut self, pointer: Value) {
        if !self.leaks.objects.is_empty() {
            self.leaks.holders.extend(pointer.object());
        }
    }

    /// The object's bytes are about to be forgotten.
    pub(crate) fn note_forgotten_addresses(&mut self, id: ObjectId) {
        if !self.leaks.objects.is_empty()
            && self.object(id).all_pages().any(|it| self.may_hold_raw_address(it, |_| false, |_| true))
        {
            self.leaks.holders.insert(id);
        }
    }

    /// A wildcard object is about to be written at that offset.
    pub(crate) fn escape_leaked_before_write(&mut self, id: ObjectId, offset: u64) {
        let LeakedAddresses { has_forked, handles, handle_addresses, reloaded_words, .. } = &self.leaks;
        let is_accounted_for = || match self.object(id).address.filter(|_| id != self.absolute_memory()) {
            Some(term) => reloaded_words.contains(&term) || handles.contains(&Value::of(term)),
            None => handle_addresses.range(offset.saturating_sub(HANDLE_REACH)..=offset).next().is_some(),
        };
        if *has_forked && !is_accounted_for() {
            self.leak_addresses();
        }
        self.escape_leaked();
    }

    /// `is_input` judges the unknown bytes that have no term yet, and `may_be_address` the terms that fill a word.
    pub(crate) fn may_hold_raw_address(
        &self,
        page: &Page,
        is_input: impl Fn(SymbolicArray) -> bool,
        may_be_address: impl Fn(Term) -> bool + Copy,
    ) -> bool {
        (0..page.len() / 8).map(|word| word * 8).any(|at| match page.get(at) {
            Cell::Unknown(array) => is_input(array),
            Cell::Term { term, position } => {
                let fills_word = position > 0 || page.get(at + 7) == Cell::Term { term, position: 7 };
                fills_word
                    && !self.leaks.reloaded_words.contains(&term)
                    && self.may_be_raw_address(Value::of(term), may_be_address)
            }
            _ => page.exact_value(at, 8).is_some_and(|value| self.may_be_raw_address(value, may_be_address)),
        })
    }

    /// Whether a value is a number that may be an address.
    pub(crate) fn may_be_raw_address(&self, value: Value, may_be_address: impl Fn(Term) -> bool) -> bool {
        let number = if value.object() == Some(self.absolute_memory()) { value.offset() } else { value };
        if number.object().is_some() || self.leaks.handles.contains(&number) {
            return false;
        }
        match (number.as_known(), number.symbol()) {
            (Some(bits), _) => USUAL_ADDRESSES.iter().any(|it| it.contains(&bits.into())),
            (_, Some(term)) => may_be_address(term),
            _ => true,
        }
    }
}
