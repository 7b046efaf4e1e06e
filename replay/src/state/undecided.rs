//! Lazy initialisation: the pointers of an explored input whose targets are chosen only once something looks at them.

use super::State;
use crate::value::{ObjectId, Value};

const POINTER_BYTES: u64 = 8;

/// Empty in the replay of a run.
#[derive(Default)]
pub struct Undecided {
    /// The object and offset of each. Its bytes are unknown, so that no fast path reads it.
    pub pointers: Vec<(ObjectId, u64)>,
    /// The index of the first that was accessed. Nothing that was computed since means anything.
    pub needed: Option<usize>,
}

impl State<'_> {
    /// Whether an access may touch an undecided pointer, or an earlier one has.
    pub(super) fn needs_decision(&mut self, id: ObjectId, offset: Value, length: u64) -> bool {
        if self.undecided.needed.is_none() && length > 0 {
            let (low, high) = self.bounds(offset);
            let is_touched = |&(object, at): &(ObjectId, u64)| {
                object == id && at < high.saturating_add(length) && low < at + POINTER_BYTES
            };
            self.undecided.needed = self.undecided.pointers.iter().position(is_touched);
        }
        self.undecided.needed.is_some()
    }
}
