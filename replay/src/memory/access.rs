//! Loading and storing scalars.

use retrocheck_solver::Term;
use smallvec::SmallVec;

use super::page::{Cell, LONGEST_CLIP, PAGE_BYTES, Page};
use super::{Fill, Memory, NULL_PAGE, ObjectId};
use crate::reason::{Loss, MemoryError, Stop};
use crate::values::Value;

const MOST_STORED_POINTERS: usize = 1 << 22;

/// Calls a page's method for a size that it has a fast form for.
macro_rules! sized {
    ($page:expr, $method:ident($($argument:expr),*), $bytes:expr) => {
        match $bytes {
            1 => $page.$method::<1>($($argument),*),
            2 => $page.$method::<2>($($argument),*),
            4 => $page.$method::<4>($($argument),*),
            8 => $page.$method::<8>($($argument),*),
            _ => None,
        }
    };
}

impl Page {
    #[inline(always)]
    pub(super) fn exact_value(&self, at: usize, bytes: u8) -> Option<Value> {
        let (number, object) = sized!(self, exact(at), bytes)?;
        Some(object.map_or(Value::known(number), |object| Value::pointer(object, number)))
    }
}

impl Memory<'_> {
    /// A load of a known number or pointer from a page that is there.
    #[inline(always)]
    pub fn quick_load(&self, pointer: Value, displacement: u64, bytes: u8) -> Option<Value> {
        let (id, offset) = pointer.as_exact()?;
        let offset = offset.wrapping_add(displacement);
        let page: &Page = self.object(id).pages.get((offset / PAGE_BYTES) as usize)?.as_ref()?;
        page.exact_value((offset % PAGE_BYTES) as usize, bytes)
    }

    /// Whether a load is allowed, and replay need not look closer to see that it can tell nothing of the value.
    #[inline]
    pub fn holds_nothing_known(&self, pointer: Value, displacement: u64, bytes: u8) -> bool {
        let Some(object) = pointer.object().map(|id| self.object(id)) else { return false };
        let Some((_, offset)) = pointer.as_exact() else {
            // A pointer that is read from there would have to escape.
            let is_plainly_alive = !object.maybe_freed && !object.freed_unless_null && !object.pages.is_empty();
            return pointer.is_any() && is_plainly_alive && !object.holds_pointers && object.contains(0, bytes.into());
        };
        let offset = offset.wrapping_add(displacement);
        let page = object.pages.get((offset / PAGE_BYTES) as usize).and_then(Option::as_ref);
        page.is_some_and(|page| page.is_unknown((offset % PAGE_BYTES) as usize, bytes.into()))
    }

    #[inline(always)]
    pub fn quick_store(&mut self, pointer: Value, displacement: u64, bytes: u8, value: Value) -> Option<()> {
        let (id, offset) = pointer.as_exact()?;
        let (offset, object) = (offset.wrapping_add(displacement), self.object_mut(id));
        if !object.plain || (value.object().is_some() && object.known_elsewhere) {
            return None;
        }
        object.holds_pointers |= value.object().is_some();
        let page = object.pages.get_mut((offset / PAGE_BYTES) as usize)?.as_mut()?;
        let at = (offset % PAGE_BYTES) as usize;
        match value.offset().as_known() {
            Some(number) => sized!(page, set_exact(at, number, value.object()), bytes),
            None if value == Value::ANY => sized!(page, set_anonymous(at), bytes),
            None => None,
        }
    }

    /// A short copy between pages that are there.
    pub(super) fn quick_copy(&mut self, to: Value, from: Value, length: Value) -> Option<()> {
        let length = length.as_known().filter(|&length| length <= LONGEST_CLIP as u64)? as usize;
        let ((target, at), (source, offset)) = (to.as_exact()?, from.as_exact()?);
        let page = self.object(source).pages.get((offset / PAGE_BYTES) as usize)?.as_ref()?;
        let clip = page.clip((offset % PAGE_BYTES) as usize, length)?;
        let object =
            Some(self.object_mut(target)).filter(|it| it.plain && !(clip.holds_pointers && it.known_elsewhere))?;
        object.holds_pointers |= clip.holds_pointers;
        object.pages.get_mut((at / PAGE_BYTES) as usize)?.as_mut()?.paste((at % PAGE_BYTES) as usize, &clip)
    }

    /// Checks an access by the program and gives its object and offset, or `None` if it could be anywhere.
    pub(super) fn reach(
        &mut self,
        pointer: Value,
        length: u64,
        writes: bool,
    ) -> Result<Option<(ObjectId, Value)>, Stop> {
        let pointer = self.anchor(pointer);
        let Some(id) = pointer.object() else {
            return if pointer.is_any() { Ok(None) } else { Err(MemoryError::Null.into()) };
        };
        let (object, (least, _)) = (self.object(id), self.bounds(pointer.offset()));
        match () {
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
        if std::mem::take(&mut self.object_mut(id).maybe_freed) {
            self.touch(id);
        }
        self.note_width(id, pointer.offset(), length);
        Ok(Some((id, pointer.offset())))
    }

    pub fn load(&mut self, pointer: Value, bytes: u8) -> Result<Value, Stop> {
        Ok(match self.reach(pointer, bytes.into(), false)? {
            Some((id, offset)) => self.read(id, offset, bytes),
            None => Value::ANY,
        })
    }

    /// A volatile or atomic load. Only a pointer that nobody else could have replaced is still known.
    pub fn load_shared(&mut self, pointer: Value, bytes: u8) -> Result<Option<Value>, Stop> {
        self.unsettle(pointer, bytes);
        let value = self.load(pointer, bytes)?;
        Ok(value.object().is_some_and(|id| self.is_placed(id)).then_some(value))
    }

    /// Forgets bytes that others may change without synchronising, if they can reach them.
    pub fn unsettle(&mut self, pointer: Value, bytes: u8) {
        let pointer = self.anchor(pointer);
        let Some(id) = pointer.object() else { return };
        let (object, (low, high)) = (self.object(id), self.bounds(pointer.offset()));
        if object.escaped && object.alive && !object.read_only {
            self.keep(id);
            self.history.note_unseen_write();
            self.object_mut(id).recent.clear();
            self.blur(id, low, high.saturating_add(bytes.into()));
        }
    }

    pub fn store(&mut self, pointer: Value, bytes: u8, value: Value) -> Result<(), Stop> {
        let Some((id, offset)) = self.reach(pointer, bytes.into(), true)? else {
            self.escape_pointer(value);
            self.write_anywhere();
            return Ok(());
        };
        if self.object(id).escaped {
            self.escape_pointer(value);
        }
        self.pass_on_hearsay(id, value.object().as_slice());
        self.before_write(id, offset, bytes.into());
        match offset.as_known() {
            _ if self.object(id).unstable => {}
            Some(offset) => self.write_at(id, offset, bytes, value),
            None => self.write_somewhere(id, offset, bytes, value),
        }
        Ok(())
    }

    pub(super) fn write_anywhere(&mut self) {
        self.loss = Some(Loss::UnknownPointer);
        self.heed_hearsay();
        self.note_unrecorded_writes();
    }

    pub(super) fn read(&mut self, id: ObjectId, offset: Value, bytes: u8) -> Value {
        match offset.as_known() {
            _ if self.object(id).unstable => self.unknown(u32::from(bytes) * 8),
            Some(offset) => self.read_at(id, offset, bytes),
            None => self.read_somewhere(id, offset, bytes),
        }
    }

    pub(super) fn read_at(&mut self, id: ObjectId, offset: u64, bytes: u8) -> Value {
        let mut cells = SmallVec::<[Cell; 16]>::new();
        self.read_cells(id, offset, bytes.into(), |cell| cells.push(cell));
        if let Some(value) = self.whole_value(&cells) {
            return value;
        }
        if self.is_spent() {
            cells.iter().for_each(|&cell| self.pointee(cell).into_iter().for_each(|pointee| self.escape(pointee)));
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
    fn whole_value(&mut self, cells: &[Cell]) -> Option<Value> {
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
            Cell::LoosePointer { number, .. } => (width == 64
                && all(&|position, _| Cell::LoosePointer { number, position }))
            .then(|| self.settle(self.stored_pointers[number as usize])),
            Cell::Unknown(_) => None,
        }
    }

    fn resolve_unknown_cells(&mut self, id: ObjectId, offset: u64, cells: &mut [Cell]) {
        let mut changed = false;
        for index in 0..cells.len() {
            let Cell::Unknown(fill) = cells[index] else { continue };
            let run = cells[index..].iter().take_while(|&&cell| cell == Cell::Unknown(fill)).count() as u8;
            let (term, first) = self.fills.resolve(self.solver, fill, offset.wrapping_add(index as u64), run);
            self.note_origin(id, fill, term);
            self.note_recalled(id, term);
            let positions = first..(self.solver.width(term) / 8) as u8;
            for (cell, position) in cells[index..].iter_mut().zip(positions).take(run.into()) {
                *cell = Cell::Term { term, position };
            }
            changed = true;
        }
        if changed {
            self.write_cells(id, offset, cells);
        }
    }

    fn byte_term(&mut self, cell: Cell) -> Term {
        let (whole, position) = match cell {
            Cell::Known(byte) => return self.solver.constant(8, byte.into()),
            Cell::Term { term, position } => (term, position),
            Cell::LoosePointer { number, position } => {
                let number = self.number(self.stored_pointers[number as usize]);
                (self.term(number, 64), position)
            }
            // The rest of the offset may have been overwritten, and with it the carry into this byte.
            Cell::Pointer { object, .. } => {
                self.escape(object);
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
            return self.write_cells(id, offset, &[cell]);
        }
        let mut value = self.settle(value);
        if value.object().is_some() && value.as_exact().is_none() && self.stored_pointers.len() >= MOST_STORED_POINTERS
        {
            value = self.number(value);
        }
        let (bits, number) = (self.known_bits(value), self.stored_pointers.len() as u32);
        let cell = |position: u8| match (bits, value.object(), value.as_exact(), value.symbol()) {
            (Some(bits), ..) => Cell::Known((bits >> (position * 8)) as u8),
            (_, _, Some((object, offset)), _) => {
                Cell::Pointer { object, position, byte: (offset >> (position * 8)) as u8 }
            }
            (_, Some(_), ..) => Cell::LoosePointer { number, position },
            (.., Some(term)) => Cell::Term { term, position },
            _ => Cell::Unknown(Fill::ANONYMOUS),
        };
        let cells: SmallVec<[Cell; 16]> = (0..bytes).map(cell).collect();
        if matches!(cells[0], Cell::LoosePointer { .. }) {
            self.stored_pointers.push(value);
        }
        self.object_mut(id).holds_pointers |= value.object().is_some();
        self.write_cells(id, offset, &cells);
    }
}
