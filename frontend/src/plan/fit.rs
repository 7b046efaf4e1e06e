//! Checks that a plan's positions still name the instructions that it was drawn up for.
//!
//! LLVM upgrades old bitcode as it reads it, and may put several instructions in the place of one. That shifts the rest
//! of the function. A plan does not say how long its function was, but most steps suit only one kind of instruction,
//! and every return has a cut, so a shift leaves one of them on the wrong instruction.

use rustc_hash::FxHashSet;

use super::rounding::rounds;
use super::{FunctionPlan, PlanStep, VariableAddress, choices};
use crate::llvm::{Opcode, Shape, Value};
use crate::uses::{intrinsic, is_setjmp, touches_inert_type};

pub fn fits(function: Value, plan: &FunctionPlan) -> bool {
    let instructions = function.instructions();
    let at = |position: u32| instructions.get(position as usize).copied();
    let cuts = plan.steps.iter().filter(|(_, step)| matches!(step, PlanStep::Cut { .. }));
    let cuts: FxHashSet<Value> = cuts.filter_map(|&(position, _)| at(position)).collect();
    plan.steps.iter().all(|(position, step)| at(*position).is_some_and(|instruction| suits(step, instruction)))
        && plan.locals.iter().filter_map(position_of).all(|position| at(position).is_some_and(gives_address))
        && reachable_returns(function).iter().all(|exit| cuts.contains(exit))
}

fn suits(step: &PlanStep, instruction: Value) -> bool {
    use Opcode::*;
    let is_terminator = instruction.next().is_none();
    let is_copy = || intrinsic(instruction).is_some_and(|name| name.starts_with("mem"));
    let is_any = |opcodes: &[Opcode]| opcodes.iter().any(|&opcode| instruction.is(opcode));
    match step {
        PlanStep::Cut { .. } | PlanStep::Iteration | PlanStep::Commit => !instruction.is(LLVMPHI),
        PlanStep::Decide(starts) if is_terminator => choices(instruction).len() == starts.len(),
        PlanStep::Decide(starts) => instruction.is(LLVMSelect) && starts.len() == 2,
        PlanStep::LogChoice => is_terminator && choices(instruction).len() > 1,
        PlanStep::LogOperand(operand) => {
            (is_any(&[LLVMGetElementPtr, LLVMAlloca]) || is_copy()) && *operand < instruction.operand_count()
                || super::observation::address_operands(instruction).any(|index| index == *operand)
        }
        PlanStep::LogShape => instruction.is(LLVMLoad),
        PlanStep::LogResult => instruction.is_call() || is_any(&[LLVMLoad, LLVMAtomicRMW, LLVMAtomicCmpXchg]),
        PlanStep::LogRead => {
            is_any(&[LLVMLoad, LLVMPtrToInt, LLVMAnd, LLVMICmp])
                || touches_inert_type(instruction)
                || rounds(instruction)
        }
        PlanStep::LogAddress(_) => instruction.is(LLVMPtrToInt),
        PlanStep::LogOptimiserChoice => intrinsic(instruction).is_some(),
        PlanStep::LogSource => is_copy(),
        PlanStep::Cleanup(_) => instruction.is(LLVMLandingPad),
        PlanStep::Resume => instruction.is(LLVMResume),
        PlanStep::Hold => instruction.is(LLVMStore),
        PlanStep::CallOut { .. } => {
            instruction.is_call() && !instruction.callee().is_assembly() && intrinsic(instruction).is_none()
        }
        PlanStep::Setjmp => instruction.is_call() && is_setjmp(instruction),
        // Version 1 had none of these.
        PlanStep::Observe
        | PlanStep::Locate(_)
        | PlanStep::LogVariable { .. }
        | PlanStep::Volatile
        | PlanStep::BeginObserving
        | PlanStep::Tickets { .. } => true,
    }
}

fn position_of(storage: &VariableAddress) -> Option<u32> {
    match storage {
        VariableAddress::Instruction(position) | VariableAddress::Indirect(position) => Some(*position),
        VariableAddress::Constant(storage) | VariableAddress::PartlyConstant(storage) => position_of(storage),
        VariableAddress::NotFound | VariableAddress::Parameter(_) | VariableAddress::Global(_) => None,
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
