//! Loading and storing scalars.

use retrocheck_solver::Term;
use smallvec::SmallVec;

use super::State;
use crate::memory::page::Cell;
use crate::memory::{Kind, NULL_PAGE, SymbolicArray};
use crate::stop::{MemoryError, Stop};
use crate::value::{ObjectId, Value};

const MAX_STORED_POINTERS: usize = 1 << 22;

impl State<'_> {
    /// Checks an access by the program and gives its object and offset, or `None` if it could be anywhere.
    pub(super) fn check_access(
        &mut self,
        pointer: Value,
        length: u64,
        writes: bool,
    ) -> Result<Option<(ObjectId, Value)>, Stop> {
        self.check_strictly(pointer, length, writes).or_else(|fault| {
            // The access came before the death, though replay runs it later.
            let is_early = matches!(fault, Stop::Memory(MemoryError::Dangling))
                && self.with_provenance(pointer).object().is_some_and(|id| self.memory.has_died_beside(id));
            if !is_early {
                self.tolerate(fault)?;
            }
            let nowhere = self.memory.temporary(Kind::Static, None, 1);
            self.memory.make_unstable(nowhere);
            Ok(Some((nowhere, Value::known(0))))
        })
    }

    fn check_strictly(&mut self, given: Value, length: u64, writes: bool) -> Result<Option<(ObjectId, Value)>, Stop> {
        let pointer = self.with_provenance(given);
        let Some(id) = pointer.object() else {
            return if pointer.is_any() { Ok(None) } else { Err(MemoryError::Null.into()) };
        };
        let (object, (least, _)) = (self.memory.object(id), self.bounds(pointer.offset()));
        // An address shows that memory is there, but not that it is still the same block.
        let may_be_another =
            (object.maybe_freed || object.maybe_replaced) && object.is_indexed && given.object() != Some(id);
        match () {
            () if (may_be_another || object.maybe_replaced) && object.alive && !object.contains(least, length) => {
                return Ok(None);
            }
            () if self.memory.straddles(id, self.bounds(pointer.offset()), length) => return Ok(None),
            // The kernel puts the other arguments and the environment next. Daemons write their titles over them all.
            () if object.is_argument && !object.contains(least, length) => {
                self.memory.escape_arguments();
                return Ok(None);
            }
            () if !object.alive || object.freed_unless_null => return Err(MemoryError::Dangling.into()),
            () if !object.contains(least, length) => return Err(MemoryError::OutOfBounds.into()),
            () if writes && object.read_only => return Err(MemoryError::ReadOnly.into()),
            () => {}
        }
        // The run survived the access.
        if self.bounds(pointer.offset()).1 < NULL_PAGE {
            let is_null = self.is_null(id);
            if is_null == Value::known(1) {
                return Err(MemoryError::Null.into());
            }
            self.assume(is_null, false)?;
        }
        if std::mem::take(&mut self.memory.object_mut(id).maybe_freed) {
            self.memory.object_mut(id).maybe_replaced |= may_be_another;
            self.memory.materialise(id);
        }
        self.memory.note_width(id, pointer.offset(), length);
        Ok(Some((id, pointer.offset())))
    }

    pub fn load(&mut self, pointer: Value, bytes: u8) -> Result<Value, Stop> {
        Ok(match self.check_access(pointer, bytes.into(), false)? {
            Some((id, offset)) => self.read(id, offset, bytes),
            None => Value::ANY,
        })
    }

    pub fn store(&mut self, pointer: Value, bytes: u8, value: Value) -> Result<(), Stop> {
        let Some((id, offset)) = self.check_access(pointer, bytes.into(), true)? else {
            self.memory.escape_pointer(value);
            self.memory.write_anywhere();
            return Ok(());
        };
        if self.memory.object(id).escaped {
            self.memory.escape_pointer(value);
        }
        self.memory.propagate_leak(id, value.object().as_slice());
        self.before_write(id, offset, bytes.into());
        match offset.as_known() {
            _ if self.memory.object(id).unstable => {}
            Some(offset) => self.write_at(id, offset, bytes, value),
            None => self.write_symbolic(id, offset, bytes, value),
        }
        Ok(())
    }

    /// Reads from an object whose access has been checked.
    pub(super) fn read(&mut self, id: ObjectId, offset: Value, bytes: u8) -> Value {
        match offset.as_known() {
            _ if self.memory.object(id).unstable => self.unknown_in(id, u32::from(bytes) * 8),
            Some(offset) => self.read_at(id, offset, bytes),
            None => self.read_symbolic(id, offset, bytes),
        }
    }

    /// An unknown for something that replay has forgotten of an object.
    pub(super) fn unknown_in(&mut self, id: ObjectId, width: u32) -> Value {
        let value = self.unknown(width);
        self.memory.journal_read(id, SymbolicArray::ANONYMOUS, value.symbol());
        value
    }

    pub(super) fn read_at(&mut self, id: ObjectId, offset: u64, bytes: u8) -> Value {
        let mut cells = SmallVec::<[Cell; 16]>::new();
        self.memory.read_cells(id, offset, bytes.into(), |cell| cells.push(cell));
        if let Some(value) = self.whole_value(&cells) {
            return value;
        }
        self.resolve_pointer_cells(id, offset, &mut cells);
        if let Some(value) = self.whole_value(&cells) {
            return value;
        }
        if self.is_out_of_terms() {
            cells.iter().for_each(|&cell| {
                self.memory.pointee(cell).into_iter().for_each(|pointee| self.memory.escape(pointee))
            });
            return Value::ANY;
        }
        self.resolve_unknown_cells(id, offset, &mut cells);
        if let Some(value) = self.whole_value(&cells) {
            return value;
        }
        let pieces: SmallVec<[Term; 16]> = cells.iter().map(|&cell| self.byte_term(cell)).collect();
        let joined = pieces.into_iter().reduce(|low, high| self.solver.concat(high, low));
        joined.map_or(Value::ANY, |term| self.value(term))
    }

    /// The value that the cells hold, if it is known or was stored in one piece.
    pub(super) fn whole_value(&mut self, cells: &[Cell]) -> Option<Value> {
        let byte = |cell: &Cell| match *cell {
            Cell::Known(byte) | Cell::Pointer { byte, .. } => byte,
            _ => 0,
        };
        let bits = cells.iter().rev().fold(0, |high, cell| high << 8 | u128::from(byte(cell)));
        let width = cells.len() as u32 * 8;
        let all = |expected: &dyn Fn(u8, u8) -> Cell| {
            (0..).zip(cells).all(|(position, cell)| *cell == expected(position, byte(cell)))
        };
        match cells[0] {
            Cell::Known(_) => all(&|_, byte| Cell::Known(byte)).then(|| self.bits(bits, width)),
            Cell::Term { term, .. } => (self.solver.width(term) == width
                && all(&|position, _| Cell::Term { term, position }))
            .then(|| self.value(term)),
            Cell::Pointer { object, .. } => (width == 64
                && all(&|position, byte| Cell::Pointer { object, position, byte }))
            .then(|| Value::pointer(object, bits as u64)),
            Cell::SymbolicPointer { number, .. } => (width == 64
                && all(&|position, _| Cell::SymbolicPointer { number, position }))
            .then(|| self.simplify(self.memory.stored_pointers[number as usize])),
            Cell::Unknown(_) => None,
        }
    }

    /// Turns each part of a pointer into a known byte, if the pointer's address is known and all of it is still there.
    fn resolve_pointer_cells(&mut self, id: ObjectId, offset: u64, cells: &mut [Cell]) {
        for (at, cell) in (0..).map(|index| offset.wrapping_add(index)).zip(cells) {
            let Cell::Pointer { object, position, .. } = *cell else { continue };
            let (start, pointee) = (at.wrapping_sub(position.into()), self.memory.object(object));
            // An annotation lets nothing escape, so its number must lead back to the object by itself. Code has no
            // bytes to lead to.
            if !(pointee.is_indexed || self.memory.is_recorded_function(Value::pointer(object, 0)))
                || pointee.has_split_pointers
                || start > at
                || !self.memory.object(id).contains(start, 8)
            {
                continue;
            }
            let mut word = SmallVec::<[Cell; 8]>::new();
            self.memory.read_cells(id, start, 8, |cell| word.push(cell));
            if let Some(address) = self.whole_value(&word).and_then(|pointer| self.memory.known_number(pointer)) {
                self.memory.escape(object);
                *cell = Cell::Known((address >> (position * 8)) as u8);
            }
        }
    }

    /// Gives the unknown cells terms and writes those back, so that a second read agrees with the first.
    fn resolve_unknown_cells(&mut self, id: ObjectId, offset: u64, cells: &mut [Cell]) {
        for index in 0..cells.len() {
            let Cell::Unknown(array) = cells[index] else { continue };
            let run = cells[index..].iter().take_while(|&&cell| cell == Cell::Unknown(array)).count() as u8;
            let (term, first) = self.memory.arrays.resolve(self.solver, array, offset.wrapping_add(index as u64), run);
            self.note_origin(id, array, term);
            self.memory.journal_read(id, array, Some(term));
            self.note_reloaded_word(id, term);
            let positions = first..(self.solver.width(term) / 8) as u8;
            for (cell, position) in cells[index..].iter_mut().zip(positions).take(run.into()) {
                *cell = Cell::Term { term, position };
            }
            if array != SymbolicArray::CONTENDED {
                let resolved = usize::from(run).min((self.solver.width(term) / 8) as usize - usize::from(first));
                self.memory.write_cells(id, offset.wrapping_add(index as u64), &cells[index..index + resolved]);
            }
        }
    }

    fn byte_term(&mut self, cell: Cell) -> Term {
        let (whole, position) = match cell {
            Cell::Known(byte) => return self.solver.constant(8, byte.into()),
            Cell::Term { term, position } => (term, position),
            Cell::SymbolicPointer { number, position } => {
                let number = self.number(self.memory.stored_pointers[number as usize]);
                (self.term(number, 64), position)
            }
            // The rest of the offset may have been overwritten, and with it the carry into this byte.
            Cell::Pointer { object, .. } => {
                self.memory.escape(object);
                let byte = self.solver.unknown(8);
                self.pointer_bytes.insert(byte, cell);
                return byte;
            }
            Cell::Unknown(_) => return self.solver.unknown(8),
        };
        self.solver.extract(whole, u32::from(position) * 8, 8)
    }

    pub(super) fn write_at(&mut self, id: ObjectId, offset: u64, bytes: u8, value: Value) {
        if let Some(&cell) = value.symbol().filter(|_| bytes == 1).and_then(|term| self.pointer_bytes.get(&term)) {
            self.memory.pointee(cell).into_iter().for_each(|it| self.memory.object_mut(it).has_split_pointers = true);
            return self.memory.write_cells(id, offset, &[cell]);
        }
        let mut value = self.simplify(value);
        if value.object().is_some()
            && value.as_exact().is_none()
            && self.memory.stored_pointers.len() >= MAX_STORED_POINTERS
        {
            value = self.number(value);
        }
        let (bits, number) = (self.known_bits(value), self.memory.stored_pointers.len() as u32);
        let cell = |position: u8| match (bits, value.object(), value.as_exact(), value.symbol()) {
            (Some(bits), ..) => Cell::Known((bits >> (position * 8)) as u8),
            (_, _, Some((object, offset)), _) => {
                Cell::Pointer { object, position, byte: (offset >> (position * 8)) as u8 }
            }
            (_, Some(_), ..) => Cell::SymbolicPointer { number, position },
            (.., Some(term)) => Cell::Term { term, position },
            _ => Cell::Unknown(SymbolicArray::ANONYMOUS),
        };
        let cells: SmallVec<[Cell; 16]> = (0..bytes).map(cell).collect();
        if matches!(cells[0], Cell::SymbolicPointer { .. }) {
            self.memory.stored_pointers.push(value);
        }
        self.memory.object_mut(id).holds_pointers |= value.object().is_some();
        self.memory.write_cells(id, offset, &cells);
    }
}
