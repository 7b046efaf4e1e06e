//! The results that follow for certain from a call's arguments.

use retrocheck_program::ir::{Comparison, FloatOperator, IntOperator, IntUnary, Numeric};
use retrocheck_program::library::Formula;
use retrocheck_program::source::FloatFormat;
use rustc_apfloat::{Float, ieee};

use super::{Call, LibcState, numerals, text};
use crate::state::State;
use crate::value::{Value, mask};

fn float_format(width: u8) -> Option<FloatFormat> {
    [FloatFormat::Single, FloatFormat::Double, FloatFormat::Extended].into_iter().find(|it| it.bits() == width.into())
}

impl Call<'_> {
    /// The result of a pure function such as `abs` or `atoi`. `None` where replay cannot be certain of it.
    pub(super) fn evaluate_formula(&mut self, state: &mut State, libc: &LibcState, formula: Formula) -> Option<Value> {
        let ((first, width), result_width) = (self.arguments[0], self.results[0].width);
        Some(match formula {
            Formula::Absolute => absolute(state, first, width),
            Formula::Divide => self.divide(state),
            Formula::SwapBytes => state.unary(IntUnary::SwapBytes, first, width),
            Formula::Case(table) => libc.change_case(state, table, first),
            Formula::Class(class) => libc.classify(state, class, first),
            Formula::ParseInteger { signed } => {
                let base = self.arguments.get(2).map_or(Some(10), |(base, _)| base.as_known())?;
                Value::known(numerals::integer(&known_prefix(state, first), base, signed)?.bits & mask(result_width))
            }
            Formula::ParseFloat | Formula::Scale if !state.float_mode.is_standard() => return None,
            Formula::ParseFloat if !libc.is_in_c_locale() => return None,
            Formula::ParseFloat => Value::known(numerals::float(&known_prefix(state, first), result_width)?.bits),
            Formula::Float(operator) => state.float_unary(operator, first, float_format(width)?),
            Formula::Rounded(operator) => {
                let format = float_format(width)?;
                let whole = state.float_unary(operator, first, format);
                state.convert(whole, Numeric::Float(format), Numeric::Signed(result_width))
            }
            Formula::FloatAbsolute => magnitude(state, first, width),
            Formula::CopySign => {
                let (magnitude, sign_bit) =
                    (magnitude(state, first, width), state.bits(1 << (width - 1), width.into()));
                let sign = state.binary(IntOperator::And, self.argument(1), sign_bit, width);
                state.binary(IntOperator::Or, magnitude, sign, width)
            }
            Formula::Remainder => state.float_binary(FloatOperator::Rem, first, self.argument(1), float_format(width)?),
            Formula::Scale => {
                let (bits, exponent) = (state.known_bits(first)?, self.argument(1).as_known()? as i32);
                let scaled = match float_format(width)? {
                    FloatFormat::Single => scale::<ieee::Single>(bits, exponent),
                    FloatFormat::Double => scale::<ieee::Double>(bits, exponent),
                    _ => scale::<ieee::X87DoubleExtended>(bits, exponent),
                };
                state.bits(scaled?, width.into())
            }
        })
    }

    /// `div` and its kin. Two `int`s come back in one register, and two `long`s in two.
    fn divide(&mut self, state: &mut State) -> Value {
        let (dividend, width) = self.arguments[0];
        let [quotient, remainder] =
            [IntOperator::SDiv, IntOperator::SRem].map(|it| state.binary(it, dividend, self.argument(1), width));
        if width == 64 {
            self.second_result = remainder;
            return quotient;
        }
        state.derive([(remainder, 32), (quotient, 32)], |solver, [high, low]| solver.concat(high, low))
    }
}

fn absolute(state: &mut State, value: Value, width: u8) -> Value {
    let is_negative = state.compare(Comparison::Slt, value, Value::known(0), width);
    let negated = state.binary(IntOperator::Sub, Value::known(0), value, width);
    state.select(is_negative, negated, value, width)
}

fn magnitude(state: &mut State, value: Value, width: u8) -> Value {
    let all_but_sign = state.bits((1 << (width - 1)) - 1, width.into());
    state.binary(IntOperator::And, value, all_but_sign, width)
}

fn scale<F: Float>(bits: u128, exponent: i32) -> Option<u128> {
    let value = F::from_bits(bits);
    (!value.is_nan()).then(|| value.scalbn(exponent.clamp(-(1 << 16), 1 << 16)).to_bits())
}

/// The bytes of a string as far as they are known, up to its NUL.
pub(super) fn known_prefix(state: &mut State, start: Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < numerals::MAX_BYTES
        && bytes.last() != Some(&0)
        && let Some(byte) = text::byte_at(state, start, bytes.len() as u64).and_then(Value::as_known)
    {
        bytes.push(byte as u8);
    }
    bytes
}
