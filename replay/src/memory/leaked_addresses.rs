//! Leaked addresses: those that the process may learn from outside, though it never let them escape.
//!
//! After a fork, two processes have the same objects at the same addresses, and either can send the other one of them.
//! Files in `/proc` give addresses too, and so can an earlier process of an executable that is not position-independent.
//! A wildcard pointer may point to a leaked object, as to an escaped one. But the object escapes only once a *raw
//! address*, a number without provenance, is written through or handed to unrecorded code. So an ordinary daemon loses
//! nothing by its forks.
//!
//! All that a leaked object points to has leaked too, or has escaped.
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
    /// Whether each new object leaks as soon as it is made.
    covers_new_objects: bool,
    /// The leaked objects, and perhaps some that have died or escaped since.
    pub(crate) objects: Vec<ObjectId>,
    /// The objects that were made since the latest fork. `None` stands for all objects.
    made_since_fork: Option<Vec<ObjectId>>,
    /// The pointers that unrecorded code has returned. They are not taken for leaked addresses.
    handles: FxHashSet<Value>,
    /// The handles whose numbers are known, in order.
    handle_addresses: BTreeSet<u64>,
    /// The words that were read from escaped memory since the first fork. They are taken for what the program had
    /// stored there before replay forgot it.
    pub(crate) reloaded_words: FxHashSet<Term>,
    /// The objects that may hold a raw address in bytes which replay has forgotten.
    pub(crate) holders: FxHashSet<ObjectId>,
    pub(crate) has_forked: bool,
}

impl Memory<'_> {
    /// At a fork: leaks every object whose address the program could name.
    pub(crate) fn leak_addresses(&mut self) {
        self.leaks.has_forked = true;
        let all = || (1..self.objects.len() as u32).map(ObjectId).collect();
        for id in self.leaks.made_since_fork.replace(Vec::new()).unwrap_or_else(all) {
            let is_addressable = match self.program.globals.get(id.0 as usize - 1).map(|it| &it.kind) {
                Some(GlobalKind::Variable(variable)) => variable.address_taken,
                Some(_) => false,
                None if id == self.errno_object() => self.program.libc_usage.takes_errno_address,
                None => !self.object(id).has_secret_address,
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

    /// Notes that the program never takes the address of a new variable, so that no fork can tell it.
    #[inline]
    pub(super) fn keep_address_secret(&mut self, id: ObjectId) {
        if !self.leaks.covers_new_objects {
            let object = self.object_mut(id);
            (object.has_secret_address, object.address_leaked) = (true, false);
        }
    }

    /// Leaks those objects and all later ones, for a process that may learn addresses at any time.
    pub(crate) fn leak_all_addresses(&mut self) {
        self.leak_addresses();
        self.leaks.covers_new_objects = true;
    }

    /// Leaks the global variables alone, for a program that has them at the same addresses in each process.
    pub(crate) fn leak_fixed_addresses(&mut self) {
        self.variables().filter(|(_, it)| it.address_taken).for_each(|(id, _)| _ = self.mark_leaked(id));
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

    /// Returns false if the object is dead, or has leaked or escaped already.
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

    /// Pointers to `pointees` are about to be stored in `holder`. If that has leaked, all that they lead to leaks.
    pub(crate) fn propagate_leak(&mut self, holder: ObjectId, pointees: &[ObjectId]) {
        let mut pending = if self.object(holder).address_leaked { pointees.to_vec() } else { Vec::new() };
        while let Some(id) = pending.pop() {
            if !self.is_temporary(id) && self.mark_leaked(id) && self.object(id).holds_pointers {
                self.pointees(id, |pointee| pending.push(pointee));
            }
        }
    }

    /// Lets every leaked object escape, since a leaked address may be in use from here on.
    pub(crate) fn escape_leaked(&mut self) {
        for id in std::mem::take(&mut self.leaks.objects) {
            if self.object(id).alive && self.object(id).address_leaked {
                self.escape(id);
            }
        }
    }

    /// Notes a pointer that unrecorded code has returned. Handing it back to such code reveals no leaked object.
    pub(crate) fn note_handle(&mut self, pointer: Value) {
        if self.leaks.handles.len() == MAX_NOTED_POINTERS {
            self.leaks.handles.clear();
            self.leaks.handle_addresses.clear();
        }
        self.leaks.handles.insert(pointer);
        self.leaks.handle_addresses.extend(pointer.as_known());
    }

    /// Notes that input, long enough to hold an address, was written through the pointer.
    pub(crate) fn note_input(&mut self, pointer: Value) {
        if !self.leaks.objects.is_empty() {
            self.leaks.holders.extend(pointer.object());
        }
    }

    /// Before an object's bytes are forgotten, notes whether they may hold a raw address.
    pub(crate) fn note_forgotten_addresses(&mut self, id: ObjectId) {
        if !self.leaks.objects.is_empty()
            && self.object(id).all_pages().any(|it| self.may_hold_raw_address(it, |_| false, |_| true))
        {
            self.leaks.holders.insert(id);
        }
    }

    /// Before a write to a wildcard object at that offset, lets the leaked objects escape. If replay cannot tell where
    /// the pointer came from, so do those made since the fork.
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

    /// Whether an aligned word of the page may be a raw address. `is_input` judges the unknown bytes that have no term
    /// yet, and `may_be_address` the terms that fill a word.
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

    /// Whether a value has no provenance, is no handle, and may be an address.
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
