//! What is left of `-ffast-math`: arithmetic may be rearranged, but nothing is promised of a value.
//!
//! Replay takes the result of such arithmetic to be unknown. It must still be one value, and may be a NaN.

use retrocheck_frontend::llvm::{Builder, Module, Opcode, Value};
use retrocheck_frontend::uses::intrinsic;

use super::conceal::freeze;

/// Replay takes the result of a call as it is. This replaces instructions, so it comes before any is noted.
pub fn drop_from_calls(module: &Module) {
    let build = Builder::new(module);
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    for call in instructions.filter(|&it| it.is_call() && it.has_fast_math() && intrinsic(it).is_none()) {
        build.drop_fast_math(call);
    }
}

/// May replace the instruction.
pub(super) fn strip(build: &Builder, instruction: Value) {
    use Opcode::*;
    match instruction.opcode() {
        // Replay takes these as exact too.
        Some(LLVMSelect | LLVMPHI) => build.drop_fast_math(instruction),
        // Freezing these would keep a sum from being vectorised, and so change how it rounds.
        Some(opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv)) => build.drop_finite_math(instruction, opcode),
        _ => freeze(build, instruction),
    }
}
