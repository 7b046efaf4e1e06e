//! Blocks that library calls make, resize and replace.

use retrocheck_program::library::Quantity;

use super::fills::may_be_null;
use super::{Call, Failure};
use crate::memory::{Kind, NULL_PAGE};
use crate::state::State;
use crate::value::{ObjectId, Value};

/// What glibc's `malloc` gives. C promises it only to blocks that are large enough to need it.
const HEAP_ALIGNMENT: u64 = 16;

/// A new heap block, with the alignment that C promises for its size.
pub(super) fn block(state: &mut State, size: Option<u64>) -> ObjectId {
    let alignment = size.map_or(1, |size| 1 << size.clamp(1, HEAP_ALIGNMENT).ilog2());
    state.memory.allocate(Kind::Heap, size, alignment)
}

impl Call<'_> {
    /// The result of `realloc`.
    pub(super) fn resized(&self, state: &mut State, size: &Quantity) -> Result<Value, Failure> {
        let old = self.argument(0);
        if self.is_null()? {
            // glibc frees the block when it is asked for no bytes, and otherwise has left it alone.
            match (self.number(size)?, size) {
                (0, Quantity::Argument(_)) => state.free(old)?,
                // A product may be 0 because it overflowed.
                (0, _) => return Err(Failure::NotLogged),
                _ => {}
            }
            return Ok(Value::NULL);
        }
        let block = block(state, self.number(size).ok());
        match state.heap_block(old)? {
            Some(old) => state.move_contents(old, block)?,
            None if old.as_known().is_some_and(|address| address < NULL_PAGE) => {}
            None => state.havoc(Value::pointer(block, 0), u64::MAX)?,
        }
        state.free(old)?;
        Ok(Value::pointer(block, 0))
    }

    pub(super) fn allocate_into(&self, state: &mut State, slot: u8, size: &Quantity) -> Result<(), Failure> {
        if let size @ 1.. = self.number(size)? {
            let block = block(state, Some(size));
            state.store(self.argument(slot), 8, Value::pointer(block, 0))?;
        }
        Ok(())
    }

    pub(super) fn align(&self, state: &mut State, block: &Quantity, boundary: &Quantity) -> Result<(), Failure> {
        let boundary = self.number(boundary).ok().and_then(|it| u32::try_from(it).ok());
        if let Some(boundary) = boundary.filter(|it| it.is_power_of_two())
            && let Some((block, 0)) = self.address(state, block)?.and_then(Value::as_exact)
        {
            state.memory.raise_alignment(block, boundary);
        }
        Ok(())
    }

    pub(super) fn extend(&self, state: &mut State) -> Result<(), Failure> {
        if let (Some(block), Ok(size)) = (state.heap_block(self.argument(0))?, self.number(&Quantity::Result)) {
            state.memory.extend(block, size);
        }
        Ok(())
    }

    /// The buffer of `getdelim`. It is replaced only by a larger one, so the same capacity means the same buffer.
    pub(super) fn grow_line(&self, state: &mut State) -> Result<(), Failure> {
        let (line, capacity) = (self.argument(0), self.argument(1));
        let is_null = self.number(&Quantity::Argument(0).load(8).is_zero())? != 0;
        let size = self.number(&Quantity::Argument(1).load(8))?;
        if [line, capacity].into_iter().any(|it| it == Value::NULL || may_be_null(state, it)) {
            return Err(Failure::NotLogged);
        }
        let (old, old_size) = (state.load(line, 8)?, state.load(capacity, 8)?);
        match old_size.as_known() {
            _ if is_null || old == Value::NULL => {}
            _ if may_be_null(state, old) => return Err(Failure::NotLogged),
            Some(old_size) if old_size == size => return Ok(()),
            // With a capacity of 0, releases of glibc differ in whether they free the old buffer.
            Some(1..) => state.free(old)?,
            _ => return Err(Failure::NotLogged),
        }
        let new = if is_null { Value::NULL } else { Value::pointer(block(state, Some(size)), 0) };
        state.store(line, 8, new)?;
        Ok(state.store(capacity, 8, Value::known(size))?)
    }
}
