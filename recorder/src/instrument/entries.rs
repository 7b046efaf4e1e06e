//! What a function does on entry and return: announce itself to callers outside its unit, begin or end a run, and
//! mark the time in which input is private.

use retrocheck_frontend::llvm::{Opcode, Position, Shape, Value};
use retrocheck_frontend::plan::FunctionPlan;
use retrocheck_program::library;
use rustc_hash::FxHashMap;

use super::helpers::{Emitter, TAKES_CURSOR, tag};
use super::labels;
use super::notes::note_named_function;
use super::strip_ub::{is_fixed_variable, is_initialisation};
use super::tails::{self, CHAINED};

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
                labels::evaluate(emitter, function, begun);
                ("__retrocheck_end_call", vec![frame])
            });
            note_named_function(emitter.module, "--record-fn", &function.symbol());
        }
        let callers = callers.remove(&function).unwrap_or_default();
        if plan.open {
            let door = if callers.is_empty() { function } else { wrap(emitter, function, &callers, keeps_debug_info) };
            open(emitter, door, number, plan, tail_calls);
            if door == function {
                continue;
            }
        }
        // A function that writes no id may still log what it observes.
        if !plan.silent || emitter.logs_inputs {
            function.add_string_attribute(TAKES_CURSOR);
        }
    }
}

/// Comes before [`announce`], which needs the function to have been entered properly by then.
pub fn make_private(emitter: &Emitter, function: Value) {
    surround(emitter, function, |_| {
        emitter.call("__retrocheck_enter_private", &[]);
        ("__retrocheck_leave_private", Vec::new())
    });
    note_named_function(emitter.module, "--private", &function.symbol());
}

/// Where to put what only the outermost call of a function must do. That is a wrapper if the function ends by calling
/// itself, so that the optimiser can still make a loop of it. `calls` are those that it makes within its unit.
pub fn outside_recursion<'m>(
    emitter: &Emitter<'m>,
    function: Value<'m>,
    calls: &[Value<'m>],
    keeps_debug_info: bool,
) -> Value<'m> {
    let recursive: Vec<Value> = calls.iter().copied().filter(|call| call.callee() == function).collect();
    let has_labels = || function.blocks().iter().any(|block| block.terminator().is(Opcode::LLVMIndirectBr));
    if !recursive.iter().any(|&call| is_chained(call)) || function.value_type().is_variadic() || has_labels() {
        return function;
    }
    let wrapper = wrap(emitter, function, &recursive, keeps_debug_info);
    function.add_string_attribute(TAKES_CURSOR);
    wrapper
}

fn is_chained(instruction: Value) -> bool {
    instruction.is_call() && instruction.string_attribute(CHAINED).is_some()
}

/// Gives the function's name and address to a wrapper, and leaves the body to `callers`.
fn wrap<'m>(emitter: &Emitter<'m>, body: Value<'m>, callers: &[Value<'m>], keeps_debug_info: bool) -> Value<'m> {
    let wrapper = emitter.module.add_function("", body.value_type());
    wrapper.take_place_of(body, &format!("{}.body", body.symbol()));
    // The body can be inlined wherever the function had to be.
    wrapper.drop_attributes(Position::Function, &["alwaysinline"]);
    callers.iter().for_each(|call| call.set_callee(body));
    let build = emitter.builder.at_end(wrapper.append_block());
    let result = build.forward(body, &wrapper.parameters());
    build.leave((result.ty().shape() != Shape::Void).then_some(result));
    if body.instructions().into_iter().any(is_chained) {
        result.add_string_attribute(CHAINED);
    }
    // The wrapper has no debug information, so a body inlined into it would lose its own.
    if keeps_debug_info {
        result.add_attribute("noinline");
    }
    wrapper
}

fn open(emitter: &Emitter, function: Value, number: Value, plan: &FunctionPlan, tail_calls: &[Value]) {
    // The kernel jumps here without pushing a return address, and the runtime needs an aligned stack.
    if function.symbol() == "_start" {
        function.add_string_attribute("stackrealign");
    }
    // A `musttail` call may end in unrecorded code, whose return someone has to note.
    if tail_calls.is_empty() && function.instructions().into_iter().any(is_chained) {
        tails::jumps::sign(emitter, function);
    }
    // Its symbol may stand for an override, which can call this function in turn, with other arguments.
    let itself = if function.is_local_to_unit() { function } else { emitter.module.local_alias(function) };
    surround(emitter, function, |frame| {
        let address = emitter.widen(itself, false);
        // Callers in other units take a function with this name for the library's.
        let is_namesake = !function.is_local_to_unit() && library::has_row(&function.symbol());
        let other_name = if is_namesake { emitter.module.integer(64, tag(&function.symbol())) } else { address };
        let called_back = emitter.call("rc.enter", &[address, other_name, frame, number]);
        emitter.redeem_ticket(called_back, function);
        emitter.log_parameters(called_back, function, &plan.callback_logs);
        tail_calls.iter().for_each(|&call| tails::forced::jump_unless(emitter, called_back, call));
        ("rc.leave", vec![called_back, frame])
    });
}

/// Runs `enter` at the top of a function, and puts the call that it gives before each return.
fn surround<'m>(
    emitter: &Emitter<'m>,
    function: Value<'m>,
    enter: impl FnOnce(Value<'m>) -> (&'static str, Vec<Value<'m>>),
) {
    let instructions = function.instructions();
    let frame = emitter.frame(function);
    emitter.before(after_prologue(&instructions));
    let (helper, arguments) = enter(frame);
    for &exit in instructions.iter().filter(|it| it.is(Opcode::LLVMRet)) {
        emitter.before(exit).call(helper, &arguments);
    }
}

/// The first instruction at which a function may branch. A variable after a branch would be allocated dynamically. And
/// a debugger stops at the first branch, so by then the parameters must be in their variables.
pub fn after_prologue<'m>(instructions: &[Value<'m>]) -> Value<'m> {
    let is_prologue = |it: Value| match it.opcode() {
        Some(Opcode::LLVMStore) => is_fixed_variable(it.operand(1)),
        Some(Opcode::LLVMFreeze) => true,
        _ => is_fixed_variable(it) || is_initialisation(it),
    };
    instructions.iter().copied().find(|&it| !is_prologue(it)).unwrap_or(instructions[0])
}
