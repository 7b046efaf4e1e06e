//! [`Solver`], the crate's interface: making terms, assuming conditions, and queries.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Contradiction;
use crate::decide::{Answer, Decider, Limits};
use crate::graph::{Graph, MAX_RANGED_WIDTH, Node, Table, TableId, Term};
use crate::operator::{Comparison, Operator, mask};
use crate::range::Range;

/// How many terms [`Solver::open_unknowns`] looks at.
const MAX_SEARCHED_TERMS: usize = 1 << 14;

/// An uninterpreted function: all that is known is that the same arguments give the same result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Function {
    Numbered(u32),
    PastTheEnd(TableId),
}

/// The terms and the path of one run at a time.
pub struct Solver {
    graph: Graph,
    applications: FxHashMap<(Function, u32, SmallVec<[Term; 3]>), Term>,
    /// The function and arguments of each term that `opaque` made.
    origins: FxHashMap<Term, (u32, SmallVec<[Term; 3]>)>,
    contradicted: bool,
    decider: Decider,
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Solver {
    pub fn new() -> Self {
        Self {
            graph: Graph::new(),
            applications: FxHashMap::default(),
            origins: FxHashMap::default(),
            contradicted: false,
            decider: Decider::new(),
        }
    }

    /// Starts the next run: forgets terms, tables, the path and the time spent, and keeps Z3, limits and caches.
    pub fn reset(&mut self) {
        self.graph.clear();
        self.applications = FxHashMap::default();
        self.origins = FxHashMap::default();
        self.contradicted = false;
        self.decider.reset();
    }

    #[cfg(test)]
    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    #[cfg(test)]
    pub(crate) fn set_sizes(&mut self, sizes: crate::decide::Sizes) {
        self.decider.sizes = sizes;
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.decider.limits = limits;
    }

    pub fn limits(&self) -> Limits {
        self.decider.limits
    }

    /// Gives the questions from here on this much time, whatever earlier ones have spent.
    pub fn allow(&mut self, time: Duration) {
        self.decider.allow(time);
    }

    /// How long questions have taken since then, or since the last reset.
    pub fn time_spent(&self) -> Duration {
        self.decider.spent()
    }

    #[inline]
    pub fn term_count(&self) -> usize {
        self.graph.len() - 1
    }

    /// How often Z3 has been asked since this solver was made.
    pub fn z3_calls(&self) -> u64 {
        self.decider.z3_calls()
    }

    /// How often work was dropped for lack of time since this solver was made. More time may then tell more.
    pub fn timeouts(&self) -> u64 {
        self.decider.timeouts()
    }

    /// `value` cut or zero-extended to `width`.
    #[inline]
    pub fn constant(&mut self, width: u32, value: u128) -> Term {
        self.graph.constant(width, value)
    }

    #[inline]
    pub fn unknown(&mut self, width: u32) -> Term {
        self.graph.unknown(width)
    }

    /// An unknown from `low` to `high`, both included and unsigned. There must be such a value.
    pub fn unknown_between(&mut self, width: u32, low: u128, high: u128) -> Term {
        let high = high.min(mask(width));
        assert!(low <= high, "no value of {width} bits lies between {low} and {high}");
        let term = self.graph.unknown_in(&Range::unsigned(width.min(MAX_RANGED_WIDTH), low, high));
        self.graph.extend(term, width, false)
    }

    #[inline]
    pub fn width(&self, term: Term) -> u32 {
        self.graph.width(term)
    }

    /// The value of a constant, or of a term that the path so far has plainly pinned. Takes constant time.
    #[inline]
    pub fn value(&self, term: Term) -> Option<u128> {
        self.graph.current_value(term)
    }

    /// Bounds that hold under the path so far, for a term of up to 128 bits. Takes constant time.
    pub fn unsigned_range(&self, term: Term) -> (u128, u128) {
        let range = self.range(term);
        (range.umin, range.umax)
    }

    /// Like `unsigned_range`, in two's complement.
    pub fn signed_range(&self, term: Term) -> (i128, i128) {
        let range = self.range(term);
        (range.smin, range.smax)
    }

    fn range(&self, term: Term) -> Range {
        if self.graph.is_wide(term) { Range::full(MAX_RANGED_WIDTH) } else { self.graph.current_range(term) }
    }

    pub fn binary(&mut self, operator: Operator, a: Term, b: Term) -> Term {
        self.graph.binary(operator, a, b)
    }

    /// Flips every bit.
    pub fn not(&mut self, a: Term) -> Term {
        self.graph.not(a)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.graph.binary(Operator::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.graph.binary(Operator::Or, a, b)
    }

    /// `a` if `condition` is true, else `b`.
    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        self.graph.choose(condition, a, b)
    }

    pub fn compare(&mut self, comparison: Comparison, a: Term, b: Term) -> Term {
        self.graph.compare(comparison, a, b)
    }

    /// Extends to `width` bits in all, which may be the width that it has.
    pub fn zero_extend(&mut self, term: Term, width: u32) -> Term {
        self.graph.extend(term, width, false)
    }

    /// Extends to `width` bits in all, which may be the width that it has.
    pub fn sign_extend(&mut self, term: Term, width: u32) -> Term {
        self.graph.extend(term, width, true)
    }

    pub fn extract(&mut self, term: Term, low_bit: u32, width: u32) -> Term {
        self.graph.extract(term, low_bit, width)
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        self.graph.concat(high, low)
    }

    /// A constant array with entries of up to 128 bits. This reads every entry, so keep the id for the run.
    pub fn table(&mut self, width: u32, entries: &[u64]) -> TableId {
        assert!((1..=MAX_RANGED_WIDTH).contains(&width), "a table of {width}-bit entries");
        self.graph.tables.intern(&Arc::new(Table::new(width, entries.iter().copied())))
    }

    /// The entry at an unsigned index of any width. An index past the end gives an unconstrained value.
    pub fn lookup(&mut self, table: TableId, index: Term) -> Term {
        let contents = self.graph.tables.get(table);
        let (width, length) = (contents.range.width, contents.entries.len() as u128);
        if length == 0 {
            return self.apply(Function::PastTheEnd(table), width, &[index]);
        }
        let entry = self.graph.lookup(table, index);
        if self.range(index).umax < length {
            return entry;
        }
        let end = self.constant(self.width(index), length);
        let inside = self.compare(Comparison::Ult, index, end);
        let other = self.apply(Function::PastTheEnd(table), width, &[index]);
        self.choose(inside, entry, other)
    }

    /// An unknown that is the same whenever `function`, `width` and the argument terms are.
    pub fn opaque(&mut self, function: u32, width: u32, arguments: &[Term]) -> Term {
        let result = self.apply(Function::Numbered(function), width, arguments);
        self.origins.entry(result).or_insert_with(|| (function, arguments.into()));
        result
    }

    /// The function and the arguments from which `opaque` made a term.
    pub fn origin(&self, term: Term) -> Option<(u32, &[Term])> {
        self.origins.get(&term).map(|(function, arguments)| (*function, &arguments[..]))
    }

    /// The unknowns that were made after [`Self::term_count`] was `count`.
    pub fn unknowns_after(&self, count: usize) -> impl Iterator<Item = Term> {
        let terms = (count + 1..=self.term_count()).map(|raw| Term::from_raw(raw as u32));
        terms.filter(|&term| self.graph.node(term) == Node::Unknown)
    }

    /// The nearest unknowns that these terms depend on, and that the path has not plainly pinned. The result of an
    /// `opaque` function counts only if its arguments are settled.
    pub fn open_unknowns(&self, terms: &[Term]) -> Vec<Term> {
        let is_open = |term: &Term| self.graph.is_wide(*term) || self.value(*term).is_none();
        let mut pending: VecDeque<Term> = terms.iter().copied().filter(is_open).collect();
        let (mut seen, mut unknowns) = (FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop_front().filter(|_| seen.len() < MAX_SEARCHED_TERMS) {
            if !seen.insert(term) {
                continue;
            }
            let (node, waiting) = (self.graph.node(term), pending.len());
            let arguments = self.origin(term).map_or(&[][..], |(_, arguments)| arguments);
            pending.extend(node.operands().chain(arguments.iter().copied()).filter(is_open));
            unknowns.extend((node == Node::Unknown && pending.len() == waiting).then_some(term));
        }
        unknowns
    }

    fn apply(&mut self, function: Function, width: u32, arguments: &[Term]) -> Term {
        if let Some(&result) = self.applications.get(&(function, width, arguments.into())) {
            return result;
        }
        let settled = arguments.iter().map(|&argument| self.graph.settle(argument)).collect();
        *self.applications.entry((function, width, settled)).or_insert_with(|| self.graph.unknown(width))
    }

    /// Adds `condition` to the path. This is cheap, and fails only where the condition is plainly false.
    pub fn assume(&mut self, condition: Term) -> Result<(), Contradiction> {
        assert_eq!(self.width(condition), 1, "a condition has one bit");
        if condition == Term::TRUE {
            return Ok(());
        }
        self.graph.assume_in(condition, &Range::truth(true)).inspect_err(|_| self.contradicted = true)
    }

    /// Does now what the next query would have to do for the conditions that were assumed since the last.
    pub fn index_path(&mut self) {
        self.decider.index_path(&mut self.graph);
    }

    /// Whether at least one of `conditions` is true, over all values that fit the path.
    pub fn any(&mut self, conditions: &[Term]) -> Answer {
        assert!(conditions.iter().all(|&condition| self.width(condition) == 1), "a condition has one bit");
        if self.contradicted { Answer::Contradiction } else { self.decider.any(&mut self.graph, conditions) }
    }

    /// Values of `subjects` that fit the path and `condition` together, if some are found. A subject gets none if it
    /// is pinned, wider than 128 bits, free of the condition, or comes after many others.
    pub fn example(&mut self, condition: Term, subjects: &[Term]) -> Option<Vec<Option<u128>>> {
        if self.contradicted { None } else { self.decider.example(&mut self.graph, condition, subjects) }
    }

    /// The one value that the path allows for a term of up to 128 bits, if that can be shown. This may ask Z3.
    pub fn forced(&mut self, term: Term) -> Option<u128> {
        if self.contradicted {
            return None;
        }
        self.value(term).or_else(|| self.decider.forced(&mut self.graph, term))
    }
}
