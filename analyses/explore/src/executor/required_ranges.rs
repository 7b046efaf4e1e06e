//! Notes a gap where the `requires` allows objects that no input stands for: larger ones, or read-only ones.

use retrocheck_program::ir::Restriction;
use retrocheck_replay::memory::Access;
use retrocheck_replay::{ObjectId, Value};
use retrocheck_solver::Answer;
use rustc_hash::FxHashMap;

use super::{Executor, SymbolicInput};

impl Executor<'_, '_> {
    /// Compares what the `requires` asked of each object with what the input gives. `ids` are those of its objects.
    pub(super) fn apply_required_ranges(&mut self, input: &SymbolicInput, ids: &[ObjectId]) {
        let ranges = std::mem::take(&mut self.thread.state.required.ranges);
        for (object, &id) in input.objects.iter().zip(ids) {
            let own = Vec::from_iter(ranges.iter().filter(|range| range.object == id));
            let asking = |access| own.iter().filter(move |range| range.access == Some(access));
            if asking(Access::Read).next().is_some() {
                let guards = Vec::from_iter(asking(Access::Write).map(|range| range.guard));
                if guards.is_empty() {
                    self.thread.state.memory.restrict(Value::pointer(id, 0), Restriction::Writable(None));
                }
                self.may_be_constant.push((id, guards));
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
        if let Some((_, guards)) = self.may_be_constant.iter().find(|(id, _)| pointer.object() == Some(*id))
            && !matches!(self.thread.state.solver.any(guards), Answer::Always | Answer::Contradiction)
        {
            self.note_gap("read-only memory, which `\\valid_read` allows, for the write");
        }
    }
}
