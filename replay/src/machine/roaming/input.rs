//! Objects of known sizes and links, with unknown values in them.

use retrocheck_solver::Term;

use crate::memory::{Kind, Memory};
use crate::reason::Stop;
use crate::values::Value;

/// What `malloc` gives.
const ALIGNMENT: u32 = 16;

#[derive(Clone, Default)]
pub struct Input {
    /// Each is a block of the heap.
    pub objects: Vec<InputObject>,
}

#[derive(Clone)]
pub struct InputObject {
    pub bytes: u64,
    pub cells: Vec<Cell>,
}

/// A scalar of up to 128 bits. Only a free one may be a bit-field.
#[derive(Clone, Copy)]
pub struct Cell {
    pub bit_offset: u64,
    pub bits: u32,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Free,
    /// Free to be 0 or 1.
    Truth,
    Zero,
    /// An index into [`Input::objects`].
    Pointer(usize),
}

impl Input {
    /// Gives the first object's address, and adds a term to `free` for each cell that is.
    pub(super) fn build(&self, memory: &mut Memory, free: &mut Vec<Term>) -> Result<Value, Stop> {
        let ids = Vec::from_iter(self.objects.iter().map(|it| memory.allocate(Kind::Heap, Some(it.bytes), ALIGNMENT)));
        for (object, &id) in self.objects.iter().zip(&ids).filter(|(object, _)| object.bytes > 0) {
            memory.write_unknown(Value::pointer(id, 0), object.bytes, false)?;
            for &Cell { bit_offset, bits, content } in &object.cells {
                let (at, shift) = (Value::pointer(id, bit_offset / 8), (bit_offset % 8) as u32);
                let bytes = (shift + bits).div_ceil(8) as u8;
                match content {
                    Content::Zero => memory.set(at, Value::known(0), Value::known(bytes.into()))?,
                    Content::Pointer(target) => memory.store(at, bytes, Value::pointer(ids[target], 0))?,
                    Content::Truth => {
                        let truth = memory.solver.unknown(1);
                        let byte = memory.resize(Value::of(truth), 1, 8, false);
                        memory.store(at, 1, byte)?;
                        free.push(truth);
                    }
                    Content::Free => {
                        let whole = memory.load(at, bytes)?;
                        let whole = memory.term(whole, u32::from(bytes) * 8);
                        free.push(memory.solver.extract(whole, shift, bits));
                    }
                }
            }
        }
        Ok(Value::pointer(ids[0], 0))
    }
}
