//! Connectives and choices, whose later operands are guarded.

use retrocheck_replay::Value;
use retrocheck_solver::{Operator, Term};
use retrocheck_spec::typed::{Connective, Expr};

use super::effects::{Abort, Effects, Evaluated};
use super::memory::Pointer;
use super::{Evaluator, Operand};
use crate::logic;
use crate::numbers::{Integer, Real};

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn connect(&mut self, connective: Connective, left: &'a Expr, right: &'a Expr) -> Evaluated<Term> {
        let left = self.truth(left)?;
        // Where the right side is evaluated, and the connective's result everywhere else.
        let (needed, otherwise) = match connective {
            Connective::And => (left, false),
            Connective::Or => (logic::not(self.solver(), left), true),
            Connective::Implies => (left, true),
            Connective::Equivalent | Connective::Xor => {
                let right = self.truth(right)?;
                let differ = self.solver().binary(Operator::Xor, left, right);
                return Ok(if connective == Connective::Xor { differ } else { logic::not(self.solver(), differ) });
            }
        };
        self.unless(needed, otherwise, right)
    }

    pub(super) fn succeeds(&mut self, operand: &'a Expr) -> Evaluated<Term> {
        let (truth, effects) = self.scoped(|this| this.truth(operand))?;
        self.merge(Term::TRUE, Effects { inexact: effects.inexact, ..Effects::NONE });
        let truth = logic::and_not(self.solver(), truth.unwrap_or(Term::FALSE), effects.undefined);
        Ok(self.havoc(effects.arbitrary, truth))
    }

    /// Short-circuit evaluation: `right` where `needed` is true, and the constant `otherwise` elsewhere.
    pub(super) fn unless(&mut self, needed: Term, otherwise: bool, right: &'a Expr) -> Evaluated<Term> {
        match logic::known(self.solver(), needed) {
            Some(true) => self.truth(right),
            Some(false) => Ok(logic::constant(otherwise)),
            None => {
                let right = self.guarded(needed, |this| this.truth(right))?.unwrap_or(logic::constant(otherwise));
                let solver = self.solver();
                if !otherwise {
                    return Ok(logic::and(solver, needed, right));
                }
                let settled = logic::not(solver, needed);
                Ok(logic::or(solver, settled, right))
            }
        }
    }

    /// Evaluates each side that the condition may take, under that guard, and joins the results.
    pub(super) fn branch(
        &mut self,
        condition: Term,
        side: &mut dyn FnMut(&mut Self, bool) -> Evaluated<Operand>,
    ) -> Evaluated<Operand> {
        if let Some(taken) = logic::known(self.solver(), condition) {
            return side(self, taken);
        }
        let opposite = logic::not(self.solver(), condition);
        let then = self.guarded(condition, |this| side(this, true))?;
        let otherwise = self.guarded(opposite, |this| side(this, false))?;
        match (then, otherwise) {
            (None, None) => Err(Abort::Undefined),
            (Some(only), None) | (None, Some(only)) => Ok(only),
            (Some(then), Some(otherwise)) => self.join(condition, then, otherwise),
        }
    }

    pub(super) fn join(&mut self, condition: Term, then: Operand, otherwise: Operand) -> Evaluated<Operand> {
        let solver = self.view.solver();
        match (then, otherwise) {
            (then, otherwise) if let Some(taken) = logic::known(solver, condition) => {
                Ok(if taken { then } else { otherwise })
            }
            (Operand::Truth(a), Operand::Truth(b)) => Ok(Operand::Truth(logic::choose(solver, condition, a, b))),
            (Operand::Integer(a), Operand::Integer(b)) => {
                let chosen = Integer::choose(solver, condition, &a, &b);
                self.integer_result(chosen)
            }
            (Operand::Real(a), Operand::Real(b)) => {
                let chosen = Real::choose(solver, condition, &a, &b);
                self.real_result(chosen)
            }
            (Operand::Pointer(a), Operand::Pointer(b)) => {
                Ok(Operand::Pointer(self.or_give_up(Pointer::either(condition, a, b), || Value::NULL.into())))
            }
            _ => unreachable!("both sides of a choice have one sort"),
        }
    }
}
