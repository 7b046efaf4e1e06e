//! How much a replay keeps of unknown values.
//!
//! Terms are most of the cost of a long run at `path`, and many assertions are settled by known values alone. So a
//! replay starts as a sketch, which soon stops making terms. Forgetting is sound, so what a sketch settles stands. All
//! else gets a replay in full.

use super::evaluate::Visit;
use super::logic;
use crate::memory::Memory;
use crate::values::MOST_TERMS;

const SKETCH_TERMS: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Sketch,
    Full,
    /// A visit needed what the sketch had already forgotten.
    TooLittle,
}

impl Detail {
    pub fn most_terms(self) -> usize {
        if self == Self::Full { MOST_TERMS } else { SKETCH_TERMS }
    }

    /// A sketch that has forgotten nothing yet can go on in full.
    #[inline]
    pub fn provide_for(&mut self, visit: &Visit, memory: &mut Memory<'_>) {
        let is_settled = |term| logic::known(memory.solver, term).is_some();
        if *self == Self::Sketch && !(is_settled(visit.fails) && is_settled(visit.required)) {
            *self = if memory.is_spent() { Self::TooLittle } else { Self::Full };
            memory.most_terms = self.most_terms();
        }
    }
}
