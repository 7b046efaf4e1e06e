//! Copying uninitialised bytes makes the target uninitialised, even where it had been written.
//!
//! Where replay cannot track that byte by byte, it marks the whole target as doubtful. The mark changes no value, so no
//! other assertion's verdict depends on whether one asks for `\initialized`.

use super::cells::spans;
use super::object::Background;
use super::page::Cell;
use super::{Kind, Memory, SymbolicArray};
use crate::value::ObjectId;

/// Whether bytes that may be uninitialised were copied into an object. Each variant says less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DoubtfulCopies {
    None,
    /// They were copied cell by cell, so only unknown cells and terms in `Memory::origins` can be among them.
    Exact,
    /// They were forgotten in place of a copy, so any byte that is not known can be among them.
    Rough,
}

/// Whether a run of bytes is initialised. That of a run is the greatest of those of its bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Initialisation {
    Written,
    /// Some bytes are certainly uninitialised. Their cells say so, wherever they are copied.
    Unwritten,
    /// Some bytes may or may not be initialised.
    Doubtful,
}

impl Memory<'_> {
    /// Whether the forgotten bytes of an object may include uninitialised ones. `holder` is as in a `Version`.
    pub(crate) fn may_hide_uninitialised(&self, id: ObjectId, holder: ObjectId) -> bool {
        let (object, holder) = (self.object(id), self.object(holder));
        holder.maybe_uninitialised
            || holder.doubtful_copies != DoubtfulCopies::None
            || (self.copied_doubts_anywhere && object.escaped && !object.read_only)
    }

    pub(crate) fn has_stable_bytes(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.alive && !object.unstable && !object.freed_unless_null
    }

    pub(crate) fn mark_doubtful(&mut self, id: ObjectId, copies: DoubtfulCopies) {
        let object = self.object_mut(id);
        object.doubtful_copies = object.doubtful_copies.max(copies);
    }

    /// After a doubtful copy into a wildcard object, any escaped object may hold such bytes. Other wildcard objects
    /// need no mark, since they always may.
    pub(crate) fn mark_aliases_doubtful(&mut self, target: ObjectId) {
        self.copied_doubts_anywhere |= self.kind(target) == Kind::Wildcard;
    }

    /// Looks at the bytes from `start` up to `end`. It makes no page, since the fast path takes a page as proof that an
    /// access is valid.
    pub(crate) fn initialisation_of(&mut self, id: ObjectId, start: u64, end: u64) -> Initialisation {
        let object = self.object_mut(id);
        let elsewhere = match object.background {
            Background::Zero => Cell::Known(0),
            Background::Symbolic(array) => Cell::Unknown(array),
            Background::Initial(_) | Background::Forgotten => Cell::Unknown(SymbolicArray::ANONYMOUS),
        };
        let mut cells = Vec::new();
        let mut take = |cell| {
            if matches!(cell, Cell::Unknown(_) | Cell::Term { .. }) && cells.last() != Some(&cell) {
                cells.push(cell);
            }
        };
        for (number, range) in spans(start, end.min(object.size.unwrap_or(u64::MAX)).saturating_sub(start)) {
            match object.page_mut(number) {
                Some(page) => range.for_each(|at| take(page.get(at))),
                None => take(elsewhere),
            }
        }
        let is_rough = self.object(id).doubtful_copies == DoubtfulCopies::Rough;
        let has_origin = |term| self.origins.as_ref().is_some_and(|origins| origins.contains_key(&term));
        let judge = |cell| match cell {
            Cell::Unknown(SymbolicArray::UNINITIALISED) => Initialisation::Unwritten,
            Cell::Unknown(array) if self.was_written(id, id, array).is_none() => Initialisation::Doubtful,
            Cell::Term { term, .. } if is_rough || has_origin(term) => Initialisation::Doubtful,
            _ => Initialisation::Written,
        };
        cells.into_iter().map(judge).max().unwrap_or(Initialisation::Written)
    }
}
