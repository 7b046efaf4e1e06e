//! Which bytes have ever been written, for `\initialized`.
//!
//! A byte that never was holds [`SymbolicArray::UNINITIALISED`], until it is read or forgotten. A read leaves a term,
//! which is noted in [`Origins`]. Forgetting such a byte marks its whole object `maybe_uninitialised`, as memory from
//! outside always is.

use retrocheck_solver::Term;
use rustc_hash::FxHashMap;

use super::copied::DoubtfulCopies;
use super::object::Background;
use super::page::{Cell, PAGE_BYTES};
use super::{Kind, Memory, SymbolicArray};
use crate::value::ObjectId;

/// A larger object is not searched for bytes that were never written.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

/// For each term that may stand for uninitialised bytes: the object that it was made for, and the condition that all of
/// its bytes were written. The condition is `None` where each byte may or may not have been.
pub type Origins = FxHashMap<Term, (ObjectId, Option<Term>)>;

impl Memory<'_> {
    /// Turns the tracking on. It must come before replay begins.
    pub fn track_initialisation(&mut self) {
        self.origins = Some(Origins::default());
    }

    /// Gives a new object unknown bytes, which may or may not have been written.
    pub fn fill_maybe_uninitialised(&mut self, id: ObjectId) {
        let array = self.arrays.fresh(false);
        let object = self.object_mut(id);
        object.clear(Background::Symbolic(array));
        object.maybe_uninitialised = true;
    }

    /// Whether an object's bytes from that array are initialised, or `None` if replay has lost track. `holder` is as in
    /// a `Version`.
    pub(crate) fn was_written(&self, id: ObjectId, holder: ObjectId, array: SymbolicArray) -> Option<bool> {
        let object = self.object(holder);
        let is_forgotten = array == SymbolicArray::ANONYMOUS || object.background == Background::Symbolic(array);
        match object.doubtful_copies {
            _ if array == SymbolicArray::UNINITIALISED => Some(false),
            _ if array == SymbolicArray::CONTENDED => None,
            DoubtfulCopies::Exact | DoubtfulCopies::Rough => None,
            DoubtfulCopies::None => (!(is_forgotten && self.may_hide_uninitialised(id, holder))).then_some(true),
        }
    }

    /// Must come before any of an object's bytes are forgotten. It sets `maybe_uninitialised` unless all were written.
    pub(crate) fn summarise_initialisation(&mut self, id: ObjectId) {
        let (Some(origins), object) = (&self.origins, self.object(id)) else { return };
        if object.maybe_uninitialised || !matches!(object.kind, Kind::Stack | Kind::Heap) {
            return;
        }
        let is_written = |cell| match cell {
            Cell::Unknown(array) => array != SymbolicArray::UNINITIALISED,
            Cell::Term { term, .. } => !origins.contains_key(&term),
            _ => true,
        };
        let is_whole = |number| match object.pages.get(number) {
            Some(page) => (0..page.len()).all(|at| is_written(page.get(at))),
            _ => object.background != Background::Symbolic(SymbolicArray::UNINITIALISED),
        };
        let searched = object.size.filter(|&size| size <= MAX_SEARCHED_BYTES);
        let maybe_uninitialised = !searched.is_some_and(|size| (0..size.div_ceil(PAGE_BYTES)).all(is_whole));
        self.object_mut(id).maybe_uninitialised = maybe_uninitialised;
    }
}
