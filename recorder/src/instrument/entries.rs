//! What a function does on entry and return: announce itself to callers outside its unit, begin or end a run, and
//! make its thread private.

use retrocheck_program::library;
use retrocheck_program::llvm::{Linkage, Opcode, Position, Shape, Value};
use retrocheck_program::plan::FunctionPlan;
use rustc_hash::FxHashMap;

use super::helpers::{Emitter, TAKES_CURSOR, tag};
use super::restrain::is_fixed_variable;
use super::tails;

/// `tail_calls` has, for each function, the `musttail` calls that are to stay so.
pub fn announce(
    emitter: &Emitter,
    functions: &[(Value, &FunctionPlan)],
    calls_within: &[Value],
    tail_calls: &[Vec<Value>],
    keeps_debug_info: bool,
) {
    let mut callers = FxHashMap::<Value, Vec<Value>>::default();
    calls_within.iter().for_each(|&call| callers.entry(call.callee()).or_default().push(call));
    for ((number, &(function, plan)), tail_calls) in (0..).zip(functions).zip(tail_calls) {
        let number = emitter.module.integer(32, number);
        if let Some(logs) = &plan.run_logs {
            surround(emitter, function, |frame| {
                let begun = emitter.call("rc.begin_call", &[frame, number]);
                emitter.log_parameters(begun, function, logs);
                ("__retrocheck_end_call", vec![frame])
            });
        }
        let callers = callers.remove(&function).unwrap_or_default();
        if plan.open {
            let door = if callers.is_empty() { function } else { wrap(emitter, function, &callers, keeps_debug_info) };
            open(emitter, door, number, plan, tail_calls);
            if door == function {
                continue;
            }
        }
        if !plan.silent {
            function.add_setting(TAKES_CURSOR);
        }
    }
}

/// Comes before [`announce`], which needs the function to have been entered properly by then.
pub fn make_private(emitter: &Emitter, function: Value) {
    surround(emitter, function, |_| {
        let was_private = emitter.call("rc.is_private", &[]);
        emitter.call("rc.set_private", &[emitter.module.integer(1, 1)]);
        ("rc.set_private", vec![was_private])
    });
    emitter.module.add_bytes(&private_mark(&function.symbol()), &[0]).set_linkage(Linkage::LLVMWeakAnyLinkage);
}

/// The symbol by which a link knows that a function was compiled as private.
pub fn private_mark(function: &str) -> String {
    format!("__retrocheck_private.{function}")
}

/// Gives the function's name and address to a wrapper, and leaves the body to `callers`.
fn wrap(emitter: &Emitter, body: Value, callers: &[Value], keeps_debug_info: bool) -> Value {
    let wrapper = emitter.module.add_function("", body.value_type());
    wrapper.take_place_of(body, &format!("{}.body", body.symbol()));
    // The body can be inlined wherever the function had to be.
    wrapper.drop_attributes(Position::Function, &["alwaysinline"]);
    callers.iter().for_each(|call| call.set_callee(body));
    let build = emitter.builder.at_end(wrapper.append_block());
    let result = build.forward(body, &wrapper.parameters());
    build.leave((result.ty().shape() != Shape::Void).then_some(result));
    // The wrapper has no debug information, so a body inlined into it would lose its own.
    if keeps_debug_info {
        result.add_attribute("noinline");
    }
    wrapper
}

fn open(emitter: &Emitter, function: Value, number: Value, plan: &FunctionPlan, tail_calls: &[Value]) {
    surround(emitter, function, |frame| {
        let address = emitter.widen(function, false);
        // Callers in other units take a function with this name for the library's.
        let is_namesake = !function.is_local_to_unit() && library::has_row(&function.symbol());
        let other_name = if is_namesake { emitter.module.integer(64, tag(&function.symbol())) } else { address };
        let called_back = emitter.call("rc.enter", &[address, other_name, frame, number]);
        emitter.log_parameters(called_back, function, &plan.callback_logs);
        tail_calls.iter().for_each(|&call| tails::jump_unless(emitter, called_back, call));
        ("rc.leave", vec![called_back, frame])
    });
}

/// Runs `enter` at the top of a function, and puts the call that it gives before each return.
fn surround(emitter: &Emitter, function: Value, enter: impl FnOnce(Value) -> (&'static str, Vec<Value>)) {
    let instructions = function.instructions();
    let frame = emitter.frame(function);
    // The inliner splits the block at a helper, and a variable after the split would be allocated dynamically.
    // And a debugger stops at the first branch, so by then the parameters must be in their variables.
    let is_prologue = |it: Value| match it.opcode() {
        Some(Opcode::LLVMStore) => is_fixed_variable(it.operand(1)),
        Some(Opcode::LLVMFreeze) => true,
        _ => is_fixed_variable(it),
    };
    let first = instructions.iter().copied().find(|&it| !is_prologue(it));
    emitter.before(first.unwrap_or(instructions[0]));
    let (helper, arguments) = enter(frame);
    for &exit in instructions.iter().filter(|it| it.is(Opcode::LLVMRet)) {
        emitter.before(exit).call(helper, &arguments);
    }
}
