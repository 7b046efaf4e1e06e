//! Extra commits of the stream, in a function that a signal handler may jump back into.
//!
//! Such a jump loses all since the last commit, and replay must doubt whatever could have run from there. Without these,
//! that would include the code after the guarded part, which is where the program deals with the signal.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use retrocheck_program::library::installs_handlers;
use rustc_hash::{FxHashMap, FxHashSet};

use super::PlanStep;
use super::sites::LogSite;
use crate::llvm::{Block, Module, Opcode, Value};
use crate::uses::{is_setjmp, saves_context};

pub fn has_handlers(module: &Module) -> bool {
    module.functions().iter().any(|function| installs_handlers(&function.symbol()))
}

/// Whether a call is a `setjmp` that saves the signal mask, or any in a unit that `has_handlers`.
fn awaits_handler(call: Value, has_handlers: bool) -> bool {
    let saves_mask = || call.arguments().get(1).is_some_and(|flag| flag.integer() != Some(0));
    call.is_call() && is_setjmp(call) && !saves_context(call) && (has_handlers || saves_mask())
}

/// Commits at the start of each block, but not in a loop that has no `setjmp`. `sites` has an entry for each of a
/// function's `instructions`.
pub fn add_steps(instructions: &[Value], sites: &mut [LogSite], has_handlers: bool) {
    let setjmps = instructions.iter().filter(|&&it| awaits_handler(it, has_handlers));
    let landings: FxHashSet<Block> = setjmps.map(|call| call.block()).collect();
    if landings.is_empty() {
        return;
    }
    let mut passed = blocks_in_loops(&instructions[0].block().function().blocks(), &landings);
    passed.insert(instructions[0].block());
    for (&instruction, site) in instructions.iter().zip(sites).filter(|(it, _)| !it.is(Opcode::LLVMPHI)) {
        let is_special = instruction.is(Opcode::LLVMLandingPad) || instruction.is(Opcode::LLVMUnreachable);
        if passed.insert(instruction.block()) && !is_special {
            site.cuts = true;
            site.steps.insert(0, PlanStep::Commit);
        }
    }
}

/// Those on a cycle that passes none of the `landings`.
fn blocks_in_loops<'m>(blocks: &[Block<'m>], landings: &FxHashSet<Block<'m>>) -> FxHashSet<Block<'m>> {
    let mut graph = DiGraph::<Block, ()>::new();
    let nodes: FxHashMap<Block, _> = blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
    for block in blocks.iter().filter(|block| !landings.contains(block)) {
        block.terminator().successors().iter().for_each(|next| _ = graph.add_edge(nodes[block], nodes[next], ()));
    }
    let cycles = kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1 || graph.contains_edge(it[0], it[0]));
    cycles.flatten().map(|node| graph[node]).collect()
}
