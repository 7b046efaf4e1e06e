//! Telling memory of copies, which carry over which bytes were never written. See [`crate::memory::copied`].

use super::State;
use crate::memory::Kind;
use crate::memory::cells::MAX_RUN_BYTES;
use crate::memory::copied::{DoubtfulCopies, Source};
use crate::value::Value;

/// A source is not searched further for bytes that were never written, unless it is copied cell by cell anyway.
const MAX_SEARCH_BYTES: u64 = 1 << 16;

impl State<'_> {
    /// To be called before [`Self::copy`], unless the bytes are known to have been written, as those of a string are.
    #[inline]
    pub fn note_copy(&mut self, to: Value, from: Value, length: Value) {
        if self.memory.origins.is_some() {
            self.note_tracked_copy(to, from, length);
        }
    }

    fn note_tracked_copy(&mut self, to: Value, from: Value, length: Value) {
        let (to, from, most) = (self.with_provenance(to), self.with_provenance(from), self.bounds(length).1);
        let exact = |pointer: Value| pointer.as_exact().filter(|&(id, _)| self.memory.is_searchable(id));
        let (Some((target, _)), Some((source, start)), Some(length @ ..=MAX_RUN_BYTES)) =
            (exact(to), exact(from), length.as_known())
        else {
            return self.note_rough_copy(to, from, most);
        };
        match self.memory.search(source, start, start.saturating_add(length)) {
            Source::Written => return,
            // Only on the stack and the heap are such bytes looked for before they are forgotten.
            Source::Unwritten if matches!(self.memory.kind(target), Kind::Stack | Kind::Heap) => {}
            Source::Unwritten => self.memory.object_mut(target).vague = true,
            Source::Doubtful => {
                self.memory.mark(target, self.memory.object(source).doubtful_copies.max(DoubtfulCopies::Exact))
            }
        }
        self.memory.mark_aliases(target);
    }

    /// To be called before up to `length` bytes are forgotten in place of a copy.
    pub fn note_rough_copy(&mut self, to: Value, from: Value, length: u64) {
        if self.memory.origins.is_none() || length == 0 {
            return;
        }
        let (to, from) = (self.with_provenance(to), self.with_provenance(from));
        let (start, last) = self.bounds(from.offset());
        let is_written = from.object().is_some_and(|id| {
            let end = last.saturating_add(length).min(self.memory.object(id).size.unwrap_or(u64::MAX));
            match () {
                () if !self.memory.is_searchable(id) => false,
                () if end.saturating_sub(start) <= MAX_SEARCH_BYTES => {
                    self.memory.search(id, start, end) == Source::Written
                }
                () => self.memory.kind(id) == Kind::Static && !self.memory.is_vague(id, id),
            }
        });
        match to.object() {
            _ if is_written => {}
            Some(target) => {
                self.memory.mark(target, DoubtfulCopies::Rough);
                self.memory.mark_aliases(target);
            }
            None => self.memory.copied_doubts_anywhere |= to.is_any(),
        }
    }
}
