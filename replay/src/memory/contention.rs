//! Which bytes another thread may write beside a segment, so that a read of them is unknown.

use retrocheck_program::ir::Variable;

use super::foresight::{ByteMasks, LINE_BYTES, Segment, Written};
use super::races::{chunks, low_bits};
use super::{Kind, Memory};
use crate::stop::Loss;
use crate::value::ObjectId;

impl Memory<'_> {
    /// Whether an access to absolute memory may have been one of this object. Blocks and locals are indexed from birth.
    pub(super) fn may_be_absolute(&self, id: ObjectId) -> bool {
        let object = self.object(id);
        object.may_be_aliased() && !(object.is_indexed && matches!(object.kind, Kind::Heap | Kind::Stack))
    }

    /// The object and segment by which the reads of an object, or of a version that it holds, are judged.
    pub(super) fn judged_as(&self, holder: ObjectId) -> (ObjectId, Segment) {
        self.races.holders.get(&holder).copied().unwrap_or((holder, self.races.segment))
    }

    /// Whether another thread may write any of the object beside the segment.
    pub(crate) fn is_touched(&self, holder: ObjectId) -> bool {
        if !self.may_be_contended() {
            return false;
        }
        let (id, segment) = self.judged_as(holder);
        let object = self.object(id);
        let is_beside = |written| self.races.is_beside(written, segment);
        !object.read_only
            && (is_beside(Written::Part(object.name))
                || is_beside(Written::LostTail)
                || object.may_be_aliased() && is_beside(Written::Anywhere)
                || self.may_be_absolute(id) && is_beside(Written::Something))
    }

    /// Whether another thread may run code without a row beside the segment.
    pub(crate) fn may_have_unseen_code_beside(&self) -> bool {
        self.races.has_tickets && !self.races.sees_all_writers
            || self.races.is_beside(Written::Unseen, self.races.segment)
    }

    /// What other threads write, beside the segment, of the line's length of bytes from `offset` on.
    pub(crate) fn written_beside(&self, holder: ObjectId, offset: u64) -> ByteMasks {
        if !self.is_touched(holder) {
            return ByteMasks::default();
        }
        let (id, segment) = self.judged_as(holder);
        let (object, races) = (self.object(id), &self.races);
        let is_beside = |written| races.is_beside(written, segment);
        let is_constant = || self.variable(id).is_some_and(Variable::is_never_written);
        let is_in_reach = || object.name.turn > 0 && !is_constant();
        let is_all = match object.kind {
            Kind::Wildcard if id != self.absolute_memory() => true,
            Kind::Wildcard => is_beside(Written::Unlocated),
            _ => is_beside(Written::Whole(object.name)) || is_beside(Written::LostTail) && is_in_reach(),
        };
        if is_all || object.may_be_aliased() && is_beside(Written::Anywhere) {
            return ByteMasks::ALL;
        }
        let by_name = races.bytes_beside(|line| Written::Line(object.name, line), offset, segment);
        by_name.with(match object.known_address {
            _ if !self.may_be_absolute(id) => ByteMasks::default(),
            Some(address) => races.bytes_beside(Written::Address, address.wrapping_add(offset), segment),
            None => races.beside(Written::SomeAddress, segment),
        })
    }

    /// Whether another thread may write any of up to a line's length of bytes. It is quick where none runs beside.
    #[inline(always)]
    pub(crate) fn is_contended(&self, id: ObjectId, offset: u64, length: u64) -> bool {
        self.may_be_contended() && self.has_contended_byte(id, offset, length)
    }

    /// Whether that can be so of any byte.
    #[inline(always)]
    pub(crate) fn may_be_contended(&self) -> bool {
        self.races.is_contended || !self.races.holders.is_empty()
    }

    #[inline(never)]
    fn has_contended_byte(&self, id: ObjectId, offset: u64, length: u64) -> bool {
        length > 0 && self.written_beside(id, offset).any() & low_bits(length.min(LINE_BYTES)) != 0
    }

    /// For each line's part of a run of bytes that is about to be read: its start, its length and its contended bytes.
    pub(super) fn contended_parts(&mut self, id: ObjectId, offset: u64, length: u64) -> Vec<(u64, u64, u64)> {
        let part = |(at, count)| (at, count, self.written_beside(id, at).any() & low_bits(count));
        let parts: Vec<_> = chunks(offset, length).map(part).collect();
        if !self.races.is_observer_running && parts.iter().any(|&(.., contended)| contended != 0) {
            let name = self.object(id).name;
            if self.races.is_beside(Written::Part(name), self.races.segment) || id == self.absolute_memory() {
                self.loss = Some(Loss::Race);
            }
            // The unknown may be any pointer that was ever there.
            if length >= 8 || self.object(id).holds_pointers {
                self.note_racy_object(id);
            }
        }
        parts
    }

    /// A temporary has been made to hold a copy of `source`: as it is, or as it was in that segment.
    pub(super) fn note_holder(&mut self, holder: ObjectId, source: ObjectId, past: Option<Segment>) {
        if self.races.foresight.is_some() {
            let (id, segment) = self.judged_as(source);
            self.races.holders.insert(holder, (id, past.unwrap_or(segment)));
        }
    }
}
