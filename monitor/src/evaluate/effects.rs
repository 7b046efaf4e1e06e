//! What evaluation yields besides a value: where it is undefined or approximate, and how guards restrict that.

use retrocheck_replay::Value;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::{Expr, Sort};

use super::{Evaluator, Operand};
use crate::limits::Limit;
use crate::logic;
use crate::numbers::Integer;

pub(super) type Evaluated<T> = Result<T, Abort>;

/// Why evaluation yields no value.
pub(super) enum Abort {
    /// Every execution that gets this far fails. The nearest guard catches it.
    Undefined,
    /// A budget ran out, which ends the visit.
    OverBudget(Limit),
}

/// Each field is a boolean term that says in which executions the effect occurs.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Effects {
    /// A division by zero or a bad read fails the visit.
    pub undefined: Term,
    /// The current number or pointer is meaningless, because a limit was hit. No bit-vector can stand for "any
    /// integer", so this propagates to the nearest boolean node, whose result is [havocked](Evaluator::havoc).
    pub arbitrary: Term,
    /// A limit was hit.
    pub inexact: Term,
}

impl Effects {
    pub const NONE: Self = Self { undefined: Term::FALSE, arbitrary: Term::FALSE, inexact: Term::FALSE };

    /// Where the value that came with these effects must not be trusted.
    pub fn spoiled(self, solver: &mut Solver) -> Term {
        logic::or(solver, self.undefined, self.arbitrary)
    }
}

impl Evaluator<'_, '_, '_, '_> {
    /// Evaluates `part` in a new scope and returns its effects unmerged. There is no value if it is always undefined.
    #[inline]
    pub(super) fn scoped<T>(
        &mut self,
        part: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Evaluated<(Option<T>, Effects)> {
        let outer = std::mem::replace(&mut self.effects, Effects::NONE);
        let result = part(self);
        let effects = std::mem::replace(&mut self.effects, outer);
        match result {
            Ok(value) => Ok((Some(value), effects)),
            Err(Abort::Undefined) => Ok((None, Effects { undefined: Term::TRUE, ..Effects::NONE })),
            Err(exceeded_limit) => Err(exceeded_limit),
        }
    }

    /// Adds the effects of an inner scope, where `guard` is true.
    #[inline]
    pub(super) fn merge(&mut self, guard: Term, inner: Effects) {
        if inner == Effects::NONE {
            return;
        }
        let (solver, outer) = (self.view.solver(), self.effects);
        let mut join = |outer, inner| {
            let guarded = logic::and(solver, guard, inner);
            logic::or(solver, outer, guarded)
        };
        self.effects = Effects {
            undefined: join(outer.undefined, inner.undefined),
            arbitrary: join(outer.arbitrary, inner.arbitrary),
            inexact: join(outer.inexact, inner.inexact),
        };
    }

    pub(super) fn guarded<T>(
        &mut self,
        guard: Term,
        part: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Evaluated<Option<T>> {
        let ranges_before = self.view.state.required.ranges.len();
        self.applications.guards += 1;
        let outcome = self.scoped(part);
        self.applications.guards -= 1;
        let state = &mut *self.view.state;
        for range in &mut state.required.ranges[ranges_before..] {
            range.guard = logic::and(state.solver, guard, range.guard);
        }
        let (value, effects) = outcome?;
        self.merge(guard, effects);
        Ok(value)
    }

    /// Evaluates an unguarded operand. Merges its effects, except `arbitrary`, which the caller must handle.
    #[inline]
    pub(super) fn operand<T>(&mut self, part: impl FnOnce(&mut Self) -> Evaluated<T>) -> Evaluated<(T, Effects)> {
        let (value, effects) = self.scoped(part)?;
        self.merge(Term::TRUE, Effects { arbitrary: Term::FALSE, ..effects });
        Ok((value.ok_or(Abort::Undefined)?, effects))
    }

    /// Replaces `truth` by a fresh unknown where `arbitrary` is true.
    #[inline]
    pub(super) fn havoc(&mut self, arbitrary: Term, truth: Term) -> Term {
        if arbitrary == Term::FALSE {
            return truth;
        }
        let unknown = self.solver().unknown(1);
        logic::choose(self.solver(), arbitrary, unknown, truth)
    }

    /// Fails the visit where `condition`, a test of an operand, is true. Where that operand is `arbitrary`, both the
    /// failure and the result are unknown.
    #[inline]
    pub(super) fn fail_if(&mut self, condition: Term, arbitrary: Term) -> Evaluated<()> {
        let undefined = self.havoc(arbitrary, condition);
        if logic::known(self.solver(), undefined) == Some(true) {
            return Err(Abort::Undefined);
        }
        self.merge(Term::TRUE, Effects { undefined, arbitrary, ..Effects::NONE });
        Ok(())
    }

    /// Makes the current value arbitrary where `condition` is true.
    pub(super) fn give_up_if(&mut self, condition: Term, limit: Limit) {
        if logic::known(self.solver(), condition) != Some(false) {
            self.limit.get_or_insert(limit);
            self.merge(condition, Effects { undefined: Term::FALSE, arbitrary: Term::TRUE, inexact: Term::TRUE });
        }
    }

    /// Notes that `expr` was not evaluated where `skipped` is true, so it may or may not have failed there.
    pub(super) fn may_fail(&mut self, expr: &Expr, skipped: Term) {
        if skipped != Term::FALSE && expr.can_fail() {
            let undefined = self.havoc(skipped, Term::FALSE);
            self.merge(Term::TRUE, Effects { undefined, ..Effects::NONE });
        }
    }

    /// Notes that the current value is approximate, because of `limit`, where `condition` is true.
    pub(super) fn mark_inexact(&mut self, limit: Limit, condition: Term) {
        if condition != Term::FALSE {
            self.limit.get_or_insert(limit);
            self.merge(condition, Effects { inexact: Term::TRUE, ..Effects::NONE });
        }
    }

    pub(super) fn unknown_truth(&mut self, limit: Limit) -> Term {
        self.mark_inexact(limit, Term::TRUE);
        self.solver().unknown(1)
    }

    /// An unknown value in place of an expression that is not evaluated.
    pub(super) fn skip(&mut self, expr: &Expr, limit: Limit) -> Operand {
        self.may_fail(expr, Term::TRUE);
        let placeholder = match expr.sort {
            Sort::Bool => return Operand::Truth(self.unknown_truth(limit)),
            Sort::Integer => Operand::Integer(Integer::ZERO),
            Sort::Real => Operand::Real(Integer::ZERO.into()),
            Sort::Pointer => Operand::Pointer(Value::NULL.into()),
        };
        self.give_up_if(Term::TRUE, limit);
        placeholder
    }

    #[inline]
    pub(super) fn or_give_up<T>(&mut self, result: Result<T, Limit>, placeholder: impl FnOnce() -> T) -> T {
        result.unwrap_or_else(|limit| {
            self.give_up_if(Term::TRUE, limit);
            placeholder()
        })
    }
}
