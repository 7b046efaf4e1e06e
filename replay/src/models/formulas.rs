//! The results that follow for certain from a call's arguments.

use retrocheck_program::ir::{Comparison, FloatOperator, IntOperator, IntUnary, Numeric};
use retrocheck_program::library::Formula;
use retrocheck_program::source::FloatFormat;
use rustc_apfloat::{Float, ieee};

use super::{Call, Library, numerals, text};
use crate::memory::Memory;
use crate::values::{Value, mask};

fn float_format(width: u8) -> Option<FloatFormat> {
    [FloatFormat::Single, FloatFormat::Double, FloatFormat::Extended].into_iter().find(|it| it.bits() == width.into())
}

impl Call<'_> {
    pub(super) fn worked_out(&mut self, memory: &mut Memory, library: &Library, formula: Formula) -> Option<Value> {
        let ((first, width), result_width) = (self.arguments[0], self.results[0].width);
        Some(match formula {
            Formula::Absolute => absolute(memory, first, width),
            Formula::Divide => self.divide(memory),
            Formula::SwapBytes => memory.unary(IntUnary::SwapBytes, first, width),
            Formula::Case(table) => library.change_case(memory, table, first),
            Formula::Class(class) => library.classify(memory, class, first),
            Formula::ParseInteger { signed } => {
                let base = self.arguments.get(2).map_or(Some(10), |(base, _)| base.as_known())?;
                Value::known(numerals::integer(&known_prefix(memory, first), base, signed)?.bits & mask(result_width))
            }
            Formula::ParseFloat | Formula::Scale if !memory.float_mode.is_standard() => return None,
            Formula::ParseFloat if library.habits.locale_is_open => return None,
            Formula::ParseFloat => Value::known(numerals::float(&known_prefix(memory, first), result_width)?.bits),
            Formula::Float(operator) => memory.float_unary(operator, first, float_format(width)?),
            Formula::Rounded(operator) => {
                let format = float_format(width)?;
                let whole = memory.float_unary(operator, first, format);
                memory.convert(whole, Numeric::Float(format), Numeric::Signed(result_width))
            }
            Formula::FloatAbsolute => magnitude(memory, first, width),
            Formula::CopySign => {
                let (magnitude, sign_bit) =
                    (magnitude(memory, first, width), memory.bits(1 << (width - 1), width.into()));
                let sign = memory.binary(IntOperator::And, self.argument(1), sign_bit, width);
                memory.binary(IntOperator::Or, magnitude, sign, width)
            }
            Formula::Remainder => {
                memory.float_binary(FloatOperator::Rem, first, self.argument(1), float_format(width)?)
            }
            Formula::Scale => {
                let (bits, exponent) = (memory.known_bits(first)?, self.argument(1).as_known()? as i32);
                let scaled = match float_format(width)? {
                    FloatFormat::Single => scale::<ieee::Single>(bits, exponent),
                    FloatFormat::Double => scale::<ieee::Double>(bits, exponent),
                    _ => scale::<ieee::X87DoubleExtended>(bits, exponent),
                };
                memory.bits(scaled?, width.into())
            }
        })
    }

    /// Two `int`s come back in one register.
    fn divide(&mut self, memory: &mut Memory) -> Value {
        let (dividend, width) = self.arguments[0];
        let [quotient, remainder] =
            [IntOperator::SDiv, IntOperator::SRem].map(|it| memory.binary(it, dividend, self.argument(1), width));
        if width == 64 {
            self.second_result = remainder;
            return quotient;
        }
        memory.derive([(remainder, 32), (quotient, 32)], |solver, [high, low]| solver.concat(high, low))
    }
}

fn absolute(memory: &mut Memory, value: Value, width: u8) -> Value {
    let is_negative = memory.compare(Comparison::Slt, value, Value::known(0), width);
    let negated = memory.binary(IntOperator::Sub, Value::known(0), value, width);
    memory.select(is_negative, negated, value, width)
}

fn magnitude(memory: &mut Memory, value: Value, width: u8) -> Value {
    let all_but_sign = memory.bits((1 << (width - 1)) - 1, width.into());
    memory.binary(IntOperator::And, value, all_but_sign, width)
}

fn scale<F: Float>(bits: u128, exponent: i32) -> Option<u128> {
    let value = F::from_bits(bits);
    (!value.is_nan()).then(|| value.scalbn(exponent.clamp(-(1 << 16), 1 << 16)).to_bits())
}

/// The bytes of a string as far as they are known, up to its NUL.
pub(super) fn known_prefix(memory: &mut Memory, start: Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < numerals::LONGEST
        && bytes.last() != Some(&0)
        && let Some(byte) = text::byte_at(memory, start, bytes.len() as u64).and_then(Value::as_known)
    {
        bytes.push(byte as u8);
    }
    bytes
}
