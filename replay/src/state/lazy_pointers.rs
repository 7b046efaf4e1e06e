//! Lazy initialisation: the pointers of an explored input whose targets are chosen only once something looks at them.

use super::State;
use crate::value::{ObjectId, Value};

const POINTER_BYTES: u64 = 8;

/// Empty in the replay of a run.
#[derive(Default)]
pub struct LazyPointers {
    /// The object and offset of each. Its bytes are unknown, so that no fast path reads it.
    pub locations: Vec<(ObjectId, u64)>,
    /// The index of the first that was accessed. Once it is set, the path is void, and must be run again with a target.
    pub needed: Option<usize>,
}

impl State<'_> {
    /// Whether this access may touch a lazy pointer, or an earlier one has. Notes which in [`LazyPointers::needed`].
    pub(super) fn needs_lazy_pointer(&mut self, id: ObjectId, offset: Value, length: u64) -> bool {
        if self.lazy_pointers.needed.is_none() && length > 0 {
            let (low, high) = self.bounds(offset);
            let is_touched = |&(object, at): &(ObjectId, u64)| {
                object == id && at < high.saturating_add(length) && low < at + POINTER_BYTES
            };
            self.lazy_pointers.needed = self.lazy_pointers.locations.iter().position(is_touched);
        }
        self.lazy_pointers.needed.is_some()
    }
}
