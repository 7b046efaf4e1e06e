//! What is known so far of each assertion in each trace.

use std::hash::Hash;
use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::pool::TaskFailure;
use crate::results::RunAnswer;

/// What one trace says of one assertion, with the details `D` that an evaluator adds.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableEntry<D> {
    pub answer: RunAnswer,
    pub details: D,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(NonZeroU32);

/// A row for each trace and a column for each assertion. Entries are interned, since a million cells have a handful of
/// them in all.
pub struct VerdictTable<D> {
    columns: usize,
    cells: Vec<Option<EntryId>>,
    entries: Vec<TableEntry<D>>,
    ids: FxHashMap<TableEntry<D>, EntryId>,
}

impl<D: Clone + Eq + Hash + Default> VerdictTable<D> {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { columns, cells: vec![None; rows * columns], entries: Vec::new(), ids: FxHashMap::default() }
    }

    pub fn intern(&mut self, entry: TableEntry<D>) -> EntryId {
        *self.ids.entry(entry).or_insert_with_key(|entry| {
            self.entries.push(entry.clone());
            EntryId(NonZeroU32::new(self.entries.len() as u32).expect("far fewer entries fit in memory"))
        })
    }

    pub fn entry(&self, id: EntryId) -> &TableEntry<D> {
        &self.entries[id.0.get() as usize - 1]
    }

    pub fn row(&self, row: usize) -> &[Option<EntryId>] {
        &self.cells[row * self.columns..][..self.columns]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [Option<EntryId>] {
        &mut self.cells[row * self.columns..][..self.columns]
    }

    /// Makes a row's empty cells `unknown`. What the cache knew of the trace still stands.
    pub fn give_up(&mut self, row: usize, failure: &TaskFailure) {
        let id = self.intern(TableEntry { answer: RunAnswer::unknown(failure.to_string()), details: D::default() });
        self.row_mut(row).iter_mut().for_each(|cell| *cell = cell.or(Some(id)));
    }
}
