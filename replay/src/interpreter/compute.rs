//! The ops that only compute.

use retrocheck_program::ir::{Comparison, IntOperator, Numeric, Op, Reg};
use retrocheck_program::source::FloatFormat;

use crate::state::State;
use crate::value::Value;

/// Runs an op that only computes, and gives the register that it writes with its new value. `None` for any other op,
/// and for a comparison of floats that the floating-point mode leaves open.
#[inline]
pub fn compute(state: &mut State, op: Op, get: impl Fn(Reg) -> Value) -> Option<(Reg, Value)> {
    Some(match op {
        Op::Move { to, from } => (to, get(from)),
        Op::Unknown { to, width } => (to, state.unknown(width.into())),
        Op::Join { to, low, high, width } => {
            (to, state.bits(u128::from(get(high).bits) << 64 | u128::from(get(low).bits), width.into()))
        }
        Op::Binary { to, operator, left, right, width } => (to, state.binary(operator, get(left), get(right), width)),
        Op::Unary { to, operator, from, width } => (to, state.unary(operator, get(from), width)),
        Op::Compare { to, comparison, left, right, width } => {
            (to, state.compare(comparison, get(left), get(right), width))
        }
        Op::Resize { to, from, old, new, signed } => (to, state.resize(get(from), old, new, signed)),
        Op::Select { to, condition, if_true, if_false, width } => {
            (to, state.select(get(condition), get(if_true), get(if_false), width))
        }
        Op::Float { to, operator, left, right, format, strict: false } => {
            (to, state.float_binary(operator, get(left), get(right), format))
        }
        Op::Float { to, operator, left, right, format, strict: true } => {
            (to, state.strict_binary(operator, get(left), get(right), format))
        }
        Op::FloatUnary { to, operator, from, format } => (to, state.float_unary(operator, get(from), format)),
        Op::FloatCompare { to, predicate, left, right, format } => {
            (to, state.float_compare(predicate, get(left), get(right), format)?)
        }
        Op::Convert { to, from, old, new, strict: false } => (to, state.convert(get(from), old, new)),
        Op::Convert { to, from, old, new, strict: true } => (to, state.strict_convert(get(from), old, new)),
        Op::Offset { to, base, index, scale } => (to, state.offset(get(base), get(index), scale.into())),
        _ => return None,
    })
}

/// The two registers that an arithmetic op reads, each with its width. An op with one operand gives it twice.
/// `None` for the ops that pass values on without looking at them, and for those that do more than compute.
pub fn operands(op: Op) -> Option<[(Reg, u8); 2]> {
    let float = |register, format: FloatFormat| (register, format.bits() as u8);
    Some(match op {
        Op::Join { low, high, .. } => [(low, 64), (high, 64)],
        Op::Offset { base, index, .. } => [(base, 64), (index, 64)],
        Op::Binary { left, right, width, .. } | Op::Compare { left, right, width, .. } => {
            [(left, width), (right, width)]
        }
        Op::Float { left, right, format, .. } | Op::FloatCompare { left, right, format, .. } => {
            [float(left, format), float(right, format)]
        }
        Op::FloatUnary { from, format, .. } | Op::Convert { from, old: Numeric::Float(format), .. } => {
            [float(from, format); 2]
        }
        Op::Unary { from, width, .. }
        | Op::Resize { from, old: width, .. }
        | Op::Convert { from, old: Numeric::Signed(width) | Numeric::Unsigned(width), .. } => [(from, width); 2],
        _ => return None,
    })
}

/// Whether a division is by zero, and whether it is of the least number by -1.
pub fn division_traps(state: &mut State, [dividend, divisor]: [Value; 2], width: u8, is_signed: bool) -> [Value; 2] {
    let mut equals = |value, bits| {
        let constant = state.bits(bits, width.into());
        state.compare(Comparison::Eq, value, constant, width)
    };
    let is_by_zero = equals(divisor, 0);
    if !is_signed {
        return [is_by_zero, Value::known(0)];
    }
    let (is_least, is_minus_one) = (equals(dividend, 1 << (width - 1)), equals(divisor, u128::MAX >> (128 - width)));
    [is_by_zero, state.binary(IntOperator::And, is_least, is_minus_one, 1)]
}
