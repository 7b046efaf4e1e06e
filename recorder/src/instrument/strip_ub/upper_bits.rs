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
        // They are listed first, since splitting an edge replaces phis.
        let calls = function.instructions().into_iter().filter(|&it| it.is_call() && !may_be_returned(it));
        for call in Vec::from_iter(calls) {
            call.drop_attributes(Position::Result, EXTENDED);
            // A definition still promises a whole `_Bool`, though it may pass on what a tail call gave it.
            if is_bool(call) && may_pass_on_result(call.callee()) {
                // Nothing can stand between an `invoke` and a phi of the block where it goes on.
                if call.is(Opcode::LLVMInvoke) {
                    build.split_edge(call.block(), call.successors()[0]);
                }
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
