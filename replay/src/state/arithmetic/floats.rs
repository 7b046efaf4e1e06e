//! Floating-point arithmetic on values, as far as the mode of the thread allows.

use retrocheck_program::ir::{FloatOperator, FloatUnary, IntOperator, Numeric};
use retrocheck_program::source::FloatFormat;
use retrocheck_traces::protocol::float_mode::FLUSHES;

use crate::float::mode::{is_subnormal, is_tiny, sensitivity_of};
use crate::float::operation::{Operation, width};
use crate::float::{compare_for_path, is_nan, known, symbolic};
use crate::state::State;
use crate::value::Value;

impl State<'_> {
    /// A result as a value. A NaN gets an unknown payload, since the processor and the optimiser give different ones.
    fn float_result(&mut self, bits: u128, format: FloatFormat) -> Value {
        let width = format.bits();
        if !is_nan(bits, format) {
            return self.bits(bits, width);
        }
        let (payload, nan) = (self.unknown(width), self.bits(format.quiet_nan(), width));
        self.binary(IntOperator::Or, payload, nan, width as u8)
    }

    pub(crate) fn float_binary(
        &mut self,
        operator: FloatOperator,
        left: Value,
        right: Value,
        format: FloatFormat,
    ) -> Value {
        let width = format.bits();
        match (self.known_bits(left), self.known_bits(right)) {
            (Some(a), Some(b)) => {
                let bits = known::binary(operator, a, b, format);
                let is_allowed = self.float_mode.allows_binary(operator, [a, b, bits], format);
                if is_allowed { self.float_result(bits, format) } else { self.unknown(width) }
            }
            _ if !self.float_mode.allows(sensitivity_of(&[Numeric::Float(format)])) => self.unknown(width),
            _ => self.derive([(left, width), (right, width)], |solver, terms| {
                Operation::Binary(operator).apply(solver, width, &terms)
            }),
        }
    }

    /// As [`Self::float_binary`], for an operation that is rounded in the mode of its moment.
    pub(crate) fn strict_binary(
        &mut self,
        operator: FloatOperator,
        left: Value,
        right: Value,
        format: FloatFormat,
    ) -> Value {
        let known = self.known_bits(left).zip(self.known_bits(right));
        match known.and_then(|(a, b)| self.float_mode.strict_binary(operator, [a, b], format)) {
            Some(bits) => self.float_result(bits, format),
            None => self.float_binary(operator, left, right, format),
        }
    }

    /// The same for [`Self::convert`].
    pub(crate) fn strict_convert(&mut self, value: Value, old: Numeric, new: Numeric) -> Value {
        match (self.known_bits(value).and_then(|bits| self.float_mode.strict_conversion(bits, old, new)), new) {
            (Some(bits), Numeric::Float(format)) => self.float_result(bits, format),
            (Some(bits), _) => self.bits(bits, width(new)),
            (None, _) => self.convert(value, old, new),
        }
    }

    pub(crate) fn float_unary(&mut self, operator: FloatUnary, value: Value, format: FloatFormat) -> Value {
        let width = format.bits();
        match self.known_bits(value).and_then(|bits| Some([bits, known::unary(operator, bits, format)?])) {
            Some(both @ [_, bits]) if self.float_mode.allows_unary(operator, both, format) => {
                self.float_result(bits, format)
            }
            Some(_) => self.unknown(width),
            None if !self.float_mode.allows(sensitivity_of(&[Numeric::Float(format)])) => self.unknown(width),
            None => {
                self.derive([(value, width)], |solver, terms| Operation::Unary(operator).apply(solver, width, &terms))
            }
        }
    }

    /// `None` if, in a build of version 1, the mode may flush an operand that is known to be subnormal. A choice between
    /// the operands can then give 0, since such a build may have made a minimum or a maximum of it.
    pub(crate) fn float_compare(
        &mut self,
        predicate: u8,
        left: Value,
        right: Value,
        format: FloatFormat,
    ) -> Option<Value> {
        let known = [left, right].map(|it| self.known_bits(it));
        let may_be_tiny = known.iter().any(|bits| bits.is_none_or(|bits| is_tiny(bits, format)));
        let is_allowed = !may_be_tiny || self.float_mode.allows(FLUSHES);
        if !is_allowed && self.float_mode.is_hidden && known.iter().flatten().any(|&bits| is_subnormal(bits, format)) {
            return None;
        }
        Some(match known {
            [Some(a), Some(b)] if is_allowed => Value::known((known::outcome(a, b, format) & predicate != 0).into()),
            _ => self.derive([(left, format.bits()), (right, format.bits())], |solver, [a, b]| match is_allowed {
                true => compare_for_path(solver, format, predicate, a, b),
                false => symbolic::compare_flushing(solver, format, predicate, a, b),
            }),
        })
    }

    pub fn convert(&mut self, value: Value, old: Numeric, new: Numeric) -> Value {
        let value = self.number(value);
        let Some(bits) = self.known_bits(value) else {
            if !self.float_mode.allows(sensitivity_of(&[old, new])) {
                return self.unknown(width(new));
            }
            let operation = Operation::converting(old, new);
            return self.derive([(value, width(old))], |solver, terms| operation.apply(solver, width(new), &terms));
        };
        let result = known::convert(bits, old, new);
        match (result.filter(|&result| self.float_mode.allows_conversion([bits, result], old, new)), new) {
            (Some(bits), Numeric::Float(format)) => self.float_result(bits, format),
            (Some(bits), _) => self.bits(bits, width(new)),
            (None, _) => self.unknown(width(new)),
        }
    }
}
