//! Copying, setting and forgetting runs of bytes.

use std::ops::Range;

use super::object::Background;
use super::page::{Cell, PAGE_BYTES, Page};
use super::{Fill, Kind, Memory, ObjectId};
use crate::reason::{Loss, Stop};
use crate::values::Value;

/// At an unknown offset, a copy or fill of up to this many bytes is made of loads and stores.
const LONGEST_PIECEWISE: u64 = 128;
/// Longer runs of bytes are forgotten instead of copied.
pub(super) const LONGEST_RUN: u64 = 1 << 28;
/// An object of unknown size is forgotten whole, which takes no time, if a write may reach further into it than this.
const MAX_FORGOTTEN_PART: u64 = 1 << 16;

/// The pages that a run of bytes lies on, each with its part of the run.
pub(super) fn spans(offset: u64, length: u64) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = offset.wrapping_add(done);
        let (within, bytes) = (at % PAGE_BYTES, (PAGE_BYTES - at % PAGE_BYTES).min(length - done));
        done += bytes;
        (bytes > 0).then_some((at / PAGE_BYTES, within as usize..(within + bytes) as usize))
    })
}

/// The offsets and sizes of the scalars that a short run is handled as.
pub(crate) fn pieces(length: u64) -> impl Iterator<Item = (u64, u8)> {
    let size = 1 << length.trailing_zeros().min(3);
    (0..length / size).map(move |index| (index * size, size as u8))
}

/// Where a write of a run of bytes goes.
enum Destination {
    Exact(ObjectId, u64),
    /// Replay has forgotten all that it may have hit.
    Forgotten,
}

impl Memory<'_> {
    pub(super) fn read_cells(&mut self, id: ObjectId, offset: u64, length: u64, mut take: impl FnMut(Cell)) {
        for (number, range) in spans(offset, length) {
            let page = self.page(id, number);
            range.for_each(|at| take(page.get(at)));
        }
    }

    pub(super) fn write_cells(&mut self, id: ObjectId, offset: u64, mut cells: &[Cell]) {
        for (number, range) in spans(offset, cells.len() as u64) {
            let here;
            (here, cells) = cells.split_at(range.len());
            self.page(id, number).set(range.start, here.iter().copied());
        }
    }

    fn fill_cells(&mut self, id: ObjectId, offset: u64, length: u64, cell: Cell) {
        let background = match cell {
            Cell::Known(0) => Some(Background::Zero),
            Cell::Unknown(fill) => Some(Background::Fill(fill)),
            _ => None,
        };
        self.touch(id);
        if let Some(background) = background.filter(|_| offset == 0 && self.object(id).size == Some(length)) {
            self.keep(id);
            self.object_mut(id).vague &= cell == Cell::Unknown(Fill::ANONYMOUS);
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
    pub(super) fn blur(&mut self, id: ObjectId, start: u64, end: u64) {
        self.keep_bytes(id, start, end);
        self.lose_track(id);
        self.escape_range(id, start, end);
        let object = self.object(id);
        let length = end.min(object.size.unwrap_or(u64::MAX)).saturating_sub(start);
        match length {
            _ if object.unstable || length == 0 => {}
            ..=LONGEST_RUN if end != u64::MAX || object.size.is_some() => {
                self.fill_cells(id, start, length, Cell::Unknown(Fill::ANONYMOUS));
            }
            _ => self.forget_bytes(id),
        }
    }

    fn destination(&mut self, pointer: Value, length: u64) -> Result<Destination, Stop> {
        let Some((id, offset)) = self.reach(pointer, length, true)? else {
            self.write_anywhere();
            return Ok(Destination::Forgotten);
        };
        self.before_write(id, offset, length);
        if let Some(offset) = offset.as_known().filter(|_| !self.object(id).unstable && length <= LONGEST_RUN) {
            return Ok(Destination::Exact(id, offset));
        }
        let (low, high) = self.bounds(offset);
        if !self.object(id).unstable {
            self.loss = Some(Loss::LargeWrite);
        }
        self.blur(id, low, high.saturating_add(length));
        Ok(Destination::Forgotten)
    }

    fn write_run(&mut self, pointer: Value, length: u64, cell: Cell) -> Result<(), Stop> {
        if length > 0
            && let Destination::Exact(id, offset) = self.destination(pointer, length)?
        {
            self.fill_cells(id, offset, length, cell);
        }
        Ok(())
    }

    /// Writes unknown bytes. With `is_text`, none of them is NUL.
    pub fn write_unknown(&mut self, pointer: Value, length: u64, is_text: bool) -> Result<(), Stop> {
        if !is_text && length >= 8 {
            self.note_input(pointer);
        }
        let fill = self.fills.fresh(is_text);
        self.write_run(pointer, length, Cell::Unknown(fill))
    }

    pub fn write_bytes(&mut self, pointer: Value, bytes: &[u8]) -> Result<(), Stop> {
        if !bytes.is_empty()
            && let Destination::Exact(id, offset) = self.destination(pointer, bytes.len() as u64)?
        {
            self.put_bytes(id, offset, bytes);
        }
        Ok(())
    }

    fn put_bytes(&mut self, id: ObjectId, offset: u64, mut bytes: &[u8]) {
        for (number, range) in spans(offset, bytes.len() as u64) {
            let here;
            (here, bytes) = bytes.split_at(range.len());
            self.page(id, number).set(range.start, here.iter().map(|&byte| Cell::Known(byte)));
        }
    }

    /// Sets the contents of an object that was just made, which changes no other.
    pub fn initialise(&mut self, id: ObjectId, offset: u64, length: u64, bytes: Option<&[u8]>, is_text: bool) {
        self.keep_bytes(id, offset, offset + length);
        match bytes {
            _ if self.object(id).unstable || length == 0 => {}
            Some(bytes) => self.put_bytes(id, offset, bytes),
            None => {
                let fill = self.fills.fresh(is_text);
                self.fill_cells(id, offset, length, Cell::Unknown(fill));
            }
        }
    }

    pub fn zero(&mut self, id: ObjectId) {
        self.keep(id);
        self.object_mut(id).clear(Background::Zero);
    }

    /// Up to `length` bytes may have been written. Those past the end of the object were not.
    pub fn clobber(&mut self, pointer: Value, length: u64) -> Result<(), Stop> {
        if length == 0 {
            return Ok(());
        }
        match self.reach(pointer, 0, false)? {
            Some((id, _)) if self.object(id).read_only => {}
            Some((id, offset)) => {
                let (low, high) = self.bounds(offset);
                // Only libc clobbers `errno`, which is no write of the program's.
                self.before_write(id, offset, if pointer == self.errno() { 0 } else { length });
                self.blur(id, low, high.saturating_add(length));
            }
            None => self.write_anywhere(),
        }
        Ok(())
    }

    /// As [`Self::clobber`], but perhaps nothing was written, so the pointer need not have been valid.
    pub fn clobber_at_most(&mut self, pointer: Value, length: u64) {
        let pointer = self.anchor(pointer);
        match pointer.object() {
            _ if length == 0 => {}
            Some(id) if self.object(id).alive && !self.object(id).read_only => {
                let (low, high) = self.bounds(pointer.offset());
                let is_vast = self.object(id).size.is_none() && high.saturating_add(length) > MAX_FORGOTTEN_PART;
                let length = if is_vast { u64::MAX } else { length };
                self.before_write(id, pointer.offset(), length);
                self.blur(id, low, high.saturating_add(length));
            }
            None if pointer.is_any() => self.write_anywhere(),
            _ => {}
        }
    }

    pub fn set(&mut self, pointer: Value, byte: Value, length: Value) -> Result<(), Stop> {
        let (pointer, byte) = (self.anchor(pointer), self.settle(byte));
        match (self.settle(length).as_known(), byte.as_known(), byte.symbol()) {
            (None, ..) => {
                self.clobber_at_most(pointer, self.bounds(length).1);
                Ok(())
            }
            (Some(length @ ..=LONGEST_PIECEWISE), Some(byte), _) if pointer.symbol().is_some() => pieces(length)
                .try_for_each(|(at, size)| {
                    let place = self.displace(pointer, at);
                    self.store(
                        place,
                        size,
                        Value::known(u64::from_le_bytes([byte as u8; 8]) & crate::values::mask(size * 8)),
                    )
                }),
            (Some(length), Some(byte), _) => self.write_run(pointer, length, Cell::Known(byte as u8)),
            (Some(length), _, Some(term)) => self.write_run(pointer, length, Cell::Term { term, position: 0 }),
            (Some(length), ..) => self.write_unknown(pointer, length, false),
        }
    }

    /// As `memmove`.
    pub fn copy(&mut self, to: Value, from: Value, length: Value) -> Result<(), Stop> {
        if self.quick_copy(to, from, length).is_some() {
            return Ok(());
        }
        let (to, from) = (self.anchor(to), self.anchor(from));
        let length = match self.settle(length).as_known() {
            Some(0) => return Ok(()),
            Some(length @ ..=LONGEST_PIECEWISE) if to.symbol().is_some() || from.symbol().is_some() => {
                return self.copy_piecewise(to, from, length);
            }
            Some(length) => length,
            None => {
                let most = self.bounds(length).1;
                self.escape_bytes(from, most);
                self.clobber_at_most(to, most);
                return Ok(());
            }
        };
        let source = self.reach(from, length, false)?;
        let exact = source.and_then(|(id, offset)| Some((id, offset.as_known()?)));
        let Some((id, offset)) = exact.filter(|&(id, _)| !self.object(id).unstable && length <= LONGEST_RUN) else {
            self.escape_bytes(from, length);
            return self.write_unknown(to, length, false);
        };

        let mut cells = Vec::with_capacity(length as usize);
        self.read_cells(id, offset, length, |cell| cells.push(cell));
        let mut pointees: Vec<ObjectId> = cells.iter().filter_map(|&cell| self.pointee(cell)).collect();
        pointees.dedup();
        let destination = self.destination(to, length)?;
        if !matches!(destination, Destination::Exact(target, _) if !self.object(target).escaped) {
            pointees.iter().for_each(|&pointee| self.escape(pointee));
        }
        if let Destination::Exact(target, at) = destination {
            for run in cells.chunk_by_mut(|a, b| a == b) {
                if let Cell::Unknown(fill) = run[0] {
                    run.fill(Cell::Unknown(self.fills.moved(fill, offset.wrapping_sub(at))));
                }
            }
            self.pass_on_hearsay(target, &pointees);
            self.object_mut(target).holds_pointers |= !pointees.is_empty();
            self.write_cells(target, at, &cells);
        }
        Ok(())
    }

    fn copy_piecewise(&mut self, to: Value, from: Value, length: u64) -> Result<(), Stop> {
        let mut values = Vec::new();
        for (at, size) in pieces(length) {
            let place = self.displace(from, at);
            values.push(self.load(place, size)?);
        }
        pieces(length).zip(values).try_for_each(|((at, size), value)| {
            let place = self.displace(to, at);
            self.store(place, size, value)
        })
    }

    /// Takes from the trace what some bytes really were.
    pub fn learn_bytes(&mut self, pointer: Value, bytes: &[u8]) -> Result<(), Stop> {
        for (at, size) in pieces(bytes.len() as u64) {
            let place = self.displace(pointer, at);
            let value = self.load(place, size)?;
            let bits =
                bytes[at as usize..][..size.into()].iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
            self.learn(value, bits, u32::from(size) * 8)?;
        }
        Ok(())
    }

    /// Gives a new heap object the contents of the one that `realloc` replaced by it.
    pub fn carry_over(&mut self, old: ObjectId, new: ObjectId) -> Result<(), Stop> {
        let (Some(old_size), Some(new_size)) = (self.object(old).size, self.object(new).size) else {
            self.escape_contents(old);
            self.forget_bytes(new);
            return Ok(());
        };
        self.keep(old);
        self.object_mut(new).vague = self.is_vague(old, old);
        self.object_mut(new).doubtful_copies = self.object(old).doubtful_copies;
        // Handing over whole pages keeps a buffer that grows in small steps from costing the square of its size.
        let (kept, source) = (old_size.min(new_size), self.object_mut(old));
        let mut handed_over = 0;
        if source.background == Background::Fill(Fill::UNINITIALISED)
            && source.far_pages.is_none()
            && source.kind == Kind::Heap
        {
            let whole_pages = ((kept / PAGE_BYTES) as usize).min(source.pages.len());
            let pages = source.pages[..whole_pages].iter_mut().map(Option::take).collect();
            let holds_pointers = source.holds_pointers;
            let target = self.object_mut(new);
            (target.pages, target.holds_pointers, handed_over) =
                (pages, holds_pointers, whole_pages as u64 * PAGE_BYTES);
        }
        let ([to, from], rest) =
            ([new, old].map(|id| Value::pointer(id, handed_over)), Value::known(kept - handed_over));
        self.note_copy(to, from, rest);
        self.copy(to, from, rest)
    }
}
