//! Taking away the optimiser's licence to compute anything other than what replay will.

use retrocheck_program::intrinsics::fuses_multiply_add;
use retrocheck_program::library::has_row;
use retrocheck_program::lifetimes::{is_lifetime_end, variables_in_scope};
use retrocheck_program::llvm::{Opcode, Position, Value};
use retrocheck_program::usage::{intrinsic, is_lifetime_marker, is_plain_variable, is_setjmp, place_marker};

use super::helpers::Emitter;

/// Promises about values. Where a program breaks one, replay still follows the instructions.
const VALUE_PROMISES: &[&str] =
    &["noundef", "nonnull", "noalias", "dereferenceable", "dereferenceable_or_null", "range", "nofpclass"];
const METADATA_PROMISES: &[&str] = &["tbaa", "tbaa.struct", "range", "nonnull", "noundef"];
/// With these, a call that writes to the trace could be merged with another or dropped.
pub const EFFECT_PROMISES: &[&str] = &["memory", "speculatable", "willreturn", "nocallback"];

/// `instructions` are the function's own, without those that recording added.
pub fn restrain(emitter: &Emitter, function: Value, instructions: &[Value]) {
    drop_promises(function, function.parameters().len());
    function.drop_attributes(Position::Function, EFFECT_PROMISES);
    function.add_attribute("null_pointer_is_valid");
    // The optimiser would make the loop in a program's own `memset` a call of `memset`.
    if has_row(&function.symbol()) {
        function.add_setting("no-builtins");
    }
    let calls_setjmp = instructions.iter().any(|&it| it.is_call() && is_setjmp(it));
    // Code between two variables could part the later one from the entry block, and make it dynamic.
    let leading = instructions.iter().take_while(|&&it| is_fixed_variable(it)).count();
    for (position, &instruction) in instructions.iter().enumerate() {
        let allocated = if position < leading { instructions[leading - 1] } else { instruction };
        instruction.drop_poison_flags();
        if instruction.has_metadata() {
            METADATA_PROMISES.iter().for_each(|kind| instruction.drop_metadata(kind));
        }
        match instruction.opcode() {
            // In memory, a variable keeps its latest value through `longjmp` at every level of optimisation.
            Some(Opcode::LLVMAlloca) if calls_setjmp => _ = emitter.after(allocated).call("rc.pin", &[instruction]),
            Some(Opcode::LLVMAlloca) => define_variable(emitter, instruction, allocated),
            Some(Opcode::LLVMShl | Opcode::LLVMLShr | Opcode::LLVMAShr) if !shifts_in_range(instruction) => {
                freeze(emitter, instruction);
            }
            Some(Opcode::LLVMFPToSI | Opcode::LLVMFPToUI) => freeze(emitter, instruction),
            // The runtime reads errno behind the optimiser's back.
            Some(Opcode::LLVMStore) if is_errno(instruction.operand(1)) => instruction.make_volatile(),
            _ => {}
        }
    }
    // AddressSanitizer gives each variable its own room, and needs the markers for its reports.
    let lasting = if calls_setjmp && !function.has_attribute("sanitize_address") {
        lasting_variables(instructions)
    } else {
        Vec::new()
    };
    for &call in instructions.iter().filter(|it| it.is_call()) {
        if !lasting.is_empty() && is_lifetime_end(call) && lasting.contains(&call.operand(0)) {
            call.erase();
        } else {
            restrain_call(emitter, call);
        }
    }
}

/// `longjmp` may come back into a block that has ended, so no later variable may take the room of that block's.
fn lasting_variables(instructions: &[Value]) -> Vec<Value> {
    instructions.iter().copied().filter(|&it| it.is_call() && is_setjmp(it)).flat_map(variables_in_scope).collect()
}

pub fn is_fixed_variable(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMAlloca) && instruction.operand(0).is_constant()
}

fn drop_promises(callable: Value, parameters: usize) {
    for position in (0..parameters as u32).map(Position::Parameter).chain([Position::Result]) {
        callable.drop_attributes(position, VALUE_PROMISES);
    }
}

fn restrain_call(emitter: &Emitter, call: Value) {
    match intrinsic(call) {
        _ if place_marker(call).is_some() => call.erase(),
        Some(name) if name == "assume" => call.erase(),
        Some(name) if name.starts_with("ctlz.") || name.starts_with("cttz.") || name.starts_with("abs.") => {
            call.set_operand(1, emitter.module.integer(1, 0));
        }
        // The optimiser folds constants fused, though the processor would round twice.
        Some(name) if name.starts_with("fmuladd.") && !fuses_multiply_add(call.block().function()) => {
            let build = emitter.builder.before(call);
            let product = build.binary(Opcode::LLVMFMul, call.operand(0), call.operand(1));
            call.replace_with(build.binary(Opcode::LLVMFAdd, product, call.operand(2)));
            call.erase();
        }
        Some(_) => {}
        None => {
            drop_promises(call, call.arguments().len());
            if call.callee().is_function() {
                drop_promises(call.callee(), call.callee().parameters().len());
                // Programs move old pointers into the new block. The optimiser would take the two blocks to be apart.
                if matches!(&*call.callee().name(), "realloc" | "reallocarray" | "reallocf") {
                    call.callee().add_attribute("nobuiltin");
                }
            }
            call.drop_forced_tail_call();
        }
    }
}

/// A branch on an undefined value lets the optimiser drop code, the recorder's included.
fn define_variable(emitter: &Emitter, variable: Value, allocated: Value) {
    if !is_plain_variable(variable) {
        return;
    }
    let starts = variable
        .users()
        .filter(|&it| is_lifetime_marker(it) && intrinsic(it).is_some_and(|name| name.contains("start")));
    for start in starts.chain([allocated]).collect::<Vec<_>>() {
        let build = emitter.builder.after(start);
        build.store(build.freeze(variable.allocated_type().poison()), variable);
    }
}

fn shifts_in_range(shift: Value) -> bool {
    shift.operand(1).integer().zip(shift.ty().scalar_bits()).is_some_and(|(by, width)| by < width.into())
}

fn freeze(emitter: &Emitter, value: Value) {
    let frozen = emitter.builder.after(value).freeze(value);
    value.replace_with(frozen);
    frozen.set_operand(0, value);
}

fn is_errno(pointer: Value) -> bool {
    pointer.is_call() && pointer.callee().is_function() && pointer.callee().name() == "__errno_location"
}
