//! Lowering the intrinsics that only vectors have.

use retrocheck_program::archive::IntOperator::{self, AShr, LShr, Or, Shl};
use retrocheck_program::archive::{Comparison, Operand};

use super::function::Lowering;
use super::instruction::lane_width;
use crate::llvm::Value;

/// The width of the mask that x86 gathers, and of the amount by which it shifts.
const INT_BITS: u8 = 32;

impl<'m> Lowering<'_, 'm> {
    pub fn reduce(
        &mut self,
        call: Value<'m>,
        mut combine: impl FnMut(&mut Self, Operand, Operand, u8) -> Operand,
    ) -> Option<()> {
        let (lanes, width) = (self.read_all(call.operand(0))?, lane_width(call)?);
        let result = lanes.into_iter().reduce(|left, right| combine(self, left, right, width))?;
        self.define(call, &[result])
    }

    pub fn sign_mask(&mut self, call: Value<'m>) -> Option<()> {
        let (lanes, width) = (self.read_all(call.operand(0))?, lane_width(call.operand(0))?);
        let mut mask = self.number(0);
        for (position, lane) in (0..).zip(lanes) {
            let sign = self.with_bits(LShr, lane, u128::from(width) - 1, width);
            let sign = self.resize(sign, width, INT_BITS, false);
            let placed = self.with_bits(Shl, sign, position, INT_BITS);
            mask = self.binary(Or, mask, placed, INT_BITS);
        }
        self.define(call, &[mask])
    }

    /// A shift past the width leaves only zeros, or only copies of the sign.
    pub fn shift_lane(&mut self, operator: IntOperator, lane: Operand, amount: Operand, width: u8) -> Operand {
        let fits = self.compare_bits(Comparison::Ult, amount, width.into(), INT_BITS);
        let (amount, most) = (self.resize(amount, INT_BITS, width, false), self.number(u64::from(width) - 1));
        let amount = self.select(fits, amount, most, width);
        let (shifted, zero) = (self.binary(operator, lane, amount, width), self.number(0));
        if operator == AShr { shifted } else { self.select(fits, shifted, zero, width) }
    }
}
