//! Lowering the instructions that allocate, address, load and store.

use retrocheck_program::archive::{Comparison, FloatOperator, IntOperator, Operand, UnitConstant, UnitOp};

use super::function::Lowering;
use super::instruction::{float_format, lane_width};
use super::layout::Scalar;
use crate::llvm::{AtomicOperation, Opcode, Shape, Type, Value};
use crate::plan::PlanStep;
use crate::uses::{fits_word, is_lifetime_marker, is_shared_access, place_marker};

/// How many instructions are searched for a variable's first value.
const LOOK_AHEAD: usize = 64;

/// Whether neither code nor an annotation can look at a promotable variable between `start` and its next value.
fn is_set_before_seen(variable: Value, start: Value) -> bool {
    let later = std::iter::successors(start.next(), |instruction| instruction.next()).take(LOOK_AHEAD);
    let mut looks = later.filter(|&it| place_marker(it).is_some() || it.operands().any(|operand| operand == variable));
    (start == variable && variable.users().any(is_lifetime_marker))
        || looks.next().is_some_and(|first| first.is(Opcode::LLVMStore))
}

impl<'m> Lowering<'_, 'm> {
    pub fn allocate(&mut self, variable: Value<'m>) -> Option<()> {
        if self.registers.is_variable(variable) {
            return self.begin_lifetime(variable, variable);
        }
        let to = self.own_scalar(variable)?;
        if variable.users().any(is_lifetime_marker) {
            let from = self.number(0);
            self.emit(UnitOp::Move { to, from });
            return Some(());
        }
        let count = self.length(variable.operand(0))?;
        let (size, alignment) = (self.stack_size(variable)?, variable.alignment());
        self.emit(UnitOp::Allocate { to, size, count, alignment, address_use: self.unit.address_use(variable) });
        self.restrict_writes(variable)
    }

    fn stack_size(&self, variable: Value<'m>) -> Option<u32> {
        self.unit.module.size_of(variable.allocated_type()).try_into().ok()
    }

    /// `start` is its `alloca`, or the marker at which its life begins.
    pub fn begin_lifetime(&mut self, variable: Value<'m>, start: Value<'m>) -> Option<()> {
        if self.registers.is_variable(variable) {
            if is_set_before_seen(variable, start) {
                return Some(());
            }
            let uninitialised = self.constants.operand(UnitConstant::Unset);
            return self.assign(variable, uninitialised, false);
        }
        let size = self.stack_size(variable)?.checked_mul(variable.operand(0).integer()?.try_into().ok()?)?;
        let (register, alignment, address_use) =
            (self.own_scalar(variable)?, variable.alignment(), self.unit.address_use(variable));
        self.emit(UnitOp::BeginLifetime { variable: register, size, alignment, address_use });
        self.restrict_writes(variable)
    }

    /// An unsigned operand as 64 bits.
    pub fn length(&mut self, value: Value<'m>) -> Option<Operand> {
        let register = self.read(value)?;
        Some(if matches!(register, Operand::Constant(_)) {
            register
        } else {
            self.resize(register, lane_width(value)?, 64, false)
        })
    }

    pub fn offset(&mut self, instruction: Value<'m>) -> Option<()> {
        (instruction.ty().shape() == Shape::Pointer).then_some(())?;
        let (start, displacement) = self.address(instruction.operand(0))?;
        let (base, total) = self.marked_offset(instruction, (start, displacement.into()))?;
        match i32::try_from(total).ok().filter(|near| near.unsigned_abs() < 1 << 30) {
            Some(near) => self.define_as(instruction, base, near),
            None => {
                let far = self.displaced(base, total);
                self.define_as(instruction, far, 0)
            }
        }
    }

    /// The scalars of a type with their offsets. Vectors of bits are not laid out in whole bytes.
    fn in_memory(&self, ty: Type<'m>) -> Option<Vec<(Scalar, i32)>> {
        let placed =
            |scalar: Scalar| scalar.bit_offset.is_multiple_of(8).then_some((scalar, (scalar.bit_offset / 8) as i32));
        self.scalars(ty)?.into_iter().map(placed).collect()
    }

    fn displaced(&mut self, base: Operand, displacement: i64) -> Operand {
        let index = self.number(displacement as u64);
        if displacement == 0 { base } else { self.compute(|to| UnitOp::Offset { to, base, index, scale: 1 }) }
    }

    pub fn load(&mut self, instruction: Value<'m>) -> Option<()> {
        let pointer = instruction.operand(0);
        if self.registers.is_variable(pointer) {
            let variable = self.own_scalar(pointer)?;
            if self.has_step(&PlanStep::LogShape) || self.has_step(&PlanStep::LogRead) {
                self.emit(UnitOp::Learn { value: variable, width: lane_width(instruction)? });
            }
            return self.define_as(instruction, variable, 0);
        }
        let (at, start) = self.address(pointer)?;
        let shared = is_shared_access(instruction);
        if shared && instruction.is_atomic() {
            self.emit(UnitOp::Synchronise);
        }
        let observed = self.has_step(&PlanStep::Observe) && fits_word(instruction);
        if self.has_step(&PlanStep::Observe) && !observed {
            let at = self.displaced(at, start.into());
            self.emit(UnitOp::Observe { at });
        }
        let mut result = Vec::new();
        for (scalar, offset) in self.in_memory(instruction.ty())? {
            let (displacement, bytes) = (start + offset, scalar.bytes());
            let loaded = if shared {
                let at = self.displaced(at, displacement.into());
                self.load_shared(at, bytes)
            } else {
                self.compute(|to| UnitOp::Load { to, at, displacement, bytes, observed })
            };
            result.push(self.resize(loaded, bytes * 8, scalar.width, false));
        }
        self.define(instruction, &result)?;
        let is_logged = self.has_step(&PlanStep::LogRead) || self.has_step(&PlanStep::LogShape);
        if is_logged { self.learn(instruction) } else { Some(()) }
    }

    fn load_shared(&mut self, at: Operand, bytes: u8) -> Operand {
        if self.has_step(&PlanStep::Volatile) {
            return self.compute(|to| UnitOp::LoadVolatile { to, at, bytes });
        }
        let logged = self.has_step(&PlanStep::LogResult);
        self.compute(|to| UnitOp::LoadShared { to, at, bytes, logged })
    }

    pub fn store(&mut self, instruction: Value<'m>) -> Option<()> {
        let (value, pointer) = (instruction.operand(0), instruction.operand(1));
        let scalars = self.read_all(value)?;
        if self.registers.is_variable(pointer) {
            return self.assign(pointer, scalars[0], self.is_last_use(value));
        }
        let (at, start) = self.address(pointer)?;
        let shared = is_shared_access(instruction);
        for (register, (scalar, offset)) in scalars.into_iter().zip(self.in_memory(value.ty())?) {
            let (displacement, bytes) = (start + offset, scalar.bytes());
            let from = self.resize(register, scalar.width, bytes * 8, false);
            if shared {
                let (at, old) =
                    (self.displaced(at, displacement.into()), self.constants.operand(UnitConstant::Unknown));
                self.compute(|to| UnitOp::Rebase { to, at, old, new: from, bytes });
                self.emit(UnitOp::Store { from, at, displacement: 0, bytes });
                self.emit(UnitOp::HavocShared { at, bytes, unless_alone: self.has_step(&PlanStep::Volatile) });
            } else {
                self.emit(UnitOp::Store { from, at, displacement, bytes });
            }
        }
        if shared && instruction.is_atomic() {
            self.emit(UnitOp::Synchronise);
        }
        Some(())
    }

    /// Replaces a value in memory by what `update` makes of it, and gives the old one.
    fn atomically(
        &mut self,
        pointer: Value<'m>,
        width: u8,
        update: impl FnOnce(&mut Self, Operand) -> Option<Operand>,
    ) -> Option<Operand> {
        let (at, bytes) = (self.read(pointer)?, width / 8);
        let old = self.load_shared(at, bytes);
        let new = update(self, old)?;
        let from = self.compute(|to| UnitOp::Rebase { to, at, old, new, bytes });
        self.emit(UnitOp::Store { from, at, displacement: 0, bytes });
        self.emit(UnitOp::Synchronise);
        Some(old)
    }

    pub fn read_modify_write(&mut self, instruction: Value<'m>) -> Option<()> {
        use AtomicOperation::*;
        let (right, width) = (self.read(instruction.operand(1))?, instruction.ty().scalar_bits()? as u8);
        let old = self.atomically(instruction.operand(0), width, |lowering, left| {
            let keep_if = |lowering: &mut Self, comparison| {
                let keeps = lowering.compare(comparison, left, right, width);
                lowering.select(keeps, left, right, width)
            };
            let float = |lowering: &mut Self, operator| {
                let format = float_format(instruction.ty())?;
                Some(lowering.compute(|to| UnitOp::Float { to, operator, left, right, format, strict: false }))
            };
            Some(match instruction.atomic_operation() {
                LLVMAtomicRMWBinOpXchg => right,
                LLVMAtomicRMWBinOpAdd => lowering.binary(IntOperator::Add, left, right, width),
                LLVMAtomicRMWBinOpSub => lowering.binary(IntOperator::Sub, left, right, width),
                LLVMAtomicRMWBinOpAnd => lowering.binary(IntOperator::And, left, right, width),
                LLVMAtomicRMWBinOpOr => lowering.binary(IntOperator::Or, left, right, width),
                LLVMAtomicRMWBinOpXor => lowering.binary(IntOperator::Xor, left, right, width),
                LLVMAtomicRMWBinOpNand => {
                    let both = lowering.binary(IntOperator::And, left, right, width);
                    lowering.with_bits(IntOperator::Xor, both, u128::MAX >> (128 - width), width)
                }
                LLVMAtomicRMWBinOpMax => keep_if(lowering, Comparison::Sgt),
                LLVMAtomicRMWBinOpMin => keep_if(lowering, Comparison::Slt),
                LLVMAtomicRMWBinOpUMax => keep_if(lowering, Comparison::Ugt),
                LLVMAtomicRMWBinOpUMin => keep_if(lowering, Comparison::Ult),
                LLVMAtomicRMWBinOpFAdd => float(lowering, FloatOperator::Add)?,
                LLVMAtomicRMWBinOpFSub => float(lowering, FloatOperator::Sub)?,
                _ => lowering.compute(|to| UnitOp::Unknown { to, width }),
            })
        })?;
        self.define(instruction, &[old])
    }

    pub fn compare_exchange(&mut self, instruction: Value<'m>) -> Option<()> {
        let (expected, new) = (self.read(instruction.operand(1))?, self.read(instruction.operand(2))?);
        let width = lane_width(instruction.operand(1))?;
        let mut swapped = None;
        let old = self.atomically(instruction.operand(0), width, |lowering, old| {
            // On x86-64 even a weak exchange fails only if the values differ.
            let equal = lowering.compare(Comparison::Eq, old, expected, width);
            if lowering.has_step(&PlanStep::LogResult) {
                lowering.emit(UnitOp::Learn { value: equal, width: 1 });
            }
            swapped = Some(equal);
            Some(lowering.select(equal, new, old, width))
        })?;
        self.define(instruction, &[old, swapped?])
    }
}
