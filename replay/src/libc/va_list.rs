//! Taking arguments from a `va_list` as the x86-64 ABI lays it out, without changing it.

use crate::interpreter::{GENERAL_END, VECTOR_END};
use crate::state::State;
use crate::value::Value;

pub struct VaList {
    /// The offsets in the save area of the next general and vector register.
    general: u64,
    vector: u64,
    stack: Value,
    save_area: Value,
}

impl VaList {
    pub fn read(state: &State, list: Value) -> Option<Self> {
        let member = |offset, bytes| state.memory.fast_load(list, offset, bytes);
        let (general, vector) = (member(0, 4)?.as_known()?, member(4, 4)?.as_known()?);
        Some(Self { general, vector, stack: member(8, 8)?, save_area: member(16, 8)? })
    }

    /// The address of the next integer or pointer.
    pub fn next_word(&mut self) -> Option<Value> {
        if self.general >= GENERAL_END.into() {
            return self.next_on_stack();
        }
        self.general += 8;
        self.save_area.moved_exactly(self.general - 8)
    }

    /// The address of the next `double`.
    pub fn next_float(&mut self) -> Option<Value> {
        if self.vector >= VECTOR_END.into() {
            return self.next_on_stack();
        }
        self.vector += 16;
        self.save_area.moved_exactly(self.vector - 16)
    }

    fn next_on_stack(&mut self) -> Option<Value> {
        let next = self.stack.moved_exactly(8)?;
        Some(std::mem::replace(&mut self.stack, next))
    }

    /// A known integer or pointer of 32 or 64 bits, with that width.
    pub fn next_integer(&mut self, state: &State, width: u8) -> Option<(Value, u8)> {
        Some((state.memory.fast_load(self.next_word()?, 0, width / 8)?, width))
    }

    pub fn next_double(&mut self, state: &State) -> Option<(Value, u8)> {
        Some((state.memory.fast_load(self.next_float()?, 0, 8)?, 64))
    }
}
