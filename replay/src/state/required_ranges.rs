//! What the `requires` of an explored function asks of memory with `\valid` and `\valid_read`, and by reading it.

use retrocheck_solver::Term;

use crate::memory::Access;
use crate::value::{ObjectId, Value};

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
    /// `None` for `\initialized` and for a read.
    pub access: Option<Access>,
    /// Where the range ends, from the start of the object. `None` if that depends on the input.
    pub bytes: Option<u64>,
    /// The condition under which the `requires` gets to it.
    pub guard: Term,
    pub is_read: bool,
    /// Whether it is a step of a walk whose length does not depend on the input.
    pub is_fixed: bool,
}

impl RequiredRanges {
    /// `guard` is that of a state inside a call of a C function, whose loops are walks.
    #[inline]
    pub fn note_read(&mut self, predicate: usize, at: Value, bytes: u64, guard: Option<Term>) {
        let Some(object) = at.object().filter(|_| self.is_in_precondition) else { return };
        let bytes = at.offset().as_known().and_then(|start| bytes.checked_add_signed(start as i64));
        let (is_fixed, guard) = (guard == Some(Term::TRUE), guard.unwrap_or(Term::TRUE));
        self.ranges.push(RequiredRange { predicate, object, access: None, bytes, guard, is_read: true, is_fixed });
    }
}
