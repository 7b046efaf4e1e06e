//! Garbage collection: reusing the numbers of dead objects that no pointer names any more.

use super::Memory;
use super::page::MAX_OBJECTS;
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

const MIN_DEATHS: usize = 1 << 16;

impl Memory<'_> {
    #[inline(always)]
    pub(crate) fn wants_collection(&self) -> bool {
        self.deaths_since_collection > self.collection_threshold.max(MIN_DEATHS)
    }

    /// `roots` are all the values that are held outside memory.
    #[cold]
    pub(crate) fn collect_garbage(&mut self, roots: impl Iterator<Item = Value>) -> Result<(), Stop> {
        let mut named = vec![false; self.objects.len()];
        for id in roots.chain(self.stored_pointers.iter().copied()).filter_map(Value::object) {
            named[id.0 as usize] = true;
        }
        self.reuse.tombstone().into_iter().for_each(|id| named[id.0 as usize] = true);
        self.named_by_history(|id| named[id.0 as usize] = true);
        let all = || (1..self.objects.len() as u32).map(ObjectId);
        let mut pages = 0;
        for id in all().filter(|&id| self.object(id).alive) {
            self.pointees(id, |pointee| named[pointee.0 as usize] = true);
            pages += self.object(id).pages.len();
        }
        self.spare = all().filter(|&id| !self.object(id).alive && !named[id.0 as usize]).collect();
        self.havoc_lists.retain(|id| self.objects[id.0 as usize].alive);
        // The next collection waits until as much work has been done as it will cost.
        (self.deaths_since_collection, self.collection_threshold) =
            (0, self.objects.len() - self.spare.len() + pages * 4);
        match self.objects.len() < MAX_OBJECTS / 4 {
            true => Ok(()),
            false => Err(Stop::unsupported("a run with more than 33 million objects at once")),
        }
    }
}
