//! A private mapping of which a part is unmapped, as allocators do to align their chunks.

use std::ops::Range;

use super::object::{Background, Object};
use super::page::{Cell, PAGE_BYTES};
use super::{Kind, Memory, SYSTEM_PAGE, SymbolicArray};
use crate::value::ObjectId;

impl Memory<'_> {
    /// Unmaps so many bytes of a mapping, and gives an object for each part that is left. The old one becomes another name
    /// for its addresses, so its pointers lead to those parts, or to whatever is mapped in the gap later.
    ///
    /// `None`, with nothing changed, unless the mapping is at a known address and was never protected.
    pub(crate) fn cut_out(&mut self, id: ObjectId, offset: u64, length: u64) -> Option<Vec<ObjectId>> {
        let object = self.object(id);
        let is_plain =
            object.is_indexed && !object.unstable && object.protection.is_none() && object.far_pages.is_none();
        (is_plain && object.contains(offset, length)).then_some(())?;
        let (address, size) = object.known_address.zip(object.size)?;
        self.escape(id);
        let old = self.object(id).clone();
        self.note_racing_write_anywhere();
        self.forget_bytes(id);
        self.unindex(id);
        let object = self.object_mut(id);
        (object.kind, object.size) = (Kind::Wildcard, None);
        let rest = [0..offset, offset + length..size].into_iter().filter(|range| !range.is_empty());
        Some(rest.map(|range| self.part_of(&old, address, range)).collect())
    }

    fn part_of(&mut self, whole: &Object, address: u64, Range { start, end }: Range<u64>) -> ObjectId {
        let part = self.allocate(Kind::Static, Some(end - start), SYSTEM_PAGE as u32);
        let is_zeroed = whole.background == Background::Zero;
        self.object_mut(part).clear(if is_zeroed { Background::Zero } else { Background::Forgotten });
        self.locate(part, address + start);
        for number in start / PAGE_BYTES..(end / PAGE_BYTES).min(whole.pages.len() as u64) {
            let Some(mut page) = whole.page(number).cloned() else { continue };
            // A byte of a symbolic array is named by its offset, which changes.
            for at in 0..page.len() {
                if matches!(page.get(at), Cell::Unknown(array) if array.is_tracked()) {
                    page.set(at, [Cell::Unknown(SymbolicArray::ANONYMOUS)]);
                }
            }
            self.object_mut(part).set_page(number - start / PAGE_BYTES, page);
        }
        self.escape(part);
        part
    }
}
