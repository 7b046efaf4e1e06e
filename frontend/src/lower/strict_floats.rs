//! Lowering the arithmetic that `-frounding-math` and `#pragma STDC FENV_ACCESS ON` give. The optimiser neither folds
//! it nor moves it across a call, so it is rounded in the mode of its moment.

use retrocheck_program::archive::{FloatOperator, Numeric, UnitOp};
use retrocheck_program::source::FloatFormat;

use super::function::Lowering;
use crate::intrinsics::fuses_multiply_add;
use crate::llvm::{Shape, Value};

/// The type of a scalar that the processor itself computes with.
fn native(value: Value, is_signed: bool) -> Option<Numeric> {
    match value.ty().shape() {
        Shape::Float(format @ (FloatFormat::Single | FloatFormat::Double | FloatFormat::Extended)) => {
            Some(Numeric::Float(format))
        }
        Shape::Integer(width @ ..=64) if is_signed => Some(Numeric::Signed(width as u8)),
        Shape::Integer(width @ ..=64) => Some(Numeric::Unsigned(width as u8)),
        _ => None,
    }
}

impl<'m> Lowering<'_, 'm> {
    /// `None`, with nothing emitted, unless the intrinsic `name` is such arithmetic and has a model.
    pub fn strict_float(&mut self, call: Value<'m>, name: &str) -> Option<()> {
        let operation = name.strip_prefix("experimental.constrained.")?.split('.').next()?;
        let arguments = call.arguments();
        let mut settings = arguments.iter().filter_map(|argument| argument.metadata_text());
        if call.has_fast_math() || settings.any(|it| it.starts_with("round.") && it != "round.dynamic") {
            return None;
        }
        let is_signed = matches!(operation, "sitofp" | "fptosi");
        let (old, new) = (native(arguments[0], is_signed)?, native(call, is_signed)?);
        let operators: &[FloatOperator] = match operation {
            "fadd" => &[FloatOperator::Add],
            "fsub" => &[FloatOperator::Sub],
            "fmul" => &[FloatOperator::Mul],
            "fdiv" => &[FloatOperator::Div],
            "fmuladd" if !fuses_multiply_add(self.source) => &[FloatOperator::Mul, FloatOperator::Add],
            "fptrunc" | "fpext" | "sitofp" | "uitofp" | "fptosi" | "fptoui" => &[],
            _ => return None,
        };
        let mut result = self.read(arguments[0])?;
        if operators.is_empty() {
            result = self.compute(|to| UnitOp::Convert { to, from: result, old, new, strict: true });
        }
        for (&operator, &right) in operators.iter().zip(&arguments[1..]) {
            let (Numeric::Float(format), right) = (new, self.read(right)?) else { return None };
            result = self.compute(|to| UnitOp::Float { to, operator, left: result, right, format, strict: true });
        }
        self.define(call, &[result])
    }
}
