//! `\sum`, `\product`, `\numof`, `\min` and `\max` over a range.

use retrocheck_solver::Term;
use retrocheck_spec::typed::{Expr, Fold, Operator, Sort, Variable};

use super::effects::Evaluated;
use super::quantifier::Unrolling;
use super::{Evaluator, Operand};
use crate::limits::Limit;
use crate::logic;
use crate::numbers::{Integer, Relation};

impl<'a> Evaluator<'a, '_, '_, '_> {
    /// Evaluates `part` for each value that may be in the variable's range. `take` gets each result, with the condition
    /// that the value is in range. Returns where values were left out, which makes the result arbitrary.
    pub(super) fn for_each_value<T>(
        &mut self,
        variable: &Variable,
        [low, high]: [&'a Expr; 2],
        part: &mut dyn FnMut(&mut Self, Term) -> Evaluated<T>,
        take: &mut dyn FnMut(&mut Self, T, Term) -> Evaluated<()>,
    ) -> Evaluated<Term> {
        let ((low, high), effects) = self.operand(|this| Ok((this.integer(low)?, this.integer(high)?)))?;
        if effects.arbitrary != Term::FALSE {
            self.give_up_if(Term::TRUE, Limit::Range);
            return Ok(Term::TRUE);
        }
        let Unrolling { first, count, partial } = Unrolling::of(&low, &high, self.unroll_bound);
        for step in 0..count {
            self.spend(1)?;
            let value = self.calculate(&first, Operator::Add, &Integer::Small(step.into()));
            let in_range = self.is_between(&low, &value, &high);
            self.bind(variable.id, Operand::Integer(value), Term::FALSE);
            let item = match logic::known(self.solver(), in_range) {
                Some(true) => Some(part(self, Term::TRUE)?),
                Some(false) => None,
                None => self.guarded(in_range, |this| part(this, in_range))?,
            };
            item.map_or(Ok(()), |item| take(self, item, in_range))?;
        }
        Ok(if partial { self.stop_short(&first, count, &high, Term::TRUE) } else { Term::FALSE })
    }

    pub(super) fn fold(
        &mut self,
        fold: Fold,
        variable: &Variable,
        range: [&'a Expr; 2],
        body: &'a Expr,
    ) -> Evaluated<Operand> {
        let neutral = Integer::Small((fold == Fold::Product).into());
        let neutral = if body.sort == Sort::Real { Operand::Real(neutral.into()) } else { Operand::Integer(neutral) };
        let (mut so_far, mut is_empty) = (neutral.clone(), Term::TRUE);
        let skipped =
            self.for_each_value(variable, range, &mut |this, _| this.evaluate(body), &mut |this, item, in_range| {
                let earlier = std::mem::replace(&mut so_far, Operand::Truth(Term::FALSE));
                so_far = match fold {
                    Fold::Sum | Fold::Product => {
                        let item = this.join(in_range, item, neutral.clone())?;
                        this.combine(earlier, if fold == Fold::Sum { Operator::Add } else { Operator::Multiply }, item)?
                    }
                    Fold::Minimum | Fold::Maximum => {
                        let beats = this.relate(
                            &item,
                            if fold == Fold::Minimum { Relation::LT } else { Relation::GT },
                            &earlier,
                        );
                        let is_best = logic::or(this.solver(), is_empty, beats);
                        let replaces = logic::and(this.solver(), in_range, is_best);
                        is_empty = logic::and_not(this.solver(), is_empty, in_range);
                        this.join(replaces, item, earlier)?
                    }
                };
                Ok(())
            })?;
        self.may_fail(body, skipped);
        if matches!(fold, Fold::Minimum | Fold::Maximum) {
            self.give_up_if(is_empty, Limit::EmptyRange);
        }
        Ok(so_far)
    }

    fn combine(&mut self, a: Operand, operator: Operator, b: Operand) -> Evaluated<Operand> {
        match (a, b) {
            (Operand::Integer(a), Operand::Integer(b)) => self.integer_arithmetic(&a, operator, &b),
            (Operand::Real(a), Operand::Real(b)) => self.real_arithmetic(&a, operator, &b),
            _ => unreachable!("a fold is of integers or of reals"),
        }
    }

    fn relate(&mut self, a: &Operand, relation: Relation, b: &Operand) -> Term {
        let result = match (a, b) {
            (Operand::Integer(a), Operand::Integer(b)) => a.compare(self.solver(), relation, b),
            (Operand::Real(a), Operand::Real(b)) => a.compare(self.solver(), relation, b),
            _ => unreachable!("a fold is of integers or of reals"),
        };
        self.or_give_up(result, || Term::FALSE)
    }
}
