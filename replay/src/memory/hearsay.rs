//! Addresses that the process may be told, though it never let them out itself.
//!
//! After a fork, two processes have the same objects at the same addresses, and either can tell the other one of them.
//! Files in `/proc` tell addresses too. Such an object is *known elsewhere*: a foreign pointer may point to it, as to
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

use super::object::Background;
use super::page::{Cell, Page};
use super::{Fill, Kind, Memory, ObjectId};
use crate::values::Value;

/// Where Linux puts a fixed executable with its heap, and where it puts all else.
const USUAL_ADDRESSES: [Range<i128>; 2] = [1 << 22..1 << 30, 1 << 46..1 << 47];

/// Arguments that lead to more pages than this are taken to hold hearsay.
const MOST_SEARCHED_PAGES: usize = 256;

const MOST_NOTED_POINTERS: usize = 1 << 16;

/// An address this far behind a handle is taken to have been made from it.
const HANDLE_REACH: u64 = 1 << 20;

#[derive(Default)]
pub struct Hearsay {
    /// Whether each object is known elsewhere from its birth.
    covers_new_objects: bool,
    /// Those that are known elsewhere, and perhaps some that have died or escaped since.
    objects: Vec<ObjectId>,
    /// Those that were made since the latest fork. `None` stands for all.
    newcomers: Option<Vec<ObjectId>>,
    /// The pointers that libraries have returned, as numbers.
    handles: FxHashSet<Value>,
    /// Those of them that are known.
    handle_addresses: BTreeSet<u64>,
    /// The words that were read from forgotten memory since the first fork.
    recalled: FxHashSet<Term>,
    /// The objects that may hold hearsay in bytes which replay has forgotten.
    holders: FxHashSet<ObjectId>,
    has_forked: bool,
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
    pub(super) fn note_newcomer(&mut self, id: ObjectId) {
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
    pub(super) fn pass_on_hearsay(&mut self, holder: ObjectId, pointees: &[ObjectId]) {
        let mut pending = if self.object(holder).known_elsewhere { pointees.to_vec() } else { Vec::new() };
        while let Some(id) = pending.pop() {
            if !self.is_temporary(id) && self.mark_known_elsewhere(id) && self.object(id).holds_pointers {
                self.pointees(id, |pointee| pending.push(pointee));
            }
        }
    }

    /// Something is now known of foreign memory, which the next write to an object that is known elsewhere must undo.
    pub(super) fn guard_against_hearsay(&mut self) {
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
        if self.hearsay.handles.len() == MOST_NOTED_POINTERS {
            self.hearsay.handles.clear();
            self.hearsay.handle_addresses.clear();
        }
        self.hearsay.handles.insert(pointer);
        self.hearsay.handle_addresses.extend(pointer.as_known());
    }

    /// The term stands for unknown bytes of the object.
    pub(super) fn note_recalled(&mut self, id: ObjectId, term: Term) {
        if self.hearsay.has_forked && self.object(id).escaped && self.solver.width(term) == 64 {
            self.hearsay.recalled.insert(term);
        }
    }

    /// Unknown bytes have been written, enough for an address.
    pub(super) fn note_input(&mut self, pointer: Value) {
        if !self.hearsay.objects.is_empty() {
            self.hearsay.holders.extend(pointer.object());
        }
    }

    /// The object's bytes are about to be forgotten.
    pub(super) fn note_forgotten_hearsay(&mut self, id: ObjectId) {
        if !self.hearsay.objects.is_empty() && self.object(id).all_pages().any(|it| self.holds_hearsay(it, |_| false)) {
            self.hearsay.holders.insert(id);
        }
    }

    /// A foreign object is about to be written at that offset.
    pub(super) fn heed_hearsay_in(&mut self, id: ObjectId, offset: u64) {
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

    /// Unrecorded code is about to have these values, and all that they lead to.
    pub fn heed_hearsay_among(&mut self, values: &[Value]) {
        if !self.hearsay.objects.is_empty() && self.leads_to_hearsay(values) {
            self.heed_hearsay();
        }
    }

    fn leads_to_hearsay(&self, values: &[Value]) -> bool {
        let mut pending: Vec<ObjectId> = values.iter().filter_map(|it| it.object()).collect();
        let (mut seen, mut pages) = (FxHashSet::default(), 0);
        while let Some(id) = pending.pop() {
            let object = self.object(id);
            if object.kind == Kind::Foreign && id != self.outside() {
                if object.address.is_none_or(|address| self.may_be_hearsay(Value::of(address))) {
                    return true;
                }
            } else if !object.read_only && id != self.outside() && seen.insert(id) {
                // What has escaped gets such fills whenever it is forgotten, so there they are no sign of input.
                let is_input = |fill: Fill| !object.escaped && fill.is_tracked() && !fill.is_text();
                pages += object.all_pages().count().max(1);
                if pages > MOST_SEARCHED_PAGES
                    || object.escaped && self.hearsay.holders.contains(&id)
                    || matches!(object.background, Background::Fill(fill) if is_input(fill))
                    || object.all_pages().any(|page| self.holds_hearsay(page, is_input))
                {
                    return true;
                }
                self.pointees(id, |pointee| pending.push(pointee));
            }
        }
        values.iter().any(|&value| self.may_be_hearsay(value))
    }

    fn holds_hearsay(&self, page: &Page, is_input: impl Fn(Fill) -> bool) -> bool {
        (0..page.len() / 8).map(|word| word * 8).any(|at| match page.get(at) {
            Cell::Unknown(fill) => is_input(fill),
            Cell::Term { term, .. } => !self.hearsay.recalled.contains(&term) && self.may_be_hearsay(Value::of(term)),
            _ => page.exact_value(at, 8).is_some_and(|value| self.may_be_hearsay(value)),
        })
    }

    /// Whether a value is a number that may be an address.
    fn may_be_hearsay(&self, value: Value) -> bool {
        let number = if value.object() == Some(self.outside()) { value.offset() } else { value };
        if number.object().is_some() || self.hearsay.handles.contains(&number) {
            return false;
        }
        match (number.as_known(), number.symbol()) {
            (Some(bits), _) => USUAL_ADDRESSES.iter().any(|it| it.contains(&bits.into())),
            // One that was widened from an `int` cannot be.
            (_, Some(term)) => self.solver.width(term) == 64 && self.solver.signed_range(term).1 > u32::MAX.into(),
            _ => true,
        }
    }
}
