//! The write log: which bytes have been written since a snapshot, for `assigns`.

use std::collections::BTreeMap;

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::history::Snapshot;
use super::{Kind, Memory};
use crate::value::{ObjectId, Value};

/// Past either of these, a write at an unknown offset counts as one of every byte that it could hit.
const MAX_SYMBOLIC_WRITES: usize = 4096;
const MAX_SYMBOLIC_WRITE_BYTES: u64 = 256;

/// The writes from its snapshot up to that of the next log, to the objects that existed at its snapshot.
pub(crate) struct WriteLog {
    snapshot: u64,
    objects: BTreeMap<u32, Written>,
}

#[derive(Default)]
struct Written {
    /// Maps the start of each written range to its end. No two overlap or adjoin.
    ranges: BTreeMap<u64, u64>,
    /// The length of the longest write at each symbolic offset.
    symbolic: FxHashMap<Term, u64>,
}

/// All bytes outside `written` are as they were, unless `is_partial`.
pub struct Changes {
    /// Each as its start and its length.
    pub written: Vec<(Value, u64)>,
    /// Whether code that replay does not see may have written too.
    pub is_partial: bool,
}

impl WriteLog {
    pub fn new(snapshot: u64) -> Self {
        Self { snapshot, objects: BTreeMap::new() }
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.keys().map(|&id| ObjectId(id))
    }
}

impl Written {
    /// Adds a range, and returns its length once it is merged with its neighbours.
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

    fn add_symbolic(&mut self, offset: Term, length: u64) {
        let longest = self.symbolic.entry(offset).or_default();
        *longest = length.max(*longest);
    }
}

impl Memory<'_> {
    /// Logs a write whose offset lies within `bounds`. Returns true if the object's next write must be logged too.
    #[inline]
    pub(crate) fn note_write(&mut self, id: ObjectId, offset: Value, bounds: (u64, u64), length: u64) -> bool {
        let born = self.object(id).born;
        self.history.write_logs.last().is_some_and(|write_log| born < write_log.snapshot)
            && self.enter_write(id, offset, bounds, length)
    }

    fn enter_write(&mut self, id: ObjectId, offset: Value, (low, high): (u64, u64), length: u64) -> bool {
        let size = self.object(id).size;
        let Some(write_log) = self.history.write_logs.last_mut() else { return false };
        let written = write_log.objects.entry(id.0).or_default();
        let end = high.saturating_add(length).min(size.unwrap_or(u64::MAX));
        match offset.symbol() {
            Some(term) if length <= MAX_SYMBOLIC_WRITE_BYTES && written.symbolic.len() < MAX_SYMBOLIC_WRITES => {
                written.add_symbolic(term, length);
                true
            }
            _ => low >= end || Some(written.add(low, end)) != size,
        }
    }

    /// The writes to the objects that existed at the snapshot and are still alive.
    pub(crate) fn changes_since(&self, snapshot: Snapshot) -> Changes {
        let write_logs = self.history.write_logs.iter().rev().take_while(|write_log| write_log.snapshot >= snapshot.0);
        let mut written = Vec::new();
        for (&id, writes) in write_logs.flat_map(|write_log| &write_log.objects) {
            let (id, object) = (ObjectId(id), self.object(ObjectId(id)));
            if object.born < snapshot.0 && object.alive && !object.freed_unless_null {
                written.extend(writes.ranges.iter().map(|(&start, &end)| (Value::pointer(id, start), end - start)));
                written.extend(writes.symbolic.iter().map(|(&offset, &length)| (Value::of(offset).within(id), length)));
            }
        }
        Changes { written, is_partial: self.history.unseen_write >= snapshot.0 }
    }

    /// Merges a snapshot's log, if it has one, into the log before.
    pub(crate) fn close_write_log(&mut self, snapshot: Snapshot) {
        let write_logs = &mut self.history.write_logs;
        let Ok(position) = write_logs.binary_search_by_key(&snapshot.0, |write_log| write_log.snapshot) else { return };
        let newer = write_logs.remove(position);
        let Some(older) = position.checked_sub(1).map(|position| &mut write_logs[position]) else { return };
        for (id, written) in newer.objects {
            if self.objects[id as usize].born < older.snapshot {
                let all = older.objects.entry(id).or_default();
                written.ranges.into_iter().for_each(|(start, end)| _ = all.add(start, end));
                written.symbolic.into_iter().for_each(|(offset, length)| all.add_symbolic(offset, length));
            }
        }
    }

    /// Whether this is a wildcard object that may really be one made after the snapshot, or one of `others`.
    pub fn may_stand_for_newer(&self, id: ObjectId, snapshot: Snapshot, others: &[ObjectId]) -> bool {
        self.object(id).kind == Kind::Wildcard
            && (self.history.youngest_escaped >= snapshot.0
                || others.iter().any(|&other| self.object(other).may_be_aliased()))
    }
}
