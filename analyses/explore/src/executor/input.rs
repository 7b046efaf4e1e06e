//! An input as the executor takes it: objects of known sizes and links, with symbolic values in them.

use retrocheck_replay::memory::Kind;
use retrocheck_replay::state::InputOrigin;
use retrocheck_replay::{ObjectId, State, Stop, Value};
use retrocheck_solver::Term;

/// The most bytes that the caller's block is taken to have on each side of an object.
const MAX_MARGIN: u128 = 1024;

#[derive(Clone, Default)]
pub struct SymbolicInput {
    /// Each becomes a block of the heap. The first is a list of pointers to the arguments.
    pub objects: Vec<InputObject>,
    /// Whether its links go in a circle, so that a walk along them may never end.
    pub has_cycle: bool,
    /// Whether ghost variables and the globals that the program can change start with unknown values, instead of their
    /// initial ones.
    pub has_any_globals: bool,
}

#[derive(Clone)]
pub struct InputObject {
    pub bytes: u64,
    /// The largest size that this object has in any input within the bound.
    pub max_bytes: u64,
    /// Only what its type requires, since a caller may pass a part of something larger.
    pub alignment: u32,
    /// True of an argument. What a pointer leads to may be uninitialised, as an output buffer is.
    pub is_initialised: bool,
    /// Objects of one class have compatible types, and other inputs cover their overlaps. `None` for an object that no
    /// pointer of the caller's leads to.
    pub alias_class: Option<usize>,
    /// A node of a linked structure is taken to be a block from `malloc`.
    pub is_node: bool,
    /// Whether it ends in a 0 only because it is a `char` array.
    pub is_string: bool,
    pub cells: Vec<InputCell>,
}

/// A scalar of up to 128 bits in an object. Only a free one may be a bit-field.
#[derive(Clone, Copy)]
pub struct InputCell {
    pub bit_offset: u64,
    pub bits: u32,
    pub content: CellContent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CellContent {
    /// Any value.
    Free,
    /// 0 or 1.
    Truth,
    Zero,
    /// An index into [`SymbolicInput::objects`], and an offset there.
    Pointer(usize, u64),
    /// A pointer whose target has not been chosen. A path that accesses it ends in [`super::PathEnd::NeedsPointer`].
    Lazy,
}

impl SymbolicInput {
    /// Allocates and fills the objects, and gives their ids. Adds the term of each free cell to `free`, in order.
    pub(super) fn build(&self, state: &mut State, free: &mut Vec<Term>) -> Result<Vec<ObjectId>, Stop> {
        let ids = Vec::from_iter(
            self.objects.iter().map(|it| state.memory.allocate(Kind::Heap, Some(it.bytes), it.alignment)),
        );
        state.aliasing.classes =
            self.objects.iter().zip(&ids).filter_map(|(it, id)| Some((id.0, it.alias_class?))).collect();
        for (object, &id) in self.objects.iter().zip(&ids).filter(|(object, _)| object.alias_class.is_some()) {
            let origin = InputOrigin {
                is_writable: state.solver.unknown(1),
                is_block: if object.is_node { Term::TRUE } else { state.solver.unknown(1) },
                margins: [(); 2].map(|()| state.solver.unknown_between(64, 0, MAX_MARGIN)),
                is_validity_asked: false,
                is_measured: false,
            };
            state.required.origins.insert(id, origin);
        }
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
            // An unknown global may point to any of the objects, apart from the first, which is the harness's own.
            ids[1..].iter().for_each(|&id| state.memory.escape(id));
        }
        state.lazy_pointers.locations = lazy;
        Ok(ids)
    }
}
