//! A function as a graph of pieces, which numbering works on.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use retrocheck_traces::protocol::LONG_ID;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Step;
use super::certainty::Certainty;
use super::sites::Site;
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
pub struct Piece {
    pub first: u32,
    pub last: u32,
    pub cut: bool,
    /// Whether the cut writes even an id that says nothing, to show that the run got this far.
    pub always_writes: bool,
    /// Where each choice leads. Both choices of a `select` lead to the same piece.
    pub next: Vec<usize>,
    pub decides: bool,
    /// Where the choice leads that is seldom taken, by the look of the condition.
    pub seldom: Option<usize>,
}

pub fn split(instructions: &[Value], sites: &mut [Site], certainty: &Certainty) -> Vec<Piece> {
    use Opcode::*;
    let mut pieces: Vec<Piece> = Vec::new();
    let mut starts = FxHashMap::default();
    let mut exits = Vec::new();
    let mut piece_ended = true;
    for (position, (&instruction, site)) in (0..).zip(instructions.iter().zip(sites)) {
        if instruction.is(LLVMPHI) {
            continue;
        }
        let targets = instruction.next().is_none().then(|| choices(instruction));
        let is_open = || !certainty.holds_for(instruction.operand(0));
        let mut decides = match (instruction.opcode(), &targets) {
            (Some(LLVMSelect), _) => instruction.operand(0).ty().shape() == Shape::Integer(1) && is_open(),
            (Some(LLVMBr | LLVMSwitch), Some(targets)) => targets.len() > 1 && is_open(),
            (_, targets) => targets.as_ref().is_some_and(|targets| targets.len() > 1),
        };
        if decides && targets.as_ref().is_some_and(|targets| targets.len() > LONG_ID.into()) {
            (*site, decides) = (vec![Step::LogChoice].into(), false);
        }
        let cut = site.cuts || instruction.is(LLVMRet);
        if piece_ended || cut {
            let index = pieces.len();
            starts.entry(instruction.block()).or_insert(index);
            let always_writes = matches!(site.steps.first(), Some(Step::CallOut { .. } | Step::Setjmp));
            pieces.push(Piece { first: position, cut, always_writes, next: vec![index + 1], ..Piece::default() });
        }
        piece_ended = decides || targets.is_some();
        let index = pieces.len() - 1;
        (pieces[index].last, pieces[index].decides) = (position, decides);
        match targets {
            Some(targets) => exits.push((index, targets, seldom_choice(instruction))),
            None if decides => pieces[index].next.push(index + 1),
            None => {}
        }
    }
    for (index, targets, seldom) in exits {
        pieces[index].next = targets.iter().map(|block| starts[block]).collect();
        pieces[index].seldom = seldom.and_then(|choice| pieces[index].next.get(choice).copied());
    }
    pieces
}

/// A number seldom equals a constant other than 0.
fn seldom_choice(terminator: Value) -> Option<usize> {
    let condition =
        terminator.operands().next().filter(|it| terminator.is(Opcode::LLVMBr) && it.is(Opcode::LLVMICmp))?;
    condition.operand(1).integer().filter(|&constant| constant != 0)?;
    [IntPredicate::LLVMIntEQ, IntPredicate::LLVMIntNE].iter().position(|&it| it == condition.int_predicate())
}

/// The pieces that can run, each before those that it leads to, except around a cycle.
pub fn reachable(pieces: &[Piece]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    pieces.iter().for_each(|_| _ = graph.add_node(()));
    for (index, piece) in (0..).zip(pieces) {
        graph.extend_with_edges(piece.next.iter().map(|&next| (index, next as u32)));
    }
    let mut search = petgraph::visit::DfsPostOrder::new(&graph, 0.into());
    let mut order: Vec<usize> = std::iter::from_fn(|| search.next(&graph)).map(|node| node.index()).collect();
    order.reverse();
    order
}

/// Groups `members` into those that lead to each other without a cut. Each group keeps their order, and comes after
/// the groups that it leads to.
pub fn groups(pieces: &[Piece], members: &[usize]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: FxHashMap<usize, _> = members.iter().map(|&member| (member, graph.add_node(()))).collect();
    for member in members {
        let uncut = pieces[*member].next.iter().filter(|&&next| !pieces[next].cut);
        graph.extend_with_edges(uncut.filter_map(|next| Some((nodes[member], *nodes.get(next)?))));
    }
    let in_order = |mut group: Vec<petgraph::graph::NodeIndex>| {
        group.sort_unstable();
        group.into_iter().map(|node| members[node.index()]).collect()
    };
    kosaraju_scc(&graph).into_iter().map(in_order).collect()
}

/// Whether a path can go round and round in a group.
pub fn is_loop(pieces: &[Piece], group: &[usize]) -> bool {
    group.len() > 1 || (!pieces[group[0]].cut && pieces[group[0]].next.contains(&group[0]))
}
