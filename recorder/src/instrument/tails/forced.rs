//! `musttail` calls, which must not grow the stack.
//!
//! A function with such a call is always entered as if from another unit. If its caller is recorded, nothing is left to
//! do after the call: the target announces itself, and the caller notes the return. Only a function that unrecorded
//! code called has to come back, and it is at most the first of a chain.

use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{Shape, Value};
use retrocheck_frontend::plan::{FunctionPlan, PlanStep};

use crate::instrument::helpers::Emitter;

/// The `musttail` calls that must stay jumps. The others call a library function, or one that makes no `musttail` call
/// itself, so they end their chain.
pub fn chained_calls<'m>(instructions: &[Value<'m>], plan: &FunctionPlan) -> Vec<Value<'m>> {
    let calls_out = plan.steps.iter().filter(|(_, step)| matches!(step, PlanStep::CallOut { .. }));
    let calls = calls_out.map(|&(position, _)| instructions[position as usize]);
    // A run ends when its function returns.
    calls.filter(|&it| it.is_forced_tail_call() && row_of_call(it).is_none() && plan.run_logs.is_none()).collect()
}

/// Puts a true tail call beside `call`, which has been made an ordinary one and is kept for a callback.
pub fn jump_unless(emitter: &Emitter, called_back: Value, call: Value) {
    let (build, block) = (&emitter.builder, call.block());
    let (coming_back, jumping) = (build.split_block(call), block.function().append_block());
    build.at_end(block).switch(called_back, jumping).add_case(emitter.module.integer(1, 1), coming_back);
    let result = build.at_end(jumping).forced_tail_call_like(call);
    build.leave((result.ty().shape() != Shape::Void).then_some(result));
}
