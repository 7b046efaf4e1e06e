//! Which bytes have ever been written, for `\initialized`.
//!
//! A byte that never was holds [`Fill::UNINITIALISED`], until it is read or forgotten. A read leaves a term, whose
//! origin is noted. Forgetting makes an object *vague* if it had such a byte, as memory from outside always is.

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::object::{Background, Object};
use super::page::{Cell, PAGE_BYTES};
use super::views::View;
use super::{Fill, Kind, Memory, ObjectId};

/// A larger object is not searched for bytes that were never written.
const LARGEST_SEARCHED: u64 = 1 << 20;

/// For each term that may stand for bytes that were never written: where they are, and whether they were.
pub type Origins = FxHashMap<Term, (ObjectId, Term)>;

/// `None` where replay has lost track.
fn was_written(object: &Object, fill: Fill) -> Option<bool> {
    let is_forgotten = fill == Fill::ANONYMOUS || object.background == Background::Fill(fill);
    if fill == Fill::UNINITIALISED { Some(false) } else { (!(object.vague && is_forgotten)).then_some(true) }
}

impl Memory<'_> {
    /// To be called before replay begins, if anything will ask.
    pub fn track_initialisation(&mut self) {
        self.origins = Some(Origins::default());
    }

    /// Unknown bytes of an object have got their term.
    pub(super) fn note_origin(&mut self, id: ObjectId, fill: Fill, term: Term) {
        let Some(origins) = &mut self.origins else { return };
        match was_written(&self.objects[id.0 as usize], fill) {
            Some(true) => {}
            Some(false) => _ = origins.insert(term, (id, Term::FALSE)),
            None => _ = origins.entry(term).or_insert_with(|| (id, self.solver.unknown(1))),
        }
    }

    /// `term` is about to replace these bytes, though the program writes them only where `is_written`.
    pub(super) fn note_possible_write(&mut self, id: ObjectId, offset: u64, bytes: u8, term: Term, is_written: Term) {
        let before = self.are_initialised(View { id, holder: id }, offset, bytes.into());
        if let Some(origins) = self.origins.as_mut().filter(|_| before != Term::TRUE) {
            origins.insert(term, (id, self.solver.or(before, is_written)));
        }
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
            return if object.vague { self.solver.unknown(1) } else { Term::TRUE };
        }
        let mut doubtful = Vec::new();
        self.read_cells(view.holder, offset, length, |cell| {
            let cell = if let Cell::Term { term, .. } = cell { Cell::Term { term, position: 0 } } else { cell };
            if matches!(cell, Cell::Unknown(_) | Cell::Term { .. }) && doubtful.last() != Some(&cell) {
                doubtful.push(cell);
            }
        });
        let mut all = Term::TRUE;
        for cell in doubtful {
            let known = match cell {
                Cell::Unknown(fill) => was_written(self.object(view.holder), fill),
                Cell::Term { term, .. } => match self.origins.as_ref().and_then(|origins| origins.get(&term)) {
                    Some(&(id, truth)) if id == view.id || id == view.holder => {
                        all = self.solver.and(all, truth);
                        continue;
                    }
                    // An assignment writes its target whatever the source was, but `realloc` does not.
                    Some(&(_, truth)) if truth == Term::FALSE || self.object(view.id).kind == Kind::Heap => None,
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
