//! Calls of libc through a pointer, which get to log what a direct call does.
//!
//! `read_line(line, size, file)` becomes `read_line == fgets ? fgets(line, size, file) : read_line(line, size, file)`,
//! for each function of that type whose address the unit takes. A wrapper in the function's place would be simpler,
//! but the program could tell by its address.

use retrocheck_frontend::library_calls::row_if_called;
use retrocheck_frontend::llvm::{Builder, IntPredicate, Module, Opcode, Shape, Value};
use retrocheck_frontend::uses::{is_called_indirectly, returns_twice};
use retrocheck_program::library::{Effect, EffectClass, Row, has_row};

/// A call with more possible targets is left as it is, since each costs it a test.
const MAX_TARGETS: usize = 8;

pub fn call_directly(module: &Module) {
    let is_candidate = |function: &Value| {
        function.is_declaration()
            && has_row(&function.symbol())
            && is_called_indirectly(*function)
            && !returns_twice(*function)
    };
    let candidates: Vec<Value> = module.functions().into_iter().filter(is_candidate).collect();
    if candidates.is_empty() {
        return;
    }
    let build = Builder::new(module);
    for call in module.functions().into_iter().flat_map(Value::instructions).filter(|&it| is_through_pointer(it)) {
        let fits = |function: &&Value| {
            function.value_type() == call.call_type() && row_if_called(call, **function).is_some_and(|it| gains(&it))
        };
        let targets: Vec<&Value> = candidates.iter().filter(fits).collect();
        if targets.len() <= MAX_TARGETS {
            targets.into_iter().for_each(|&target| test_for(&build, call, target));
        }
    }
}

fn is_through_pointer(call: Value) -> bool {
    call.is(Opcode::LLVMCall) && !call.is_forced_tail_call() && call.callee().opcode().is_some()
}

/// A function of floats is left out, since the optimiser may round a direct call's result differently.
fn gains(row: &Row) -> bool {
    row.effect_class != EffectClass::Quiet
        && !row.signature.contains(['f', 'd', 'e'])
        && !row.effects.iter().any(|effect| matches!(effect, Effect::Jumps | Effect::Stops))
}

/// Puts a direct call of `target` beside `call`, which stays for all other targets.
fn test_for<'m>(build: &Builder<'m>, call: Value<'m>, target: Value<'m>) {
    let (before, Some(next)) = (call.block(), call.next()) else { return };
    let after = build.split_block(next);
    build.at_end(before).on_line_of(call).jump(after);
    let (indirect, direct) = (build.split_block(call), before.function().append_block());

    let copy = build.at_end(direct).on_line_of(call).copy(call);
    copy.set_callee(target);
    build.jump(after);
    let is_target = build.at_end(before).on_line_of(call).compare(IntPredicate::LLVMIntEQ, call.callee(), target);
    build.branch(is_target, direct, indirect);

    if call.ty().shape() != Shape::Void {
        let result = build.phi(after, call.ty());
        call.replace_with(result);
        result.add_incoming(call, indirect);
        result.add_incoming(copy, direct);
    }
}
