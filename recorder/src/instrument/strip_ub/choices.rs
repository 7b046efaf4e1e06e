//! Keeping a choice between two floats from becoming a minimum or a maximum.
//!
//! Where subnormal numbers count as 0, the processor's instructions for those give 0 in place of the chosen number.

use retrocheck_frontend::llvm::{Builder, Module, Opcode, Shape, Value};

/// Code generation makes one only if the very values that were compared are chosen from.
pub fn keep_float_choices(module: &Module) {
    let build = Builder::new(module);
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    for comparison in instructions.filter(|it| it.is(Opcode::LLVMFCmp)) {
        let Some(operand) = (0..2).find(|&it| !comparison.operand(it).is_constant()) else { continue };
        let value = comparison.operand(operand);
        let has_instruction =
            matches!(value.ty().lane().shape(), Shape::Float(format) if matches!(format.bits(), 32 | 64));
        if has_instruction && may_choose(comparison) {
            let fence = module.intrinsic("llvm.arithmetic.fence", value.ty());
            comparison.set_operand(operand, build.before(comparison).call(fence, &[value]));
        }
    }
}

fn may_choose(condition: Value) -> bool {
    condition.users().any(|user| !user.is(Opcode::LLVMBr))
}
