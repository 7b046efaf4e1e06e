//! Checks that a plan's positions still name the instructions that it was drawn up for.
//!
//! LLVM upgrades old bitcode as it reads it, and may put several instructions in the place of one. That shifts the rest
//! of the function. A plan does not say how long its function was, but most steps suit only one kind of instruction,
//! and every return has a cut, so a shift leaves one of them on the wrong instruction.

use rustc_hash::FxHashSet;

use super::{FunctionPlan, Step, Storage, choices};
use crate::llvm::{Opcode, Shape, Value};
use crate::uses::{intrinsic, is_setjmp, touches_inert_type};

pub fn fits(function: Value, plan: &FunctionPlan) -> bool {
    let instructions = function.instructions();
    let at = |position: u32| instructions.get(position as usize).copied();
    let cuts = plan.steps.iter().filter(|(_, step)| matches!(step, Step::Cut { .. }));
    let cuts: FxHashSet<Value> = cuts.filter_map(|&(position, _)| at(position)).collect();
    plan.steps.iter().all(|(position, step)| at(*position).is_some_and(|instruction| suits(step, instruction)))
        && plan.locals.iter().filter_map(position_of).all(|position| at(position).is_some_and(gives_address))
        && reachable_returns(function).iter().all(|exit| cuts.contains(exit))
}

fn suits(step: &Step, instruction: Value) -> bool {
    use Opcode::*;
    let is_terminator = instruction.next().is_none();
    let is_copy = || intrinsic(instruction).is_some_and(|name| name.starts_with("mem"));
    let is_any = |opcodes: &[Opcode]| opcodes.iter().any(|&opcode| instruction.is(opcode));
    match step {
        Step::Cut { .. } | Step::Lap => !instruction.is(LLVMPHI),
        Step::Decide(starts) if is_terminator => choices(instruction).len() == starts.len(),
        Step::Decide(starts) => instruction.is(LLVMSelect) && starts.len() == 2,
        Step::LogChoice => is_terminator && choices(instruction).len() > 1,
        Step::LogOperand(operand) => {
            (is_any(&[LLVMGetElementPtr, LLVMAlloca]) || is_copy()) && *operand < instruction.operand_count()
        }
        Step::LogShape => instruction.is(LLVMLoad),
        Step::LogResult => instruction.is_call() || is_any(&[LLVMLoad, LLVMAtomicRMW, LLVMAtomicCmpXchg]),
        Step::LogRead => is_any(&[LLVMLoad, LLVMPtrToInt]) || touches_inert_type(instruction),
        Step::LogAddress(_) => instruction.is(LLVMPtrToInt),
        Step::LogOptimiserChoice => intrinsic(instruction).is_some(),
        Step::LogSource => is_copy(),
        Step::CallOut { .. } => {
            instruction.is_call() && !instruction.callee().is_assembly() && intrinsic(instruction).is_none()
        }
        Step::Setjmp => instruction.is_call() && is_setjmp(instruction),
    }
}

fn position_of(storage: &Storage) -> Option<u32> {
    match storage {
        Storage::Instruction(position) | Storage::Indirect(position) => Some(*position),
        Storage::Constant(storage) | Storage::PartlyConstant(storage) => position_of(storage),
        Storage::NotFound | Storage::Parameter(_) | Storage::Global(_) => None,
    }
}

fn gives_address(instruction: Value) -> bool {
    instruction.ty().shape() == Shape::Pointer
}

fn reachable_returns(function: Value) -> Vec<Value> {
    let (mut pending, mut seen) = (Vec::from_iter(function.blocks().first().copied()), FxHashSet::default());
    let mut returns = Vec::new();
    while let Some(block) = pending.pop() {
        returns.extend(Some(block.terminator()).filter(|exit| exit.is(Opcode::LLVMRet)));
        pending.extend(choices(block.terminator()).into_iter().filter(|&next| seen.insert(next)));
    }
    returns
}
