//! Whether values may hold an address that the process was told. [`crate::memory::hearsay`] says why that matters.

use retrocheck_solver::Term;
use rustc_hash::FxHashSet;

use super::State;
use crate::memory::object::Background;
use crate::memory::{Fill, Kind};
use crate::value::{ObjectId, Value};

/// Arguments that lead to more pages than this are taken to hold hearsay.
const MAX_SEARCHED_PAGES: usize = 256;

impl State<'_> {
    /// The term stands for unknown bytes of the object.
    pub(super) fn note_recalled(&mut self, id: ObjectId, term: Term) {
        if self.memory.hearsay.has_forked && self.memory.object(id).escaped && self.solver.width(term) == 64 {
            self.memory.hearsay.recalled.insert(term);
        }
    }

    /// Unrecorded code is about to have these values, and all that they lead to.
    pub fn heed_hearsay_among(&mut self, values: &[Value]) {
        if !self.memory.hearsay.objects.is_empty() && self.leads_to_hearsay(values) {
            self.memory.heed_hearsay();
        }
    }

    fn leads_to_hearsay(&self, values: &[Value]) -> bool {
        let mut pending: Vec<ObjectId> = values.iter().filter_map(|it| it.object()).collect();
        // One that was widened from an `int` cannot be.
        let may_be_address = |term| self.solver.width(term) == 64 && self.solver.signed_range(term).1 > u32::MAX.into();
        let (mut seen, mut pages) = (FxHashSet::default(), 0);
        while let Some(id) = pending.pop() {
            let object = self.memory.object(id);
            if object.kind == Kind::Wildcard && id != self.memory.outside() {
                if object.address.is_none_or(|address| self.memory.may_be_hearsay(Value::of(address), may_be_address)) {
                    return true;
                }
            } else if !object.read_only && id != self.memory.outside() && seen.insert(id) {
                // What has escaped gets such fills whenever it is forgotten, so there they are no sign of input.
                let is_input = |fill: Fill| !object.escaped && fill.is_tracked() && !fill.is_text();
                pages += object.all_pages().count().max(1);
                if pages > MAX_SEARCHED_PAGES
                    || object.escaped && self.memory.hearsay.holders.contains(&id)
                    || matches!(object.background, Background::Fill(fill) if is_input(fill))
                    || object.all_pages().any(|page| self.memory.holds_hearsay(page, is_input, may_be_address))
                {
                    return true;
                }
                self.memory.pointees(id, |pointee| pending.push(pointee));
            }
        }
        values.iter().any(|&value| self.memory.may_be_hearsay(value, may_be_address))
    }
}
