//! Floating-point operations on bit patterns.
//!
//! Known operands give the exact IEEE result, rounded to nearest. Comparisons of unknown ones are exact too, and
//! arithmetic on them is an unknown that depends only on the operands.

mod known;
mod symbolic;

use retrocheck_program::ir::{FloatOperator, FloatUnary, IntOperator, Numeric};
use retrocheck_program::source::FloatFormat;

pub(crate) use symbolic::compare;

use crate::memory::Memory;
use crate::values::Value;

/// Numbers the operations for [`retrocheck_solver::Solver::opaque`], which tells widths apart itself.
fn operation(family: u32, member: u32) -> u32 {
    family << 8 | member
}

fn width(numeric: Numeric) -> u32 {
    match numeric {
        Numeric::Signed(width) | Numeric::Unsigned(width) => width.into(),
        Numeric::Float(format) => format.bits(),
    }
}

impl Memory<'_> {
    /// Which NaN an operation gives differs between the processor and the optimiser.
    fn float_result(&mut self, bits: u128, format: FloatFormat) -> Value {
        let width = format.bits();
        if bits & !(1 << (width - 1)) <= format.infinity() {
            return self.bits(bits, width);
        }
        let (payload, nan) = (self.unknown(width), self.bits(format.quiet_nan(), width));
        self.binary(IntOperator::Or, payload, nan, width as u8)
    }

    pub fn float_binary(&mut self, operator: FloatOperator, left: Value, right: Value, format: FloatFormat) -> Value {
        let width = format.bits();
        match (self.known_bits(left), self.known_bits(right)) {
            (Some(a), Some(b)) => self.float_result(known::binary(operator, a, b, format), format),
            _ => self.derive([(left, width), (right, width)], |solver, terms| {
                solver.opaque(operation(1, operator as u32), width, &terms)
            }),
        }
    }

    pub fn float_unary(&mut self, operator: FloatUnary, value: Value, format: FloatFormat) -> Value {
        let width = format.bits();
        match self.known_bits(value).and_then(|bits| known::unary(operator, bits, format)) {
            Some(bits) => self.float_result(bits, format),
            None => self
                .derive([(value, width)], |solver, terms| solver.opaque(operation(2, operator as u32), width, &terms)),
        }
    }

    pub fn float_compare(&mut self, predicate: u8, left: Value, right: Value, format: FloatFormat) -> Value {
        match (self.known_bits(left), self.known_bits(right)) {
            (Some(a), Some(b)) => Value::known((known::outcome(a, b, format) & predicate != 0).into()),
            _ => self.derive([(left, format.bits()), (right, format.bits())], |solver, [a, b]| {
                compare(solver, format, predicate, a, b)
            }),
        }
    }

    pub fn convert(&mut self, value: Value, old: Numeric, new: Numeric) -> Value {
        let value = self.number(value);
        let Some(bits) = self.known_bits(value) else {
            let kind = |numeric| match numeric {
                Numeric::Signed(_) => 0,
                Numeric::Unsigned(_) => 1,
                Numeric::Float(_) => 2,
            };
            let function = operation(3, kind(old) * 3 + kind(new));
            return self.derive([(value, width(old))], |solver, terms| solver.opaque(function, width(new), &terms));
        };
        match (known::convert(bits, old, new), new) {
            (Some(bits), Numeric::Float(format)) => self.float_result(bits, format),
            (Some(bits), _) => self.bits(bits, width(new)),
            (None, _) => self.unknown(width(new)),
        }
    }
}
