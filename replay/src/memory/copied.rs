//! A copy carries over which bytes were never written, even onto bytes that were.
//!
//! Where replay cannot carry that byte by byte, the target is marked. The mark changes no value, so no other
//! assertion's verdict depends on whether one asks for `\initialized`.

use super::bulk::{LONGEST_RUN, spans};
use super::object::Background;
use super::page::Cell;
use super::{Fill, Kind, Memory, ObjectId};
use crate::values::Value;

/// A source is not searched further for bytes that were never written, unless it is copied cell by cell anyway.
const LONGEST_SEARCH: u64 = 1 << 16;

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
enum Source {
    Written,
    /// Some were never written, and their cells say so in any object.
    Unwritten,
    /// That is open for some.
    Doubtful,
}

impl Memory<'_> {
    /// To be called before [`Self::copy`], unless the bytes are known to have been written, as those of a string are.
    #[inline]
    pub fn note_copy(&mut self, to: Value, from: Value, length: Value) {
        if self.origins.is_some() {
            self.note_tracked_copy(to, from, length);
        }
    }

    fn note_tracked_copy(&mut self, to: Value, from: Value, length: Value) {
        let (to, from, most) = (self.anchor(to), self.anchor(from), self.bounds(length).1);
        let exact = |pointer: Value| pointer.as_exact().filter(|&(id, _)| self.is_searchable(id));
        let (Some((target, _)), Some((source, start)), Some(length @ ..=LONGEST_RUN)) =
            (exact(to), exact(from), length.as_known())
        else {
            return self.note_rough_copy(to, from, most);
        };
        match self.search(source, start, start.saturating_add(length)) {
            Source::Written => return,
            // Only on the stack and the heap are such bytes looked for before they are forgotten.
            Source::Unwritten if matches!(self.kind(target), Kind::Stack | Kind::Heap) => {}
            Source::Unwritten => self.object_mut(target).vague = true,
            Source::Doubtful => self.mark(target, self.object(source).doubtful_copies.max(DoubtfulCopies::Exact)),
        }
        self.mark_aliases(target);
    }

    /// To be called before up to `length` bytes are forgotten in place of a copy.
    pub fn note_rough_copy(&mut self, to: Value, from: Value, length: u64) {
        if self.origins.is_none() || length == 0 {
            return;
        }
        let (to, from) = (self.anchor(to), self.anchor(from));
        let (start, last) = self.bounds(from.offset());
        let is_written = from.object().is_some_and(|id| {
            let end = last.saturating_add(length).min(self.object(id).size.unwrap_or(u64::MAX));
            match () {
                () if !self.is_searchable(id) => false,
                () if end.saturating_sub(start) <= LONGEST_SEARCH => self.search(id, start, end) == Source::Written,
                () => self.kind(id) == Kind::Static && !self.is_vague(id, id),
            }
        });
        match to.object() {
            _ if is_written => {}
            Some(target) => {
                self.mark(target, DoubtfulCopies::Rough);
                self.mark_aliases(target);
            }
            None => self.copied_doubts_anywhere |= to.is_any(),
        }
    }

    /// Whether the bytes that replay has forgotten of an object, which `holder` holds, may never have been written.
    pub(super) fn is_vague(&self, id: ObjectId, holder: ObjectId) -> bool {
        let (object, holder) = (self.object(id), self.object(holder));
        holder.vague
            || holder.doubtful_copies != DoubtfulCopies::None
            || (self.copied_doubts_anywhere && object.escaped && !object.read_only)
    }

    fn is_searchable(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.alive && !object.unstable && !object.freed_unless_null
    }

    fn mark(&mut self, id: ObjectId, copies: DoubtfulCopies) {
        let object = self.object_mut(id);
        object.doubtful_copies = object.doubtful_copies.max(copies);
    }

    /// A foreign object may be any that has escaped. All foreign ones are vague already.
    fn mark_aliases(&mut self, target: ObjectId) {
        self.copied_doubts_anywhere |= self.kind(target) == Kind::Foreign;
    }

    /// It makes no page, since a page would vouch for an access.
    fn search(&mut self, id: ObjectId, start: u64, end: u64) -> Source {
        let object = self.object_mut(id);
        let elsewhere = match object.background {
            Background::Zero => Cell::Known(0),
            Background::Fill(fill) => Cell::Unknown(fill),
            Background::Initial(_) | Background::Forgotten => Cell::Unknown(Fill::ANONYMOUS),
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
            Cell::Unknown(Fill::UNINITIALISED) => Source::Unwritten,
            Cell::Unknown(fill) if self.was_written(id, id, fill).is_none() => Source::Doubtful,
            Cell::Term { term, .. } if is_rough || has_origin(term) => Source::Doubtful,
            _ => Source::Written,
        };
        cells.into_iter().map(judge).max().unwrap_or(Source::Written)
    }
}
