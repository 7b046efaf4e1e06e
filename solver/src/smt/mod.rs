//! Hands a problem to Z3, as integers or as bit-vectors. No other module sends it a run's terms.

mod bits;
mod integers;
mod products;

use std::cell::Cell;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use z3::ast::{Ast, Bool};
use z3::{Params, SatResult};

use self::bits::Bits;
use self::integers::{Integers, Products, is_product};
use crate::graph::{Graph, TableId, Term};
use crate::presolve::{Problem, Search};
use crate::range::Range;

/// Z3 recurses over some formulas, so none that it is given is nested deeper than this.
const MAX_DEPTH: u32 = 128;
/// How long a bit-vector query may run in the reused incremental solver, before a new solver is worth its cost.
const MAX_INCREMENTAL_TIME: Duration = Duration::from_millis(100);
/// The incremental solver ignores its time-out while it bit-blasts, so it is given only small circuits.
const MAX_INCREMENTAL_GATES: u64 = 3000;
/// With more products of two unknowns than this, bit-vectors are the better bet.
const MAX_PRODUCTS: usize = 4;

thread_local! {
    /// Made on first use and kept, since a new solver costs more than most queries.
    static SOLVER: Cell<Option<z3::Solver>> = const { Cell::new(None) };
}

/// One encoding of terms for Z3. `None` means that it cannot express a term.
trait Encoding {
    /// Encodes a term whose operands have been added.
    fn add(&mut self, term: Term, namer: &mut Namer<'_>) -> Option<()>;
    fn within(&self, term: Term, range: &Range) -> Option<Bool>;
    fn read(&self, term: Term, model: &z3::Model) -> Option<u128>;
}

/// Gives names to deeply nested formulas.
struct Namer<'a> {
    graph: &'a Graph,
    depths: FxHashMap<Term, u32>,
    definitions: Vec<Bool>,
}

impl Namer<'_> {
    fn shorten<T: Ast + Clone>(&mut self, term: Term, formula: T, name: impl FnOnce() -> T) -> T {
        let below = self.graph.node(term).operands().filter_map(|operand| self.depths.get(&operand)).max();
        let depth = below.map_or(1, |depth| depth + 1);
        if depth < MAX_DEPTH {
            self.depths.insert(term, depth);
            return formula;
        }
        let name = name();
        self.definitions.push(name.eq(formula));
        name
    }
}

/// A lookup as a balanced tree of choices between the runs of equal entries that the index can reach.
fn select<T: Ast>(
    graph: &Graph,
    table: TableId,
    index: Term,
    below: &dyn Fn(usize) -> Bool,
    entry: &dyn Fn(u64) -> T,
) -> T {
    fn tree<T: Ast>(starts: &[usize], below: &dyn Fn(usize) -> Bool, leaf: &dyn Fn(usize) -> T) -> T {
        match starts.split_at(starts.len() / 2) {
            ([], only) => leaf(only[0]),
            (left, right) => below(right[0]).ite(&tree(left, below, leaf), &tree(right, below, leaf)),
        }
    }
    let entries = &graph.tables.get(table).entries;
    let range = if graph.is_wide(index) { Range::full(128) } else { graph.range(index) };
    let [first, last] = [range.umin, range.umax].map(|end| end.min(entries.len() as u128 - 1) as usize);
    let starts: Vec<usize> = (first..=last).filter(|&at| at == first || entries[at] != entries[at - 1]).collect();
    tree(&starts, below, &|at| entry(entries[at]))
}

/// Looks for values that fit the problem. `Search::Open` means that Z3 ran out of time or gave up.
pub(crate) fn search(problem: &Problem<'_>, time: Duration) -> Search {
    let started = Instant::now();
    let left = || time.saturating_sub(started.elapsed());
    as_integers(problem, time / 4)
        .or_else(|| incrementally_as_bits(problem, left().min(MAX_INCREMENTAL_TIME)))
        .or_else(|| {
            // A solver that is never pushed simplifies and bit-blasts first, which is far better on hard queries.
            let solver = (!left().is_zero()).then(|| z3::Solver::new_for_logic("QF_BV"))??;
            attempt(&solver, Bits::new(problem.graph), problem, left())
        })
        .unwrap_or(Search::Open)
}

/// Each encoding on its own.
#[cfg(test)]
pub(crate) fn search_each_way(problem: &Problem<'_>, time: Duration) -> [Option<Search>; 2] {
    [as_integers(problem, time), incrementally_as_bits(problem, time)]
}

pub(crate) fn as_integers(problem: &Problem<'_>, time: Duration) -> Option<Search> {
    let ask = |products, time| incrementally(Integers::new(problem.graph, products), problem, time);
    match problem.terms.iter().filter(|&&term| is_product(problem.graph, term)).count() {
        0 => ask(Products::Linear, time),
        1..=MAX_PRODUCTS => (ask(Products::Linear, time / 2).filter(|&outcome| outcome == Search::Impossible))
            .or_else(|| ask(Products::Exact, time / 2).filter(|&outcome| outcome != Search::Impossible)),
        _ => None,
    }
}

fn incrementally_as_bits(problem: &Problem<'_>, time: Duration) -> Option<Search> {
    let gates: u64 = problem.terms.iter().map(|&term| bits::gates(problem.graph, term)).sum();
    if gates > MAX_INCREMENTAL_GATES { None } else { incrementally(Bits::new(problem.graph), problem, time) }
}

/// Makes the solver that the first query would, for a process that is about to fork many times.
pub fn start_z3() {
    let solver = SOLVER.take().unwrap_or_default();
    // Z3 sets most of it up at its first use.
    solver.push();
    solver.check();
    solver.pop(1);
    SOLVER.set(Some(solver));
}

fn incrementally(encoding: impl Encoding, problem: &Problem<'_>, time: Duration) -> Option<Search> {
    let solver = SOLVER.take().unwrap_or_default();
    solver.push();
    let outcome = attempt(&solver, encoding, problem, time);
    solver.pop(1);
    // Z3's errors are silent here, and an assertion left behind would turn into a wrong proof.
    if outcome != Some(Search::Open) && solver.get_assertions().is_empty() {
        SOLVER.set(Some(solver));
    }
    outcome.filter(|&outcome| outcome != Search::Open)
}

/// `None` if the encoding cannot express the problem.
fn attempt(solver: &z3::Solver, mut encoding: impl Encoding, problem: &Problem<'_>, time: Duration) -> Option<Search> {
    let mut namer = Namer { graph: problem.graph, depths: FxHashMap::default(), definitions: Vec::new() };
    for &term in &problem.terms {
        encoding.add(term, &mut namer)?;
    }
    let mut formulas = namer.definitions;
    for (term, range) in &problem.demands {
        formulas.push(encoding.within(*term, range)?);
    }
    formulas.iter().for_each(|formula| solver.assert(formula));
    let mut parameters = Params::new();
    parameters.set_u32("timeout", time.as_millis().clamp(1, u128::from(u32::MAX - 1)) as u32);
    solver.set_params(&parameters);
    Some(match solver.check() {
        SatResult::Unsat => Search::Impossible,
        SatResult::Unknown => Search::Open,
        SatResult::Sat => match problem.graph.value(problem.subject) {
            Some(value) => Search::Found(value),
            None => Search::Found(encoding.read(problem.subject, &solver.get_model()?)?),
        },
    })
}
