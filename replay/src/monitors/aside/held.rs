//! What a register holds once strands have merged.

use std::cell::Cell;
use std::rc::Rc;

use retrocheck_solver::Term;

use super::{Aside, Halt, Ran};
use crate::machine::Value;
use crate::monitors::logic;

/// A merge knows neither a register's width nor whether it will be used again, and a value has only one object. So a
/// choice stays open until its use, and a choice between objects stays open for good.
#[derive(Clone)]
pub(crate) enum Held {
    One(Value),
    Either(Rc<Choice>),
}

pub(crate) struct Choice {
    condition: Term,
    then: Held,
    otherwise: Held,
    /// Whether any side may be a pointer to an object.
    has_objects: bool,
    /// The one number that it was last made into, with its width.
    number: Cell<Option<(Value, u8)>>,
}

impl From<Value> for Held {
    fn from(value: Value) -> Self {
        Self::One(value)
    }
}

impl Held {
    pub fn either(condition: Term, then: Self, otherwise: Self) -> Self {
        match (&then, &otherwise) {
            (Self::One(a), Self::One(b)) if a == b => then,
            (Self::Either(a), Self::Either(b)) if Rc::ptr_eq(a, b) => then,
            _ => {
                let has_objects = then.has_objects() || otherwise.has_objects();
                Self::Either(Rc::new(Choice { condition, then, otherwise, has_objects, number: Cell::new(None) }))
            }
        }
    }

    pub fn has_objects(&self) -> bool {
        match self {
            Self::One(value) => value.object().is_some(),
            Self::Either(choice) => choice.has_objects,
        }
    }

    /// `Err` is the value, if there is no choice.
    pub fn sides(&self) -> Result<(Term, &Self, &Self), Value> {
        match self {
            Self::One(value) => Err(*value),
            Self::Either(choice) => Ok((choice.condition, &choice.then, &choice.otherwise)),
        }
    }
}

impl Aside<'_, '_, '_> {
    pub(super) fn choose(&mut self, condition: Term, then: Held, otherwise: Held) -> Held {
        match (&then, &otherwise) {
            _ if let Some(taken) = logic::known(self.solver(), condition) => {
                if taken {
                    then
                } else {
                    otherwise
                }
            }
            (Held::One(a), Held::One(b)) if let Some(id) = a.object().filter(|_| a.object() == b.object()) => {
                self.scene.memory.select(Value::of(condition), a.offset(), b.offset(), 64).within(id).into()
            }
            _ => Held::either(condition, then, otherwise),
        }
    }

    /// One value, at the cost of a pointer's object.
    pub(super) fn number(&mut self, held: &Held, width: u8) -> Value {
        let choice = match held {
            Held::One(value) => return *value,
            Held::Either(choice) => choice,
        };
        if let Some((value, _)) = choice.number.get().filter(|&(_, known)| known == width) {
            return value;
        }
        let [then, otherwise] = [&choice.then, &choice.otherwise].map(|side| {
            let value = self.number(side, width);
            // A register may hold what another block left in it, on a side that no execution uses.
            let fits = value
                .symbol()
                .map_or(value.object().is_none() || width == 64, |it| self.solver().width(it) == width.into());
            if fits { value } else { Value::ANY }
        });
        let value = self.scene.memory.select(Value::of(choice.condition), then, otherwise, width);
        choice.number.set(Some((value, width)));
        value
    }

    /// One value, unless that would cost a pointer its object.
    #[inline]
    pub(super) fn simplified(&mut self, held: &Held, width: u8) -> Held {
        if held.has_objects() { held.clone() } else { self.number(held, width).into() }
    }

    /// Applies `action` to each value that a pointer may be, with the condition that the strand is real and it is that.
    pub(super) fn by_cases(
        &mut self,
        pointer: &Held,
        guard: Term,
        action: &mut dyn FnMut(&mut Self, Value, Term) -> Ran<Held>,
    ) -> Ran<Held> {
        let pointer = self.simplified(pointer, 64);
        let (condition, then, otherwise) = match pointer.sides() {
            Err(value) => return action(self, value, guard),
            Ok(sides) => sides,
        };
        self.spend(1)?;
        let guards = [logic::and(self.solver(), guard, condition), logic::and_not(self.solver(), guard, condition)];
        let mut results = [None, None];
        for ((side, guard), result) in [then, otherwise].into_iter().zip(guards).zip(&mut results) {
            if guard != Term::FALSE {
                let ran = self.by_cases(side, guard, action);
                *result = self.settle(ran, guard).map_err(Halt::Spent)?;
            }
        }
        match results {
            [Some(then), Some(otherwise)] => Ok(self.choose(condition, then, otherwise)),
            [then, otherwise] => then.or(otherwise).ok_or(Halt::Gone),
        }
    }
}
