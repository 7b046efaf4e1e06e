//! Notes a gap where the `requires` allows objects that no input stands for: larger or read-only ones, those that are
//! not from `malloc`, and `char` arrays with no final 0.

use retrocheck_replay::state::InputOrigin;
use retrocheck_replay::{ObjectId, Value};
use retrocheck_solver::{Answer, Term};
use rustc_hash::FxHashMap;

use super::{Executor, SymbolicInput};

/// The gap of a path on which the `requires` gives a length to what was taken for a string.
pub const UNENDED_ARRAYS: &str = "`char` arrays with no final 0";

impl Executor<'_, '_> {
    /// Compares what the `requires` asked of each object with what the input gives. `ids` are those of its objects.
    pub(super) fn apply_required_ranges(&mut self, input: &SymbolicInput, ids: &[ObjectId]) {
        let ranges = std::mem::take(&mut self.thread.state.required.ranges);
        for (object, &id) in input.objects.iter().zip(ids) {
            let own = Vec::from_iter(ranges.iter().filter(|range| range.object == id));
            // Where several pointers share the object, the range may be another's.
            let is_own_string = object.is_string && object.max_bytes != u64::MAX;
            if is_own_string && own.iter().any(|range| !range.is_read && range.bytes != Some(1)) {
                self.path.gaps.insert(UNENDED_ARRAYS.to_owned());
            }
            // A walk along a string asks for more and more until it fails, so only each predicate's first size counts.
            // Where the input says how long the object is, a read past the bound is one of a longer input.
            let has_open_length = own.iter().any(|range| range.bytes.is_none() && !range.is_read);
            let sized = own.iter().filter(|range| !range.is_read || !has_open_length);
            let first = FxHashMap::from_iter(sized.clone().rev().map(|range| (range.predicate, range.bytes)));
            let fixed = sized.filter(|range| range.is_fixed).map(|range| range.bytes);
            let too_large = first.into_values().chain(fixed).flatten().filter(|&bytes| bytes > object.max_bytes);
            self.path
                .gaps
                .extend(too_large.map(|bytes| format!("objects of {bytes} bytes, of which a `requires` speaks")));
        }
    }

    /// Records a write for the aliasing check, and notes a gap if the caller may pass read-only memory there.
    pub(super) fn note_write(&mut self, pointer: Value, bytes: u64) {
        self.thread.state.note_writing(pointer, bytes);
        self.check_constant(pointer);
        if self.is_stream_variable(pointer) {
            self.note_gap("what follows the change of a standard stream");
        }
        if let Some(InputOrigin { is_writable, is_validity_asked: true, .. }) = self.origin(pointer)
            && !self.is_demanded(is_writable)
        {
            self.note_gap("read-only memory, which only `\\valid` rules out, for the write");
        }
    }

    /// Notes a gap if the caller may pass memory there that is not from `malloc`.
    pub(super) fn note_free(&mut self, pointer: Value) {
        match self.origin(pointer).map(|origin| origin.is_block) {
            Some(Term::TRUE) => self.path.frees_node = true,
            Some(is_block) if !self.is_demanded(is_block) => {
                self.note_gap("memory that is not from malloc, which only `\\freeable` rules out, for the call");
            }
            _ => {}
        }
    }

    fn origin(&self, pointer: Value) -> Option<InputOrigin> {
        self.thread.state.required.origins.get(&pointer.object()?).copied()
    }

    fn is_demanded(&mut self, condition: Term) -> bool {
        let solver = &mut *self.thread.state.solver;
        solver.value(condition) == Some(1) || matches!(solver.any(&[condition]), Answer::Always | Answer::Contradiction)
    }
}
