//! Whether values may hold a leaked address. `memory/leaked_addresses.rs` says why that matters.

use retrocheck_solver::Term;
use rustc_hash::FxHashSet;

use super::State;
use crate::memory::object::Background;
use crate::memory::{Kind, SymbolicArray};
use crate::value::{ObjectId, Value};

/// Arguments that lead to more pages than this are taken to hold a leaked address.
const MAX_SEARCHED_PAGES: usize = 256;

impl State<'_> {
    /// Notes a term that was just made for unknown bytes of the object, if it is a word of escaped memory after a fork.
    pub(super) fn note_reloaded_word(&mut self, id: ObjectId, term: Term) {
        if self.memory.leaks.has_forked && self.memory.object(id).escaped && self.solver.width(term) == 64 {
            self.memory.leaks.reloaded_words.insert(term);
        }
    }

    /// Unrecorded code is about to get these values. If they lead to a raw address, all leaked objects escape.
    pub(crate) fn escape_leaked_if_passed(&mut self, values: &[Value]) {
        if !self.memory.leaks.objects.is_empty() && self.reaches_raw_address(values) {
            self.memory.escape_leaked();
        }
    }

    fn reaches_raw_address(&self, values: &[Value]) -> bool {
        let mut pending: Vec<ObjectId> = values.iter().filter_map(|it| it.object()).collect();
        // A number that was widened from an `int` is no address.
        let may_be_address = |term| self.solver.width(term) == 64 && self.solver.signed_range(term).1 > u32::MAX.into();
        let (mut seen, mut pages) = (FxHashSet::default(), 0);
        while let Some(id) = pending.pop() {
            let object = self.memory.object(id);
            if object.kind == Kind::Wildcard && id != self.memory.absolute_memory() {
                if object
                    .address
                    .is_none_or(|address| self.memory.may_be_raw_address(Value::of(address), may_be_address))
                {
                    return true;
                }
            } else if !object.read_only && id != self.memory.absolute_memory() && seen.insert(id) {
                // An escaped object gets a symbolic array after each havoc, so there it is no sign of input.
                let is_input = |array: SymbolicArray| !object.escaped && array.is_tracked() && !array.is_text();
                pages += object.all_pages().count().max(1);
                if pages > MAX_SEARCHED_PAGES
                    || object.escaped && self.memory.leaks.holders.contains(&id)
                    || matches!(object.background, Background::Symbolic(array) if is_input(array))
                    || object.all_pages().any(|page| self.memory.may_hold_raw_address(page, is_input, may_be_address))
                {
                    return true;
                }
                self.memory.pointees(id, |pointee| pending.push(pointee));
            }
        }
        values.iter().any(|&value| self.memory.may_be_raw_address(value, may_be_address))
    }
}
