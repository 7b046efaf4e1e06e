//! Keeping code generation from assuming that a narrow value fills its register.
//!
//! Old code calls functions by other types than their own, and so may pass an `int` for a `char`. Replay takes the low
//! bits, as a build at `-O0` does.

use retrocheck_frontend::llvm::{Builder, Module, Opcode, Position, Shape, Value};

const EXTENDED: &[&str] = &["signext", "zeroext"];

/// Later parameters are on the stack, where a tail call needs these attributes to pass them on.
const GENERAL_REGISTERS: usize = 6;

/// Each call still extends its arguments, and each function its result.
pub fn distrust_upper_bits(module: &Module) {
    let build = Builder::new(module);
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
            // A definition still promises a whole `_Bool`, though it may pass on what a tail call gave it.
            if is_bool(call) && may_pass_on_result(call.callee()) && can_insert_after(call) {
                let hidden = build.after(call).through_assembly(call);
                call.replace_with(hidden);
                hidden.set_operand(0, call);
            }
        }
    }
}

fn is_bool(value: Value) -> bool {
    value.ty().shape() == Shape::Integer(1)
}

fn may_pass_on_result(function: Value) -> bool {
    function.is_function()
        && function.instructions().into_iter().any(|it| it.is_call() && is_bool(it) && may_be_returned(it))
}

/// Nothing can stand between an `invoke` and a phi of the block where it goes on.
fn can_insert_after(call: Value) -> bool {
    call.is(Opcode::LLVMCall) || call.users().all(|user| !user.is(Opcode::LLVMPHI))
}

/// A tail call must promise as much of its result as its function does.
fn may_be_returned(call: Value) -> bool {
    let (mut seen, mut pending) = (Vec::new(), Vec::from_iter(call.users()));
    while let Some(user) = pending.pop() {
        if !user.is(Opcode::LLVMPHI) && !user.is(Opcode::LLVMRet) {
            return false;
        } else if !seen.contains(&user) {
            seen.push(user);
            pending.extend(user.users());
        }
    }
    true
}
