//! Lowering the instructions that compute.

use retrocheck_program::archive::{
    Comparison, FloatOperator, IntOperator, Numeric, Operand, Routine, UnitCall, UnitConstant, UnitOp, UnitTarget,
};
use retrocheck_program::source::FloatFormat;

use super::function::Lowering;
use super::layout::{Scalar, member_range};
use crate::library_calls::libm_name;
use crate::llvm::{IntPredicate, Opcode, Shape, Type, Value};
use crate::plan::PlanStep;
use crate::uses::touches_inert_type;

pub fn float_format(ty: Type) -> Option<FloatFormat> {
    if let Shape::Float(format) = ty.lane().shape() { Some(format) } else { None }
}

pub fn lane_width(value: Value) -> Option<u8> {
    Some(value.ty().lane().scalar_bits()? as u8)
}

/// What the code generator may call for an instruction.
fn routines(instruction: Value, opcode: Opcode) -> Vec<Routine> {
    let remainder = (opcode == Opcode::LLVMFRem).then(|| Routine::Math(libm_name("frem").into()));
    remainder.into_iter().chain(needs_routine(instruction, opcode).then_some(Routine::Arithmetic)).collect()
}

/// Whether it is arithmetic that the processor lacks.
fn needs_routine(instruction: Value, opcode: Opcode) -> bool {
    use Opcode::*;
    let is_costly = matches!(opcode, LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)
        || matches!(opcode, LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP);
    [instruction, instruction.operand(0)].into_iter().any(|value| match value.ty().lane().shape() {
        Shape::Integer(bits) => bits > 64 && is_costly,
        Shape::Float(format) => matches!(format.bits(), 16 | 128) && opcode != LLVMSelect,
        _ => false,
    })
}

/// Without SSE2, the x87 unit computes with `float` or `double`, and rounds a result only when it happens to be stored.
fn has_excess_precision(instruction: Value) -> bool {
    let is_narrow_float = float_format(instruction.ty()).is_some_and(|format| format.bits() <= 64);
    is_narrow_float && {
        let features = instruction.block().function().string_attribute("target-features").unwrap_or_default();
        features.split(',').any(|feature| feature == "-sse2" || feature == "-sse")
    }
}

impl<'m> Lowering<'_, 'm> {
    pub fn instruction(&mut self, instruction: Value<'m>) -> Option<()> {
        use Opcode::*;
        if has_excess_precision(instruction) {
            self.give_up("floating point without SSE2".into());
        }
        match instruction.opcode()? {
            // The edges that lead here set it.
            LLVMPHI => Some(()),
            LLVMBr | LLVMSwitch | LLVMIndirectBr | LLVMRet | LLVMUnreachable => self.terminator(instruction),
            LLVMCall => self.call(instruction),
            LLVMInvoke | LLVMCallBr => self.call(instruction).and_then(|()| self.terminator(instruction)),
            LLVMLandingPad => {
                let &&PlanStep::Cleanup(id) = self.steps.last()? else { return None };
                let value = self.number(id.into());
                self.emit(UnitOp::Learn { value, width: 32 });
                self.unknown(instruction.ty()).and_then(|exception| self.define(instruction, &exception))
            }
            LLVMResume => self.has_step(&PlanStep::Resume).then(|| {
                let (arguments, results, cleanup) = Default::default();
                self.emit(UnitOp::Call(Box::new(UnitCall { target: UnitTarget::Resume, arguments, results, cleanup })));
                self.emit(UnitOp::Unreachable);
            }),
            LLVMAlloca => self.allocate(instruction),
            LLVMLoad => self.load(instruction),
            LLVMStore => self.store(instruction),
            LLVMGetElementPtr => self.offset(instruction),
            LLVMAtomicRMW => self.read_modify_write(instruction),
            LLVMAtomicCmpXchg => self.compare_exchange(instruction),
            LLVMFence => {
                self.emit(UnitOp::Synchronise);
                Some(())
            }
            LLVMSelect if matches!(self.steps.last(), Some(PlanStep::Decide(_))) => self.decided_select(instruction),
            opcode => {
                let result = self.computed(instruction, opcode)?;
                self.define(instruction, &result)?;
                if let Some(&&PlanStep::LogAddress(slot)) = self.steps.last() {
                    let value = self.read(instruction)?;
                    self.emit(UnitOp::LearnAddress { value, slot });
                }
                if self.has_step(&PlanStep::LogRead) { self.learn(instruction) } else { Some(()) }
            }
        }
    }

    /// The scalars of an instruction that only computes.
    fn computed(&mut self, instruction: Value<'m>, opcode: Opcode) -> Option<Vec<Operand>> {
        use Opcode::*;
        let first = instruction.operands().next()?;
        let member = || member_range(self.unit.module, first.ty(), &instruction.indices());
        match opcode {
            LLVMFreeze => self.read_all(first),
            LLVMBitCast => self.repack(first, instruction.ty()),
            LLVMExtractValue => member().and_then(|range| Some(self.read_all(first)?[range].to_vec())),
            LLVMInsertValue => {
                let (range, mut scalars) = (member()?, self.read_all(first)?);
                scalars.splice(range, self.read_all(instruction.operand(1))?);
                Some(scalars)
            }
            _ if touches_inert_type(instruction) && opcode != LLVMVAArg => {
                self.lose_sight_of(instruction.operands())?;
                self.unknown(instruction.ty())
            }
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector => self.rearrange(instruction, opcode),
            _ if instruction.has_fast_math() && opcode != LLVMSelect => self.unknown(instruction.ty()),
            _ => {
                let operands = Vec::from_iter(instruction.operands());
                self.each_lane(instruction, &operands, &routines(instruction, opcode), |lowering, lanes| {
                    lowering.lane(instruction, opcode, lanes)
                })
            }
        }
    }

    /// Computes each lane of a result from that lane of the operands. A scalar operand serves every lane. A lane is
    /// unknown in a process that has replaced one of the `routines`.
    pub fn each_lane(
        &mut self,
        result: Value<'m>,
        operands: &[Value<'m>],
        routines: &[Routine],
        compute: impl Fn(&mut Self, &[Operand]) -> Option<Operand>,
    ) -> Option<Vec<Operand>> {
        let widths = (lane_width(*operands.first()?)?, lane_width(result)?);
        let operands: Vec<Vec<Operand>> =
            operands.iter().map(|&operand| self.read_all(operand)).collect::<Option<_>>()?;
        let lane_of =
            |lane: usize| operands.iter().map(|it| it.get(lane).or(it.first()).copied()).collect::<Option<Vec<_>>>();
        let lanes = 0..self.scalars(result.ty())?.len();
        lanes.map(|lane| self.unless_any_replaced(routines, &lane_of(lane)?, widths, &compute)).collect()
    }

    /// Computes a scalar by ops that hold only if the process has replaced none of the `routines`. If it has, the
    /// result is unknown. `widths` are those of the operands and of the result.
    fn unless_any_replaced(
        &mut self,
        routines: &[Routine],
        operands: &[Operand],
        (operand_width, width): (u8, u8),
        compute: impl Fn(&mut Self, &[Operand]) -> Option<Operand>,
    ) -> Option<Operand> {
        let start = self.out.code.len();
        let to = compute(self, operands)?;
        for routine in routines {
            let ops = self.out.code.split_off(start).into();
            // The result may be made of an address that an operand holds. Taking one bit of it lets its object escape.
            let addresses = operands.iter().filter(|_| operand_width == 64);
            let escapes = addresses.map(|&from| UnitOp::Resize { to, from, old: 64, new: 1, signed: false });
            let otherwise = escapes.chain([UnitOp::Unknown { to, width }]).collect();
            self.emit(UnitOp::UnlessReplaced { routine: routine.clone(), ops, otherwise });
        }
        Some(to)
    }

    fn unknown(&mut self, ty: Type<'m>) -> Option<Vec<Operand>> {
        Some(
            self.scalars(ty)?
                .iter()
                .map(|&Scalar { width, .. }| self.compute(|to| UnitOp::Unknown { to, width }))
                .collect(),
        )
    }

    fn lane(&mut self, instruction: Value<'m>, opcode: Opcode, operands: &[Operand]) -> Option<Operand> {
        use Opcode::*;
        let source = instruction.operand(0);
        let (old, new) = (lane_width(source)?, lane_width(instruction)?);
        let (from, right) = (operands[0], operands[operands.len() - 1]);
        let convert = |lowering: &mut Self, old, new| {
            Some(lowering.compute(|to| UnitOp::Convert { to, from, old, new, strict: false }))
        };
        let float = |value: Value| float_format(value.ty()).map(Numeric::Float);
        if let Some(operator) = int_operator(opcode) {
            return Some(self.binary(operator, from, right, new));
        }
        if let Some(operator) = float_operator(opcode) {
            let format = float_format(source.ty())?;
            return Some(self.compute(|to| UnitOp::Float { to, operator, left: from, right, format, strict: false }));
        }
        match opcode {
            LLVMICmp => Some(self.compare(comparison(instruction.int_predicate()), from, right, old)),
            LLVMFCmp => {
                let (predicate, format) = (instruction.float_predicate(), float_format(source.ty())?);
                Some(self.compute(|to| UnitOp::FloatCompare { to, predicate, left: from, right, format }))
            }
            LLVMFNeg => Some(self.with_bits(IntOperator::Xor, from, 1 << (new - 1), new)),
            LLVMSelect => Some(self.select(from, operands[1], right, new)),
            LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMIntToPtr => Some(self.resize(from, old, new, false)),
            LLVMSExt => Some(self.resize(from, old, new, true)),
            LLVMFPTrunc | LLVMFPExt => convert(self, float(source)?, float(instruction)?),
            LLVMFPToSI => convert(self, float(source)?, Numeric::Signed(new)),
            LLVMFPToUI => convert(self, float(source)?, Numeric::Unsigned(new)),
            LLVMSIToFP => convert(self, Numeric::Signed(old), float(instruction)?),
            LLVMUIToFP => convert(self, Numeric::Unsigned(old), float(instruction)?),
            _ => None,
        }
    }

    fn rearrange(&mut self, instruction: Value<'m>, opcode: Opcode) -> Option<Vec<Operand>> {
        let (mut lanes, width) = (self.read_all(instruction.operand(0))?, lane_width(instruction)?);
        let poison = self.constants.operand(UnitConstant::Unknown);
        if opcode == Opcode::LLVMShuffleVector {
            lanes.extend(self.read_all(instruction.operand(1))?);
            return Some(
                instruction.shuffle_mask().iter().map(|lane| lane.map_or(poison, |lane| lanes[lane])).collect(),
            );
        }
        let index = instruction.operands().last()?;
        let (position, index_width) = (self.read(index)?, lane_width(index)?);
        let choose = |lowering: &mut Self, lane: usize, chosen: Operand, other: Operand| match index.integer() {
            Some(fixed) if fixed == lane as u128 => chosen,
            Some(_) => other,
            None => {
                let lane = lowering.bits(lane as u128, index_width);
                let matches = lowering.compare(Comparison::Eq, position, lane, index_width);
                lowering.select(matches, chosen, other, width)
            }
        };
        let lanes = lanes.into_iter().enumerate();
        if opcode == Opcode::LLVMExtractElement {
            return Some(vec![lanes.fold(poison, |other, (lane, value)| choose(self, lane, value, other))]);
        }
        let inserted = self.read(instruction.operand(1))?;
        Some(lanes.map(|(lane, value)| choose(self, lane, inserted, value)).collect())
    }

    /// The same bits, cut into the scalars of another type.
    fn repack(&mut self, value: Value<'m>, ty: Type<'m>) -> Option<Vec<Operand>> {
        let sources: Vec<(Operand, Scalar)> =
            self.read_all(value)?.into_iter().zip(self.scalars(value.ty())?).collect();
        let end = |scalar: Scalar| scalar.bit_offset + u64::from(scalar.width);
        let mut result = Vec::new();
        for target in self.scalars(ty)? {
            let mut packed = None;
            for &(register, source) in
                sources.iter().filter(|(_, it)| it.bit_offset < end(target) && target.bit_offset < end(*it))
            {
                let skipped = target.bit_offset.saturating_sub(source.bit_offset);
                let raised = source.bit_offset.saturating_sub(target.bit_offset);
                let mut piece = self.shifted(IntOperator::LShr, register, skipped, source.width);
                piece = self.resize(piece, source.width, target.width, false);
                piece = self.shifted(IntOperator::Shl, piece, raised, target.width);
                packed = Some(packed.map_or(piece, |low| self.binary(IntOperator::Or, low, piece, target.width)));
            }
            result.push(packed?);
        }
        Some(result)
    }

    fn shifted(&mut self, operator: IntOperator, value: Operand, by: u64, width: u8) -> Operand {
        if by == 0 { value } else { self.with_bits(operator, value, by.into(), width) }
    }

    pub fn binary(&mut self, operator: IntOperator, left: Operand, right: Operand, width: u8) -> Operand {
        self.compute(|to| UnitOp::Binary { to, operator, left, right, width })
    }

    pub fn with_bits(&mut self, operator: IntOperator, left: Operand, bits: u128, width: u8) -> Operand {
        let right = self.bits(bits, width);
        self.binary(operator, left, right, width)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Operand, right: Operand, width: u8) -> Operand {
        self.compute(|to| UnitOp::Compare { to, comparison, left, right, width })
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand, width: u8) -> Operand {
        self.compute(|to| UnitOp::Select { to, condition, if_true, if_false, width })
    }

    pub fn resize(&mut self, from: Operand, old: u8, new: u8, signed: bool) -> Operand {
        if old == new { from } else { self.compute(|to| UnitOp::Resize { to, from, old, new, signed }) }
    }
}

fn int_operator(opcode: Opcode) -> Option<IntOperator> {
    Some(match opcode {
        Opcode::LLVMAdd => IntOperator::Add,
        Opcode::LLVMSub => IntOperator::Sub,
        Opcode::LLVMMul => IntOperator::Mul,
        Opcode::LLVMUDiv => IntOperator::UDiv,
        Opcode::LLVMSDiv => IntOperator::SDiv,
        Opcode::LLVMURem => IntOperator::URem,
        Opcode::LLVMSRem => IntOperator::SRem,
        Opcode::LLVMAnd => IntOperator::And,
        Opcode::LLVMOr => IntOperator::Or,
        Opcode::LLVMXor => IntOperator::Xor,
        Opcode::LLVMShl => IntOperator::Shl,
        Opcode::LLVMLShr => IntOperator::LShr,
        Opcode::LLVMAShr => IntOperator::AShr,
        _ => return None,
    })
}

fn float_operator(opcode: Opcode) -> Option<FloatOperator> {
    Some(match opcode {
        Opcode::LLVMFAdd => FloatOperator::Add,
        Opcode::LLVMFSub => FloatOperator::Sub,
        Opcode::LLVMFMul => FloatOperator::Mul,
        Opcode::LLVMFDiv => FloatOperator::Div,
        Opcode::LLVMFRem => FloatOperator::Rem,
        _ => return None,
    })
}

fn comparison(predicate: IntPredicate) -> Comparison {
    match predicate {
        IntPredicate::LLVMIntEQ => Comparison::Eq,
        IntPredicate::LLVMIntNE => Comparison::Ne,
        IntPredicate::LLVMIntULT => Comparison::Ult,
        IntPredicate::LLVMIntULE => Comparison::Ule,
        IntPredicate::LLVMIntUGT => Comparison::Ugt,
        IntPredicate::LLVMIntUGE => Comparison::Uge,
        IntPredicate::LLVMIntSLT => Comparison::Slt,
        IntPredicate::LLVMIntSLE => Comparison::Sle,
        IntPredicate::LLVMIntSGT => Comparison::Sgt,
        IntPredicate::LLVMIntSGE => Comparison::Sge,
    }
}
