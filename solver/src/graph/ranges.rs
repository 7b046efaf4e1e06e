//! Carries ranges forward, from operands to the terms made of them.

use super::{Graph, MAX_RANGED_WIDTH, Node, Term};
use crate::range::Range;

/// How many levels below an older term are looked at for ranges that have since narrowed.
const MAX_REFRESH_DEPTH: u32 = 3;
/// A lookup's range is worked out entry by entry if its index has no more values than this.
const MAX_JOINED_ENTRIES: u128 = 16;

impl Graph {
    /// The range of `node` that follows from those of its operands.
    #[inline]
    pub(super) fn derive(&self, node: Node, width: u32, of: impl Fn(Term) -> Range) -> Range {
        match node {
            _ if width > MAX_RANGED_WIDTH => Range::full(MAX_RANGED_WIDTH),
            Node::Compare(_, a, _) | Node::Extract(a, _) | Node::Lookup(_, a) if self.is_wide(a) => Range::full(width),
            Node::Constant | Node::Unknown => Range::full(width),
            Node::Not(a) => of(a).not(),
            Node::Binary(operator, a, b) => of(a).binary(operator, &of(b)),
            Node::Compare(relation, a, b) => of(a).decide(relation, &of(b)).map_or(Range::full(1), Range::truth),
            Node::ZeroExtend(a) => of(a).zero_extend(width),
            Node::SignExtend(a) => of(a).sign_extend(width),
            Node::Extract(a, low) => of(a).extract(low, width),
            Node::Concat(high, low) => of(high).concat(&of(low)),
            Node::Choose(condition, a, b) => match of(condition).value() {
                Some(0) => of(b),
                Some(_) => of(a),
                None => of(a).join(&of(b)),
            },
            Node::Lookup(table, index) => {
                let (table, index) = (self.tables.get(table), of(index));
                if index.umax - index.umin >= MAX_JOINED_ENTRIES {
                    return table.range;
                }
                let entry = |at| Range::single(width, table.at(at));
                (index.umin..index.umax).fold(entry(index.umax), |all, at| all.join(&entry(at)))
            }
        }
    }

    /// The range of a compound term that follows from the stored ranges of its operands.
    pub fn derived(&self, term: Term) -> Range {
        self.derive(self.node(term), self.width(term), |operand| self.range(operand))
    }

    #[inline]
    fn may_be_stale(&self, term: Term) -> bool {
        term.index() < self.fresh_from && !self.is_pinned(term) && !matches!(self.node(term), Node::Unknown)
    }

    /// The stored range, tightened by what the path has since said of the terms just below.
    #[inline]
    pub fn current_range(&self, term: Term) -> Range {
        self.range_within(term, MAX_REFRESH_DEPTH)
    }

    #[inline]
    pub fn current_value(&self, term: Term) -> Option<u128> {
        if self.may_be_stale(term) { self.current_range(term).value() } else { self.value(term) }
    }

    fn range_within(&self, term: Term, depth: u32) -> Range {
        let stored = self.range(term);
        if depth == 0 || !self.may_be_stale(term) {
            return stored;
        }
        // With several stale operands the work would grow exponentially, so the depth is halved.
        let node = self.node(term);
        let forks = node.operands().filter(|&operand| self.may_be_stale(operand)).count() > 1;
        let below = if forks { depth / 2 } else { depth - 1 };
        let derived = self.derive(node, self.width(term), |operand| self.range_within(operand, below));
        derived.meet(&stored).unwrap_or(stored)
    }

    /// Stores the current range.
    #[inline]
    pub fn refresh(&mut self, term: Term) {
        if self.may_be_stale(term) {
            self.set_range(term, &self.current_range(term));
        }
    }

    /// Tightens the stored range by those of the operands. False if they rule it out.
    pub fn tighten(&mut self, term: Term) -> bool {
        if matches!(self.node(term), Node::Constant | Node::Unknown) {
            return true;
        }
        self.derived(term).meet(&self.range(term)).map(|range| self.set_range(term, &range)).is_some()
    }

    /// The term as an operand: refreshed, and a constant if the path has pinned it.
    #[inline]
    pub fn settle(&mut self, term: Term) -> Term {
        self.refresh(term);
        self.constant_if_pinned(term)
    }
}
