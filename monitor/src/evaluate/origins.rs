//! What the memory predicates say of an object of an explored input, which need not be a writable block of the heap.
//!
//! Any other object is what it seems, so in the replay of a run nothing here has an effect.

use retrocheck_replay::{ObjectId, Value};
use retrocheck_solver::Term;
use retrocheck_spec::typed::PointerFact;

use super::Evaluator;
use crate::logic;

impl Evaluator<'_, '_, '_, '_> {
    /// The condition that the caller's object can be written. Call it for each question about the object's validity.
    pub(super) fn ask_writable(&mut self, id: ObjectId) -> Term {
        let required = &mut self.view.state.required;
        let Some(origin) = required.origins.get_mut(&id) else { return Term::TRUE };
        origin.is_validity_asked |= required.is_in_precondition;
        if origin.is_validity_asked { origin.is_writable } else { Term::TRUE }
    }

    /// The condition that the caller's object came from `malloc`.
    pub(super) fn ask_freeable(&mut self, id: ObjectId) -> Term {
        let Some(is_block) = self.view.state.required.origins.get(&id).map(|it| it.is_block) else { return Term::TRUE };
        let is_writable = self.ask_writable(id);
        logic::and(self.solver(), is_writable, is_block)
    }

    /// How many more bytes the caller's block has before the object and after it. A `requires` sees none, so that what
    /// it says of the block bounds the object.
    pub(super) fn margins(&mut self, id: ObjectId) -> Option<[Value; 2]> {
        let required = &self.view.state.required;
        let origin = *required.origins.get(&id).filter(|it| !it.is_measured && !required.is_in_precondition)?;
        let is_block = Value::of(origin.is_block);
        Some(origin.margins.map(|margin| self.view.state.select(is_block, Value::known(0), Value::of(margin), 64)))
    }

    pub(super) fn note_measured(&mut self, id: ObjectId, fact: PointerFact) {
        let required = &mut self.view.state.required;
        if let Some(origin) = required.origins.get_mut(&id).filter(|_| required.is_in_precondition) {
            origin.is_measured |= matches!(fact, PointerFact::Offset | PointerFact::BlockLength);
        }
    }
}
