//! What the `requires` of an explored function asks of memory with `\valid` and `\valid_read`, and by reading it.

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use crate::value::{ObjectId, Value};

/// Empty in the replay of a run.
#[derive(Default)]
pub struct RequiredRanges {
    /// Ranges are only noted while this is set.
    pub is_in_precondition: bool,
    pub ranges: Vec<RequiredRange>,
    /// One for each object that a pointer of the input leads to.
    pub origins: FxHashMap<ObjectId, InputOrigin>,
}

/// Where the caller keeps an object of the input. The executor makes each a writable block of the heap, which the
/// caller need not. These unknowns stand for the truth, so that the path shows what the `requires` demands.
#[derive(Clone, Copy)]
pub struct InputOrigin {
    pub is_writable: Term,
    /// Whether it is a whole block from `malloc`.
    pub is_block: Term,
    /// Unless it is, how many more bytes its block has before it and after it.
    pub margins: [Term; 2],
    /// Whether the `requires` asks if it is valid. If not, it is taken to be writable.
    pub is_validity_asked: bool,
    /// Whether the `requires` asks for its offset or the length of its block. If so, it has no margins.
    pub is_measured: bool,
}

pub struct RequiredRange {
    /// Identifies the predicate that asked, which a loop or a recursion may evaluate many times.
    pub predicate: usize,
    pub object: ObjectId,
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
        self.ranges.push(RequiredRange { predicate, object, bytes, guard, is_read: true, is_fixed });
    }
}
