//! Ghost code. Both sides of an undecided `if` run, each with its writes under its guard.

use retrocheck_replay::{StateView, Value};
use retrocheck_solver::{Operator as Bits, Term};
use retrocheck_spec::GhostCode;
use retrocheck_spec::typed::{Expr, GhostId, GhostStatement, Scalar};

use super::effects::{Abort, Effects, Evaluated};
use super::memory::Pointer;
use super::{Context, Evaluator};
use crate::limits::{Limit, MAX_FIRST_UNROLL};
use crate::logic;
use crate::merging::GuardedValue;

/// Runs ghost code. After an error, no ghost variable's value is known.
pub(crate) fn run_ghost<'a>(
    code: &'a GhostCode,
    view: &mut StateView<'_, '_>,
    context: &mut Context<'a>,
) -> Result<(), Limit> {
    let mut evaluator = Evaluator::new(code.unit, MAX_FIRST_UNROLL, view, context);
    match evaluator.without_notes(|this| this.perform(&code.statements, Term::TRUE, code.point.is_none())) {
        Ok(()) => {
            evaluator.context.history.note_ghost_limit(evaluator.limit);
            Ok(())
        }
        Err(Abort::Undefined) => Err(Limit::GhostWrite),
        Err(Abort::OverBudget(limit)) => Err(limit),
    }
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    fn perform(&mut self, statements: &'a [GhostStatement], guard: Term, is_initialiser: bool) -> Evaluated<()> {
        for statement in statements.iter().take_while(|_| guard != Term::FALSE) {
            match statement {
                GhostStatement::Assign { address, scalar, value } => {
                    let value = self.ghost_value(value, *scalar)?;
                    let (address, effects) = self.scoped(|this| this.pointer(address))?;
                    let spoiled = effects.spoiled(self.solver());
                    let is_lost = logic::and(self.solver(), guard, spoiled) != Term::FALSE;
                    let address = address.filter(|_| !is_lost).ok_or(Abort::Undefined)?;
                    self.assign(&address, *scalar, value, guard, is_initialiser)?;
                }
                GhostStatement::Declare { ghost, zeroed } => self.declare(*ghost, *zeroed)?,
                GhostStatement::If { condition, then, otherwise } => {
                    let condition = self.ghost_condition(condition)?;
                    let taken = logic::and(self.solver(), guard, condition);
                    let not_taken = logic::and_not(self.solver(), guard, condition);
                    self.perform(then, taken, is_initialiser)?;
                    self.perform(otherwise, not_taken, is_initialiser)?;
                }
                GhostStatement::While { condition, body } => {
                    let (mut goes_on, mut undecided) = (guard, 0);
                    while goes_on != Term::FALSE {
                        let condition = self.ghost_condition(condition)?;
                        undecided += u32::from(logic::known(self.solver(), condition).is_none());
                        if undecided > MAX_FIRST_UNROLL {
                            return Err(Abort::OverBudget(Limit::GhostLoop));
                        }
                        goes_on = logic::and(self.solver(), goes_on, condition);
                        self.perform(body, goes_on, is_initialiser)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn ghost_condition(&mut self, condition: &'a Expr) -> Evaluated<Term> {
        let (truth, effects) = self.scoped(|this| this.truth(condition))?;
        Ok(self.havoc(effects.undefined, truth.unwrap_or(Term::FALSE)))
    }

    /// Evaluates a value to be stored. For a bit-field, it is as wide as the bytes that hold the field.
    fn ghost_value(&mut self, value: &'a Expr, scalar: Scalar) -> Evaluated<Value> {
        let width = scalar.bytes() * 8;
        let (held, effects) = self.scoped(|this| {
            let operand = this.evaluate(value)?;
            this.encode(&operand, scalar)
        })?;
        let value = held.map_or(Value::ANY, |held| self.flatten(&held, width as u8));
        if effects == Effects::NONE {
            return Ok(value);
        }
        let (spoiled, unknown) = (Value::of(effects.spoiled(self.solver())), self.view.state.unknown(width));
        Ok(self.view.state.select(spoiled, unknown, value, width as u8))
    }

    fn flatten(&mut self, held: &GuardedValue, width: u8) -> Value {
        match held.sides() {
            // A temporary object ends with the visit, and the ghost variable would dangle.
            Err(value) if value.object().is_some_and(|id| self.view.state.memory.is_temporary(id)) => Value::ANY,
            Err(value) => value,
            Ok((condition, then, otherwise)) => {
                let [then, otherwise] = [then, otherwise].map(|side| self.flatten(side, width));
                self.view.state.select(Value::of(condition), then, otherwise, width)
            }
        }
    }

    fn assign(
        &mut self,
        to: &Pointer,
        scalar: Scalar,
        value: Value,
        guard: Term,
        is_initialiser: bool,
    ) -> Evaluated<()> {
        self.spend(1)?;
        let (address, moved) = match to {
            Pointer::At { address, moved } => (*address, moved),
            Pointer::Either { choice, .. } => {
                let (condition, then, otherwise) = &**choice;
                let (taken, not_taken) =
                    (logic::and(self.solver(), guard, *condition), logic::and_not(self.solver(), guard, *condition));
                self.assign(then, scalar, value, taken, is_initialiser)?;
                return self.assign(otherwise, scalar, value, not_taken, is_initialiser);
            }
        };
        let is_ghost = address.object().is_some_and(|id| self.context.history.write_ghost(id, is_initialiser));
        if !is_ghost || self.wraps(moved) != Term::FALSE {
            return Err(Abort::Undefined);
        }
        let (bytes, mut new) = (scalar.bytes(), value);
        if guard != Term::TRUE || matches!(scalar, Scalar::BitField { .. }) {
            let old = self.view.read(address, bytes).value;
            if let Scalar::BitField { shift, bits, .. } = scalar {
                let ([old, new_bits], solver) = ([old, value].map(|it| self.view.term(it, bytes * 8)), self.solver());
                let [shift, mask] =
                    [shift.into(), u128::MAX >> (128 - bits) << shift].map(|it| solver.constant(bytes * 8, it));
                let placed = solver.binary(Bits::Shl, new_bits, shift);
                let flipped = solver.binary(Bits::Xor, old, placed);
                let flipped = solver.and(flipped, mask);
                new = Value::of(solver.binary(Bits::Xor, old, flipped));
            }
            new = self.view.state.select(Value::of(guard), new, old, bytes as u8 * 8);
        }
        self.applications.forget_results();
        self.view.state.store(address, bytes as u8, new).map_err(|_| Abort::Undefined)
    }

    fn declare(&mut self, ghost: GhostId, zeroed: bool) -> Evaluated<()> {
        let history = &mut self.context.history;
        // A global ghost variable lives as long as the process, and needs no declaring.
        if history.plan.ghosts[ghost.0 as usize].owner.is_some() {
            history.end_ghost(ghost, self.view);
            let address = history.ghost(ghost, self.view).map_err(Abort::OverBudget)?;
            address.object().filter(|_| zeroed).into_iter().for_each(|object| self.view.state.memory.zero(object));
            self.applications.forget_results();
        }
        Ok(())
    }
}
