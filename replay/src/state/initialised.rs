//! Which of the terms in memory stand for bytes that were never written. See `memory/initialised.rs`.

use retrocheck_solver::Term;

use super::State;
use crate::memory::copied::DoubtfulCopies;
use crate::memory::page::Cell;
use crate::memory::versions::Version;
use crate::memory::{Kind, SymbolicArray};
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

impl State<'_> {
    /// Notes that the bytes of the object which hold this term may never have been written.
    pub fn doubt_initialisation(&mut self, id: ObjectId, term: Term) {
        if let Some(origins) = &mut self.memory.origins {
            origins.insert(term, (id, Some(self.solver.unknown(1))));
        }
    }

    /// Notes whether a term that was just made for bytes of that array stands for uninitialised ones.
    pub(super) fn note_origin(&mut self, id: ObjectId, array: SymbolicArray, term: Term) {
        let was_written = self.memory.was_written(id, id, array);
        let Some(origins) = &mut self.memory.origins else { return };
        match was_written {
            Some(true) => {}
            Some(false) => _ = origins.insert(term, (id, Some(Term::FALSE))),
            None => _ = origins.entry(term).or_insert_with(|| (id, Some(self.solver.unknown(1)))),
        }
    }

    /// `term` is about to replace these bytes, though the program writes them only where `is_written`.
    pub(super) fn note_possible_write(&mut self, id: ObjectId, offset: u64, bytes: u8, term: Term, is_written: Term) {
        let before = self.are_initialised(Version { id, holder: id }, offset, bytes.into());
        if let Some(origins) = self.memory.origins.as_mut().filter(|_| before != Term::TRUE) {
            origins.insert(term, (id, Some(self.solver.or(before, is_written))));
        }
    }

    /// Runs a write of `length` bytes that may really have skipped some, so those that were uninitialised may still be.
    pub(crate) fn write_partially(
        &mut self,
        pointer: Value,
        length: u64,
        write: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Some((id, start)) = self.tracked_run(pointer, length) else { return write(self) };
        let version = Version { id, holder: id };
        let doubtful: Vec<u64> = match self.are_initialised(version, start, length) {
            Term::TRUE => Vec::new(),
            _ => (start..start + length).filter(|&at| self.are_initialised(version, at, 1) != Term::TRUE).collect(),
        };
        write(self)?;
        for run in doubtful.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(8)) {
            if self.is_out_of_terms() {
                self.memory.object_mut(id).maybe_uninitialised = true;
                self.memory.havoc_range(id, run[0], start + length);
                break;
            }
            // Only a term has an origin, so a value that the trace gave becomes one that is pinned to it.
            let (value, width) = (self.read_at(id, run[0], run.len() as u8), run.len() as u32 * 8);
            let term = self.solver.unknown(width);
            if let Some(bits) = value.as_known() {
                self.assume_equal(Value::of(term), bits.into(), width)?;
            }
            self.memory.origins.get_or_insert_default().insert(term, (id, None));
            let cells: Vec<Cell> = (0..run.len() as u8).map(|position| Cell::Term { term, position }).collect();
            self.memory.write_cells(id, run[0], &cells);
        }
        Ok(())
    }

    /// Where a run of bytes is, if replay keeps track of which of them are initialised.
    pub(crate) fn tracked_run(&mut self, pointer: Value, length: u64) -> Option<(ObjectId, u64)> {
        self.memory.origins.as_ref()?;
        let (id, start) = self.with_provenance(pointer).as_exact()?;
        let object = self.memory.object(id);
        let is_there = object.alive && !object.unstable && object.contains(start, length);
        let is_tracked = matches!(object.kind, Kind::Stack | Kind::Heap)
            || (object.kind == Kind::Static && self.memory.may_hide_uninitialised(id, id));
        (is_there && is_tracked && start.checked_add(length).is_some()).then_some((id, start))
    }

    /// The condition that all these bytes have been written. They must be inside a live object.
    pub fn are_initialised(&mut self, version: Version, offset: u64, length: u64) -> Term {
        let object = self.memory.object(version.holder);
        if object.unstable || self.memory.may_be_gone(version) {
            return if self.memory.may_hide_uninitialised(version.id, version.holder) {
                self.solver.unknown(1)
            } else {
                Term::TRUE
            };
        }
        let copies = object.doubtful_copies;
        // The cells that may be uninitialised, each with the length of its run.
        let mut doubtful: Vec<(Cell, u32)> = Vec::new();
        self.memory.read_cells(version.holder, offset, length, |cell| {
            let cell = if let Cell::Term { term, .. } = cell { Cell::Term { term, position: 0 } } else { cell };
            match doubtful.last_mut() {
                Some((last, count)) if *last == cell => *count = count.saturating_add(1),
                _ if matches!(cell, Cell::Unknown(_) | Cell::Term { .. }) => doubtful.push((cell, 1)),
                _ => {}
            }
        });
        let mut all = Term::TRUE;
        for (cell, count) in doubtful {
            let known = match cell {
                Cell::Unknown(array) => self.memory.was_written(version.id, version.holder, array),
                Cell::Term { .. } if copies == DoubtfulCopies::Rough => None,
                Cell::Term { term, .. } => match self.memory.origins.as_ref().and_then(|origins| origins.get(&term)) {
                    Some((_, None)) => None,
                    Some(&(id, Some(truth))) if id == version.id || id == version.holder => {
                        // A part may have been written though the whole was not.
                        let is_part = truth != Term::FALSE && count < self.solver.width(term) / 8;
                        let part_is_written = if is_part { self.solver.unknown(1) } else { Term::FALSE };
                        let is_written = self.solver.or(truth, part_is_written);
                        all = self.solver.and(all, is_written);
                        continue;
                    }
                    // An assignment writes its target whatever the source was, but a copy or `realloc` does not.
                    Some(&(_, Some(truth)))
                        if truth == Term::FALSE
                            || copies == DoubtfulCopies::Exact
                            || self.memory.object(version.id).kind == Kind::Heap =>
                    {
                        let is_assigned = self.solver.unknown(1);
                        let is_written = self.solver.or(truth, is_assigned);
                        all = self.solver.and(all, is_written);
                        continue;
                    }
                    _ => Some(true),
                },
                _ => Some(true),
            };
            match known {
                Some(true) => {}
                Some(false) => return Term::FALSE,
                None => {
                    let unknown = self.solver.unknown(1);
                    all = self.solver.and(all, unknown);
                }
            }
        }
        all
    }
}
