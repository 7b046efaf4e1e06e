//! What a register holds once states have merged.

use std::cell::Cell;
use std::rc::Rc;

use retrocheck_replay::Value;
use retrocheck_solver::Term;

use super::{Executed, Halt, Merger};
use crate::logic;

/// A value, or an if-then-else tree of values. A merge knows neither a register's width nor whether it will be used
/// again, so it makes a term only on use. A choice between objects is never made a term, since a [`Value`] has one
/// provenance.
#[derive(Clone)]
pub(crate) enum GuardedValue {
    One(Value),
    Either(Rc<Choice>),
}

pub(crate) struct Choice {
    condition: Term,
    then: GuardedValue,
    otherwise: GuardedValue,
    /// Whether any side may be a pointer to an object.
    has_objects: bool,
    /// Caches the value that it last collapsed into, with its width.
    number: Cell<Option<(Value, u8)>>,
}

impl From<Value> for GuardedValue {
    fn from(value: Value) -> Self {
        Self::One(value)
    }
}

impl GuardedValue {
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

    /// The condition and the two sides of a choice, or the only value as `Err`.
    pub fn sides(&self) -> Result<(Term, &Self, &Self), Value> {
        match self {
            Self::One(value) => Err(*value),
            Self::Either(choice) => Ok((choice.condition, &choice.then, &choice.otherwise)),
        }
    }
}

type Action<'a, M> = dyn FnMut(&mut M, Value) -> Executed<GuardedValue> + 'a;

impl Merger<'_, '_, '_> {
    pub(super) fn choose(&mut self, condition: Term, then: GuardedValue, otherwise: GuardedValue) -> GuardedValue {
        match (&then, &otherwise) {
            _ if let Some(taken) = logic::known(self.solver(), condition) => {
                if taken {
                    then
                } else {
                    otherwise
                }
            }
            (GuardedValue::One(a), GuardedValue::One(b))
                if let Some(id) = a.object().filter(|_| a.object() == b.object()) =>
            {
                self.view.state.select(Value::of(condition), a.offset(), b.offset(), 64).within(id).into()
            }
            _ => GuardedValue::either(condition, then, otherwise),
        }
    }

    /// Makes one value of a choice. A choice between pointers loses its provenance.
    pub(super) fn collapse(&mut self, contents: &GuardedValue, width: u8) -> Value {
        let choice = match contents {
            GuardedValue::One(value) => return *value,
            GuardedValue::Either(choice) => choice,
        };
        if let Some((value, _)) = choice.number.get().filter(|&(_, known)| known == width) {
            return value;
        }
        let [then, otherwise] = [&choice.then, &choice.otherwise].map(|side| {
            let value = self.collapse(side, width);
            // A register may hold what another block left in it, on a side that no execution uses.
            let fits = value
                .symbol()
                .map_or(value.object().is_none() || width == 64, |it| self.solver().width(it) == width.into());
            if fits { value } else { Value::ANY }
        });
        let value = self.view.state.select(Value::of(choice.condition), then, otherwise, width);
        choice.number.set(Some((value, width)));
        value
    }

    /// Collapses a choice, unless a side has provenance.
    #[inline]
    pub(super) fn simplified(&mut self, contents: &GuardedValue, width: u8) -> GuardedValue {
        if contents.has_objects() { contents.clone() } else { self.collapse(contents, width).into() }
    }

    /// Does something for each object that a pointer may point to, under the guard that it does.
    pub(super) fn by_cases(&mut self, pointer: &GuardedValue, action: &mut Action<'_, Self>) -> Executed<GuardedValue> {
        let pointer = self.simplified(pointer, 64);
        self.by_sides(&pointer, action)
    }

    /// Does something for each side of each choice, under the guard of that side, and merges the results.
    pub(super) fn by_sides(
        &mut self,
        contents: &GuardedValue,
        action: &mut Action<'_, Self>,
    ) -> Executed<GuardedValue> {
        let (condition, then, otherwise) = match contents.sides() {
            Err(value) => return action(self, value),
            Ok(sides) => sides,
        };
        self.spend(1)?;
        let (guard, solver) = (self.guard, self.view.solver());
        let guards = [logic::and(solver, guard, condition), logic::and_not(solver, guard, condition)];
        let mut results = [None, None];
        for ((side, guard), result) in [then, otherwise].into_iter().zip(guards).zip(&mut results) {
            if guard != Term::FALSE {
                *result = self.under(guard, |this| this.by_sides(side, action)).map_err(Halt::Spent)?;
            }
        }
        match results {
            [Some(then), Some(otherwise)] => Ok(self.choose(condition, then, otherwise)),
            [then, otherwise] => then.or(otherwise).ok_or(Halt::Gone),
        }
    }
}
