//! The ops that only compute.

use retrocheck_program::ir::{Op, Reg};

use super::Value;
use crate::memory::Memory;

impl Memory<'_> {
    /// The register that such an op writes, and its new value. `None` for any other op.
    #[inline]
    pub fn compute(&mut self, op: Op, get: impl Fn(Reg) -> Value) -> Option<(Reg, Value)> {
        Some(match op {
            Op::Move { to, from } => (to, get(from)),
            Op::Unknown { to, width } => (to, self.unknown(width.into())),
            Op::Join { to, low, high, width } => {
                (to, self.bits(u128::from(get(high).bits) << 64 | u128::from(get(low).bits), width.into()))
            }
            Op::Binary { to, operator, left, right, width } => {
                (to, self.binary(operator, get(left), get(right), width))
            }
            Op::Unary { to, operator, from, width } => (to, self.unary(operator, get(from), width)),
            Op::Compare { to, comparison, left, right, width } => {
                (to, self.compare(comparison, get(left), get(right), width))
            }
            Op::Resize { to, from, old, new, signed } => (to, self.resize(get(from), old, new, signed)),
            Op::Select { to, condition, if_true, if_false, width } => {
                (to, self.select(get(condition), get(if_true), get(if_false), width))
            }
            Op::Float { to, operator, left, right, format } => {
                (to, self.float_binary(operator, get(left), get(right), format))
            }
            Op::FloatUnary { to, operator, from, format } => (to, self.float_unary(operator, get(from), format)),
            Op::FloatCompare { to, predicate, left, right, format } => {
                (to, self.float_compare(predicate, get(left), get(right), format)?)
            }
            Op::Convert { to, from, old, new } => (to, self.convert(get(from), old, new)),
            Op::Offset { to, base, index, scale } => (to, self.offset(get(base), get(index), scale.into())),
            _ => return None,
        })
    }
}
