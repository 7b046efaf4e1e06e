//! Following `mmap` and `mprotect`.

use std::rc::Rc;

use super::State;
use crate::memory::rights::{Protection, Rights, SYSTEM_PAGE};
use crate::value::Value;

impl State<'_> {
    /// Gives the whole pages from `start` on these rights. Without a length, they may go on for any distance.
    pub(crate) fn protect(&mut self, start: Value, length: Option<u64>, rights: Rights) {
        let start = self.with_provenance(start);
        let Some(id) = start.object().filter(|&id| self.memory.is_placed(id)) else {
            self.memory.wrote_anywhere = true;
            return self.memory.protect_somewhere(rights);
        };
        let (low, high) = self.bounds(start.offset());
        let end = high.saturating_add(length.unwrap_or(u64::MAX));
        let is_exact = low == high && length.is_some();
        // Pages at an unknown place may hold a neighbour too, unless the object is a mapping of whole pages.
        let is_inside = match self.memory.object(id).size {
            Some(size) => {
                end <= size || (!is_exact && self.memory.object(id).has_own_pages() && size.is_multiple_of(SYSTEM_PAGE))
            }
            None => (high as i64) >= 0,
        };
        if !is_inside {
            self.memory.protect_somewhere(rights);
        }
        if low >= end
            || !self.memory.object(id).alive
            || (!is_exact && rights == Rights::ALL && self.memory.object(id).protection.is_none())
        {
            return;
        }
        self.memory.preserve(id);
        self.memory.materialise(id);
        let object = self.memory.object_mut(id);
        object.written = true;
        let protection = object.protection.get_or_insert_with(|| Protection::everywhere(Rights::ALL));
        Rc::make_mut(protection).set(low, end, if is_exact { rights } else { Rights::UNKNOWN });
    }
}
