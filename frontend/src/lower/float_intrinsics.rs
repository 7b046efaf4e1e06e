//! Lowering the intrinsics on floats.

use retrocheck_program::archive::IntOperator::{And, Or};
use retrocheck_program::archive::{Comparison, FloatOperator, Operand, UnitConstant, UnitOp};
use retrocheck_program::source::FloatFormat;

use super::function::Lowering;
use crate::intrinsics::Intrinsic;
use crate::llvm::Value;

// Predicates of `UnitOp::FloatCompare`.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const ORDERED: u8 = 7;

const QUIET_NAN_CLASS: u128 = 2;
const SUBNORMAL_CLASSES: u128 = 0x90;
const ZERO_CLASSES: u128 = 0x60;

impl<'m> Lowering<'_, 'm> {
    /// One lane of the result.
    pub fn float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        format: FloatFormat,
        arguments: &[Value<'m>],
        lanes: &[Operand],
    ) -> Option<Operand> {
        let (from, width) = (lanes[0], format.bits() as u8);
        let sign_bit = 1 << (width - 1);
        Some(match intrinsic {
            Intrinsic::FloatUnary(operator) => self.compute(|to| UnitOp::FloatUnary { to, operator, from, format }),
            Intrinsic::FloatAbsolute => self.with_bits(And, from, sign_bit - 1, width),
            Intrinsic::CopySign => {
                let size = self.with_bits(And, from, sign_bit - 1, width);
                let sign = self.with_bits(And, lanes[1], sign_bit, width);
                self.binary(Or, size, sign, width)
            }
            Intrinsic::FloatExtreme { largest } => {
                self.float_extreme(if largest { GREATER } else { LESS }, from, lanes[1], format)
            }
            Intrinsic::FloatClass => self.tested_class(from, format, arguments[1].integer()?),
            Intrinsic::MultiplyAdd => {
                let mut apply = |operator, left, right| {
                    self.compute(|to| UnitOp::Float { to, operator, left, right, format, strict: false })
                };
                let product = apply(FloatOperator::Mul, from, lanes[1]);
                apply(FloatOperator::Add, product, lanes[2])
            }
            _ => return None,
        })
    }

    fn float_compare(&mut self, predicate: u8, left: Operand, right: Operand, format: FloatFormat) -> Operand {
        self.compute(|to| UnitOp::FloatCompare { to, predicate, left, right, format })
    }

    /// A number wins over a quiet NaN. Which of two zeros wins is open, as is all that comes of other NaNs.
    fn float_extreme(&mut self, better: u8, a: Operand, b: Operand, format: FloatFormat) -> Operand {
        let (width, unknown) = (format.bits() as u8, self.constants.operand(UnitConstant::Unknown));
        let is_tie = self.float_compare(EQUAL, a, b, format);
        // Choosing between equal values costs replay no term, so the open choice is made only in a tie.
        let rival = self.select(is_tie, b, a, width);
        let either = self.select(unknown, a, rival, width);
        let mut result = self.select(is_tie, either, unknown, width);
        for (own, other) in [(a, b), (b, a)] {
            let is_number = self.float_compare(ORDERED, own, own, format);
            let is_alone = self.float_class(other, format, QUIET_NAN_CLASS);
            let (by_default, by_value) =
                (self.binary(And, is_number, is_alone, 1), self.float_compare(better, own, other, format));
            let wins = self.binary(Or, by_default, by_value, 1);
            result = self.select(wins, own, result, width);
        }
        let is_flushed = self.is_flushed(result, format);
        self.select(is_flushed, unknown, result, width)
    }

    /// Whether it is a subnormal number that the mode takes for 0.
    fn is_flushed(&mut self, value: Operand, format: FloatFormat) -> Operand {
        let zero = self.bits(0, format.bits() as u8);
        let equals_zero = self.float_compare(EQUAL, value, zero, format);
        let is_subnormal = self.float_class(value, format, SUBNORMAL_CLASSES);
        self.binary(And, equals_zero, is_subnormal, 1)
    }

    /// A test that tells zero from a subnormal number may become a comparison, for which a mode can make them equal.
    fn tested_class(&mut self, value: Operand, format: FloatFormat, classes: u128) -> Operand {
        let result = self.float_class(value, format, classes);
        let small = SUBNORMAL_CLASSES | ZERO_CLASSES;
        if [0, small].contains(&(classes & small)) {
            return result;
        }
        let (is_flushed, unknown) = (self.is_flushed(value, format), self.constants.operand(UnitConstant::Unknown));
        self.select(is_flushed, unknown, result, 1)
    }

    /// `classes` has a bit for each class: signalling and quiet NaN, then from negative to positive infinity.
    fn float_class(&mut self, value: Operand, format: FloatFormat, classes: u128) -> Operand {
        let width = format.bits() as u8;
        let (sign_bit, infinity, least_normal) = (1 << (width - 1), format.infinity(), format.least_normal());
        let quiet = format.quiet_nan();
        let magnitudes = [(0, 0), (1, least_normal - 1), (least_normal, infinity - 1), (infinity, infinity)];
        let signed = (0..4).flat_map(|rank| [(6 + rank, 0, magnitudes[rank]), (5 - rank, sign_bit, magnitudes[rank])]);
        let nans = [0, sign_bit]
            .into_iter()
            .flat_map(|sign| [(0, sign, (infinity + 1, quiet - 1)), (1, sign, (quiet, sign_bit - 1))]);
        let mut result = self.number(0);
        for (_, sign, (low, high)) in signed.chain(nans).filter(|(class, ..)| classes >> class & 1 == 1) {
            let above = self.compare_bits(Comparison::Uge, value, sign | low, width);
            let below = self.compare_bits(Comparison::Ule, value, sign | high, width);
            let within = self.binary(And, above, below, 1);
            result = self.binary(Or, result, within, 1);
        }
        result
    }
}
