//! A function as the graph that path numbering works on. Its nodes are LLVM's basic blocks, split at each cut and
//! `select`.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use retrocheck_traces::protocol::LONG_ID;
use rustc_hash::{FxHashMap, FxHashSet};

use super::PlanStep;
use super::known_values::KnownValues;
use super::sites::LogSite;
use crate::llvm::{Block, IntPredicate, Opcode, Shape, Value};

/// The distinct blocks where a terminator can go on, in the order in which decisions list them. Unwinding is not
/// among them.
pub fn choices(terminator: Value) -> Vec<Block> {
    let mut seen = FxHashSet::default();
    let limit = if terminator.is(Opcode::LLVMInvoke) { 1 } else { usize::MAX };
    terminator.successors().into_iter().take(limit).filter(|&block| seen.insert(block)).collect()
}

/// A run of instructions with at most one decision, at its end, and at most one cut, at its start.
#[derive(Clone, Debug, Default)]
pub struct PathBlock {
    pub first: u32,
    pub last: u32,
    pub cut: bool,
    /// Whether the cut writes even an id that says nothing, to show that the run got this far.
    pub always_writes: bool,
    /// Whether unwinding enters it.
    pub is_cleanup: bool,
    /// Where each choice leads. Both choices of a `select` lead to the same block.
    pub next: Vec<usize>,
    pub decides: bool,
    /// The successor that is unlikely to be taken, going by the form of the condition.
    pub unlikely: Option<usize>,
}

pub fn split(instructions: &[Value], sites: &mut [LogSite], known_values: &KnownValues) -> Vec<PathBlock> {
    use Opcode::*;
    let mut blocks: Vec<PathBlock> = Vec::new();
    let mut starts = FxHashMap::default();
    let mut exits = Vec::new();
    let mut block_ended = true;
    for (position, (&instruction, site)) in (0..).zip(instructions.iter().zip(sites)) {
        if instruction.is(LLVMPHI) {
            continue;
        }
        let targets = instruction.next().is_none().then(|| choices(instruction));
        let is_open = || !known_values.is_known(instruction.operand(0));
        let mut decides = match (instruction.opcode(), &targets) {
            (Some(LLVMSelect), _) => instruction.operand(0).ty().shape() == Shape::Integer(1) && is_open(),
            (Some(LLVMBr | LLVMSwitch), Some(targets)) => targets.len() > 1 && is_open(),
            (_, targets) => targets.as_ref().is_some_and(|targets| targets.len() > 1),
        };
        if decides && targets.as_ref().is_some_and(|targets| targets.len() > LONG_ID.into()) {
            (*site, decides) = (vec![PlanStep::LogChoice].into(), false);
        }
        let cut = site.cuts || instruction.is(LLVMRet);
        if block_ended || cut {
            let index = blocks.len();
            starts.entry(instruction.block()).or_insert(index);
            let commits = |step: &PlanStep| {
                matches!(step, PlanStep::CallOut { .. } | PlanStep::Setjmp | PlanStep::Resume | PlanStep::Commit)
            };
            let always_writes = site.steps.iter().any(commits);
            blocks.push(PathBlock {
                first: position,
                cut,
                always_writes,
                is_cleanup: instruction.is(LLVMLandingPad),
                next: vec![index + 1],
                ..PathBlock::default()
            });
        }
        block_ended = decides || targets.is_some();
        let index = blocks.len() - 1;
        (blocks[index].last, blocks[index].decides) = (position, decides);
        match targets {
            Some(targets) => exits.push((index, targets, unlikely_choice(instruction))),
            None if decides => blocks[index].next.push(index + 1),
            None => {}
        }
    }
    for (index, targets, unlikely) in exits {
        blocks[index].next = targets.iter().map(|block| starts[block]).collect();
        blocks[index].unlikely = unlikely.and_then(|choice| blocks[index].next.get(choice).copied());
    }
    blocks
}

/// Guesses that a test for equality with a constant other than 0 fails, and gives the other choice.
fn unlikely_choice(terminator: Value) -> Option<usize> {
    let condition =
        terminator.operands().next().filter(|it| terminator.is(Opcode::LLVMBr) && it.is(Opcode::LLVMICmp))?;
    condition.operand(1).integer().filter(|&constant| constant != 0)?;
    [IntPredicate::LLVMIntEQ, IntPredicate::LLVMIntNE].iter().position(|&it| it == condition.int_predicate())
}

/// The blocks that can be reached, in reverse postorder.
pub fn reachable(blocks: &[PathBlock]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    blocks.iter().for_each(|_| _ = graph.add_node(()));
    for (index, block) in (0..).zip(blocks) {
        graph.extend_with_edges(block.next.iter().map(|&next| (index, next as u32)));
    }
    let mut search = petgraph::visit::DfsPostOrder::new(&graph, 0.into());
    let mut order = Vec::new();
    for (start, _) in (0..).zip(blocks).filter(|&(index, block)| index == 0 || block.is_cleanup) {
        search.move_to(start.into());
        order.extend(std::iter::from_fn(|| search.next(&graph)).map(|node| node.index()));
    }
    order.reverse();
    order
}

/// The strongly connected components of `members`, over the edges that lead to no cut. Each keeps the order of
/// `members`, and comes after the components that it leads to.
pub fn components(blocks: &[PathBlock], members: &[usize]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: FxHashMap<usize, _> = members.iter().map(|&member| (member, graph.add_node(()))).collect();
    for member in members {
        let uncut = blocks[*member].next.iter().filter(|&&next| !blocks[next].cut);
        graph.extend_with_edges(uncut.filter_map(|next| Some((nodes[member], *nodes.get(next)?))));
    }
    let in_order = |mut component: Vec<petgraph::graph::NodeIndex>| {
        component.sort_unstable();
        component.into_iter().map(|node| members[node.index()]).collect()
    };
    kosaraju_scc(&graph).into_iter().map(in_order).collect()
}

/// Whether a component has a cycle.
pub fn is_loop(blocks: &[PathBlock], component: &[usize]) -> bool {
    component.len() > 1 || (!blocks[component[0]].cut && blocks[component[0]].next.contains(&component[0]))
}
