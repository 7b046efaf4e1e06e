//! `\forall` and `\exists`, unrolled in rising order like a chain of `&&` or `||`.
//!
//! Where a bound is not known, each value is tried under the guard that it is in range, which a later decision may
//! settle.

use num_bigint::BigInt;
use retrocheck_solver::Term;
use retrocheck_spec::typed::{Expr, Operator, Quantifier, Variable};

use super::effects::{Abort, Effects, Evaluated};
use super::{Evaluator, Operand};
use crate::facts::{Note, ReadName, StateSyntax, Witness};
use crate::limits::{Limit, MAX_FULL_UNROLL};
use crate::logic;
use crate::numbers::{Integer, Relation};
use crate::sample::Sample;
use crate::visit::Overrun;

/// The values for which a quantifier's body is evaluated.
pub(super) struct Unrolling {
    pub first: Integer,
    /// Saturates, since the step budget ends a visit long before that matters.
    pub count: u64,
    /// Whether the range may go on after them.
    pub partial: bool,
}

impl Unrolling {
    pub fn of(low: &Integer, high: &Integer, unroll_bound: u32) -> Self {
        let count =
            |first: &BigInt, last: &BigInt| u64::try_from((last - first + 1u32).max(BigInt::ZERO)).unwrap_or(u64::MAX);
        if let (&Integer::Small(first), &Integer::Small(last)) = (low, high) {
            let count = last.saturating_sub(first).saturating_add(1).clamp(0, u64::MAX.into()) as u64;
            return Self { first: low.clone(), count, partial: false };
        }
        let (lows, highs) = (low.bounds(), high.bounds());
        let (certain, most) = (count(&lows.high, &highs.low), count(&lows.low, &highs.high));
        if most - certain <= MAX_FULL_UNROLL.into() {
            return Self { first: lows.low.into(), count: most, partial: false };
        }
        Self { first: low.clone(), count: certain.saturating_add(unroll_bound.into()), partial: true }
    }
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn quantify(
        &mut self,
        quantifier: Quantifier,
        variable: &'a Variable,
        [low, high]: [&'a Expr; 2],
        body: &'a Expr,
    ) -> Evaluated<Term> {
        let (undecided, effects) = self.operand(|this| {
            let (low, high) = (this.integer(low)?, this.integer(high)?);
            let arbitrary = this.effects.arbitrary;
            let exact = logic::not(this.solver(), arbitrary);
            match logic::known(this.solver(), exact) {
                Some(true) => this.unroll(quantifier, variable, [&low, &high], body),
                Some(false) => Ok(Term::TRUE),
                None => {
                    let unrolled =
                        this.guarded(exact, |this| this.unroll(quantifier, variable, [&low, &high], body))?;
                    Ok(unrolled.unwrap_or(Term::TRUE))
                }
            }
        })?;
        // The values that were not tried may have decided the result, or have been undefined.
        self.may_fail(body, effects.arbitrary);
        let undecided = self.havoc(effects.arbitrary, undecided);
        Ok(if quantifier == Quantifier::ForAll { undecided } else { logic::not(self.solver(), undecided) })
    }

    /// Gives the condition that no value decides the quantifier, by being false for `\forall` or true for `\exists`.
    fn unroll(
        &mut self,
        quantifier: Quantifier,
        variable: &'a Variable,
        [low, high]: [&Integer; 2],
        body: &'a Expr,
    ) -> Evaluated<Term> {
        let Unrolling { first, count, mut partial } = Unrolling::of(low, high, self.unroll_bound);
        let mut undecided = Term::TRUE;
        let mut witnesses = Vec::new();
        let ranges_before = self.view.state.required.ranges.len();
        for step in 0..count {
            let value = self.calculate(&first, Operator::Add, &Integer::Small(step.into()));
            let notes_before = self.context.notes.len();
            self.bind(variable.id, Operand::Integer(value.clone()), Term::FALSE);
            let (truth, effects) = self.scoped(|this| this.truth(body))?;
            let mut passes = match (truth, quantifier) {
                (None, _) => Term::TRUE,
                (Some(truth), Quantifier::ForAll) => truth,
                (Some(truth), Quantifier::Exists) => logic::not(self.solver(), truth),
            };
            let mut undefined = Term::FALSE;
            if passes != Term::TRUE || effects != Effects::NONE {
                let in_range = self.is_between(low, &value, high);
                let reached = logic::and(self.solver(), undecided, in_range);
                self.merge(reached, effects);
                undefined = logic::and(self.solver(), in_range, effects.undefined);
                let out_of_range = logic::not(self.solver(), in_range);
                passes = logic::or(self.solver(), out_of_range, passes);
            }
            if self.state_syntax.is_some() {
                witnesses.extend(self.witness(variable, value, passes, undefined, notes_before));
            }
            undecided = logic::and(self.solver(), undecided, passes);
            if undecided == Term::FALSE || undefined == Term::TRUE {
                partial = false;
                break;
            }
        }
        if quantifier == Quantifier::ForAll && matches!((low, high), (Integer::Small(_), Integer::Small(_))) {
            for range in &mut self.view.state.required.ranges[ranges_before..] {
                range.is_fixed |= range.guard == Term::TRUE;
            }
        }
        if !witnesses.is_empty() {
            self.context.notes.push(Note::Witnesses(witnesses));
        }
        if self.effects.undefined == Term::TRUE {
            return Err(Abort::Undefined);
        }
        if partial {
            self.stop_short(&first, count, high, undecided);
        }
        Ok(undecided)
    }

    pub(super) fn is_between(&mut self, low: &Integer, value: &Integer, high: &Integer) -> Term {
        let (started, unfinished) = (self.test(low, Relation::LE, value), self.test(value, Relation::LE, high));
        logic::and(self.solver(), started, unfinished)
    }

    /// Marks the result arbitrary where the range has more than `count` values and `matters` is true. Returns that
    /// condition.
    pub(super) fn stop_short(&mut self, first: &Integer, count: u64, high: &Integer, matters: Term) -> Term {
        let next = self.calculate(first, Operator::Add, &Integer::Small(count.into()));
        let goes_further = self.test(&next, Relation::LE, high);
        let left_open = logic::and(self.solver(), matters, goes_further);
        self.give_up_if(left_open, Limit::Range);
        if left_open != Term::FALSE {
            let untried = high.apply(self.solver(), Operator::Subtract, &next);
            self.overruns.extend(untried.map(|untried| Overrun { left_open, untried }));
        }
        left_open
    }

    /// Takes the notes of one step, and keeps them if that step may be the one that decides.
    fn witness(
        &mut self,
        variable: &'a Variable,
        value: Integer,
        passes: Term,
        undefined: Term,
        notes_before: usize,
    ) -> Option<Witness<'a>> {
        let stops = logic::not(self.solver(), passes);
        let decides = logic::or(self.solver(), stops, undefined);
        let read = self.context.notes.drain(notes_before..);
        (decides != Term::FALSE).then(|| {
            let sample = Sample::Integer(value, None);
            let own = Note::Value {
                name: ReadName { state_syntax: StateSyntax::NONE, text: &variable.name },
                sample,
                spoiled: Term::FALSE,
                unreadable: Term::FALSE,
            };
            Witness { decides, notes: std::iter::once(own).chain(read).collect() }
        })
    }
}
