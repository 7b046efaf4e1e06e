//! Constant arrays that terms index.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::operator::{Relation, mask};
use crate::range::Range;

/// The most entries of a table that are scanned while terms are made.
pub(crate) const MAX_SCANNED_ENTRIES: usize = 512;
/// How many tables may be derived from others and remembered.
const MAX_DERIVED: usize = 4096;

/// A constant array of one run. It is void after a reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableId(u32);

pub(crate) struct Table {
    pub entries: Vec<u64>,
    /// Covers all entries, and has their width.
    pub range: Range,
    /// A hash of the width and the entries.
    pub digest: u128,
}

impl Table {
    pub fn new(width: u32, entries: impl Iterator<Item = u64>) -> Self {
        let entries: Vec<u64> = entries.map(|entry| entry & mask(width) as u64).collect();
        let mut bytes = Vec::with_capacity(entries.len() * 8 + 4);
        bytes.extend(width.to_le_bytes());
        entries.iter().for_each(|entry| bytes.extend(entry.to_le_bytes()));
        let singles = entries.iter().map(|&entry| Range::single(width, entry.into()));
        let range = singles.reduce(|a, b| a.join(&b)).unwrap_or(Range::full(width));
        Self { entries, range, digest: xxh3_128(&bytes) }
    }

    /// The entry at `index`, or the last. No lookup node is made on an empty table.
    pub fn at(&self, index: u128) -> u128 {
        self.entries[index.min(self.entries.len() as u128 - 1) as usize].into()
    }
}

/// What is done to each entry to derive one table from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum EntryMap {
    Mask(u128),
    /// `entry RELATION constant`
    Left(Relation, u128),
    /// `constant RELATION entry`
    Right(Relation, u128),
}

#[derive(Default)]
pub(crate) struct Tables {
    list: Vec<Arc<Table>>,
    by_digest: FxHashMap<u128, TableId>,
    /// Kept from run to run, as runs test the same tables in the same ways.
    derived: FxHashMap<(u128, EntryMap), Arc<Table>>,
}

impl Tables {
    pub fn clear(&mut self) {
        self.list.clear();
        self.by_digest.clear();
        if self.derived.len() >= MAX_DERIVED {
            self.derived.clear();
        }
    }

    pub fn get(&self, id: TableId) -> &Arc<Table> {
        &self.list[id.0 as usize]
    }

    pub fn intern(&mut self, table: &Arc<Table>) -> TableId {
        *self.by_digest.entry(table.digest).or_insert_with(|| {
            self.list.push(Arc::clone(table));
            TableId(self.list.len() as u32 - 1)
        })
    }

    /// The table of the results of `map`, unless that is too costly.
    pub fn derive(&mut self, id: TableId, map: EntryMap) -> Option<TableId> {
        let source = self.get(id);
        let key = (source.digest, map);
        if let Some(table) = self.derived.get(&key) {
            let known = self.by_digest.get(&table.digest).copied();
            return known.or_else(|| Some(self.intern(&Arc::clone(&self.derived[&key]))));
        }
        if source.entries.len() > MAX_SCANNED_ENTRIES || self.derived.len() >= MAX_DERIVED {
            return None;
        }
        let width = source.range.width;
        let entries = source.entries.iter().map(|&entry| match map {
            EntryMap::Mask(bits) => entry & bits as u64,
            EntryMap::Left(relation, constant) => relation.holds(width, entry.into(), constant).into(),
            EntryMap::Right(relation, constant) => relation.holds(width, constant, entry.into()).into(),
        });
        let table = Arc::new(Table::new(if matches!(map, EntryMap::Mask(_)) { width } else { 1 }, entries));
        let id = self.intern(&table);
        self.derived.insert(key, table);
        Some(id)
    }
}
