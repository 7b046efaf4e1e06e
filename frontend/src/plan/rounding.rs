//! The steps for a unit whose floats may be rounded in another mode than C's first.
//!
//! The optimiser assumes that mode. It folds constants by it, and delays an operation until its result is needed, even
//! past a call that sets the mode. So replay cannot tell how a result was rounded, and `inputs` logs it instead.
//!
//! A log is a use, which keeps an operation where it is. The plain build keeps it there too if the same block needs
//! the result. Any other result is *loose*, and is logged only where its variable is read.

use retrocheck_program::Level;
use retrocheck_program::archive::FloatUnary;
use retrocheck_program::library::sets_float_mode;
use retrocheck_program::source::SourceModel;
use rustc_hash::FxHashSet;

use super::PlanStep;
use super::sites::LogSite;
use crate::intrinsics::{Intrinsic, changes_float_mode};
use crate::library_calls::row_of_call;
use crate::llvm::{Block, Module, Opcode, Shape, Value};
use crate::uses::{intrinsic, is_lifetime_marker, is_promotable, place_marker};

/// Whether a unit sets the mode, or includes `<fenv.h>` for something else than exceptions.
pub fn minds_float_mode(module: &Module, source: &SourceModel) -> bool {
    let functions = module.functions();
    let uses_exceptions =
        functions.iter().map(|it| it.symbol()).any(|it| it.starts_with("fe") && it.contains("except"));
    functions.iter().any(|function| sets_float_mode(&function.symbol()))
        || functions.into_iter().flat_map(Value::instructions).any(changes_float_mode)
        || !uses_exceptions && source.macros.iter().any(|it| it.name == "FE_UPWARD")
}

/// `sites` has an entry for each of a function's `instructions`.
pub fn add_steps(instructions: &[Value], sites: &mut [LogSite], level: Level) {
    let mut results = Results::default();
    instructions[0].block().function().blocks().into_iter().for_each(|block| results.sort(block));
    for (&instruction, site) in instructions.iter().zip(sites).filter(|(it, _)| !results.loose.contains(it)) {
        let reads_loose = instruction.is(Opcode::LLVMLoad) && results.loose_variables.contains(&instruction.operand(0));
        if level == Level::Inputs && site.steps.is_empty() && (rounds(instruction) || reads_loose) {
            *site = vec![if instruction.is_call() { PlanStep::LogResult } else { PlanStep::LogRead }].into();
        } else if results.held.contains(&instruction) {
            site.steps.push(PlanStep::Hold);
        }
    }
}

#[derive(Default)]
struct Results<'m> {
    /// The instructions that only serve to set a variable, before a call that may set the mode, for a later block.
    loose: FxHashSet<Value<'m>>,
    loose_variables: FxHashSet<Value<'m>>,
    /// The other stores of a float, or of an integer made from one, before such a call.
    held: FxHashSet<Value<'m>>,
}

impl<'m> Results<'m> {
    fn sort(&mut self, block: Block<'m>) {
        let (mut is_before_change, mut read_later) = (false, FxHashSet::default());
        for instruction in Vec::from_iter(block.instructions()).into_iter().rev() {
            if instruction.is(Opcode::LLVMStore) {
                let (value, variable) = (instruction.operand(0), instruction.operand(1));
                let is_needed = read_later.remove(&variable);
                if !is_before_change || !is_from_floats(value) {
                    continue;
                }
                if is_needed || instruction.is_volatile() || !is_promotable(variable) {
                    self.held.insert(instruction);
                } else {
                    self.loose.insert(instruction);
                    self.loose_variables.insert(variable);
                }
            } else if may_set_mode(instruction) {
                is_before_change = true;
            } else if instruction.users().next().is_some() && instruction.users().all(|it| self.loose.contains(&it)) {
                self.loose.insert(instruction);
            } else if instruction.is(Opcode::LLVMLoad) {
                read_later.insert(instruction.operand(0));
            }
        }
    }
}

/// A function without a row is taken to be a setter if it gives no float, so that sums of calls stay as they are.
fn may_set_mode(call: Value) -> bool {
    if !call.is_call() || place_marker(call).is_some() || is_lifetime_marker(call) {
        return false;
    }
    changes_float_mode(call)
        || call.callee().is_function() && sets_float_mode(&call.callee().symbol())
        || intrinsic(call).is_none() && row_of_call(call).is_none() && !is_float(call)
}

fn is_float(value: Value) -> bool {
    matches!(value.ty().lane().shape(), Shape::Float(_))
}

fn is_from_floats(value: Value) -> bool {
    value.opcode().is_some() && !value.is_constant() && (is_float(value) || value.operands().any(is_float))
}

/// Whether the mode may change the result. Fast arithmetic is left out, since a log would change how it is rearranged.
pub fn rounds(instruction: Value) -> bool {
    use Opcode::*;
    let is_rounding = match intrinsic(instruction).and_then(|name| Intrinsic::of(instruction, &name)) {
        Some(Intrinsic::FloatUnary(FloatUnary::Floor | FloatUnary::Ceiling | FloatUnary::Truncate)) => false,
        Some(intrinsic) => matches!(intrinsic, Intrinsic::FloatUnary(_) | Intrinsic::MultiplyAdd),
        None => [LLVMFAdd, LLVMFSub, LLVMFMul, LLVMFDiv, LLVMFPTrunc, LLVMSIToFP, LLVMUIToFP]
            .into_iter()
            .any(|opcode| instruction.is(opcode)),
    };
    is_rounding && !instruction.has_fast_math()
}
