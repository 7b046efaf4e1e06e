//! The objects of local variables. A run makes and ends millions of them, so their numbers and pages are reused at once
//! where that is safe.

use retrocheck_program::ir::AddressUse;

use super::page::{Cell, Page};
use super::page_table::PageTable;
use super::{Kind, Memory, SymbolicArray};
use crate::value::ObjectId;

/// The page of an object of up to this size is kept for another.
const MAX_SMALL_BYTES: usize = 128;
const MAX_KEPT_OF_A_SIZE: usize = 64;

#[derive(Default)]
pub(crate) struct Reuse {
    /// By their size: tables that have just one page, and share it with no other.
    tables: Vec<Vec<PageTable>>,
    /// Counts the visits, from 1. It stays 0 in a machine that may know objects by their numbers in ways of its own.
    visits: u64,
    /// An object that stays dead. The register of a variable points to it once the variable's number is another's.
    tombstone: Option<ObjectId>,
}

impl Reuse {
    pub fn allow(&mut self) {
        self.visits = 1;
    }

    /// An observer may keep a pointer to any variable that is alive now.
    #[inline]
    pub fn note_visit(&mut self) {
        self.visits += u64::from(self.visits > 0);
    }

    pub(super) fn tombstone(&self) -> Option<ObjectId> {
        self.tombstone
    }

    /// Keeps the pages of an object that has died, if they are worth it.
    #[inline]
    pub(super) fn keep(&mut self, table: PageTable) {
        let only = table.get(0).filter(|page| table.len() == 1 && page.is_unshared() && page.len() <= MAX_SMALL_BYTES);
        let Some(size) = only.map(Page::len) else { return };
        if self.tables.len() <= size {
            self.tables.resize_with(size + 1, Vec::new);
        }
        if self.tables[size].len() < MAX_KEPT_OF_A_SIZE {
            self.tables[size].push(table);
        }
    }

    /// A table with one page of that size, all of whose cells are this one, if any has been kept.
    #[inline]
    pub(super) fn table(&mut self, size: usize, cell: Cell) -> Option<PageTable> {
        let mut table = self.tables.get_mut(size)?.pop()?;
        table.get_mut(0)?.fill(0..size, cell);
        Some(table)
    }
}

impl Memory<'_> {
    /// A new object on the stack. A small one gets its page at once, so that its first write is quick too.
    #[inline]
    pub(crate) fn allocate_variable(&mut self, size: Option<u64>, alignment: u32) -> ObjectId {
        let id = self.allocate(Kind::Stack, size, alignment);
        if let Some(size @ 1..=MAX_SMALL_BYTES) = size.map(|size| size as usize) {
            let is_plain = !self.object(id).escaped;
            match self.reuse.table(size, Cell::Unknown(SymbolicArray::UNINITIALISED)).filter(|_| is_plain) {
                Some(table) => self.object_mut(id).pages = table,
                None => _ = self.page(id, 0),
            }
        }
        id
    }

    #[inline]
    pub(crate) fn note_address_use(&mut self, id: ObjectId, address_use: AddressUse) {
        if address_use == AddressUse::Direct {
            self.keep_address_secret(id);
        }
        if address_use != AddressUse::Kept {
            self.object_mut(id).unseen_at = self.reuse.visits;
        }
    }

    /// Ends a variable. If its number may be reused, this gives the object that its register must point to instead.
    #[inline]
    pub(crate) fn release_variable(&mut self, id: ObjectId) -> Option<ObjectId> {
        let object = self.object(id);
        let is_unseen = object.unseen_at == self.reuse.visits && object.unseen_at > 0 && self.origins.is_none();
        let is_unnamed = !object.may_be_aliased() && object.address.is_none() && object.known_address.is_none();
        let may_be_reused = is_unseen && is_unnamed && !object.maybe_out_of_scope;
        self.release(id);
        let tombstone = may_be_reused.then(|| *self.reuse.tombstone.get_or_insert(id))?;
        if id != tombstone {
            self.deaths_since_collection -= 1;
            self.spare.push(id);
        }
        Some(tombstone)
    }
}
