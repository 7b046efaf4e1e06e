//! Reads and writes at an offset that the path has not fixed.

use num_integer::Integer;
use retrocheck_program::ir::IntOperator;
use retrocheck_solver::{Comparison, TableId};

use super::State;
use crate::memory::page::PAGE_BYTES;
use crate::stop::Loss;
use crate::value::{ObjectId, Value};

/// A read is a choice among up to this many places, and a write changes up to this many.
const MAX_CHOICES: u64 = 64;
/// The most entries of a lookup table for reads from a constant.
const MAX_CONSTANT_TABLE_ENTRIES: u64 = 4096;
/// The same for a writable object, whose table is built anew for each read.
const MAX_TABLE_ENTRIES: u64 = 256;
const MAX_RECENT: usize = 8;

/// An offset is `remainder` more than a multiple of `step`, since it was made by indexing.
#[derive(Clone, Copy)]
pub struct Stride {
    pub(super) step: u64,
    pub(super) remainder: u64,
}

/// The offsets inside an object that an access may be at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Candidates {
    first: u64,
    step: u64,
    count: u64,
    /// Whether it is certainly at one of them.
    exhaustive: bool,
}

impl Candidates {
    fn offsets(self) -> impl DoubleEndedIterator<Item = u64> {
        (0..self.count).map(move |index| self.first + index * self.step)
    }
}

impl State<'_> {
    pub(super) fn stride(&self, offset: Value) -> Stride {
        match (offset.as_known(), offset.symbol()) {
            (Some(remainder), _) => Stride { step: 0, remainder },
            (_, term) => {
                term.and_then(|term| self.strides.get(&term).copied()).unwrap_or(Stride { step: 1, remainder: 0 })
            }
        }
    }

    /// Notes that `sum` is `base + index * scale`.
    pub(crate) fn note_stride(&mut self, base: Value, index: Value, scale: u64, sum: Value) {
        let (Some(term), base) = (sum.symbol(), self.stride(base)) else { return };
        let (step, added) =
            index.as_known().map_or((base.step.gcd(&scale), 0), |it| (base.step, it.wrapping_mul(scale)));
        if step > 1 {
            let remainder =
                (i128::from(base.remainder as i64) + i128::from(added as i64)).rem_euclid(step.into()) as u64;
            self.strides.insert(term, Stride { step, remainder });
        }
    }

    /// The offsets that an access may be at, by its bounds and stride. `None` where they cannot be counted.
    fn candidates(&self, id: ObjectId, offset: Value, bytes: u8) -> Option<Candidates> {
        let ((low, high), Stride { step, remainder }) = (self.bounds(offset), self.stride(offset));
        let last = self.memory.object(id).size.map_or(high, |size| high.min(size - u64::from(bytes)));
        let first = low.checked_add((remainder + step - low % step) % step)?;
        let count = (last.checked_sub(first)? / step).checked_add(1)?;
        Some(Candidates { first, step, count, exhaustive: last == high })
    }

    pub(super) fn read_symbolic(&mut self, id: ObjectId, offset: Value, bytes: u8) -> Value {
        let is_same_place = |(term, size, _): &&(_, u8, Value)| Some(*term) == offset.symbol() && *size == bytes;
        if let Some(&(.., value)) = self.memory.object(id).recent.iter().find(is_same_place)
            && !self.memory.is_touched(id)
        {
            return self.simplify(value);
        }
        let candidates = self.candidates(id, offset, bytes).filter(|_| !self.is_out_of_terms());
        let value = match candidates {
            Some(candidates) if let Some(value) = self.look_up(id, offset, candidates, bytes) => value,
            Some(candidates) if candidates.count <= MAX_CHOICES => self.choose(id, offset, candidates, bytes),
            _ => {
                self.escape_bytes(offset.within(id), bytes.into());
                self.unknown(u32::from(bytes) * 8)
            }
        };
        self.remember(id, offset, bytes, value);
        value
    }

    /// Caches an access, so that the next read at the same symbolic offset gives the same value.
    fn remember(&mut self, id: ObjectId, offset: Value, bytes: u8, value: Value) {
        // The program must not get a pointer's number from here while its object has not escaped.
        let is_sound = !self.memory.object(id).unstable
            && !self.memory.is_touched(id)
            && !self.memory.temporaries.has_lost_pointer;
        let Some(term) = offset.symbol().filter(|_| is_sound) else { return };
        self.memory.materialise(id);
        let object = self.memory.object_mut(id);
        if object.recent.len() == MAX_RECENT {
            object.recent.remove(0);
        }
        object.recent.push((term, bytes, value));
        object.allows_fast_store = false;
    }

    /// Reads as an if-then-else chain over the candidates.
    fn choose(&mut self, id: ObjectId, offset: Value, candidates: Candidates, bytes: u8) -> Value {
        let elsewhere = (!candidates.exhaustive).then(|| self.unknown(u32::from(bytes) * 8));
        let chosen = candidates.offsets().rev().fold(elsewhere, |later, at| {
            let (is_here, here) =
                (self.relate(Comparison::Eq, offset, Value::known(at), 64), self.read_stable(id, at, bytes));
            Some(later.map_or(here, |later| self.select(is_here, here, later, bytes * 8)))
        });
        chosen.unwrap_or(Value::ANY)
    }

    /// Reads one candidate. An earlier choice among pointers may have let this object escape and so made it unstable.
    fn read_stable(&mut self, id: ObjectId, offset: u64, bytes: u8) -> Value {
        if self.memory.object(id).unstable { Value::ANY } else { self.read_at(id, offset, bytes) }
    }

    /// A read from a table of known numbers.
    fn look_up(&mut self, id: ObjectId, offset: Value, candidates: Candidates, bytes: u8) -> Option<Value> {
        // A short chain of choices is easier on the solver than a division.
        if bytes > 8 || (candidates.count <= MAX_CHOICES && !candidates.step.is_power_of_two()) {
            return None;
        }
        let key = (id, candidates, bytes);
        let (table, first) = match self.constant_tables.get(&key) {
            Some(&known) => known?,
            None if self.memory.object(id).read_only => {
                let table = self.tabulate(id, candidates, bytes, MAX_CONSTANT_TABLE_ENTRIES);
                self.constant_tables.extend((!self.memory.temporaries.has_lost_pointer).then_some((key, table)));
                table?
            }
            None => self.tabulate(id, candidates, bytes, MAX_TABLE_ENTRIES)?,
        };
        let distance = self.binary(IntOperator::Sub, offset, Value::known(first), 64);
        let index = self.binary(IntOperator::UDiv, distance, Value::known(candidates.step), 64);
        Some(self.derive([(index, 64)], |solver, [index]| solver.lookup(table, index)))
    }

    /// A table of the known numbers at the candidates, and the offset of its first entry. Where there are too many
    /// to choose among, the longest run of known ones is better than nothing.
    fn tabulate(&mut self, id: ObjectId, candidates: Candidates, bytes: u8, longest: u64) -> Option<(TableId, u64)> {
        (candidates.count <= longest).then_some(())?;
        let entries: Vec<(u64, Option<u64>)> =
            candidates.offsets().map(|at| (at, self.known_at(id, at, bytes))).collect();
        let run = entries.split(|(_, entry)| entry.is_none()).max_by_key(|run| run.len())?;
        if run.len() < entries.len() {
            (candidates.count > MAX_CHOICES && run.len() > entries.len() / 4).then_some(())?;
            self.memory.escape_range(id, candidates.first, candidates.first + candidates.count * candidates.step + 8);
        }
        let numbers: Vec<u64> = run.iter().filter_map(|&(_, entry)| entry).collect();
        Some((self.solver.table(u32::from(bytes) * 8, &numbers), run.first()?.0))
    }

    fn known_at(&mut self, id: ObjectId, offset: u64, bytes: u8) -> Option<u64> {
        let read = |state: &Self| state.memory.fast_load(Value::pointer(id, offset), 0, bytes);
        let value = read(self).or_else(|| {
            self.memory.page(id, offset / PAGE_BYTES);
            read(self)
        });
        value?.as_known()
    }

    pub(super) fn write_symbolic(&mut self, id: ObjectId, offset: Value, bytes: u8, value: Value) {
        self.memory.escape_pointer(value);
        match self.candidates(id, offset, bytes).filter(|it| it.count <= MAX_CHOICES && !self.is_out_of_terms()) {
            Some(candidates) => {
                for at in candidates.offsets() {
                    let (is_here, old) =
                        (self.relate(Comparison::Eq, offset, Value::known(at), 64), self.read_stable(id, at, bytes));
                    let new = self.select(is_here, value, old, bytes * 8);
                    if !self.memory.object(id).unstable {
                        if let Some(term) = new.symbol().filter(|_| self.memory.origins.is_some() && new != value) {
                            let is_here = self.term(is_here, 1);
                            self.note_possible_write(id, at, bytes, term, is_here);
                        }
                        self.write_at(id, at, bytes, new);
                    }
                }
            }
            None => {
                let (low, high) = self.bounds(offset);
                self.memory.loss = Some(Loss::LargeWrite);
                self.memory.havoc_range(id, low, high.saturating_add(bytes.into()));
            }
        }
        self.remember(id, offset, bytes, value);
    }
}
