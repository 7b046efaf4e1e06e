//! Cutting a function into stretches and numbering the paths through each.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Step;
use super::certainty::Certainty;
use super::sites::Site;
use crate::llvm::{Block, Opcode, Shape, Value};

/// An id is one byte.
const MOST_PATHS: u32 = 256;

/// The distinct blocks where a terminator can go on, in the order in which decisions number them. Unwinding is not
/// among them.
pub fn choices(terminator: Value) -> Vec<Block> {
    let mut seen = FxHashSet::default();
    let limit = if terminator.is(Opcode::LLVMInvoke) { 1 } else { usize::MAX };
    terminator.successors().into_iter().take(limit).filter(|&block| seen.insert(block)).collect()
}

/// A run of instructions with at most one decision, at its end, and at most one cut, at its start.
struct Piece {
    first: u32,
    last: u32,
    cut: bool,
    /// Whether the cut writes even an id that says nothing, to show that the run got this far.
    always_writes: bool,
    /// Where each choice leads. Both choices of a `select` lead to the same piece.
    next: Vec<usize>,
    decides: bool,
    /// How many ids lead from its start to the end of the stretch.
    paths: u32,
}

/// Gives the cuts and decisions of a function, and the steps of its `sites`, for the instructions that can run.
pub fn number(instructions: &[Value], mut sites: Vec<Site>, certainty: &Certainty) -> Vec<(u32, Step)> {
    let mut pieces = split(instructions, &mut sites, certainty);
    let order = cut_loops(&mut pieces);
    for &piece in &order {
        make_room(&mut pieces, piece);
    }
    // A cut made for one piece lowers the count of others that lead to it.
    for &piece in &order {
        pieces[piece].paths = count(&pieces, piece);
    }

    let mut carries_id = vec![false; pieces.len()];
    let mut ends_with_id = vec![false; pieces.len()];
    for &index in order.iter().rev() {
        let piece = &pieces[index];
        for &next in piece.next.iter().filter(|_| carries_id[index] || piece.decides).collect::<Vec<_>>() {
            (if pieces[next].cut { &mut ends_with_id } else { &mut carries_id })[next] = true;
        }
    }

    let mut steps = Vec::new();
    for &index in &order {
        let piece = &pieces[index];
        if piece.cut {
            steps.push((piece.first, Step::Cut { writes: piece.always_writes || ends_with_id[index] }));
        }
        for position in piece.first..=piece.last {
            steps.extend(sites[position as usize].steps.drain(..).map(|step| (position, step)));
        }
        if piece.decides {
            let starts =
                piece.next.iter().scan(0, |sum, &next| Some(std::mem::replace(sum, *sum + entering(&pieces, next))));
            steps.push((piece.last, Step::Decide(starts.map(|start| start as u8).collect())));
        }
    }
    steps.sort_by_key(|&(position, _)| position);
    steps
}

fn split(instructions: &[Value], sites: &mut [Site], certainty: &Certainty) -> Vec<Piece> {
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
        if decides && targets.as_ref().is_some_and(|targets| targets.len() > MOST_PATHS as usize) {
            (*site, decides) = (vec![Step::LogChoice].into(), false);
        }
        let cut = site.cuts || instruction.is(LLVMRet);
        if piece_ended || cut {
            let index = pieces.len();
            starts.entry(instruction.block()).or_insert(index);
            let always_writes = matches!(site.steps.first(), Some(Step::CallOut { .. } | Step::Setjmp));
            let next = vec![index + 1];
            pieces.push(Piece { first: position, last: position, cut, always_writes, next, decides: false, paths: 1 });
        }
        piece_ended = decides || targets.is_some();
        let index = pieces.len() - 1;
        (pieces[index].last, pieces[index].decides) = (position, decides);
        match targets {
            Some(targets) => exits.push((index, targets)),
            None if decides => pieces[index].next.push(index + 1),
            None => {}
        }
    }
    for (index, targets) in exits {
        pieces[index].next = targets.iter().map(|block| starts[block]).collect();
    }
    pieces
}

/// Cuts every cycle, and gives the pieces that can run, each after those that it leads to within a stretch.
fn cut_loops(pieces: &mut [Piece]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    pieces.iter().for_each(|_| _ = graph.add_node(()));
    for (index, piece) in pieces.iter().enumerate() {
        graph.extend_with_edges(piece.next.iter().map(|&next| (index as u32, next as u32)));
    }
    let mut search = DfsPostOrder::new(&graph, NodeIndex::new(0));
    let order: Vec<usize> = std::iter::from_fn(|| search.next(&graph)).map(NodeIndex::index).collect();
    // Only an edge that closes a cycle leads to a piece that is not finished yet.
    let mut finished = vec![false; pieces.len()];
    for &index in &order {
        for next in pieces[index].next.clone() {
            pieces[next].cut |= !finished[next];
        }
        finished[index] = true;
    }
    order
}

fn entering(pieces: &[Piece], index: usize) -> u32 {
    if pieces[index].cut { 1 } else { pieces[index].paths }
}

/// The choices of a branch that follows from constants may share ids, since replay knows which is taken.
fn count(pieces: &[Piece], index: usize) -> u32 {
    let counts = pieces[index].next.iter().map(|&next| entering(pieces, next));
    if pieces[index].decides { counts.sum() } else { counts.max().unwrap_or(1) }
}

/// Cuts before the successors with most paths until the piece's own fit in an id.
fn make_room(pieces: &mut [Piece], index: usize) {
    let mut largest_last = pieces[index].next.clone();
    largest_last.sort_by_key(|&next| entering(pieces, next));
    while count(pieces, index) > MOST_PATHS
        && let Some(next) = largest_last.pop()
    {
        pieces[next].cut = true;
    }
    pieces[index].paths = count(pieces, index);
}
