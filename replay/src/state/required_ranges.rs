//! What the `requires` of an explored function asks of memory with `\valid` and `\valid_read`.

use crate::memory::Access;
use crate::value::ObjectId;

/// Empty in the replay of a run.
#[derive(Default)]
pub struct RequiredRanges {
    pub is_in_precondition: bool,
    pub ranges: Vec<RequiredRange>,
}

pub struct RequiredRange {
    /// Tells the predicates of the annotations apart.
    pub predicate: usize,
    pub object: ObjectId,
    /// `None` for `\initialized`.
    pub access: Option<Access>,
    /// From the start of the object. `None` if it depends on the input.
    pub bytes: Option<u64>,
}
