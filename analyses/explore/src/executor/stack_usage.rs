//! How much of the stack the calls that are under way take, as in an unoptimised build.

use retrocheck_program::ir::{Class, Function, GlobalId, Op};
use retrocheck_replay::Value;
use rustc_hash::FxHashMap;

use super::Halt;

/// Linux gives a stack 8 MiB by default, and the callers and the library need some of them.
const MAX_BYTES: u64 = 7 << 20;
const MAX_VARIABLE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 10_000;
const OVERFLOW: Halt = Halt::Fault("may overflow the stack");

#[derive(Default)]
pub(super) struct StackUsage {
    /// For each call under way, the bytes of its frame and of all its callers' frames.
    totals: Vec<u64>,
    /// Each saved stack pointer, with the total to go back to when a variable-length array's scope ends.
    marks: Vec<(Value, u64)>,
    frame_sizes: FxHashMap<GlobalId, u64>,
}

/// Estimates a frame. Each variable counts for the whole call, whatever its scope. An `alloca` is added when it runs.
fn frame_size(function: &Function) -> u64 {
    let variables = function.code.iter().filter_map(|op| match op {
        Op::BeginLifetime { variable, size, .. } => Some((*variable, u64::from(*size))),
        _ => None,
    });
    let copies = function.parameters.iter().filter(|it| it.class == Class::Copied).map(|it| u64::from(it.size));
    let scalars = 16 + 8 * function.locals.len() as u64;
    scalars + FxHashMap::from_iter(variables).into_values().chain(copies).sum::<u64>()
}

impl StackUsage {
    /// Adds a call's frame. `depth` is the number of calls under way, this one included.
    pub fn enter(&mut self, function: &Function, depth: usize) -> Result<(), Halt> {
        let bytes = *self.frame_sizes.entry(function.address).or_insert_with(|| frame_size(function));
        self.totals.push(self.total());
        if depth > MAX_DEPTH { Err(OVERFLOW) } else { self.set_total(self.total() + bytes) }
    }

    pub fn leave(&mut self) {
        self.totals.pop();
    }

    /// Adds an `alloca` or a variable-length array. `None` stands for a size that overflowed.
    pub fn allocate(&mut self, bytes: Option<u64>) -> Result<(), Halt> {
        self.set_total(self.total() + bytes.filter(|&bytes| bytes <= MAX_VARIABLE_BYTES).ok_or(OVERFLOW)?)
    }

    pub fn save(&mut self, mark: Value) {
        self.marks.push((mark, self.total()));
    }

    pub fn restore(&mut self, mark: Value) -> Result<(), Halt> {
        let Some(position) = self.marks.iter().rposition(|(saved, _)| *saved == mark) else { return Ok(()) };
        let total = self.marks[position].1;
        self.marks.truncate(position);
        self.set_total(total)
    }

    fn total(&self) -> u64 {
        self.totals.last().copied().unwrap_or(0)
    }

    fn set_total(&mut self, bytes: u64) -> Result<(), Halt> {
        self.totals.pop();
        self.totals.push(bytes);
        if bytes > MAX_BYTES { Err(OVERFLOW) } else { Ok(()) }
    }
}
