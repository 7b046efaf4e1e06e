//! Objects whose lives begin or end while another thread's segment is under way.

use super::foresight::{ByteMasks, LINE_BYTES, Written};
use super::races::MAX_NOTED_BYTES;
use super::{Kind, Memory};
use crate::value::ObjectId;

/// The granules in which lives are noted: what `malloc` aligns to, and a page for a long block.
const GRANULE_SHIFTS: [u8; 2] = [4, 12];

impl Memory<'_> {
    #[inline]
    pub(super) fn note_racing_release(&mut self, id: ObjectId) {
        let name = self.object(id).name;
        if name.turn > 0 && self.may_be_shared(id) {
            self.races.deaths.insert(id, (name, self.races.segment));
            if self.races.notes_writes {
                self.races.note(Written::End(name), ByteMasks::ALL);
            }
        }
        if self.races.notes_writes && self.kind(id) == Kind::Heap {
            self.note_turnover(id);
        }
    }

    /// The life of an object has begun or ended, so an overlapping segment may find something else at its addresses.
    pub(super) fn note_turnover(&mut self, id: ObjectId) {
        let object = self.object(id);
        let is_noted =
            self.races.notes_writes && object.name.turn > 0 && matches!(object.kind, Kind::Heap | Kind::Stack);
        let Some((start, size @ 1..)) = object.known_address.zip(object.size).filter(|_| is_noted) else { return };
        let shift = GRANULE_SHIFTS[usize::from(size > MAX_NOTED_BYTES)];
        let (first, last) = (start >> shift, start.saturating_add(size - 1) >> shift);
        self.races.note_lines(|line| Written::Turnover { shift, line }, first, last - first + 1, 0);
    }

    /// Whether replay cannot tell which object lies at an address, since another thread makes or frees one there.
    #[inline]
    pub(super) fn is_turned_over(&self, address: u64) -> bool {
        self.races.is_contended
            && GRANULE_SHIFTS.into_iter().any(|shift| {
                let (line, granule) = ((address >> shift) / LINE_BYTES, (address >> shift) % LINE_BYTES);
                self.races.beside(Written::Turnover { shift, line }, self.races.segment).any() >> granule & 1 == 1
            })
    }

    /// Whether another thread may end the object's life beside the segment.
    pub(crate) fn may_end_beside(&self, holder: ObjectId) -> bool {
        self.may_be_contended() && {
            let (id, segment) = self.judged_as(holder);
            let object = self.object(id);
            self.races.is_beside(Written::End(object.name), segment)
                || object.kind == Kind::Heap && self.races.is_beside(Written::LostTail, segment)
        }
    }

    /// Whether the life of a dead object lasted into the segment, since another thread ended it.
    pub(crate) fn has_died_beside(&self, id: ObjectId) -> bool {
        self.races.deaths.get(&id).is_some_and(|&(name, death)| {
            name == self.object(id).name
                && death.thread != self.races.segment.thread
                && death.end > self.races.segment.start
        })
    }
}
