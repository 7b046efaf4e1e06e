//! Finding the tail calls that can follow each other without end, in unoptimised code.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use retrocheck_frontend::library_calls::row_of_call;
use retrocheck_frontend::llvm::{Block, Builder, Module, Opcode, Value};
use retrocheck_frontend::uses::{intrinsic, is_called_indirectly, is_promotable, place_marker};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Chains<'m> {
    pub calls: Vec<Value<'m>>,
    /// The jumps by which other paths join the way from such a call to the return. An acyclic region must end at each,
    /// so that the return itself has no id to write.
    pub joins: FxHashSet<Value<'m>>,
}

/// A call after which its function does nothing but compute a result, and the blocks from there to the return.
struct TailCall<'m> {
    call: Value<'m>,
    way_out: Vec<Block<'m>>,
}

/// Gives each join a block of its own if it has none.
pub fn find<'m>(module: &'m Module) -> Chains<'m> {
    let (build, mut chains) = (Builder::new(module), Chains::default());
    for tail_calls in on_cycles(module) {
        let entered: FxHashSet<Block> = tail_calls.iter().flat_map(|it| it.way_out.iter().copied()).collect();
        let calling: FxHashSet<Block> = tail_calls.iter().map(|it| it.call.block()).collect();
        let blocks = tail_calls[0].call.block().function().blocks();
        for block in blocks.into_iter().filter(|block| !entered.contains(block) && !calling.contains(block)) {
            let (exit, mut seen) = (block.terminator(), FxHashSet::default());
            let successors = exit.successors();
            for &successor in successors.iter().filter(|&it| entered.contains(it) && seen.insert(*it)) {
                if exit.is(Opcode::LLVMBr) || exit.is(Opcode::LLVMSwitch) {
                    let is_own_block = exit.is(Opcode::LLVMBr) && successors.len() == 1;
                    chains.joins.insert(if is_own_block { exit } else { build.split_edge(block, successor) });
                }
            }
        }
        chains.calls.extend(tail_calls.iter().map(|it| it.call));
    }
    chains
}

/// For each function that has any, the tail calls that may lead back to it by tail calls alone.
fn on_cycles<'m>(module: &'m Module) -> Vec<Vec<TailCall<'m>>> {
    let functions: Vec<Value> = module.functions().into_iter().filter(|it| !it.is_declaration()).collect();
    let mut graph = DiGraph::<(), ()>::new();
    let outside = graph.add_node(());
    let nodes: FxHashMap<Value, _> = functions.iter().map(|&function| (function, graph.add_node(()))).collect();
    let target = |call: Value| {
        nodes.get(&call.callee()).copied().filter(|_| call.callee().is_strong_definition()).unwrap_or(outside)
    };
    let tail_calls: Vec<Vec<TailCall>> =
        functions.iter().map(|function| function.blocks().into_iter().filter_map(tail_call).collect()).collect();
    for (function, tail_calls) in functions.iter().zip(&tail_calls) {
        if !function.is_local_to_unit() || is_called_indirectly(*function) {
            graph.add_edge(outside, nodes[function], ());
        }
        graph.extend_with_edges(tail_calls.iter().map(|it| (nodes[function], target(it.call))));
    }

    let mut components = vec![0; graph.node_count()];
    for (component, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|node| components[node.index()] = component);
    }
    let cyclic = |(function, mut tail_calls): (&Value, Vec<TailCall<'m>>)| {
        tail_calls.retain(|it| components[nodes[function].index()] == components[target(it.call).index()]);
        Some(tail_calls).filter(|calls| !calls.is_empty())
    };
    functions.iter().zip(tail_calls).filter_map(cyclic).collect()
}

fn is_real_call(instruction: Value) -> bool {
    instruction.is_call() && place_marker(instruction).is_none() && intrinsic(instruction).is_none()
}

fn tail_call(block: Block) -> Option<TailCall> {
    let call = block.instructions().filter(|&it| is_real_call(it)).last()?;
    if !call.is(Opcode::LLVMCall) || call.is_forced_tail_call() || call.callee().is_assembly() {
        return None;
    }
    // Clang notes where to go on after a scope in a variable, and later switches on it.
    let mut stored = FxHashMap::default();
    let (mut way_out, mut instruction) = (Vec::new(), call.next()?);
    while !instruction.is(Opcode::LLVMRet) {
        if is_real_call(instruction) {
            return None;
        }
        if instruction.is(Opcode::LLVMStore) {
            stored.insert(instruction.operand(1), instruction.operand(0));
        }
        instruction = match instruction.next() {
            Some(next) => next,
            None => {
                let next = only_successor(instruction, &stored).filter(|next| !way_out.contains(next))?;
                way_out.push(next);
                next.instructions().next()?
            }
        };
    }
    // The C library makes no tail call back.
    row_of_call(call).is_none().then_some(TailCall { call, way_out })
}

fn only_successor<'m>(terminator: Value<'m>, stored: &FxHashMap<Value<'m>, Value<'m>>) -> Option<Block<'m>> {
    let successors = terminator.successors();
    if !terminator.is(Opcode::LLVMSwitch) {
        return (terminator.is(Opcode::LLVMBr) && successors.len() == 1).then(|| successors[0]);
    }
    let load = Some(terminator.operand(0)).filter(|it| it.is(Opcode::LLVMLoad))?;
    let value = stored.get(&load.operand(0)).filter(|it| it.integer().is_some() && is_promotable(load.operand(0)))?;
    Some(successors[terminator.case_values().iter().position(|case| case == value).map_or(0, |case| case + 1)])
}
