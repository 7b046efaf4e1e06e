//! Which bytes have been written since a moment, for `assigns`.

use std::collections::BTreeMap;

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::history::Moment;
use super::{Kind, Memory, ObjectId};
use crate::values::Value;

/// Past either of these, a write at an unknown offset counts as one of every byte that it could hit.
const MOST_LOOSE_WRITES: usize = 4096;
const LONGEST_LOOSE_WRITE: u64 = 256;

/// The writes from its moment to that of the next journal, to objects that were there at the moment.
pub(super) struct Journal {
    moment: u64,
    objects: BTreeMap<u32, Written>,
}

#[derive(Default)]
struct Written {
    /// From start to end. No two touch.
    ranges: BTreeMap<u64, u64>,
    /// The longest write at each unknown offset.
    loose: FxHashMap<Term, u64>,
}

/// All bytes outside `written` are as they were, unless `is_partial`.
pub struct Changes {
    /// Each as its start and its length.
    pub written: Vec<(Value, u64)>,
    /// Whether code that replay does not see may have written too.
    pub is_partial: bool,
}

impl Journal {
    pub fn new(moment: u64) -> Self {
        Self { moment, objects: BTreeMap::new() }
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.keys().map(|&id| ObjectId(id))
    }
}

impl Written {
    /// Gives the length of the range that the bytes are now a part of.
    fn add(&mut self, mut start: u64, mut end: u64) -> u64 {
        while let Some((&from, &to)) = self.ranges.range(..=end).next_back().filter(|&(_, &to)| to >= start) {
            (start, end) = (start.min(from), end.max(to));
            if from == start {
                break;
            }
            self.ranges.remove(&from);
        }
        self.ranges.insert(start, end);
        end - start
    }

    fn add_loose(&mut self, offset: Term, length: u64) {
        let longest = self.loose.entry(offset).or_default();
        *longest = length.max(*longest);
    }
}

impl Memory<'_> {
    /// Says whether the object's next write must be noted too.
    #[inline]
    pub(super) fn note_write(&mut self, id: ObjectId, offset: Value, length: u64) -> bool {
        let born = self.object(id).born;
        self.history.journals.last().is_some_and(|journal| born < journal.moment)
            && self.enter_write(id, offset, length)
    }

    fn enter_write(&mut self, id: ObjectId, offset: Value, length: u64) -> bool {
        let ((low, high), size) = (self.bounds(offset), self.object(id).size);
        let Some(journal) = self.history.journals.last_mut() else { return false };
        let written = journal.objects.entry(id.0).or_default();
        let end = high.saturating_add(length).min(size.unwrap_or(u64::MAX));
        match offset.symbol() {
            Some(term) if length <= LONGEST_LOOSE_WRITE && written.loose.len() < MOST_LOOSE_WRITES => {
                written.add_loose(term, length);
                true
            }
            _ => low >= end || Some(written.add(low, end)) != size,
        }
    }

    pub(super) fn close_journal(&mut self, moment: Moment) {
        let journals = &mut self.history.journals;
        let Ok(position) = journals.binary_search_by_key(&moment.0, |journal| journal.moment) else { return };
        let newer = journals.remove(position);
        let Some(older) = position.checked_sub(1).map(|position| &mut journals[position]) else { return };
        for (id, written) in newer.objects {
            if self.objects[id as usize].born < older.moment {
                let all = older.objects.entry(id).or_default();
                written.ranges.into_iter().for_each(|(start, end)| _ = all.add(start, end));
                written.loose.into_iter().for_each(|(offset, length)| all.add_loose(offset, length));
            }
        }
    }

    /// In the objects that were there at the moment and still are.
    pub fn changes_since(&self, moment: Moment) -> Changes {
        let journals = self.history.journals.iter().rev().take_while(|journal| journal.moment >= moment.0);
        let mut written = Vec::new();
        for (&id, writes) in journals.flat_map(|journal| &journal.objects) {
            let (id, object) = (ObjectId(id), self.object(ObjectId(id)));
            if object.born < moment.0 && object.alive && !object.freed_unless_null {
                written.extend(writes.ranges.iter().map(|(&start, &end)| (Value::pointer(id, start), end - start)));
                written.extend(writes.loose.iter().map(|(&offset, &length)| (self.value(offset).within(id), length)));
            }
        }
        Changes { written, is_partial: self.history.unseen_write >= moment.0 }
    }

    /// Whether the object may be another name for one that was made after the moment, or for one of `others`.
    pub fn may_stand_for_newer(&self, id: ObjectId, moment: Moment, others: &[ObjectId]) -> bool {
        self.object(id).kind == Kind::Foreign
            && (self.history.youngest_escaped >= moment.0
                || others.iter().any(|&other| self.object(other).may_be_aliased()))
    }
}
