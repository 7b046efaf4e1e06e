//! Copies of functions that observe nothing, for threads that do not observe.
//!
//! A marker at each load keeps the optimiser from vectorising a loop, or from dropping a load. So a closed function
//! with a loop begins by asking whether the thread observes, and otherwise leaves its work to a copy without markers.
//! Other functions lose theirs after the optimiser, in [`super::twins`].

use retrocheck_frontend::llvm::{Opcode, Shape, Value};
use retrocheck_frontend::plan::FunctionPlan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::after_prologue;
use super::helpers::{Emitter, TAKES_CURSOR};

/// These do nothing unless the thread observes.
pub const OBSERVING_MARKERS: &[&str] =
    &["rc.observe", "rc.observe_bytes", "rc.observe_bytes_if", "rc.locate", "rc.handshake", "rc.relaxed"];

/// Comes after the functions have their plans' code, and before they are given their entries.
pub fn add_copies<'m>(emitter: &Emitter<'m>, functions: &[(Value<'m>, &FunctionPlan)]) {
    // A variable list of arguments cannot be passed on.
    let can_be_copied =
        |it: Value| !it.value_type().is_variadic() && !it.has_attribute("optnone") && !has_unique_assembly(it);
    let closed: FxHashSet<Value> =
        functions.iter().filter(|&&(function, plan)| plan.closed && can_be_copied(function)).map(|it| it.0).collect();
    let roots = outermost_loops(functions, &closed);

    let (mut copies, mut pending) = (FxHashMap::default(), roots.clone());
    let mut calls = Vec::new();
    while let Some(function) = pending.pop() {
        if copies.contains_key(&function) {
            continue;
        }
        let copy = emitter.module.copy_function(function, &format!("{}.unobserved", function.symbol()));
        copies.insert(function, copy);
        copy.add_string_attribute(TAKES_CURSOR);
        for call in copy.instructions().into_iter().filter(|it| it.is_call() && it.callee().is_function()) {
            if closed.contains(&call.callee()) {
                pending.push(call.callee());
                calls.push(call);
            } else if OBSERVING_MARKERS.contains(&&*call.callee().name()) {
                call.erase();
            }
        }
    }
    calls.into_iter().for_each(|call| call.set_callee(copies[&call.callee()]));
    roots.into_iter().for_each(|root| add_detour(emitter, root, copies[&root]));
}

/// The closed functions with a loop that can be reached without passing another. Only those need to ask. The copies of
/// the rest then have no more callers than the originals, and so are inlined as readily.
fn outermost_loops<'m>(functions: &[(Value<'m>, &FunctionPlan)], closed: &FxHashSet<Value<'m>>) -> Vec<Value<'m>> {
    let entered = functions.iter().filter(|(function, plan)| plan.open || !closed.contains(function));
    let (mut pending, mut seen, mut found) = (Vec::from_iter(entered.map(|it| it.0)), FxHashSet::default(), Vec::new());
    while let Some(function) = pending.pop() {
        if !seen.insert(function) {
        } else if closed.contains(&function) && has_loop(function) {
            found.push(function);
        } else {
            let callees = function.instructions().into_iter().filter(|it| it.is_call()).map(Value::callee);
            pending.extend(callees.filter(|it| it.is_function() && !it.is_declaration()));
        }
    }
    found
}

/// Whether it has assembly that may define a label or a symbol, which an assembler would refuse to see twice.
pub fn has_unique_assembly(function: Value) -> bool {
    let is_unique = |call: Value| call.is(Opcode::LLVMCallBr) || call.callee().assembly().0.contains([':', '.', '=']);
    function.instructions().into_iter().any(|it| it.is_call() && it.callee().is_assembly() && is_unique(it))
}

/// Whether a block jumps back. Clang lays out a function's blocks in the order of its source.
fn has_loop(function: Value) -> bool {
    let mut passed = FxHashSet::default();
    function.blocks().into_iter().any(|block| {
        passed.insert(block);
        block.terminator().successors().iter().any(|next| passed.contains(next))
    })
}

fn add_detour<'m>(emitter: &Emitter<'m>, function: Value<'m>, copy: Value<'m>) {
    let (build, first) = (&emitter.builder, after_prologue(&function.instructions()));
    let (entry, is_observing) = (first.block(), emitter.before(first).call("rc.is_observing", &[]));
    let (observed, detour) = (build.split_block(first), function.append_block());
    build.at_end(entry).switch(is_observing, detour).add_case(emitter.module.integer(1, 1), observed);
    let result = build.at_end(detour).on_line_of(first).forward(copy, &function.parameters());
    build.leave((result.ty().shape() != Shape::Void).then_some(result));
}
