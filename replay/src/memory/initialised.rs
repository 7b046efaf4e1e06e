//! Which bytes have ever been written, for `\initialized`.
//!
//! A byte that never was holds [`Fill::UNINITIALISED`], until it is read or forgotten. A read leaves a term, whose
//! origin is noted. Forgetting makes an object *vague* if it had such a byte, as memory from outside always is.

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::copied::DoubtfulCopies;
use super::object::Background;
use super::page::{Cell, PAGE_BYTES};
use super::views::View;
use super::{Fill, Kind, Memory, ObjectId};
use crate::reason::Stop;
use crate::values::Value;

/// A larger object is not searched for bytes that were never written.
const LARGEST_SEARCHED: u64 = 1 << 20;

/// For each term that may stand for bytes that were never written: where they are, and whether all of them were,
/// unless that is open for each.
pub type Origins = FxHashMap<Term, (ObjectId, Option<Term>)>;

impl Memory<'_> {
    /// To be called before replay begins, if anything will ask.
    pub fn track_initialisation(&mut self) {
        self.origins = Some(Origins::default());
    }

    /// Gives a new object unknown bytes, which may or may not have been written.
    pub fn fill_vaguely(&mut self, id: ObjectId) {
        let fill = self.fills.fresh(false);
        let object = self.object_mut(id);
        object.clear(Background::Fill(fill));
        object.vague = true;
    }

    /// The bytes that hold this term may never have been written.
    pub fn doubt_initialisation(&mut self, id: ObjectId, term: Term) {
        if let Some(origins) = &mut self.origins {
            origins.insert(term, (id, Some(self.solver.unknown(1))));
        }
    }

    /// Of unknown bytes of an object, which `holder` holds. `None` where replay has lost track.
    pub(super) fn was_written(&self, id: ObjectId, holder: ObjectId, fill: Fill) -> Option<bool> {
        let object = self.object(holder);
        let is_forgotten = fill == Fill::ANONYMOUS || object.background == Background::Fill(fill);
        match object.doubtful_copies {
            _ if fill == Fill::UNINITIALISED => Some(false),
            DoubtfulCopies::Exact | DoubtfulCopies::Rough => None,
            DoubtfulCopies::None => (!(is_forgotten && self.is_vague(id, holder))).then_some(true),
        }
    }

    /// Unknown bytes of an object have got their term.
    pub(super) fn note_origin(&mut self, id: ObjectId, fill: Fill, term: Term) {
        let was_written = self.was_written(id, id, fill);
        let Some(origins) = &mut self.origins else { return };
        match was_written {
            Some(true) => {}
            Some(false) => _ = origins.insert(term, (id, Some(Term::FALSE))),
            None => _ = origins.entry(term).or_insert_with(|| (id, Some(self.solver.unknown(1)))),
        }
    }

    /// `term` is about to replace these bytes, though the program writes them only where `is_written`.
    pub(super) fn note_possible_write(&mut self, id: ObjectId, offset: u64, bytes: u8, term: Term, is_written: Term) {
        let before = self.are_initialised(View { id, holder: id }, offset, bytes.into());
        if let Some(origins) = self.origins.as_mut().filter(|_| before != Term::TRUE) {
            origins.insert(term, (id, Some(self.solver.or(before, is_written))));
        }
    }

    /// Runs a write of `length` bytes of which some may really have been left alone, and so not been initialised.
    pub fn update(
        &mut self,
        pointer: Value,
        length: u64,
        write: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Some((id, start)) = self.tracked_run(pointer, length) else { return write(self) };
        let view = View { id, holder: id };
        let doubtful: Vec<u64> = match self.are_initialised(view, start, length) {
            Term::TRUE => Vec::new(),
            _ => (start..start + length).filter(|&at| self.are_initialised(view, at, 1) != Term::TRUE).collect(),
        };
        write(self)?;
        for run in doubtful.chunk_by(|a, b| a + 1 == *b).flat_map(|run| run.chunks(8)) {
            if self.is_spent() {
                self.object_mut(id).vague = true;
                self.blur(id, run[0], start + length);
                break;
            }
            // Only a term has an origin, so a value that the trace gave becomes one that is pinned to it.
            let (value, width) = (self.read_at(id, run[0], run.len() as u8), run.len() as u32 * 8);
            let term = self.solver.unknown(width);
            if let Some(bits) = value.as_known() {
                self.assume_equal(Value::of(term), bits.into(), width)?;
            }
            self.origins.get_or_insert_default().insert(term, (id, None));
            let cells: Vec<Cell> = (0..run.len() as u8).map(|position| Cell::Term { term, position }).collect();
            self.write_cells(id, run[0], &cells);
        }
        Ok(())
    }

    /// Where a run of bytes is, if replay keeps track of which of them are initialised.
    pub fn tracked_run(&mut self, pointer: Value, length: u64) -> Option<(ObjectId, u64)> {
        self.origins.as_ref()?;
        let (id, start) = self.anchor(pointer).as_exact()?;
        let object = self.object(id);
        let is_there = object.alive && !object.unstable && object.contains(start, length);
        let is_tracked =
            matches!(object.kind, Kind::Stack | Kind::Heap) || (object.kind == Kind::Static && self.is_vague(id, id));
        (is_there && is_tracked && start.checked_add(length).is_some()).then_some((id, start))
    }

    /// To be called before any of an object's bytes are forgotten.
    pub(super) fn lose_track(&mut self, id: ObjectId) {
        let (Some(origins), object) = (&self.origins, self.object(id)) else { return };
        if object.vague || !matches!(object.kind, Kind::Stack | Kind::Heap) {
            return;
        }
        let is_written = |cell| match cell {
            Cell::Unknown(fill) => fill != Fill::UNINITIALISED,
            Cell::Term { term, .. } => !origins.contains_key(&term),
            _ => true,
        };
        let is_whole = |number| match object.pages.get(number as usize) {
            Some(Some(page)) => (0..page.len()).all(|at| is_written(page.get(at))),
            _ => object.background != Background::Fill(Fill::UNINITIALISED),
        };
        let searched = object.size.filter(|&size| size <= LARGEST_SEARCHED);
        let vague = !searched.is_some_and(|size| (0..size.div_ceil(PAGE_BYTES)).all(is_whole));
        self.object_mut(id).vague = vague;
    }

    /// Of bytes that are inside a live object.
    pub fn are_initialised(&mut self, view: View, offset: u64, length: u64) -> Term {
        let object = self.object(view.holder);
        if object.unstable || self.may_be_gone(view) {
            return if self.is_vague(view.id, view.holder) { self.solver.unknown(1) } else { Term::TRUE };
        }
        let copies = object.doubtful_copies;
        // Each with how many of the bytes it stands for.
        let mut doubtful: Vec<(Cell, u32)> = Vec::new();
        self.read_cells(view.holder, offset, length, |cell| {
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
                Cell::Unknown(fill) => self.was_written(view.id, view.holder, fill),
                Cell::Term { .. } if copies == DoubtfulCopies::Rough => None,
                Cell::Term { term, .. } => match self.origins.as_ref().and_then(|origins| origins.get(&term)) {
                    Some((_, None)) => None,
                    Some(&(id, Some(truth))) if id == view.id || id == view.holder => {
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
                            || self.object(view.id).kind == Kind::Heap =>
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
