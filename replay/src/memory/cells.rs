//! Reading and writing runs of cells at known offsets.

use std::ops::Range;

use super::object::Background;
use super::page::{Cell, PAGE_BYTES, Page};
use super::{Memory, SymbolicArray};
use crate::value::ObjectId;

/// Longer runs of bytes are forgotten instead of copied.
pub(crate) const MAX_RUN_BYTES: u64 = 1 << 28;

/// Splits a run of bytes by page. Each item is a page's number and the range within that page.
pub(crate) fn spans(offset: u64, length: u64) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = offset.wrapping_add(done);
        let (within, bytes) = (at % PAGE_BYTES, (PAGE_BYTES - at % PAGE_BYTES).min(length - done));
        done += bytes;
        (bytes > 0).then_some((at / PAGE_BYTES, within as usize..(within + bytes) as usize))
    })
}

/// Splits a short run of bytes into scalars of one size, as large as possible up to 8. Each item is an offset and a
/// size.
pub fn pieces(length: u64) -> impl Iterator<Item = (u64, u8)> {
    let size = 1 << length.trailing_zeros().min(3);
    (0..length / size).map(move |index| (index * size, size as u8))
}

impl Memory<'_> {
    /// A byte that another thread may be writing reads as [`SymbolicArray::CONTENDED`].
    pub(crate) fn read_cells(&mut self, id: ObjectId, offset: u64, length: u64, mut take: impl FnMut(Cell)) {
        if self.is_touched(id) && !self.races.is_exempt {
            for (start, count, contended) in self.contended_parts(id, offset, length) {
                let (page, within) = (self.page(id, start / PAGE_BYTES), (start % PAGE_BYTES) as usize);
                for byte in 0..count as usize {
                    let is_contended = contended >> byte & 1 == 1;
                    take(if is_contended { Cell::Unknown(SymbolicArray::CONTENDED) } else { page.get(within + byte) });
                }
            }
            return;
        }
        for (number, range) in spans(offset, length) {
            let page = self.page(id, number);
            range.for_each(|at| take(page.get(at)));
        }
    }

    pub(crate) fn write_cells(&mut self, id: ObjectId, offset: u64, mut cells: &[Cell]) {
        for (number, range) in spans(offset, cells.len() as u64) {
            let here;
            (here, cells) = cells.split_at(range.len());
            self.page(id, number).set(range.start, here.iter().copied());
        }
    }

    pub(crate) fn fill_cells(&mut self, id: ObjectId, offset: u64, length: u64, cell: Cell) {
        let background = match cell {
            Cell::Known(0) => Some(Background::Zero),
            Cell::Unknown(array) => Some(Background::Symbolic(array)),
            _ => None,
        };
        self.materialise(id);
        if let Some(background) = background.filter(|_| offset == 0 && self.object(id).size == Some(length)) {
            self.preserve(id);
            self.object_mut(id).maybe_uninitialised &= cell == Cell::Unknown(SymbolicArray::ANONYMOUS);
            return self.object_mut(id).clear(background);
        }
        let mut whole_page = None;
        for (number, range) in spans(offset, length) {
            if range.len() == PAGE_BYTES as usize {
                let page = whole_page.get_or_insert_with(|| Page::filled(range.len(), cell)).clone();
                self.object_mut(id).set_page(number, page);
            } else {
                self.page(id, number).fill(range, cell);
            }
        }
    }

    /// Makes the bytes from `start` up to `end` unknown, where they may also have kept their values.
    pub(crate) fn havoc_range(&mut self, id: ObjectId, start: u64, end: u64) {
        self.preserve_bytes(id, start, end);
        self.summarise_initialisation(id);
        self.escape_range(id, start, end);
        let object = self.object(id);
        let length = end.min(object.size.unwrap_or(u64::MAX)).saturating_sub(start);
        match length {
            _ if object.unstable || length == 0 => {}
            ..=MAX_RUN_BYTES if end != u64::MAX || object.size.is_some() => {
                self.fill_cells(id, start, length, Cell::Unknown(SymbolicArray::ANONYMOUS));
                self.note_forgetting(id);
            }
            _ => self.forget_bytes(id),
        }
    }

    pub(crate) fn put_bytes(&mut self, id: ObjectId, offset: u64, mut bytes: &[u8]) {
        for (number, range) in spans(offset, bytes.len() as u64) {
            let here;
            (here, bytes) = bytes.split_at(range.len());
            self.page(id, number).set(range.start, here.iter().map(|&byte| Cell::Known(byte)));
        }
    }

    /// Sets bytes of an object that was just made, and so has no aliases. Without `bytes` they are unknown, and with
    /// `is_text` none of those is NUL.
    pub fn initialise(&mut self, id: ObjectId, offset: u64, length: u64, bytes: Option<&[u8]>, is_text: bool) {
        self.preserve_bytes(id, offset, offset + length);
        match bytes {
            _ if self.object(id).unstable || length == 0 => {}
            Some(bytes) => self.put_bytes(id, offset, bytes),
            None => {
                let array = self.arrays.fresh(is_text);
                self.fill_cells(id, offset, length, Cell::Unknown(array));
            }
        }
    }

    pub fn zero(&mut self, id: ObjectId) {
        self.preserve(id);
        self.object_mut(id).clear(Background::Zero);
    }
}
