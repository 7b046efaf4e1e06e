//! Expressions that refer to the [history](crate::history): earlier states, named conditions, callers and ghosts.

use retrocheck_replay::Value;
use retrocheck_replay::memory::Snapshot;
use retrocheck_solver::Term;
use retrocheck_spec::typed::{ConditionId, Expr, Function, GhostId, Phase, Point, StateLabel};

use super::effects::Evaluated;
use super::{Evaluator, Operand};
use crate::facts::StateSyntax;
use crate::history::Latest;
use crate::limits::Limit;
use crate::logic;

/// A state that a visit can read in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum When {
    Now,
    Then(Snapshot),
    /// The current call has not passed the label's point.
    Never,
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn when(&mut self, state: StateLabel) -> When {
        match state {
            StateLabel::Here => When::Now,
            StateLabel::Ambient => self.view.snapshot.map_or(When::Now, When::Then),
            StateLabel::Point(point) => self.context.history.saved(point, self.view).map_or(When::Never, When::Then),
            StateLabel::Parameter(position) => self.applications.states[position as usize],
        }
    }

    pub(super) fn at(&mut self, state: StateLabel, value: &'a Expr) -> Evaluated<Operand> {
        let snapshot = match self.when(state) {
            When::Now => None,
            When::Then(snapshot) => Some(snapshot),
            When::Never => return Ok(self.skip(value, Limit::NoState)),
        };
        let state_syntax = self.state_syntax.and_then(|outer| match state {
            StateLabel::Ambient => Some(outer),
            StateLabel::Here => Some(StateSyntax::NONE),
            StateLabel::Point(Point::Entry(_) | Point::Before(_)) => Some(StateSyntax("\\old(", ")")),
            StateLabel::Point(Point::Loop(_, Phase::Entry)) => Some(StateSyntax("\\at(", ", LoopEntry)")),
            StateLabel::Point(Point::Loop(_, Phase::Head)) => Some(StateSyntax("\\at(", ", LoopCurrent)")),
            StateLabel::Point(_) | StateLabel::Parameter(_) => None,
        });
        let outer = (
            std::mem::replace(&mut self.view.snapshot, snapshot),
            std::mem::replace(&mut self.state_syntax, state_syntax),
        );
        let result = self.evaluate(value);
        (self.view.snapshot, self.state_syntax) = outer;
        result
    }

    pub(super) fn condition(&mut self, condition: ConditionId) -> Term {
        match self.context.history.latest(condition, self.view.solver()) {
            Latest::Seen { truth, inexact, limit } => {
                limit.into_iter().for_each(|limit| self.mark_inexact(limit, inexact));
                truth
            }
            Latest::Unseen(limit) => self.unknown_truth(limit),
        }
    }

    pub(super) fn inside(&mut self, functions: &[Function]) -> Term {
        match self.context.history.is_inside(functions) {
            Ok(Some(is_inside)) => logic::constant(is_inside),
            Ok(None) => self.solver().unknown(1),
            Err(limit) => self.unknown_truth(limit),
        }
    }

    pub(super) fn ghost(&mut self, ghost: GhostId) -> Operand {
        if let Some(limit) = self.context.history.ghost_limit() {
            self.mark_inexact(limit, Term::TRUE);
        }
        let address = self.context.history.ghost(ghost, self.view);
        Operand::Pointer(self.or_give_up(address, || Value::NULL).into())
    }
}
