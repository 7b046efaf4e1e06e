//! Giving each variable on the stack one value at a time: before it is set, and through `longjmp`.
//!
//! Each use of an undefined value may see another, and a branch on one lets the optimiser drop code, the recorder's
//! included.

use retrocheck_frontend::lifetimes::{is_lifetime_end, variables_in_scope};
use retrocheck_frontend::llvm::{Opcode, Value};
use retrocheck_frontend::uses::{intrinsic, is_lifetime_marker, is_promotable, is_setjmp};

use crate::instrument::helpers::Emitter;

/// A larger variable is not cleared. The optimiser is told that something writes it, and so keeps it in memory.
const MAX_CLEARED_BYTES: u64 = 128;

/// Takes out of `instructions` those that it erases.
pub fn define<'m>(emitter: &Emitter<'m>, function: Value<'m>, instructions: &mut Vec<Value<'m>>) {
    let setjmps: Vec<Value> = instructions.iter().copied().filter(|&it| it.is_call() && is_setjmp(it)).collect();
    // Code between two variables could part the later one from the entry block, and make it dynamic.
    let leading = instructions.iter().take_while(|&&it| is_fixed_variable(it)).count();
    for (position, &variable) in instructions.iter().enumerate().filter(|(_, it)| it.is(Opcode::LLVMAlloca)) {
        let allocated = instructions[position.max(leading.saturating_sub(1))];
        if setjmps.is_empty() {
            initialise(emitter, variable, allocated);
        } else {
            // In memory, a variable keeps its latest value through `longjmp` at every level of optimisation.
            emitter.after(allocated).call("rc.pin", &[variable]);
        }
    }
    // AddressSanitizer gives each variable its own room, and needs the markers for its reports.
    if setjmps.is_empty() || function.has_attribute("sanitize_address") {
        return;
    }
    // `longjmp` may come back into a block that has ended, so no later variable may take the room of that block's.
    let lasting: Vec<Value> = setjmps.into_iter().flat_map(variables_in_scope).collect();
    let ends_lasting = |it: &mut Value| it.is_call() && is_lifetime_end(*it) && lasting.contains(&it.operand(0));
    instructions.extract_if(.., ends_lasting).for_each(Value::erase);
}

pub fn is_fixed_variable(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMAlloca) && instruction.operand(0).is_constant()
}

/// Whether it may be a call that [`define`] has added.
pub fn is_initialisation(instruction: Value) -> bool {
    let fills = |name: String| name == "rc.fill" || name.starts_with("llvm.memset");
    instruction.is_call() && fills(instruction.callee().name()) && is_fixed_variable(instruction.operand(0))
}

fn initialise(emitter: &Emitter, variable: Value, allocated: Value) {
    let is_start = |it: &Value| is_lifetime_marker(*it) && intrinsic(*it).is_some_and(|name| name.contains("start"));
    let mut starts: Vec<Value> = variable.users().filter(is_start).collect();
    let (ty, is_single) = (variable.allocated_type(), variable.operand(0).integer() == Some(1));
    let is_scalar = is_single && ty.scalar_bits().is_some();
    if is_scalar || starts.is_empty() {
        starts.push(allocated);
    }
    // MemorySanitizer is there to report the use of what was never set.
    let is_watched = variable.block().function().has_attribute("sanitize_memory");
    let bytes = emitter.module.size_of(ty);
    for start in starts {
        let build = &emitter.after(start).builder;
        if is_scalar && (!is_watched || is_promotable(variable)) {
            build.store(build.freeze(ty.poison()), variable);
        } else if is_single && bytes <= MAX_CLEARED_BYTES && !is_watched {
            build.clear(variable, emitter.module.integer(64, bytes));
        } else {
            emitter.call("rc.fill", &[variable]);
        }
    }
}
