//! Keeping code generation from assuming that a narrow value fills its register.
//!
//! Old code calls functions by other types than their own, and so may pass an `int` for a `char`. Replay takes the low
//! bits, as a build at `-O0` does.

use retrocheck_program::llvm::{Module, Opcode, Position, Shape, Value};

const EXTENDED: &[&str] = &["signext", "zeroext"];

/// Later parameters are on the stack, where a tail call needs these attributes to pass them on.
const GENERAL_REGISTERS: usize = 6;

/// Each call still extends its arguments, and each function its result.
pub fn distrust_upper_bits(module: &Module) {
    for function in module.functions().into_iter().filter(|it| !it.name().starts_with("llvm.")) {
        if function.is_declaration() {
            function.drop_attributes(Position::Result, EXTENDED);
            continue;
        }
        let is_general = |(_, it): &(u32, Value)| matches!(it.ty().shape(), Shape::Integer(_) | Shape::Pointer);
        for (position, _) in (0..).zip(function.parameters()).filter(is_general).take(GENERAL_REGISTERS) {
            function.drop_attributes(Position::Parameter(position), EXTENDED);
        }
        for call in function.instructions().into_iter().filter(|&it| it.is_call() && !may_be_returned(it)) {
            call.drop_attributes(Position::Result, EXTENDED);
        }
    }
}

/// A tail call must promise as much of its result as its function does.
fn may_be_returned(call: Value) -> bool {
    call.users().all(|user| user.is(Opcode::LLVMRet) || user.is(Opcode::LLVMPHI))
}
