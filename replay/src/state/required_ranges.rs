//! The memory that the `requires` of an explored function asks for with `\valid`, `\valid_read` and `\initialized`.

use crate::memory::Access;
use crate::value::ObjectId;

/// Empty in the replay of a run.
#[derive(Default)]
pub struct RequiredRanges {
    /// Ranges are only noted while this is set.
    pub is_in_precondition: bool,
    pub ranges: Vec<RequiredRange>,
}

pub struct RequiredRange {
    /// Identifies the predicate that asked, which a loop or a recursion may evaluate many times.
    pub predicate: usize,
    pub object: ObjectId,
    /// `None` for `\initialized`.
    pub access: Option<Access>,
    /// Where the range ends, from the start of the object. `None` if that depends on the input.
    pub bytes: Option<u64>,
}
