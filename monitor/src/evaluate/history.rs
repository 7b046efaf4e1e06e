//! What looks back: other states, named conditions, callers and ghost variables.

use retrocheck_replay::Value;
use retrocheck_replay::memory::Snapshot;
use retrocheck_solver::Term;
use retrocheck_spec::typed::{ConditionId, Expr, Function, GhostId, Phase, Point, State};

use super::effects::Evaluated;
use super::{Evaluator, Operand};
use crate::explain::Wrapper;
use crate::ledger::Latest;
use crate::limits::Limit;
use crate::logic;

/// A state that a visit can read in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum When {
    Now,
    Then(Snapshot),
    /// The call has not been at that point.
    Never,
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn when(&mut self, state: State) -> When {
        match state {
            State::Here => When::Now,
            State::Ambient => self.view.snapshot.map_or(When::Now, When::Then),
            State::Point(point) => self.context.ledger.saved(point, self.view).map_or(When::Never, When::Then),
            State::Parameter(position) => self.applications.states[position as usize],
        }
    }

    pub(super) fn at(&mut self, state: State, value: &'a Expr) -> Evaluated<Operand> {
        let snapshot = match self.when(state) {
            When::Now => None,
            When::Then(snapshot) => Some(snapshot),
            When::Never => return Ok(self.pass_over(value, Limit::NoState)),
        };
        let wrapper = self.wrapper.and_then(|outer| match state {
            State::Ambient => Some(outer),
            State::Here => Some(Wrapper::NONE),
            State::Point(Point::Entry(_) | Point::Before(_)) => Some(Wrapper("\\old(", ")")),
            State::Point(Point::Loop(_, Phase::Entry)) => Some(Wrapper("\\at(", ", LoopEntry)")),
            State::Point(Point::Loop(_, Phase::Head)) => Some(Wrapper("\\at(", ", LoopCurrent)")),
            State::Point(_) | State::Parameter(_) => None,
        });
        let outer =
            (std::mem::replace(&mut self.view.snapshot, snapshot), std::mem::replace(&mut self.wrapper, wrapper));
        let result = self.evaluate(value);
        (self.view.snapshot, self.wrapper) = outer;
        result
    }

    pub(super) fn condition(&mut self, condition: ConditionId) -> Term {
        match self.context.ledger.latest(condition, self.view.solver()) {
            Latest::Seen { truth, inexact, limit } => {
                limit.into_iter().for_each(|limit| self.rest_on(limit, inexact));
                truth
            }
            Latest::Unseen(limit) => self.unknown_truth(limit),
        }
    }

    pub(super) fn inside(&mut self, functions: &[Function]) -> Term {
        match self.context.ledger.is_inside(functions) {
            Ok(Some(is_inside)) => logic::constant(is_inside),
            Ok(None) => self.solver().unknown(1),
            Err(limit) => self.unknown_truth(limit),
        }
    }

    pub(super) fn ghost(&mut self, ghost: GhostId) -> Operand {
        if let Some(limit) = self.context.ledger.ghost_limit() {
            self.rest_on(limit, Term::TRUE);
        }
        let address = self.context.ledger.ghost(ghost, self.view);
        Operand::Pointer(self.or_give_up(address, || Value::NULL).into())
    }
}
