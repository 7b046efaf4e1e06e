//! Arithmetic on known `float`s and `double`s. Guards leave to the interpreter all that the floating-point mode could
//! change, unless replay relies on that mode already, and each NaN, whose bits are not known.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use retrocheck_program::ir::{FloatOperator, Numeric, Op, Reg};
use retrocheck_program::source::FloatFormat::{self, Double, Single};

use super::Translator;
use super::registers::Held;
use crate::compiler::Context;
use crate::float::{EQUAL, GREATER, LESS};
use crate::value::mask;

impl Translator<'_, '_> {
    /// Returns false for any other op.
    pub(super) fn float_op(&mut self, op: Op) -> bool {
        let (to, bits) = match op {
            Op::Float { to, operator, left, right, format: format @ (Single | Double), strict: false }
                if operator != FloatOperator::Rem =>
            {
                let [a, b] = [left, right].map(|register| self.float(register, format));
                let result = match operator {
                    FloatOperator::Add => self.ins().fadd(a, b),
                    FloatOperator::Sub => self.ins().fsub(a, b),
                    FloatOperator::Mul => self.ins().fmul(a, b),
                    _ => self.ins().fdiv(a, b),
                };
                (to, self.rounded_result(result, format))
            }
            Op::FloatCompare { to, predicate, left, right, format: format @ (Single | Double) } => {
                let [a, b] = [left, right].map(|register| self.float(register, format));
                let mut truth = self.ins().iconst(I8, 0);
                for (outcome, test) in
                    [(LESS, FloatCC::LessThan), (EQUAL, FloatCC::Equal), (GREATER, FloatCC::GreaterThan)]
                {
                    if predicate & outcome != 0 {
                        let holds = self.ins().fcmp(test, a, b);
                        truth = self.ins().bor(truth, holds);
                    }
                }
                (to, self.ins().uextend(I64, truth))
            }
            Op::Convert { to, from, old, new, strict: false } => match self.convert(from, old, new) {
                Some(bits) => (to, bits),
                None => return false,
            },
            _ => return false,
        };
        self.set(to, Held::number(bits));
        true
    }

    fn convert(&mut self, from: Reg, old: Numeric, new: Numeric) -> Option<ir::Value> {
        use Numeric::{Float, Signed, Unsigned};
        Some(match (old, new) {
            (Signed(width @ 1..=64) | Unsigned(width @ 1..=64), Float(format @ (Single | Double))) => {
                let mut number = self.number(from);
                match old {
                    Signed(_) => number = self.sign_extend(number, width),
                    _ => self.require_constant(number, IntCC::SignedGreaterThanOrEqual, 0),
                }
                let result = self.ins().fcvt_from_sint(if format == Single { F32 } else { F64 }, number);
                self.rounded_result(result, format)
            }
            (Float(format @ (Single | Double)), Signed(width @ 1..=64) | Unsigned(width @ 1..=64)) => {
                let float = self.float(from, format);
                let wide = if format == Single { self.ins().fpromote(F64, float) } else { float };
                let is_signed = matches!(new, Signed(_));
                let limit = 2f64.powi(i32::from(if is_signed { width - 1 } else { width.min(63) }));
                let least = if is_signed { -limit } else { 0.0 };
                for (test, bound) in [(FloatCC::GreaterThanOrEqual, least), (FloatCC::LessThan, limit)] {
                    let bound = self.ins().f64const(bound);
                    let fits = self.ins().fcmp(test, wide, bound);
                    self.require(fits);
                }
                let whole = self.ins().fcvt_to_sint_sat(I64, wide);
                self.truncate(whole, width)
            }
            (Float(Single), Float(Double)) => {
                let narrow = self.float(from, Single);
                let wide = self.ins().fpromote(F64, narrow);
                self.rounded_result(wide, Double)
            }
            (Float(Double), Float(Single)) => {
                let wide = self.float(from, Double);
                let narrow = self.ins().fdemote(F32, wide);
                self.rounded_result(narrow, Single)
            }
            _ => return None,
        })
    }

    /// A register as a float, behind guards that it is a known and ordinary one.
    fn float(&mut self, register: Reg, format: FloatFormat) -> ir::Value {
        let bits = self.number(register);
        self.ordinary_float(bits, format)
    }

    pub(super) fn ordinary_float(&mut self, bits: ir::Value, format: FloatFormat) -> ir::Value {
        self.require_ordinary(bits, format);
        let (ty, bits) = if format == Single { (F32, self.ins().ireduce(I32, bits)) } else { (F64, bits) };
        self.ins().bitcast(ty, MemFlagsData::new(), bits)
    }

    /// The bits of a result, behind guards that it is ordinary and that replay relies on rounding to nearest.
    fn rounded_result(&mut self, float: ir::Value, format: FloatFormat) -> ir::Value {
        let bits = self.ins().bitcast(if format == Single { I32 } else { I64 }, MemFlagsData::new(), float);
        let bits = if format == Single { self.ins().uextend(I64, bits) } else { bits };
        if !std::mem::replace(&mut self.known.relies_on_rounding, true) {
            let relies = self.load(I8, self.context, offset_of!(Context, relies_on_rounding));
            self.require(relies);
        }
        self.require_ordinary(bits, format);
        bits
    }

    /// A guard that a float is neither NaN nor so tiny that a mode could flush it to zero.
    fn require_ordinary(&mut self, bits: ir::Value, format: FloatFormat) {
        if !self.known.ordinary_floats.contains(&bits) {
            self.known.ordinary_floats.push(bits);
            let magnitude = self.ins().band_imm_u(bits, mask(format.bits() as u8 - 1) as i64);
            // Zero wraps around.
            let below = self.ins().iadd_imm_s(magnitude, -1);
            self.require_constant(below, IntCC::UnsignedGreaterThanOrEqual, format.least_normal() as u64);
            self.require_constant(magnitude, IntCC::UnsignedLessThanOrEqual, format.infinity() as u64);
        }
    }
}
