//! The symbolic state of a thread: memory, and the path condition that the solver holds.
//!
//! What needs both is here: arithmetic, and every access whose pointer, length or bytes may be unknown.

mod access;
mod aliasing;
mod arithmetic;
mod atomics;
mod bulk;
mod copied;
mod early_reads;
mod escape;
mod heap;
mod initialised;
mod inspect;
mod lazy_pointers;
mod leaked_addresses;
#[cfg(test)]
mod model_tests;
mod observed;
mod overlap;
mod protection;
mod provenance;
mod required_ranges;
mod symbolic_offsets;

use retrocheck_program::ir::Program;
use retrocheck_solver::{Solver, TableId, Term};
use rustc_hash::FxHashMap;

use self::symbolic_offsets::{Candidates, Stride};
use crate::float::FloatMode;
use crate::memory::page::Cell;
use crate::memory::{HandlerWrites, Memory, Past};
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

pub use self::aliasing::{AliasExtent, Aliasing};
pub(crate) use self::arithmetic::{MAX_OFFSET, known_binary, known_compare};
pub use self::lazy_pointers::LazyPointers;
pub use self::required_ranges::{InputOrigin, RequiredRange, RequiredRanges};

/// Replay makes no more terms than this in a run, which bounds its memory.
pub const MAX_TERMS: usize = 12_000_000;

pub struct State<'a> {
    pub memory: Memory<'a>,
    pub solver: &'a mut Solver,
    /// Past this many, no more terms are made. It must not rise once it has been passed.
    pub max_terms: usize,
    /// Whether decisions are added to the path condition. `explain` leaves some out, to learn which ones matter.
    pub heeds_decisions: bool,
    /// How many decisions were on values that the path had not settled.
    pub open_decisions: u64,
    pub(crate) float_mode: FloatMode,

    /// Maps a term to the pointer that it is the address of. It gains an entry when a pointer is cast to a number, and
    /// when a number is first used as a pointer.
    provenance: FxHashMap<Term, Value>,
    /// Maps a term that is either null or a pointer's address to that pointer.
    nullable: FxHashMap<Term, Value>,
    /// Maps the term for `to - from`, where `from` points into a freed block, to `(from, to)`. See `distance_moved`.
    moves: FxHashMap<Term, (Value, Value)>,
    /// The cell that each byte of a pointer was read from, for programs that copy byte by byte.
    pointer_bytes: FxHashMap<Term, Cell>,
    /// For each offset that was made by indexing, the values that it can take.
    strides: FxHashMap<Term, Stride>,
    /// Caches the solver's table for reads of so many bytes from a constant, with the offset of its first entry.
    constant_tables: FxHashMap<(ObjectId, Candidates, u8), Option<(TableId, u64)>>,

    early_reads: early_reads::EarlyReads,
    /// `Some` in a replay that looks for races, where a value may be wrong until they are found. It counts the
    /// contradictions and memory errors that replay has passed over.
    pub(crate) tolerated_faults: Option<u64>,
    // These three are empty in the replay of a run, and serve a machine that makes up its inputs.
    pub lazy_pointers: LazyPointers,
    pub required: RequiredRanges,
    pub aliasing: Aliasing,
}

impl<'a> State<'a> {
    /// At the start of a stream. `handlers` is what signal handlers may change at any moment.
    pub fn new(program: &'a Program, solver: &'a mut Solver, past: Past, handlers: &HandlerWrites) -> Self {
        Self {
            memory: Memory::new(program, past, handlers),
            solver,
            max_terms: MAX_TERMS,
            heeds_decisions: true,
            open_decisions: 0,
            float_mode: FloatMode::default(),
            provenance: FxHashMap::default(),
            nullable: FxHashMap::default(),
            moves: FxHashMap::default(),
            pointer_bytes: FxHashMap::default(),
            strides: FxHashMap::default(),
            constant_tables: FxHashMap::default(),
            early_reads: Default::default(),
            tolerated_faults: None,
            lazy_pointers: LazyPointers::default(),
            required: RequiredRanges::default(),
            aliasing: Aliasing::default(),
        }
    }

    /// Gives the fault back, unless this replay passes over such.
    pub(crate) fn tolerate(&mut self, fault: Stop) -> Result<(), Stop> {
        self.tolerated_faults.as_mut().map(|count| *count += 1).ok_or(fault)
    }

    /// Lets the numbers of dead objects be reused. `roots` are all the values that are held outside the state.
    #[cold]
    pub(crate) fn collect_garbage(&mut self, roots: impl Iterator<Item = Value>) -> Result<(), Stop> {
        let is_alive = |id| self.memory.object(id).alive;
        for pointers in [&mut self.provenance, &mut self.nullable] {
            pointers.retain(|_, pointer| pointer.object().is_some_and(is_alive));
        }
        self.constant_tables.retain(|&(id, ..), _| is_alive(id));
        self.pointer_bytes.clear();
        self.moves.clear();
        self.memory.collect_garbage(roots)
    }

    /// Ends the temporaries that an annotation has made.
    #[inline]
    pub(crate) fn end_visit(&mut self) {
        for &id in self.memory.temporaries().iter().filter(|&&id| self.memory.object(id).read_only) {
            self.constant_tables.retain(|&(owner, ..), _| owner != id);
        }
        self.memory.end_visit();
    }
}
