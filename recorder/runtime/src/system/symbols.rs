//! The dynamic symbols of a loaded executable or library, as the loader looks them up.

use core::ops::Range;

use super::c_string;
use super::elf::{DT_GNU_HASH, DT_HASH, DT_STRTAB, DT_SYMTAB, Object, Symbol};
use crate::format::bindings::symbol_hash;

const STB_LOCAL: u8 = 0;
const STT_FUNC: u8 = 2;
const STT_GNU_IFUNC: u8 = 10;
const SHN_UNDEF: u16 = 0;

/// It lasts as long as its object is loaded.
pub struct SymbolTable {
    symbols: *const Symbol,
    names: *const u8,
    index: Index,
}

enum Index {
    /// Symbols before `first` are not in it. Each chain lists hashes, and the last of them is odd.
    Gnu {
        buckets: &'static [u32],
        first: u32,
        chains: *const u32,
    },
    SystemV {
        buckets: &'static [u32],
        next: &'static [u32],
    },
}

pub struct Entry {
    name: *const u8,
    pub is_defined: bool,
    pub is_variable: bool,
}

impl Entry {
    pub fn name(&self) -> &'static [u8] {
        // SAFETY: it is a C string in the object's table of names.
        unsafe { c_string(self.name) }
    }
}

impl SymbolTable {
    /// `None` for a static executable.
    pub fn of(object: &Object) -> Option<Self> {
        let (symbols, names) = (object.dynamic_table(DT_SYMTAB)?.cast(), object.dynamic_table(DT_STRTAB)?.cast());
        // SAFETY: the loader has used the same tables, with the sizes that their headers give.
        let index = unsafe {
            let words = |start: *const u32, count: u32| core::slice::from_raw_parts(start, count as usize);
            if let Some(header) = object.dynamic_table(DT_GNU_HASH) {
                let [bucket_count, first, filter_words] = *header.cast::<[u32; 3]>();
                let buckets = words(header.add(4 + 2 * filter_words as usize), bucket_count);
                // If an object exports nothing, GNU ld writes an index that does not count its imports.
                let first = if buckets.iter().all(|&it| it == 0) { object.last_bound_symbol() + 1 } else { first };
                Index::Gnu { buckets, first, chains: buckets.as_ptr_range().end }
            } else {
                let header = object.dynamic_table(DT_HASH)?;
                let buckets = words(header.add(2), *header);
                Index::SystemV { buckets, next: words(buckets.as_ptr_range().end, *header.add(1)) }
            }
        };
        Some(Self { symbols, names, index })
    }

    pub fn symbols(&self) -> impl Iterator<Item = Entry> {
        self.entries(
            0..match self.index {
                Index::Gnu { buckets, first, .. } => {
                    self.chain(buckets.iter().copied().max().unwrap_or(0)).end.max(first)
                }
                Index::SystemV { next, .. } => next.len() as u32,
            },
        )
    }

    /// Those that the object only uses, but for functions whose stubs stand for their addresses.
    pub fn undefined(&self) -> impl Iterator<Item = Entry> {
        let end = match self.index {
            Index::Gnu { first, .. } => first,
            Index::SystemV { next, .. } => next.len() as u32,
        };
        self.entries(0..end).filter(|entry| !entry.is_defined)
    }

    /// Of any version.
    pub fn definition(&self, name: &[u8]) -> Option<Entry> {
        let is_wanted = |entry: &Entry| entry.is_defined && entry.name() == name;
        let bucket = |buckets: &[u32], hash: u32| Some(buckets[(hash as usize).checked_rem(buckets.len())?]);
        match self.index {
            Index::Gnu { buckets, .. } => {
                let hash = symbol_hash(name);
                let candidates = self.chain(bucket(buckets, hash)?).filter(|&it| self.stored_hash(it) | 1 == hash | 1);
                self.entries(candidates).find(is_wanted)
            }
            Index::SystemV { buckets, next } => {
                let chain =
                    core::iter::successors(bucket(buckets, system_v_hash(name)), |&it| next.get(it as usize).copied());
                self.entries(chain.take_while(|&it| it != 0)).find(is_wanted)
            }
        }
    }

    /// The symbols of a GNU index's bucket, which holds the first of them or 0.
    fn chain(&self, start: u32) -> Range<u32> {
        let is_last = |&number: &u32| self.stored_hash(number) & 1 == 1;
        if start == 0 { 0..0 } else { start..(start..).find(is_last).map_or(start, |last| last + 1) }
    }

    fn stored_hash(&self, number: u32) -> u32 {
        let Index::Gnu { first, chains, .. } = self.index else { return 1 };
        // SAFETY: the number is that of a symbol in one of the chains.
        unsafe { *chains.add((number - first) as usize) }
    }

    fn entries(&self, numbers: impl Iterator<Item = u32>) -> impl Iterator<Item = Entry> {
        // SAFETY: the numbers come from the index.
        let symbols = numbers.map(|number| unsafe { &*self.symbols.add(number as usize) });
        symbols.filter(|symbol| symbol.info >> 4 != STB_LOCAL).map(|symbol| Entry {
            name: self.names.wrapping_add(symbol.name as usize),
            is_defined: symbol.section != SHN_UNDEF,
            is_variable: ![STT_FUNC, STT_GNU_IFUNC].contains(&(symbol.info & 15)),
        })
    }
}

fn system_v_hash(name: &[u8]) -> u32 {
    name.iter().fold(0, |hash: u32, &byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    })
}
