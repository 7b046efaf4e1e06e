//! A copy carries over which bytes were never written, even onto bytes that were.
//!
//! Where replay cannot carry that byte by byte, the target is marked. The mark changes no value, so no other
//! assertion's verdict depends on whether one asks for `\initialized`.

use super::cells::spans;
use super::object::Background;
use super::page::Cell;
use super::{Kind, Memory, SymbolicArray};
use crate::value::ObjectId;

/// How bytes that may never have been written were copied into an object. The later is the less known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DoubtfulCopies {
    None,
    /// They kept their cells, so they are its unknown ones and its terms that have an origin.
    Exact,
    /// They may be any of its bytes that are not known.
    Rough,
}

/// What a run of bytes holds. The later is the less known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Initialisation {
    Written,
    /// Some were never written, and their cells say so in any object.
    Unwritten,
    /// That is open for some.
    Doubtful,
}

impl Memory<'_> {
    /// Whether the bytes that replay has forgotten of an object, which `holder` holds, may never have been written.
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

    /// A wildcard object may be any that has escaped. All wildcard ones are vague already.
    pub(crate) fn mark_aliases_doubtful(&mut self, target: ObjectId) {
        self.copied_doubts_anywhere |= self.kind(target) == Kind::Wildcard;
    }

    /// It makes no page, since a page would vouch for an access.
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
