//! Reusing the numbers of dead objects that no pointer names any more.

use super::page::MOST_OBJECTS;
use super::{Memory, ObjectId};
use crate::reason::Stop;
use crate::values::Value;

const FEWEST_DEATHS: usize = 1 << 16;

impl Memory<'_> {
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.deaths_since_collection > self.collection_threshold.max(FEWEST_DEATHS)
    }

    /// `roots` are all the values that are held outside memory.
    #[cold]
    pub fn collect(&mut self, roots: impl Iterator<Item = Value>) -> Result<(), Stop> {
        for pointers in [&mut self.anchors, &mut self.nullable] {
            pointers.retain(|_, pointer| pointer.object().is_some_and(|id| self.objects[id.0 as usize].alive));
        }
        self.constant_tables.retain(|(id, ..), _| self.objects[id.0 as usize].alive);
        self.pointer_bytes.clear();
        self.moves.clear();
        let mut named = vec![false; self.objects.len()];
        for id in roots.chain(self.stored_pointers.iter().copied()).filter_map(Value::object) {
            named[id.0 as usize] = true;
        }
        self.named_by_history(|id| named[id.0 as usize] = true);
        let all = || (1..self.objects.len() as u32).map(ObjectId);
        let mut pages = 0;
        for id in all().filter(|&id| self.object(id).alive) {
            self.pointees(id, |pointee| named[pointee.0 as usize] = true);
            pages += self.object(id).pages.len();
        }
        self.spare = all().filter(|&id| !self.object(id).alive && !named[id.0 as usize]).collect();
        self.known_escaped.retain(|id| self.objects[id.0 as usize].alive);
        // The next collection waits until as much work has been done as it will cost.
        (self.deaths_since_collection, self.collection_threshold) =
            (0, self.objects.len() - self.spare.len() + pages * 4);
        match self.objects.len() < MOST_OBJECTS / 4 {
            true => Ok(()),
            false => Err(Stop::unsupported("a run with more than 33 million objects at once")),
        }
    }
}
