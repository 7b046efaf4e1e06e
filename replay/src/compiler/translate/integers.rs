//! Arithmetic on known integers, and on pointers as far as their addresses do not matter. Each number is a word whose
//! upper bits are clear.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, Type};
use retrocheck_program::ir::{Comparison, IntOperator, IntUnary, Op, Reg};

use super::Translator;
use super::registers::Held;
use crate::memory::NULL_PAGE;
use crate::state::MAX_OFFSET;
use crate::value::{Value, mask, sign_extend};

pub(super) fn relation(comparison: Comparison) -> IntCC {
    match comparison {
        Comparison::Eq => IntCC::Equal,
        Comparison::Ne => IntCC::NotEqual,
        Comparison::Ult => IntCC::UnsignedLessThan,
        Comparison::Ule => IntCC::UnsignedLessThanOrEqual,
        Comparison::Ugt => IntCC::UnsignedGreaterThan,
        Comparison::Uge => IntCC::UnsignedGreaterThanOrEqual,
        Comparison::Slt => IntCC::SignedLessThan,
        Comparison::Sle => IntCC::SignedLessThanOrEqual,
        Comparison::Sgt => IntCC::SignedGreaterThan,
        Comparison::Sge => IntCC::SignedGreaterThanOrEqual,
    }
}

/// Cranelift's type for a width below a word's, if it has one.
fn narrow_type(width: u8) -> Option<Type> {
    Type::int(width.into()).filter(|_| width < 64)
}

impl Translator<'_, '_> {
    /// Returns false for any other op.
    pub(super) fn integer_op(&mut self, op: Op) -> bool {
        // Only there has the interpreter met pointers.
        let is_irregular = self.source.profile.is_irregular(self.at);
        let (to, result) = match op {
            Op::Binary { to, operator: IntOperator::Sub, left, right, width: 64 } if is_irregular => {
                let [left, right] = [self.exact(left), self.get(right)];
                self.require_one_object(left, right);
                (to, Held::number(self.ins().isub(left.bits, right.bits)))
            }
            Op::Binary { to, operator, left, right, width: width @ 1..=64 } => {
                let bits = self.binary(operator, left, right, width);
                (to, Held::number(self.truncate(bits, width)))
            }
            Op::Unary { to, operator, from, width: width @ (8 | 16 | 32 | 64) } => {
                (to, Held::number(self.unary(operator, from, width)))
            }
            Op::Compare { to, comparison, left, right, width: width @ 1..=64 } => {
                let truth = match is_irregular && width == 64 {
                    true => {
                        let other = (self.constant(right) != Some(Value::NULL)).then(|| self.get(right));
                        let pointer = self.exact(left);
                        self.compare_pointers(comparison, pointer, other)
                    }
                    false => self.compare(comparison, left, right, width),
                };
                (to, Held::number(self.ins().uextend(I64, truth)))
            }
            Op::Resize { to, from, old: old @ 1..=64, new: new @ 1..=64, signed } => {
                let bits = self.number(from);
                let wide = if signed && new > old { self.sign_extend(bits, old) } else { bits };
                (to, Held::number(if signed || new < old { self.truncate(wide, new) } else { wide }))
            }
            Op::Select { to, condition, if_true, if_false, .. } => {
                let (condition, if_true, if_false) = (self.number(condition), self.get(if_true), self.get(if_false));
                (to, self.choose(condition, if_true, if_false))
            }
            Op::Offset { to, base, index, scale } => {
                let (index, base) = (self.number(index), self.exact(base));
                let step = self.scaled(index, i64::from(scale));
                (to, Held { bits: self.ins().iadd(base.bits, step), ..base })
            }
            _ => return false,
        };
        self.set(to, result);
        true
    }

    pub(super) fn truncate(&mut self, bits: ir::Value, width: u8) -> ir::Value {
        match narrow_type(width) {
            _ if width == 64 => bits,
            Some(narrow) => {
                let low = self.ins().ireduce(narrow, bits);
                self.ins().uextend(I64, low)
            }
            None => self.ins().band_imm_u(bits, mask(width) as i64),
        }
    }

    pub(super) fn sign_extend(&mut self, bits: ir::Value, width: u8) -> ir::Value {
        match narrow_type(width) {
            _ if width == 64 => bits,
            Some(narrow) => {
                let low = self.ins().ireduce(narrow, bits);
                self.ins().sextend(I64, low)
            }
            None => {
                let high = self.ins().ishl_imm_u(bits, i64::from(64 - width));
                self.ins().sshr_imm_u(high, i64::from(64 - width))
            }
        }
    }

    /// The upper bits of the result may be set. What C leaves undefined fails a guard.
    fn binary(&mut self, operator: IntOperator, left: Reg, right: Reg, width: u8) -> ir::Value {
        use IntOperator::*;
        let (mut a, mut b, fixed) = (self.number(left), self.number(right), self.constant(right).map(|it| it.bits));
        if matches!(operator, Shl | LShr | AShr) && fixed.is_none_or(|by| by >= width.into()) {
            self.require_constant(b, IntCC::UnsignedLessThan, width.into());
        }
        if matches!(operator, SDiv | SRem) {
            (a, b) = (self.sign_extend(a, width), self.sign_extend(b, width));
        }
        if matches!(operator, UDiv | URem | SDiv | SRem) && fixed.is_none_or(|by| by & mask(width) == 0) {
            self.require(b);
        }
        if matches!(operator, SDiv | SRem) && fixed.is_none_or(|by| sign_extend(by, width) == -1) {
            let is_above_least = self.ins().icmp_imm_s(IntCC::NotEqual, a, sign_extend(1 << (width - 1), width));
            let is_by_other = self.ins().icmp_imm_s(IntCC::NotEqual, b, -1);
            let fits = self.ins().bor(is_above_least, is_by_other);
            self.require(fits);
        }
        if operator == AShr {
            a = self.sign_extend(a, width);
        }
        self.apply(operator, a, b)
    }

    /// Cranelift's instruction for an operator. A division must be known not to trap.
    pub(super) fn apply(&mut self, operator: IntOperator, a: ir::Value, b: ir::Value) -> ir::Value {
        use IntOperator::*;
        let ins = self.ins();
        match operator {
            Add => ins.iadd(a, b),
            Sub => ins.isub(a, b),
            Mul => ins.imul(a, b),
            UDiv => ins.udiv(a, b),
            URem => ins.urem(a, b),
            SDiv => ins.sdiv(a, b),
            SRem => ins.srem(a, b),
            And => ins.band(a, b),
            Or => ins.bor(a, b),
            Xor => ins.bxor(a, b),
            Shl => ins.ishl(a, b),
            LShr => ins.ushr(a, b),
            AShr => ins.sshr(a, b),
        }
    }

    fn unary(&mut self, operator: IntUnary, from: Reg, width: u8) -> ir::Value {
        let bits = self.number(from);
        let bits = narrow_type(width).map_or(bits, |narrow| self.ins().ireduce(narrow, bits));
        let result = match operator {
            IntUnary::CountOnes => self.ins().popcnt(bits),
            IntUnary::LeadingZeros => self.ins().clz(bits),
            IntUnary::TrailingZeros => self.ins().ctz(bits),
            IntUnary::SwapBytes if width == 8 => bits,
            IntUnary::SwapBytes => self.ins().bswap(bits),
            IntUnary::ReverseBits => self.ins().bitrev(bits),
        };
        if width == 64 { result } else { self.ins().uextend(I64, result) }
    }

    fn compare(&mut self, comparison: Comparison, left: Reg, right: Reg, width: u8) -> ir::Value {
        let relation = relation(comparison);
        let [a, b] = [left, right].map(|register| self.number(register)).map(|bits| match narrow_type(width) {
            _ if relation.unsigned() == relation => bits,
            Some(narrow) => self.ins().ireduce(narrow, bits),
            None => self.sign_extend(bits, width),
        });
        self.ins().icmp(relation, a, b)
    }

    /// A guard that a value has the origin of one that has no term.
    fn require_one_object(&mut self, exact: Held, other: Held) {
        let [a, b] = [exact, other].map(|held| self.origin(held));
        self.require_that(a, IntCC::Equal, b);
    }

    /// Compares known numbers, or pointers into one object. `left` has no term, and `right` is `None` for null.
    pub(super) fn compare_pointers(&mut self, comparison: Comparison, left: Held, right: Option<Held>) -> ir::Value {
        let (asks_equality, origin) = (matches!(comparison, Comparison::Eq | Comparison::Ne), self.origin(left));
        if asks_equality && right.is_none() {
            self.require_number_or_near(left, left.bits);
            let either = self.ins().bor(origin, left.bits);
            return self.ins().icmp_imm_u(relation(comparison), either, 0);
        }
        let right = right.unwrap_or_else(|| self.immediate(Value::NULL));
        self.require_one_object(left, right);
        if asks_equality {
            return self.ins().icmp(relation(comparison), left.bits, right.bits);
        }
        // A pointer just before its array is below the others.
        let margin = self.word(NULL_PAGE);
        let margin = self.ins().select(origin, margin, origin);
        let [a, b] = [left, right].map(|it| self.ins().iadd(it.bits, margin));
        let either = self.ins().bor(a, b);
        self.require_number_or_near(left, either);
        self.ins().icmp(relation(comparison), a, b)
    }

    /// A guard that a value is a known number, or is into a real object whose address `offset` cannot make wrap around.
    fn require_number_or_near(&mut self, value: Held, offset: ir::Value) {
        let origin = self.origin(value);
        self.require_placed(origin);
        let of_pointer = self.ins().select(origin, offset, origin);
        self.require_constant(of_pointer, IntCC::UnsignedLessThan, MAX_OFFSET);
    }
}
