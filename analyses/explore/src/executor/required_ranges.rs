//! Notes a gap where the `requires` allows objects that no input stands for: larger ones, or read-only ones.

use retrocheck_program::ir::Restriction;
use retrocheck_replay::memory::Access;
use retrocheck_replay::{ObjectId, Value};
use rustc_hash::FxHashMap;

use super::{Executor, SymbolicInput};

impl Executor<'_, '_> {
    /// Compares what the `requires` asked of each object with what the input gives. `ids` are those of its objects.
    pub(super) fn apply_required_ranges(&mut self, input: &SymbolicInput, ids: &[ObjectId]) {
        let ranges = std::mem::take(&mut self.thread.state.required.ranges);
        for (object, &id) in input.objects.iter().zip(ids) {
            let own = Vec::from_iter(ranges.iter().filter(|range| range.object == id));
            let is_asked = |access| own.iter().any(|range| range.access == Some(access));
            if is_asked(Access::Read) && !is_asked(Access::Write) {
                self.thread.state.memory.restrict(Value::pointer(id, 0), Restriction::Writable(None));
                self.may_be_constant.push(id);
            }
            // A walk along a string asks for more and more until it fails, so only each predicate's first size counts.
            let first = FxHashMap::from_iter(own.iter().rev().map(|range| (range.predicate, range.bytes)));
            let too_large = first.into_values().flatten().filter(|&bytes| bytes > object.max_bytes);
            self.path
                .gaps
                .extend(too_large.map(|bytes| format!("objects of {bytes} bytes, of which a `requires` speaks")));
        }
    }

    /// Records a write for the aliasing check, and notes a gap if the caller may pass read-only memory there.
    pub(super) fn note_write(&mut self, pointer: Value, bytes: u64) {
        self.thread.state.note_writing(pointer, bytes);
        if pointer.object().is_some_and(|id| self.may_be_constant.contains(&id)) {
            self.note_gap("read-only memory, which `\\valid_read` allows, for the write");
        }
    }
}
