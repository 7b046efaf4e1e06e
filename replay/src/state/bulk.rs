//! Copying, setting and forgetting runs of bytes through a pointer.

use super::State;
use crate::memory::cells::{MAX_RUN_BYTES, pieces};
use crate::memory::object::Background;
use crate::memory::page::{Cell, PAGE_BYTES};
use crate::memory::{Kind, SymbolicArray};
use crate::stop::{Loss, Stop};
use crate::value::{ObjectId, Value, mask};

/// At an unknown offset, a copy or fill of up to this many bytes is made of loads and stores.
const MAX_PIECEWISE_BYTES: u64 = 128;
/// An object of unknown size is forgotten whole, which takes no time, if a write may reach further into it than this.
const MAX_FORGOTTEN_PART: u64 = 1 << 16;

/// Where a write of a run of bytes goes.
enum Destination {
    Exact(ObjectId, u64),
    /// The place is not known exactly, so replay has forgotten all that the write may have hit.
    Forgotten,
}

impl State<'_> {
    fn destination(&mut self, pointer: Value, length: u64) -> Result<Destination, Stop> {
        let Some((id, offset)) = self.check_access(pointer, length, true)? else {
            self.memory.write_anywhere();
            return Ok(Destination::Forgotten);
        };
        self.before_write(id, offset, length);
        if let Some(offset) = offset.as_known().filter(|_| !self.memory.object(id).unstable && length <= MAX_RUN_BYTES)
        {
            return Ok(Destination::Exact(id, offset));
        }
        let (low, high) = self.bounds(offset);
        if !self.memory.object(id).unstable {
            self.memory.loss = Some(Loss::LargeWrite);
        }
        self.memory.havoc_range(id, low, high.saturating_add(length));
        Ok(Destination::Forgotten)
    }

    fn write_run(&mut self, pointer: Value, length: u64, cell: Cell) -> Result<(), Stop> {
        if length > 0
            && let Destination::Exact(id, offset) = self.destination(pointer, length)?
        {
            self.memory.fill_cells(id, offset, length, cell);
        }
        Ok(())
    }

    /// Writes unknown bytes. With `is_text`, none of them is NUL.
    pub fn write_unknown(&mut self, pointer: Value, length: u64, is_text: bool) -> Result<(), Stop> {
        if !is_text && length >= 8 {
            self.memory.note_input(pointer);
        }
        let array = self.memory.arrays.fresh(is_text);
        self.write_run(pointer, length, Cell::Unknown(array))
    }

    pub(crate) fn write_bytes(&mut self, pointer: Value, bytes: &[u8]) -> Result<(), Stop> {
        if !bytes.is_empty()
            && let Destination::Exact(id, offset) = self.destination(pointer, bytes.len() as u64)?
        {
            self.memory.put_bytes(id, offset, bytes);
        }
        Ok(())
    }

    /// Forgets up to `length` bytes that a valid pointer leads to, stopping at the end of the object.
    pub fn havoc(&mut self, pointer: Value, length: u64) -> Result<(), Stop> {
        if length == 0 {
            return Ok(());
        }
        match self.check_access(pointer, 0, false)? {
            Some((id, _)) if self.memory.object(id).read_only => {}
            Some((id, offset)) => {
                let (low, high) = self.bounds(offset);
                // Only libc makes replay forget `errno`, and that is no write of the program's.
                self.before_write(id, offset, if pointer == self.memory.errno() { 0 } else { length });
                self.memory.havoc_range(id, low, high.saturating_add(length));
            }
            None => self.memory.write_anywhere(),
        }
        Ok(())
    }

    /// As [`Self::havoc`], but perhaps nothing was written, so the pointer need not have been valid.
    pub(crate) fn havoc_at_most(&mut self, pointer: Value, length: u64) {
        let pointer = self.with_provenance(pointer);
        match pointer.object() {
            _ if length == 0 => {}
            Some(id) if self.memory.object(id).alive && !self.memory.object(id).read_only => {
                let (low, high) = self.bounds(pointer.offset());
                let is_vast = self.memory.object(id).size.is_none() && high.saturating_add(length) > MAX_FORGOTTEN_PART;
                let length = if is_vast { u64::MAX } else { length };
                self.before_write(id, pointer.offset(), length);
                self.memory.havoc_range(id, low, high.saturating_add(length));
            }
            None if pointer.is_any() => self.memory.write_anywhere(),
            _ => {}
        }
    }

    /// As `memset`.
    pub fn fill(&mut self, pointer: Value, byte: Value, length: Value) -> Result<(), Stop> {
        let (pointer, byte) = (self.with_provenance(pointer), self.simplify(byte));
        match (self.simplify(length).as_known(), byte.as_known(), byte.symbol()) {
            (None, ..) => {
                self.havoc_at_most(pointer, self.bounds(length).1);
                Ok(())
            }
            (Some(length @ ..=MAX_PIECEWISE_BYTES), Some(byte), _) if pointer.symbol().is_some() => pieces(length)
                .try_for_each(|(at, size)| {
                    let place = self.displace(pointer, at);
                    self.store(place, size, Value::known(u64::from_le_bytes([byte as u8; 8]) & mask(size * 8)))
                }),
            (Some(length), Some(byte), _) => self.write_run(pointer, length, Cell::Known(byte as u8)),
            (Some(length), _, Some(term)) => self.write_run(pointer, length, Cell::Term { term, position: 0 }),
            (Some(length), ..) => self.write_unknown(pointer, length, false),
        }
    }

    /// As `memmove`.
    pub fn copy(&mut self, to: Value, from: Value, length: Value) -> Result<(), Stop> {
        if self.memory.fast_copy(to, from, length).is_some() {
            return Ok(());
        }
        let (to, from) = (self.with_provenance(to), self.with_provenance(from));
        let length = match self.simplify(length).as_known() {
            Some(0) => return Ok(()),
            Some(length @ ..=MAX_PIECEWISE_BYTES) if to.symbol().is_some() || from.symbol().is_some() => {
                return self.copy_piecewise(to, from, length);
            }
            Some(length) => length,
            None => {
                let most = self.bounds(length).1;
                self.escape_bytes(from, most);
                self.havoc_at_most(to, most);
                return Ok(());
            }
        };
        let source = self.check_access(from, length, false)?;
        let exact = source.and_then(|(id, offset)| Some((id, offset.as_known()?)));
        let Some((id, offset)) = exact.filter(|&(id, _)| !self.memory.object(id).unstable && length <= MAX_RUN_BYTES)
        else {
            self.escape_bytes(from, length);
            return self.write_unknown(to, length, false);
        };

        let mut cells = Vec::with_capacity(length as usize);
        self.memory.read_cells(id, offset, length, |cell| cells.push(cell));
        let mut pointees: Vec<ObjectId> = cells.iter().filter_map(|&cell| self.memory.pointee(cell)).collect();
        pointees.dedup();
        for split in Cell::split_pointers(cells[0], cells[cells.len() - 1]) {
            self.memory.object_mut(split).has_split_pointers = true;
        }
        let destination = self.destination(to, length)?;
        if !matches!(destination, Destination::Exact(target, _) if !self.memory.object(target).escaped) {
            pointees.iter().for_each(|&pointee| self.memory.escape(pointee));
        }
        if let Destination::Exact(target, at) = destination {
            for run in cells.chunk_by_mut(|a, b| a == b) {
                if let Cell::Unknown(array) = run[0] {
                    run.fill(Cell::Unknown(self.memory.arrays.moved(array, offset.wrapping_sub(at))));
                }
            }
            self.memory.propagate_leak(target, &pointees);
            self.memory.object_mut(target).holds_pointers |= !pointees.is_empty();
            self.memory.write_cells(target, at, &cells);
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

    /// Adds to the path that memory holds these bytes, which the trace gave.
    pub(crate) fn learn_bytes(&mut self, pointer: Value, bytes: &[u8]) -> Result<(), Stop> {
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
    pub(crate) fn move_contents(&mut self, old: ObjectId, new: ObjectId) -> Result<(), Stop> {
        let old_size = self.memory.object(old).size.filter(|_| !self.memory.object(old).maybe_replaced);
        let (Some(old_size), Some(new_size)) = (old_size, self.memory.object(new).size) else {
            self.memory.escape_contents(old);
            self.memory.forget_bytes(new);
            return Ok(());
        };
        self.memory.preserve(old);
        self.memory.object_mut(new).maybe_uninitialised = self.memory.may_hide_uninitialised(old, old);
        self.memory.object_mut(new).doubtful_copies = self.memory.object(old).doubtful_copies;
        // Handing over whole pages keeps a buffer that grows in small steps from costing the square of its size.
        let is_touched = self.memory.is_touched(old);
        let (kept, source) = (old_size.min(new_size), self.memory.object_mut(old));
        let mut handed_over = 0;
        if source.background == Background::Symbolic(SymbolicArray::UNINITIALISED)
            && source.far_pages.is_none()
            && source.kind == Kind::Heap
            && !is_touched
        {
            let whole_pages = ((kept / PAGE_BYTES) as usize).min(source.pages.len());
            let pages = source.pages.take_first(whole_pages);
            let holds_pointers = source.holds_pointers;
            let target = self.memory.object_mut(new);
            (target.pages, target.holds_pointers, handed_over) =
                (pages, holds_pointers, whole_pages as u64 * PAGE_BYTES);
        }
        let ([to, from], rest) =
            ([new, old].map(|id| Value::pointer(id, handed_over)), Value::known(kept - handed_over));
        self.note_copy(to, from, rest);
        self.copy(to, from, rest)
    }
}
