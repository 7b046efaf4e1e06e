//! Taking arguments from a `va_list` as the x86-64 ABI lays it out, without changing it.

use crate::machine::variadic::{GENERAL_END, VECTOR_END};
use crate::memory::Memory;
use crate::values::Value;

pub struct VaList {
    /// The offsets in the save area of the next general and vector register.
    general: u64,
    vector: u64,
    stack: Value,
    save_area: Value,
}

impl VaList {
    pub fn read(memory: &Memory, list: Value) -> Option<Self> {
        let member = |offset, bytes| memory.quick_load(list, offset, bytes);
        let (general, vector) = (member(0, 4)?.as_known()?, member(4, 4)?.as_known()?);
        Some(Self { general, vector, stack: member(8, 8)?, save_area: member(16, 8)? })
    }

    /// A known integer or pointer of 32 or 64 bits, with that width.
    pub fn next_integer(&mut self, memory: &Memory, width: u8) -> Option<(Value, u8)> {
        if self.general >= GENERAL_END.into() {
            return self.next_on_stack(memory, width);
        }
        self.general += 8;
        Some((memory.quick_load(self.save_area, self.general - 8, width / 8)?, width))
    }

    pub fn next_double(&mut self, memory: &Memory) -> Option<(Value, u8)> {
        if self.vector >= VECTOR_END.into() {
            return self.next_on_stack(memory, 64);
        }
        self.vector += 16;
        Some((memory.quick_load(self.save_area, self.vector - 16, 8)?, 64))
    }

    fn next_on_stack(&mut self, memory: &Memory, width: u8) -> Option<(Value, u8)> {
        let value = memory.quick_load(self.stack, 0, width / 8)?;
        self.stack = self.stack.moved_exactly(8)?;
        Some((value, width))
    }
}
