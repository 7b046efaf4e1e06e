//! Objects of known sizes and links, with unknown values in them.

use retrocheck_replay::memory::Kind;
use retrocheck_replay::{ObjectId, State, Stop, Value};
use retrocheck_solver::Term;

#[derive(Clone, Default)]
pub struct SymbolicInput {
    /// Each is a block of the heap.
    pub objects: Vec<InputObject>,
    /// Whether its links go in a circle, so that a walk along them may never end.
    pub has_cycle: bool,
    /// Whether the globals that the program can change, and the ghost ones, have unknown values, and not their first.
    pub has_any_globals: bool,
}

#[derive(Clone)]
pub struct InputObject {
    pub bytes: u64,
    /// The most that any input within the bound has in its place.
    pub max_bytes: u64,
    /// Only what its type demands, since a caller may pass a part of something larger.
    pub alignment: u32,
    /// A parameter is. What a pointer leads to may be there only to be written.
    pub is_initialised: bool,
    /// Objects of one kind overlap in other inputs. `None` if no pointer of the caller's leads to it.
    pub alias_class: Option<usize>,
    pub cells: Vec<InputCell>,
}

/// A scalar of up to 128 bits. Only a free one may be a bit-field.
#[derive(Clone, Copy)]
pub struct InputCell {
    pub bit_offset: u64,
    pub bits: u32,
    pub content: CellContent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CellContent {
    Free,
    /// Free to be 0 or 1.
    Truth,
    Zero,
    /// An index into [`SymbolicInput::objects`], and an offset there.
    Pointer(usize, u64),
    /// A pointer whose target has not been chosen. A path that accesses it ends in [`super::PathEnd::NeedsPointer`].
    Lazy,
}

impl SymbolicInput {
    /// Gives the objects, and adds a term to `free` for each cell that is.
    pub(super) fn build(&self, state: &mut State, free: &mut Vec<Term>) -> Result<Vec<ObjectId>, Stop> {
        let ids = Vec::from_iter(
            self.objects.iter().map(|it| state.memory.allocate(Kind::Heap, Some(it.bytes), it.alignment)),
        );
        state.aliasing.classes =
            self.objects.iter().zip(&ids).filter_map(|(it, id)| Some((id.0, it.alias_class?))).collect();
        let mut lazy = Vec::new();
        for (object, &id) in self.objects.iter().zip(&ids).filter(|(object, _)| object.bytes > 0) {
            match object.is_initialised {
                true => state.write_unknown(Value::pointer(id, 0), object.bytes, false)?,
                false => state.memory.fill_maybe_uninitialised(id),
            }
            for &InputCell { bit_offset, bits, content } in &object.cells {
                let (at, shift) = (Value::pointer(id, bit_offset / 8), (bit_offset % 8) as u32);
                let bytes = (shift + bits).div_ceil(8) as u8;
                match content {
                    CellContent::Zero => state.fill(at, Value::known(0), Value::known(bytes.into()))?,
                    CellContent::Pointer(target, offset) => {
                        state.store(at, bytes, Value::pointer(ids[target], offset))?
                    }
                    CellContent::Lazy => lazy.push((id, bit_offset / 8)),
                    CellContent::Truth => {
                        let truth = state.solver.unknown(1);
                        let byte = state.resize(Value::of(truth), 1, 8, false);
                        state.store(at, 1, byte)?;
                        if !object.is_initialised {
                            let term = state.term(byte, 8);
                            state.doubt_initialisation(id, term);
                        }
                        free.push(truth);
                    }
                    CellContent::Free => {
                        let whole = state.load(at, bytes)?;
                        let whole = state.term(whole, u32::from(bytes) * 8);
                        free.push(state.solver.extract(whole, shift, bits));
                    }
                }
            }
        }
        if self.has_any_globals {
            state.memory.forget_changeable_globals();
            // A global may point to one of them. The first is only the list of parameters.
            ids[1..].iter().for_each(|&id| state.memory.escape(id));
        }
        state.lazy_pointers.locations = lazy;
        Ok(ids)
    }
}
