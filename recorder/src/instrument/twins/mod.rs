//! Keeping the cost of observation away from threads that do not observe.
//!
//! After the optimiser, each block that can lead to an observed load gets a *twin*. Only the twins keep the markers. At a
//! *crossing*, the original code asks whether the thread observes, and if so goes on in the twins. There is one as the
//! function begins, and one after each call that can change the answer.

mod mirrors;

use retrocheck_frontend::llvm::{Block, LlvmError, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::mirrors::Mirrors;
use super::helpers::{Emitter, takes_cursor};
use super::strip_ub::is_fixed_variable;
use super::unobserved::{OBSERVING_MARKERS, has_unique_assembly};

type Predecessors<'m> = FxHashMap<Block<'m>, Vec<Block<'m>>>;

const QUESTION: &str = "rc.is_observing.lowered";

/// The calls in which a thread may begin to observe.
const OPENING: &[&str] = &[
    "rc.back.lowered",
    "rc.back_in_order.lowered",
    "rc.enter.lowered",
    "rc.landed.lowered",
    "rc.open.lowered",
    "rc.unwound.lowered",
    "__retrocheck_begin_call",
    "__retrocheck_synchronise",
];

/// How many times as often the original code is taken to go on as its twin. It then gets the registers.
const ODDS: u64 = 2000;

/// Comes when the markers have their cursor, and before they are inlined. The variables that it adds need `sroa`.
pub fn add(module: &Module) -> Result<(), LlvmError> {
    let (emitter, opening) = (Emitter::new(module), opening_functions(module));
    for function in module.functions().into_iter().filter(|&it| needs_twins(it)) {
        let crossings = add_crossings(&emitter, function, &opening);
        let own_variables = FxHashSet::from_iter(variables(function));
        // SAFETY: the only handles that are held are to functions, blocks and variables.
        unsafe { module.demote_registers(function) }?;
        let registers = Vec::from_iter(variables(function).filter(|it| !own_variables.contains(it)));
        let predecessors = predecessors(function);
        let mirrors = Mirrors::choose(&emitter.builder, registers, &crossings, &predecessors);
        let originals = blocks_with_twins(function, &mirrors, &predecessors);
        let twins = emitter.builder.copy_blocks(&originals, function, mirrors.replacements());
        mirrors.keep_current(&emitter.builder, originals.iter().map(|it| twins[it]));
        twins.values().for_each(|&twin| drop_tests(module, twin));
        originals.iter().for_each(|&original| drop_markers(module, original));
        crossings.into_iter().for_each(|crossing| connect(&emitter, crossing, &twins));
    }
    Ok(())
}

/// The name of the marker that an instruction calls, if that does nothing unless the thread observes.
fn marker(instruction: Value) -> Option<&'static str> {
    let name = instruction.is_call().then(|| instruction.callee().name())?;
    OBSERVING_MARKERS.iter().copied().find(|&it| name.strip_suffix(".lowered") == Some(it))
}

fn needs_twins(function: Value) -> bool {
    !function.has_attribute("optnone")
        && function.instructions().into_iter().any(|it| marker(it).is_some())
        && !has_unique_assembly(function)
}

/// Those of [`OPENING`], and the unit's own functions that lead to them.
fn opening_functions(module: &Module) -> FxHashSet<Value<'_>> {
    let mut pending = Vec::from_iter(OPENING.iter().filter_map(|name| module.function(name)));
    let mut found = FxHashSet::default();
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            let callers = function.users().filter(|it| it.is_call()).map(|call| call.block().function());
            pending.extend(callers.filter(|&it| takes_cursor(it)));
        }
    }
    found
}

/// Ends a block with a jump wherever control may cross to the twins, and gives those blocks.
fn add_crossings<'m>(emitter: &Emitter<'m>, function: Value<'m>, opening: &FxHashSet<Value<'m>>) -> Vec<Block<'m>> {
    let last_variable = variables(function).last();
    let mut starts: FxHashSet<Value> = last_variable.and_then(Value::next).into_iter().collect();
    let instructions = function.instructions();
    for &instruction in &instructions {
        let first_of = |block: Block<'m>| block.first_insertion_point();
        if instruction.is(Opcode::LLVMIndirectBr) {
            starts.extend(instruction.successors().into_iter().map(first_of));
        } else if instruction.is_call() && opening.contains(&instruction.callee()) {
            starts.insert(instruction.next().unwrap_or_else(|| first_of(instruction.successors()[0])));
        }
    }
    // A variable after a split would be allocated dynamically, and nothing may come between a tail call and its return.
    let prologue = last_variable.and_then(|last| instructions.iter().position(|&it| it == last)).map_or(0, |at| at + 1);
    let is_start = |it: &&Value| starts.contains(it) && !it.is(Opcode::LLVMRet);
    let chosen = Vec::from_iter(instructions[prologue..].iter().copied().filter(|it| is_start(&it)));
    // From the end, so that each instruction moves once.
    let jumps = Vec::from_iter(chosen.into_iter().rev().map(|start| {
        let (block, rest) = (start.block(), emitter.builder.split_block(start));
        emitter.builder.at_end(block).on_line_of(start).jump(rest)
    }));
    jumps.into_iter().map(Value::block).collect()
}

/// Those that have a fixed place in its frame.
fn variables(function: Value) -> impl Iterator<Item = Value> {
    function.blocks()[0].instructions().filter(|&it| is_fixed_variable(it))
}

fn predecessors(function: Value) -> Predecessors {
    let mut predecessors = Predecessors::default();
    for block in function.blocks() {
        block.terminator().successors().into_iter().for_each(|next| predecessors.entry(next).or_default().push(block));
    }
    predecessors
}

/// The blocks that can lead to a marker or to a use of a mirror, in their order, but for the first.
fn blocks_with_twins<'m>(
    function: Value<'m>,
    mirrors: &Mirrors<'m>,
    predecessors: &Predecessors<'m>,
) -> Vec<Block<'m>> {
    let (blocks, mut found) = (function.blocks(), FxHashSet::default());
    let has_marker = |block: &Block| block.instructions().any(|it| marker(it).is_some() || is_question(it));
    let mut pending = Vec::from_iter(blocks.iter().copied().filter(has_marker).chain(mirrors.readers()));
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(predecessors.get(&block).into_iter().flatten());
        }
    }
    blocks.into_iter().skip(1).filter(|block| found.contains(block)).collect()
}

fn is_question(instruction: Value) -> bool {
    instruction.is_call() && instruction.callee().name() == QUESTION
}

/// A twin leaves the test of whether the thread still observes to the runtime, which makes for less code.
fn drop_tests(module: &Module, twin: Block) {
    for call in twin.instructions() {
        let untested = marker(call).and_then(|name| module.function(&format!("{name}.untested")));
        untested.into_iter().for_each(|helper| call.set_callee(helper));
    }
}

fn drop_markers(module: &Module, original: Block) {
    for call in Vec::from_iter(original.instructions()) {
        if is_question(call) {
            call.replace_with(module.integer(1, 0));
            call.erase();
        } else if marker(call).is_some() {
            call.erase();
        }
    }
}

fn connect<'m>(emitter: &Emitter<'m>, crossing: Block<'m>, twins: &FxHashMap<Block<'m>, Block<'m>>) {
    let jump = crossing.terminator();
    let next = jump.successors()[0];
    let Some(&twin) = twins.get(&next) else { return };
    let is_observing = emitter.before(jump).call("rc.observes", &[]);
    emitter.builder.branch(is_observing, twin, next);
    jump.erase();
    crossing.terminator().set_branch_weights(1, ODDS);
}
