//! Learning from the loads that the program observed.

use smallvec::SmallVec;

use super::State;
use crate::memory::cells::spans;
use crate::memory::object::Object;
use crate::memory::page::{Cell, PAGE_BYTES};
use crate::memory::{Kind, SymbolicArray};
use crate::reader::Observation;
use crate::stop::{Loss, Stop};
use crate::value::{ObjectId, Value};

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte))
}

impl State<'_> {
    /// A load of up to eight bytes that has a record.
    pub(crate) fn load_observed(&mut self, pointer: Value, bytes: u8, seen: &Observation) -> Result<Value, Stop> {
        if seen.bytes.len() != usize::from(bytes) {
            return Err(Stop::Contradiction);
        }
        let pointer = self.observe(pointer, seen)?;
        let value = self.memory.fast_load(pointer, 0, bytes).map_or_else(|| self.load(pointer, bytes), Ok)?;
        let is_exact = value.as_known().is_some() || value.as_exact().is_some_and(|(id, _)| self.memory.is_placed(id));
        Ok(if is_exact { value } else { Value::known(little_endian(&seen.bytes) as u64) })
    }

    /// Learns the address of a pointer and the bytes there, and gives the most that is then known of the pointer.
    pub(crate) fn observe(&mut self, pointer: Value, seen: &Observation) -> Result<Value, Stop> {
        let pointer = self.learn_address(pointer, seen.address)?;
        match seen.is_volatile {
            true => self.forget_volatile(pointer, seen.bytes.len() as u64),
            false => self.learn_contents(pointer, &seen.bytes, seen.may_race)?,
        }
        Ok(pointer)
    }

    /// The same for the source of a copy that has been made. The record has the bytes that are now at its target.
    pub(crate) fn observe_copy(&mut self, to: Value, from: Value, seen: &Observation) -> Result<(), Stop> {
        self.learn_contents(to, &seen.bytes, seen.may_race)?;
        if from == Value::ANY {
            return Ok(());
        }
        let (from, length) = (self.learn_address(from, seen.address)?, seen.bytes.len() as u64);
        let (target, source) = (self.with_provenance(to), self.with_provenance(from));
        let Some(((target, to), (source, offset))) = target.as_exact().zip(source.as_exact()) else { return Ok(()) };
        if seen.is_volatile {
            self.forget_volatile(from, length);
            return Ok(());
        }
        // The copy may have overwritten some of its source.
        let intact = match to.wrapping_sub(offset) as i64 {
            _ if target != source && self.may_overlap_unseen(target, source) => 0..0,
            distance if target != source || distance == 0 => 0..length,
            ahead @ 1.. => 0..length.min(ahead as u64),
            behind => length.saturating_sub(behind.unsigned_abs())..length,
        };
        let start = self.displace(from, intact.start);
        self.learn_contents(start, &seen.bytes[intact.start as usize..intact.end as usize], seen.may_race)
    }

    fn may_overlap_unseen(&self, a: ObjectId, b: ObjectId) -> bool {
        let is_by_address = |id| id == self.memory.absolute_memory() || self.memory.object(id).is_indexed;
        self.memory.may_overlap(a, b) && !(is_by_address(a) && is_by_address(b))
    }

    /// As [`Self::learn`], unless the pointer is to a name that may have several addresses.
    pub(crate) fn learn_address(&mut self, pointer: Value, address: u64) -> Result<Value, Stop> {
        let is_ambiguous = |it: &Object| it.mergeable && it.size.is_none() && (it.kind != Kind::Library || it.unstable);
        if pointer.object().map(|id| self.memory.object(id)).is_some_and(|it| it.may_be_absent || is_ambiguous(it)) {
            return Ok(pointer);
        }
        let learnt = self.learn(pointer, address.into(), 64)?;
        Ok(self.simplify(learnt))
    }

    /// A mapping is an unstable object, but an address may have led into it through absolute memory.
    fn forget_volatile(&mut self, pointer: Value, length: u64) {
        let place = self.with_provenance(pointer).as_exact();
        if let Some((id, offset)) = place.filter(|&(id, _)| self.memory.kind(id) == Kind::Wildcard) {
            self.memory.havoc_range(id, offset, offset.saturating_add(length));
        }
    }

    /// Memory holds these bytes. Unless a race shows, it has done so since replay last saw it change.
    fn learn_contents(&mut self, pointer: Value, bytes: &[u8], may_race: bool) -> Result<(), Stop> {
        let place = if bytes.is_empty() { None } else { self.check_access(pointer, bytes.len() as u64, false)? };
        let place = place.and_then(|(id, offset)| Some((id, offset.as_known()?)));
        let Some((id, offset)) = place.filter(|&(id, _)| !self.memory.object(id).unstable) else { return Ok(()) };
        if may_race && !self.fits_memory(id, offset, bytes) {
            self.forget_changed(id, (offset, offset), bytes.len() as u64);
            self.memory.loss = Some(Loss::Race);
        }
        let mut rest = bytes;
        for (number, range) in spans(offset, bytes.len() as u64) {
            let here;
            (here, rest) = rest.split_at(range.len());
            self.learn_part(id, number * PAGE_BYTES + range.start as u64, here)?;
        }
        self.tie_early_reads()
    }

    /// Whether no known byte or address in memory differs from these bytes. A part of a pointer counts as differing.
    fn fits_memory(&mut self, id: ObjectId, offset: u64, bytes: &[u8]) -> bool {
        let mut cells = SmallVec::<[Cell; 16]>::new();
        self.memory.read_cells(id, offset, bytes.len() as u64, |cell| cells.push(cell));
        (0..cells.len()).all(|index| match cells[index] {
            Cell::Known(byte) => byte == bytes[index],
            Cell::Pointer { position: 0, .. } => {
                let pointer = cells.get(index..index + 8).and_then(|word| self.whole_value(word));
                let is_logged = |address: u64| u128::from(address) == little_endian(&bytes[index..index + 8]);
                pointer.is_some_and(|pointer| self.memory.known_number(pointer).is_none_or(is_logged))
            }
            Cell::Pointer { .. } => index > 0 && matches!(cells[index - 1], Cell::Pointer { .. }),
            _ => true,
        })
    }

    /// As [`Self::learn_contents`] within one page.
    fn learn_part(&mut self, id: ObjectId, offset: u64, bytes: &[u8]) -> Result<(), Stop> {
        let mut cells = SmallVec::<[Cell; 16]>::new();
        self.memory.read_cells(id, offset, bytes.len() as u64, |cell| cells.push(cell));
        if self.are_untouched_unknowns(&cells) {
            self.memory.put_bytes(id, offset, bytes);
            return Ok(());
        }
        let mut index = 0;
        while let Some(&cell) = cells.get(index) {
            let at = offset + index as u64;
            let is_word = |position: u8| position == 0 && index + 8 <= cells.len();
            let taken = match cell {
                Cell::Known(byte) if byte != bytes[index] => self.tolerate(Stop::Contradiction).map(|()| 1)?,
                Cell::Known(_) => 1,
                Cell::Unknown(SymbolicArray::CONTENDED) if self.memory.is_contended(id, at, 1) => 1,
                Cell::Unknown(array) if self.learn_unknown_byte(id, at, array, bytes[index]) => 1,
                Cell::Pointer { position, .. } | Cell::SymbolicPointer { position, .. } if is_word(position) => {
                    let pointer = self.whole_value(&cells[index..index + 8]);
                    let address = little_endian(&bytes[index..index + 8]) as u64;
                    pointer.map_or(Ok(1), |pointer| self.learn_address(pointer, address).map(|_| 8))?
                }
                Cell::Pointer { .. } | Cell::SymbolicPointer { .. } => 1,
                Cell::Unknown(_) | Cell::Term { .. } => {
                    let is_same = |other: &&Cell| match (cell, **other) {
                        (Cell::Term { term, .. }, Cell::Term { term: other, .. }) => term == other,
                        (cell, other) => cell == other,
                    };
                    let run = cells[index..].iter().take(16).take_while(is_same).count();
                    self.learn_terms(id, at, &bytes[index..index + run]).map(|()| run)?
                }
            };
            index += taken;
        }
        Ok(())
    }

    /// The usual case: unknown bytes to which no term, snapshot or other thread is tied.
    fn are_untouched_unknowns(&self, cells: &[Cell]) -> bool {
        let Some(&first @ Cell::Unknown(array)) = cells.first() else { return false };
        let is_tied = array == SymbolicArray::CONTENDED || self.memory.arrays.may_have_terms(array);
        let is_watched = self.memory.origins.is_some() || !self.memory.history.layers.is_empty();
        !is_tied && !is_watched && cells.iter().all(|&cell| cell == first)
    }

    /// Puts a known byte in the place of an unknown one. Returns false if that needs a term.
    fn learn_unknown_byte(&mut self, id: ObjectId, offset: u64, array: SymbolicArray, byte: u8) -> bool {
        // Only a term can say that a byte may be uninitialised.
        let is_doubtful = self.memory.origins.is_some() && self.memory.was_written(id, id, array) != Some(true);
        if is_doubtful || self.memory.arrays.is_defined(array, offset) {
            return false;
        }
        // A snapshot may have a copy of the page.
        if array.is_tracked() && !self.memory.history.layers.is_empty() {
            self.memory.arrays.define(array, offset, self.solver.constant(8, byte.into()));
        }
        self.memory.page(id, offset / PAGE_BYTES).set((offset % PAGE_BYTES) as usize, [Cell::Known(byte)]);
        true
    }

    /// Adds to the path that the terms in up to 16 cells have these values.
    fn learn_terms(&mut self, id: ObjectId, offset: u64, bytes: &[u8]) -> Result<(), Stop> {
        let value = self.read_at(id, offset, bytes.len() as u8);
        self.assume_equal(value, little_endian(bytes), bytes.len() as u32 * 8)?;
        if self.memory.origins.is_none() {
            self.memory.put_bytes(id, offset, bytes);
        }
        Ok(())
    }
}
