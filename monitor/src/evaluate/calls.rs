//! Calls of C functions: from operands to arguments, and from the result back.

use retrocheck_replay::Value;
use retrocheck_solver::Term;
use retrocheck_spec::typed::{Conversion, Expr, Kind, Operator, Passed, Scalar, Sort};

use super::effects::{Abort, Effects, Evaluated};
use super::memory::Pointer;
use super::{Evaluator, Operand};
use crate::facts::Note;
use crate::limits::Limit;
use crate::logic;
use crate::merging::{self, Callee, GuardedValue};
use crate::numbers::Integer;

/// Whether the expression has floating-point arithmetic that may give -0.0 in C.
fn may_change_sign(expr: &Expr) -> bool {
    expr.sort == Sort::Real
        && (matches!(expr.kind, Kind::Negate(_) | Kind::Arithmetic(Operator::Multiply | Operator::Divide, ..))
            || expr.operands().into_iter().any(may_change_sign))
}

impl<'a> Evaluator<'a, '_, '_, '_> {
    /// Converts an operand to the machine representation of `scalar`.
    pub(super) fn encode(&mut self, operand: &Operand, scalar: Scalar) -> Evaluated<GuardedValue> {
        let width = scalar.bytes() * 8;
        let term = match (operand, scalar) {
            (Operand::Pointer(pointer), _) => return self.encode_pointer(pointer),
            (Operand::Integer(Integer::Small(value)), _) if width <= 64 => {
                return Ok(Value::known(*value as u64 & (u64::MAX >> (64 - width))).into());
            }
            (Operand::Integer(integer), _) => integer.bits(self.solver(), width),
            (Operand::Real(real), Scalar::Float(format)) => {
                let (bits, zero) = (real.bits(self.solver(), format), self.solver().constant(width, 0));
                self.or_give_up(bits, || zero)
            }
            _ => unreachable!("type checking let a misfit through"),
        };
        Ok(self.view.state.value(term).into())
    }

    /// Evaluates an argument. Exact reals lose the sign of zero and a NaN's payload, which the callee can see, so such
    /// a value is read again as raw bits.
    fn argument(&mut self, argument: &'a Expr, scalar: Scalar) -> Evaluated<GuardedValue> {
        let operand = self.evaluate(argument)?;
        let is_ambiguous = matches!(&operand, Operand::Real(real) if real.is_zero_or_nan());
        if is_ambiguous && (self.has_lost_bits || may_change_sign(argument)) {
            let unrounded = match &argument.kind {
                Kind::Convert(Conversion::Round(format), value) if scalar == Scalar::Float(*format) => value,
                _ => argument,
            };
            if let Kind::Load { address, scalar: stored, text } = &unrounded.kind
                && *stored == scalar
            {
                let raw = Scalar::Integer { bytes: scalar.bytes(), signed: false };
                let bits = self.without_notes(|this| this.load(address, raw, text))?;
                return self.encode(&bits, raw);
            }
            self.give_up_if(Term::TRUE, Limit::LostSign);
        }
        self.encode(&operand, scalar)
    }

    fn encode_pointer(&mut self, pointer: &Pointer) -> Evaluated<GuardedValue> {
        self.spend(1)?;
        Ok(match pointer {
            Pointer::At { address, moved } => {
                let wraps = self.wraps(moved);
                self.give_up_if(wraps, Limit::PointerOffset);
                (*address).into()
            }
            Pointer::Either { choice, .. } => {
                GuardedValue::either(choice.0, self.encode_pointer(&choice.1)?, self.encode_pointer(&choice.2)?)
            }
        })
    }

    fn decode_guarded(&mut self, held: &GuardedValue, scalar: Scalar) -> Evaluated<Operand> {
        self.spend(1)?;
        match held.sides() {
            Err(value) => Ok(self.decode(value, scalar)),
            Ok((condition, then, otherwise)) => {
                let (then, otherwise) = (self.decode_guarded(then, scalar)?, self.decode_guarded(otherwise, scalar)?);
                self.join(condition, then, otherwise)
            }
        }
    }

    fn callee(&mut self, function: &'a Expr) -> Evaluated<Callee<'a>> {
        if let Kind::Global(name) = &function.kind
            && self.view.global(self.unit, name).is_none()
            && self.context.history.plan.foreign_callees.contains(name)
        {
            return Ok(Callee::Library(name));
        }
        let pointer = self.pointer(function)?;
        self.encode_pointer(&pointer).map(Callee::At)
    }

    pub(super) fn is_undone(&self, address: Value) -> bool {
        address.object().is_some_and(|id| self.undone.contains(&id))
    }

    /// Makes the current value arbitrary if it is read from an object whose writes a call's result may stand for.
    pub(super) fn doubt_if_undone(&mut self, address: Value) {
        if self.is_undone(address) {
            self.give_up_if(Term::TRUE, Limit::Undone);
        }
    }

    pub(super) fn call(
        &mut self,
        expr: &'a Expr,
        function: &'a Expr,
        arguments: &'a [(Passed, Expr)],
        result: Passed,
        text: &'a str,
    ) -> Evaluated<Operand> {
        let scalar_of = |passed| if let Passed::Scalar(scalar) = passed { scalar } else { Scalar::Pointer };
        let ((callee, values), effects) = self.operand(|this| {
            let callee = this.callee(function)?;
            let values =
                arguments.iter().map(|(passed, argument)| Ok((*passed, this.argument(argument, scalar_of(*passed))?)));
            let values = values.collect::<Evaluated<Vec<_>>>()?;
            Ok((callee, values))
        })?;
        if effects.arbitrary != Term::FALSE {
            return Ok(self.skip(expr, Limit::Call));
        }
        let outcome = merging::call(self.view, &mut self.budget, &self.undone, &callee, &values, result)
            .map_err(Abort::OverBudget)?;
        self.has_side_effect |= outcome.has_written || outcome.abandoned != Term::FALSE;
        self.has_set_errno |= outcome.has_set_errno;
        for id in outcome.undone {
            if !self.undone.contains(&id) {
                self.undone.push(id);
            }
        }
        if let Some(limit) = outcome.limit {
            self.mark_inexact(limit, outcome.inexact);
            self.give_up_if(outcome.abandoned, limit);
        }
        let undefined = self.havoc(outcome.abandoned, outcome.faults);
        let Some(held) = outcome.result.filter(|_| logic::known(self.solver(), undefined) != Some(true)) else {
            return match outcome.limit.filter(|_| outcome.abandoned != Term::FALSE) {
                Some(limit) => Ok(self.skip(expr, limit)),
                None => Err(Abort::Undefined),
            };
        };
        self.merge(Term::TRUE, Effects { undefined, ..Effects::NONE });
        let operand = self.decode_guarded(&held, scalar_of(result))?;
        if let (Some(name), Err(value), Passed::Scalar(scalar)) = (self.name(text), held.sides(), result) {
            let sample = self.sample(value, scalar, &operand);
            let spoiled = logic::or(self.solver(), undefined, outcome.abandoned);
            self.context.notes.push(Note::Value { name, sample, spoiled, unreadable: Term::FALSE });
        }
        Ok(operand)
    }
}
