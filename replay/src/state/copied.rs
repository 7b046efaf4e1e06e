//! Tracking uninitialised bytes through copies. See [`crate::memory::copied`].

use super::State;
use crate::memory::Kind;
use crate::memory::cells::MAX_RUN_BYTES;
use crate::memory::copied::{DoubtfulCopies, Initialisation};
use crate::value::Value;

/// A source is not searched further for bytes that were never written, unless it is copied cell by cell anyway.
const MAX_SEARCH_BYTES: u64 = 1 << 16;

impl State<'_> {
    /// Tracks the uninitialised bytes of a copy. It must come before [`Self::copy`], unless the source is known to be
    /// initialised, as a string is.
    #[inline]
    pub(crate) fn note_copy(&mut self, to: Value, from: Value, length: Value) {
        if self.memory.origins.is_some() {
            self.note_tracked_copy(to, from, length);
        }
    }

    fn note_tracked_copy(&mut self, to: Value, from: Value, length: Value) {
        let (to, from, most) = (self.with_provenance(to), self.with_provenance(from), self.bounds(length).1);
        let exact = |pointer: Value| pointer.as_exact().filter(|&(id, _)| self.memory.has_stable_bytes(id));
        let (Some((target, _)), Some((source, start)), Some(length @ ..=MAX_RUN_BYTES)) =
            (exact(to), exact(from), length.as_known())
        else {
            return self.note_rough_copy(to, from, most);
        };
        match self.memory.initialisation_of(source, start, start.saturating_add(length)) {
            Initialisation::Written => return,
            // A havoc looks for uninitialised cells only on the stack and the heap, so other targets need a mark.
            Initialisation::Unwritten if matches!(self.memory.kind(target), Kind::Stack | Kind::Heap) => {}
            Initialisation::Unwritten => self.memory.object_mut(target).maybe_uninitialised = true,
            Initialisation::Doubtful => {
                self.memory.mark_doubtful(target, self.memory.object(source).doubtful_copies.max(DoubtfulCopies::Exact))
            }
        }
        self.memory.mark_aliases_doubtful(target);
    }

    /// Tracks the uninitialised bytes of a copy of up to `length` bytes that is modelled as a havoc. It must come
    /// first.
    pub(crate) fn note_rough_copy(&mut self, to: Value, from: Value, length: u64) {
        if self.memory.origins.is_none() || length == 0 {
            return;
        }
        let (to, from) = (self.with_provenance(to), self.with_provenance(from));
        let (start, last) = self.bounds(from.offset());
        let is_written = from.object().is_some_and(|id| {
            let end = last.saturating_add(length).min(self.memory.object(id).size.unwrap_or(u64::MAX));
            match () {
                () if !self.memory.has_stable_bytes(id) => false,
                () if end.saturating_sub(start) <= MAX_SEARCH_BYTES => {
                    self.memory.initialisation_of(id, start, end) == Initialisation::Written
                }
                () => self.memory.kind(id) == Kind::Static && !self.memory.may_hide_uninitialised(id, id),
            }
        });
        match to.object() {
            _ if is_written => {}
            Some(target) => {
                self.memory.mark_doubtful(target, DoubtfulCopies::Rough);
                self.memory.mark_aliases_doubtful(target);
            }
            None => self.memory.copied_doubts_anywhere |= to.is_any(),
        }
    }
}
