//! Keeping the optimiser from taking a function for libc's by its name, since the program may have its own.
//!
//! The exception is a function from numbers to numbers, such as `pow`. The plain build may work it out, or use other
//! arithmetic, and so round differently and need no `-lm`. The optimiser may do the same here, but where the call
//! remains it must take all memory to have changed, and knows nothing of the result.

use retrocheck_frontend::library_calls::{libm_name, row_of_call};
use retrocheck_frontend::llvm::{Module, Opcode, Shape, Value};
use retrocheck_frontend::uses::{intrinsic, is_called_indirectly};
use retrocheck_program::library;

use crate::instrument::helpers::Emitter;

/// The functions of which LLVM makes a call out of a loop, out of comparisons, or out of `malloc` and `memset`.
const MADE_UP: &[&str] = &["bcmp", "calloc", "memcmp", "strlen", "wcslen"];

/// As intrinsics, these become instructions and never calls.
const INLINE: &[&str] = &["copysign", "fabs", "sqrt"];

pub fn forbid_rewriting(module: &Module) {
    let bans: Vec<String> = MADE_UP.iter().map(|name| format!("no-builtin-{name}")).collect();
    for function in module.functions().into_iter().filter(|it| !it.name().starts_with("llvm.")) {
        if is_called_indirectly(function) || !function.users().all(is_arithmetic) {
            function.add_attribute("nobuiltin");
        }
        if !function.is_declaration() {
            bans.iter().for_each(|ban| function.add_string_attribute(ban));
            // The loop in a program's own `memset` would become a call of `memset`.
            if library::has_row(&function.symbol()) {
                function.add_string_attribute("no-builtins");
            }
        }
    }
}

pub fn strip(emitter: &Emitter, call: Value) {
    if is_arithmetic(call) {
        emitter.before(call).call("rc.barrier", &[]);
        emitter.after(call).call("rc.barrier", &[]);
    } else {
        // The optimiser may find out where a pointer leads.
        call.add_attribute("nobuiltin");
    }
}

/// The optimiser knows that `exp` is never negative, but the program's own may be.
pub fn conceal_arithmetic(emitter: &Emitter, instruction: Value) {
    let may_become_call =
        |name: String| library::is_float_function(libm_name(&name)) && !INLINE.contains(&libm_name(&name));
    let may_be_call = instruction.is(Opcode::LLVMFRem)
        || (instruction.is(Opcode::LLVMCall)
            && intrinsic(instruction).map_or_else(|| is_arithmetic(instruction), may_become_call));
    if may_be_call && is_optimised(instruction) {
        emitter.conceal_unless_constant(instruction);
    }
}

/// Whether the optimiser may change a call's arguments or its result and still make it: `sin(-x)` becomes `-sin(x)`.
pub fn may_be_rewritten(call: Value) -> bool {
    is_arithmetic(call) && is_optimised(call) && !call.has_attribute("nobuiltin")
}

fn is_optimised(instruction: Value) -> bool {
    !instruction.block().function().has_attribute("optnone")
}

fn is_arithmetic(call: Value) -> bool {
    let is_float = |value: &Value| matches!(value.ty().shape(), Shape::Float(_));
    let is_number = |value: &Value| is_float(value) || matches!(value.ty().shape(), Shape::Integer(_));
    call.is_call() && is_number(&call) && {
        let arguments = call.arguments();
        arguments.iter().any(is_float) && arguments.iter().all(is_number) && row_of_call(call).is_some()
    }
}
