//! Lowering intrinsics, mostly to plain ops.

use retrocheck_program::archive::IntOperator::{self, *};
use retrocheck_program::archive::{Comparison, IntUnary, Operand, Routine, UnitConstant, UnitOp};

use super::function::Lowering;
use super::instruction::{float_format, lane_width};
use crate::intrinsics::{Intrinsic, fuses_multiply_add};
use crate::library_calls::libm_name;
use crate::llvm::{Opcode, Value};
use crate::plan::PlanStep;

const VA_LIST_BYTES: u64 = 24;
/// The code generator makes no call for a `memcpy` of up to this many bytes.
const MAX_INLINED_BYTES: u128 = 16;

/// A copy or a fill, for which the code generator may call `routine` with these arguments.
fn bulk_call(routine: Routine, op: UnitOp, arguments: [Operand; 3]) -> UnitOp {
    UnitOp::UnlessReplaced { routine, ops: [op].into(), otherwise: [UnitOp::RunUnknown(arguments.into())].into() }
}

impl<'m> Lowering<'_, 'm> {
    pub fn intrinsic(&mut self, call: Value<'m>, name: &str) -> Option<()> {
        let arguments = call.arguments();
        let Some(intrinsic) = Intrinsic::of(call, name) else {
            if !self.logs_result() && self.strict_float(call, name).is_some() {
                return Some(());
            }
            if self.has_addresses(call) {
                self.run_unknown(call)?;
            }
            return self.result_from_outside(call);
        };
        let may_be_fused = intrinsic == Intrinsic::MultiplyAdd && fuses_multiply_add(self.source);
        if self.logs_result() || may_be_fused || call.has_fast_math() {
            return self.result_from_outside(call);
        }
        let op = match intrinsic {
            Intrinsic::Nothing => return Some(()),
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd if !arguments[0].is(Opcode::LLVMAlloca) => return None,
            Intrinsic::LifetimeStart => return self.begin_lifetime(arguments[0], call),
            Intrinsic::LifetimeEnd if self.registers.is_variable(arguments[0]) => return Some(()),
            Intrinsic::LifetimeEnd => UnitOp::EndLifetime { variable: self.read(arguments[0])? },
            Intrinsic::StackSave => UnitOp::StackSave { to: self.own_scalar(call)? },
            Intrinsic::StackRestore => UnitOp::StackRestore { from: self.read(arguments[0])? },
            Intrinsic::Copy => {
                let (to, from, length) =
                    (self.read(arguments[0])?, self.read(arguments[1])?, self.length(arguments[2])?);
                if self.has_step(&PlanStep::LogSource) {
                    self.emit(UnitOp::LearnBytes { at: from, length });
                }
                let may_overlap = name.starts_with("memmove");
                let copy = UnitOp::Copy { to, from, length, may_overlap };
                let routine = match arguments[2].integer() {
                    _ if may_overlap => Some(Routine::Memmove),
                    Some(..=MAX_INLINED_BYTES) => None,
                    _ => Some(Routine::Memcpy),
                };
                self.emit(routine.clone().map_or(copy.clone(), |it| bulk_call(it, copy, [to, from, length])));
                if self.has_step(&PlanStep::Observe) {
                    self.observe_copy(routine, to, from);
                }
                return Some(());
            }
            Intrinsic::Set => {
                let (at, byte, length) =
                    (self.read(arguments[0])?, self.read(arguments[1])?, self.length(arguments[2])?);
                bulk_call(Routine::Memset, UnitOp::Set { at, byte, length }, [at, byte, length])
            }
            Intrinsic::VaStart => UnitOp::VaStart { list: self.read(arguments[0])? },
            Intrinsic::VaCopy => UnitOp::Copy {
                to: self.read(arguments[0])?,
                from: self.read(arguments[1])?,
                length: self.number(VA_LIST_BYTES),
                may_overlap: true,
            },
            Intrinsic::SetFloatMode => UnitOp::SetFloatMode,
            Intrinsic::Trap => UnitOp::Unreachable,
            Intrinsic::Unfollowable | Intrinsic::OptimiserChoice => return None,
            Intrinsic::Identity => return self.read_all(arguments[0]).and_then(|same| self.define(call, &same)),
            Intrinsic::Reduce(operator) => {
                return self.reduce(call, |it, a, b, width| it.binary(operator, a, b, width));
            }
            Intrinsic::ReduceToExtreme { signed, largest } => {
                return self.reduce(call, |it, a, b, width| it.extreme(signed, largest, a, b, width));
            }
            Intrinsic::SignMask => return self.sign_mask(call),
            Intrinsic::WithOverflow { operator, signed } => {
                let width = arguments[0].ty().scalar_bits()? as u8;
                let (left, right) = (self.read(arguments[0])?, self.read(arguments[1])?);
                let result = self.with_overflow(operator, signed, left, right, width);
                return self.define(call, &result);
            }
            _ => {
                let routine = intrinsic.is_in_libm().then(|| Routine::Math(libm_name(name).into()));
                let result = self.each_lane(call, &arguments, routine.as_slice(), |it, lanes| {
                    it.intrinsic_lane(intrinsic, &arguments, lanes)
                })?;
                return self.define(call, &result);
            }
        };
        self.emit(op);
        Some(())
    }

    /// The trace has the bytes of the target. They show nothing of the source if the process has its own `routine`.
    fn observe_copy(&mut self, routine: Option<Routine>, to: Operand, from: Operand) {
        let observe = UnitOp::ObserveCopy { to, from };
        let otherwise = [UnitOp::ObserveCopy { to, from: self.constants.operand(UnitConstant::Unknown) }].into();
        self.emit(match routine {
            Some(routine) => UnitOp::UnlessReplaced { routine, ops: [observe].into(), otherwise },
            None => observe,
        });
    }

    fn intrinsic_lane(&mut self, intrinsic: Intrinsic, arguments: &[Value<'m>], lanes: &[Operand]) -> Option<Operand> {
        let (from, width) = (lanes[0], lane_width(arguments[0])?);
        let sign_bit = 1 << (width - 1);
        Some(match intrinsic {
            Intrinsic::PointerMask => self.binary(And, from, lanes[1], width),
            Intrinsic::Unary(operator) => {
                let result = self.compute(|to| UnitOp::Unary { to, operator, from, width });
                let counts_zeros = matches!(operator, IntUnary::LeadingZeros | IntUnary::TrailingZeros);
                if counts_zeros && arguments[1].integer() != Some(0) {
                    self.unknown_at_zero(from, result, width)
                } else {
                    result
                }
            }
            Intrinsic::Absolute => {
                let zero = self.bits(0, width);
                let (is_negative, negated) =
                    (self.compare(Comparison::Slt, from, zero, width), self.binary(Sub, zero, from, width));
                self.select(is_negative, negated, from, width)
            }
            Intrinsic::Extreme { signed, largest } => self.extreme(signed, largest, from, lanes[1], width),
            Intrinsic::ShiftLanes(operator) => self.shift_lane(operator, from, lanes[1], width),
            Intrinsic::FunnelShift { left } => self.funnel_shift(left, lanes, width),
            Intrinsic::Saturating { operator, signed } => {
                let [wrapped, overflowed] = self.with_overflow(operator, signed, from, lanes[1], width);
                let limit = if signed {
                    // The wrapped result has the wrong sign.
                    let signs = self.with_bits(AShr, wrapped, u128::from(width) - 1, width);
                    self.with_bits(Xor, signs, sign_bit, width)
                } else {
                    self.bits(if operator == Add { u128::MAX >> (128 - width) } else { 0 }, width)
                };
                self.select(overflowed, limit, wrapped, width)
            }
            _ => self.float_intrinsic(intrinsic, float_format(arguments[0].ty())?, arguments, lanes)?,
        })
    }

    fn extreme(&mut self, signed: bool, largest: bool, left: Operand, right: Operand, width: u8) -> Operand {
        let less = self.compare(if signed { Comparison::Slt } else { Comparison::Ult }, left, right, width);
        if largest { self.select(less, right, left, width) } else { self.select(less, left, right, width) }
    }

    fn unknown_at_zero(&mut self, value: Operand, result: Operand, width: u8) -> Operand {
        let is_zero = self.compare_bits(Comparison::Eq, value, 0, width);
        let unknown = self.constants.operand(UnitConstant::Unknown);
        self.select(is_zero, unknown, result, width)
    }

    pub fn compare_bits(&mut self, comparison: Comparison, left: Operand, bits: u128, width: u8) -> Operand {
        let right = self.bits(bits, width);
        self.compare(comparison, left, right, width)
    }

    fn funnel_shift(&mut self, left: bool, lanes: &[Operand], width: u8) -> Operand {
        let by = self.with_bits(URem, lanes[2], width.into(), width);
        let most = self.bits(u128::from(width) - 1, width);
        let rest = self.binary(Sub, most, by, width);
        // The other half moves in two steps, since its distance may be the whole width.
        let ((main, towards), (other, away)) =
            if left { ((lanes[0], Shl), (lanes[1], LShr)) } else { ((lanes[1], LShr), (lanes[0], Shl)) };
        let (main, other) = (self.binary(towards, main, by, width), self.with_bits(away, other, 1, width));
        let other = self.binary(away, other, rest, width);
        self.binary(Or, main, other, width)
    }

    /// The wrapped result, and whether it differs from the exact one.
    fn with_overflow(
        &mut self,
        operator: IntOperator,
        signed: bool,
        left: Operand,
        right: Operand,
        width: u8,
    ) -> [Operand; 2] {
        let wrapped = self.binary(operator, left, right, width);
        let overflowed = match (operator, signed) {
            (Mul, _) if width > 64 => self.wide_product_overflows(signed, left, right, wrapped, width),
            (Mul, _) => {
                let [left, right, widened] = [left, right, wrapped].map(|it| self.resize(it, width, width * 2, signed));
                let exact = self.binary(Mul, left, right, width * 2);
                self.compare(Comparison::Ne, exact, widened, width * 2)
            }
            (Add, false) => self.compare(Comparison::Ult, wrapped, left, width),
            (_, false) => self.compare(Comparison::Ult, left, right, width),
            (_, true) => {
                let fell = self.compare(Comparison::Slt, wrapped, left, width);
                let should_fall =
                    self.compare_bits(if operator == Add { Comparison::Slt } else { Comparison::Sgt }, right, 0, width);
                self.binary(Xor, fell, should_fall, 1)
            }
        };
        [wrapped, overflowed]
    }

    /// No register holds the exact product, so this divides the wrapped one back, by anything but 0 and -1.
    fn wide_product_overflows(
        &mut self,
        signed: bool,
        left: Operand,
        right: Operand,
        wrapped: Operand,
        width: u8,
    ) -> Operand {
        let (is_zero, one) = (self.compare_bits(Comparison::Eq, right, 0, width), self.bits(1, width));
        let negates = if signed {
            self.compare_bits(Comparison::Eq, right, u128::MAX >> (128 - width), width)
        } else {
            self.number(0)
        };
        let is_special = self.binary(Or, is_zero, negates, 1);
        let divisor = self.select(is_special, one, right, width);
        let quotient = self.binary(if signed { SDiv } else { UDiv }, wrapped, divisor, width);
        let differs = self.compare(Comparison::Ne, quotient, left, width);
        let is_least = self.compare_bits(Comparison::Eq, left, 1 << (width - 1), width);
        let negates_least = self.binary(And, negates, is_least, 1);
        self.select(is_special, negates_least, differs, 1)
    }
}
