//! `with`: a modal formula over the executions of blocks.
//!
//! Executions nest, so those in progress form a stack. Each keeps a tally for every node of the formula, over all that
//! has happened inside it. When it ends, the formula is evaluated on it and its tallies merge into the enclosing one.

use std::collections::BTreeMap;

use retrocheck_replay::{Activation, StateView};
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::Block;

use super::limits::Limit;
use super::logic;
use super::plan::FormulaNode;
use super::visit::Visit;

/// Of a name: whether all its visits were true, and whether any was required. Of `[b] F` or `<b> F`: whether `F` was
/// true of all executions of `b`, and of any.
#[derive(Clone, Copy)]
struct Tally {
    all: Term,
    any: Term,
}

impl Tally {
    const NONE: Self = Self { all: Term::TRUE, any: Term::FALSE };

    fn add(&mut self, solver: &mut Solver, other: Self) {
        *self = Self { all: logic::and(solver, self.all, other.all), any: logic::or(solver, self.any, other.any) };
    }

    /// Allows for visits and executions that were not seen.
    fn havoc(&mut self, solver: &mut Solver) {
        let unseen = Self { all: solver.unknown(1), any: solver.unknown(1) };
        self.add(solver, unseen);
    }
}

struct BlockExecution {
    block: Block,
    call: Activation,
    tallies: Vec<Tally>,
}

pub(super) struct Modal<'a> {
    nodes: &'a [FormulaNode],
    /// The tallies of the whole run, by node.
    tallies: Vec<Tally>,
    open: Vec<BlockExecution>,
    /// The executions that were still in progress when each earlier stream ended.
    left_open: Vec<Vec<BlockExecution>>,
    /// Those in progress in each thread or coroutine that is not running.
    parked: BTreeMap<usize, Vec<BlockExecution>>,
    /// The outermost `[b]` and `<b>` whose block may have begun before the run did.
    begun_earlier: Vec<usize>,
    is_reached: bool,
    inexact: Term,
    limit: Option<Limit>,
}

impl<'a> Modal<'a> {
    pub fn new(nodes: &'a [FormulaNode]) -> Self {
        let (open, left_open, begun_earlier, is_reached, limit) = Default::default();
        let tallies = vec![Tally::NONE; nodes.len()];
        Self {
            nodes,
            tallies,
            open,
            left_open,
            parked: BTreeMap::new(),
            begun_earlier,
            is_reached,
            inexact: Term::FALSE,
            limit,
        }
    }

    pub fn begin_stream(&mut self) {
        self.left_open.push(std::mem::take(&mut self.open));
        self.left_open.extend(std::mem::take(&mut self.parked).into_values());
    }

    pub fn switch_thread(&mut self, running: usize, next: usize) {
        let resumed = self.parked.remove(&next).unwrap_or_default();
        self.parked.insert(running, std::mem::replace(&mut self.open, resumed));
    }

    pub fn begin(&mut self, block: Block, view: &mut StateView<'_, '_>) {
        self.leave(block, view);
        self.is_reached |= !view.is_inherited;
        self.open.push(BlockExecution { block, call: view.call(), tallies: vec![Tally::NONE; self.nodes.len()] });
    }

    pub fn leave(&mut self, block: Block, view: &mut StateView<'_, '_>) {
        self.catch_up(view);
        let mut own = self.open.iter().rev().take_while(|execution| execution.call == view.call());
        if let Some(inner) = own.position(|execution| execution.block == block) {
            (0..=inner).for_each(|_| self.close(view.solver()));
        }
    }

    fn catch_up(&mut self, view: &mut StateView<'_, '_>) {
        while self.open.last().is_some_and(|execution| !view.is_under_way(execution.call)) {
            self.close(view.solver());
        }
    }

    /// Tallies a visit of the name at `node`. With `lacks_past`, the run is one call, whose callers are unknown.
    pub fn add(&mut self, node: usize, visit: &Visit, lacks_past: bool, view: &mut StateView<'_, '_>) {
        self.catch_up(view);
        self.is_reached |= !view.is_inherited;
        if lacks_past {
            self.note_unseen_blocks(node);
        }
        let solver = view.solver();
        (self.inexact, self.limit) = (logic::or(solver, self.inexact, visit.inexact), self.limit.or(visit.limit));
        let tally = Tally { all: logic::not(solver, visit.fails), any: visit.required };
        self.innermost()[node].add(solver, tally);
    }

    fn note_unseen_blocks(&mut self, name: usize) {
        let around = self.nodes.iter().enumerate().rev().find_map(|(position, node)| match node {
            FormulaNode::Modal { blocks, first, operand, .. } if (*first..=*operand).contains(&name) => {
                Some((position, blocks))
            }
            _ => None,
        });
        if let Some((position, blocks)) = around
            && !self.begun_earlier.contains(&position)
            && !self.open.iter().any(|execution| blocks.contains(&execution.block))
        {
            self.begun_earlier.push(position);
        }
    }

    fn innermost(&mut self) -> &mut [Tally] {
        self.open.last_mut().map_or(&mut self.tallies, |execution| &mut execution.tallies)
    }

    fn close(&mut self, solver: &mut Solver) {
        let Some(BlockExecution { block, tallies, .. }) = self.open.pop() else { return };
        for (position, node) in self.nodes.iter().enumerate() {
            self.innermost()[position].add(solver, tallies[position]);
            if let FormulaNode::Modal { blocks, operand, .. } = node
                && blocks.contains(&block)
            {
                let truth = self.truth(*operand, &tallies, solver);
                self.innermost()[position].add(solver, Tally { all: truth, any: truth });
            }
        }
    }

    fn truth(&self, node: usize, tallies: &[Tally], solver: &mut Solver) -> Term {
        let Tally { all, any } = tallies[node];
        let mut combine = |operands: &[usize], start, join: fn(&mut Solver, Term, Term) -> Term| {
            operands.iter().fold(start, |so_far, &operand| {
                let truth = self.truth(operand, tallies, solver);
                join(solver, so_far, truth)
            })
        };
        match &self.nodes[node] {
            FormulaNode::Visits { if_unvisited: true } | FormulaNode::Modal { is_every: true, .. } => all,
            FormulaNode::Modal { .. } => any,
            FormulaNode::All(operands) => combine(operands, Term::TRUE, logic::and),
            FormulaNode::Any(operands) => combine(operands, Term::FALSE, logic::or),
            FormulaNode::Visits { .. } => logic::and(solver, all, any),
            FormulaNode::Not(operand) => {
                let truth = self.truth(*operand, tallies, solver);
                logic::not(solver, truth)
            }
        }
    }

    /// Evaluates the formula over the whole run, as one visit. With `is_partial`, more may have happened than was seen.
    pub fn finish(mut self, solver: &mut Solver, is_partial: bool) -> Visit {
        self.begin_stream();
        while let Some(open) = self.left_open.pop() {
            self.open = open;
            while !self.open.is_empty() {
                self.innermost().iter_mut().filter(|_| is_partial).for_each(|tally| tally.havoc(solver));
                self.close(solver);
            }
        }
        for (position, tally) in self.tallies.iter_mut().enumerate() {
            if is_partial || self.begun_earlier.contains(&position) {
                tally.havoc(solver);
            }
        }
        let truth = self.truth(self.nodes.len() - 1, &self.tallies, solver);
        let fails = logic::not(solver, truth);
        let required = logic::or(solver, logic::constant(self.is_reached), fails);
        Visit { required, fails, inexact: self.inexact, limit: self.limit, overruns: Vec::new() }
    }
}
