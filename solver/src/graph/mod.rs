//! The terms of one run, each with its range.

mod assume;
mod intern;
mod node;
mod packed;
mod ranges;
mod table;

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use self::intern::Interner;
pub(crate) use self::node::Node;
pub use self::node::Term;
use self::packed::{Packed, RangePool};
pub use self::table::TableId;
pub(crate) use self::table::{EntryMap, MAX_SCANNED_ENTRIES, Table, Tables};
use crate::operator::mask;
use crate::range::Range;
use crate::{MAX_TERMS, MAX_WIDTH};

/// Terms wider than this have no range, and only their constants have a value.
pub(crate) const MAX_RANGED_WIDTH: u32 = 128;

#[derive(Clone, Copy)]
struct Slot {
    node: Node,
    range: Packed,
    width: u16,
    /// The range has one member.
    pinned: bool,
    constraint: bool,
}

#[derive(Default)]
pub(crate) struct Graph {
    /// By term number; slot 0 is unused.
    slots: Vec<Slot>,
    ranges: RangePool,
    interner: Interner,
    pub tables: Tables,
    /// The compound terms whose range says more than their operands' ranges do, or once did.
    constraints: Vec<Term>,
    /// Terms from this number on were made after the last assumption, so their ranges need no refreshing.
    fresh_from: usize,
    /// How many rewrites are in progress, one inside another.
    pub rewrites: u32,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self::default();
        graph.clear();
        graph
    }

    pub fn clear(&mut self) {
        self.slots.clear();
        self.ranges.clear();
        self.interner.clear();
        self.tables.clear();
        self.constraints.clear();
        (self.fresh_from, self.rewrites) = (0, 0);
        for value in [false, false, true] {
            let range = self.ranges.add(&Range::truth(value));
            self.interner.add_term();
            self.slots.push(Slot { node: Node::Constant, range, width: 1, pinned: true, constraint: false });
        }
    }

    /// One more than the highest term number.
    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn node(&self, term: Term) -> Node {
        self.slots[term.index()].node
    }

    #[inline]
    pub fn width(&self, term: Term) -> u32 {
        self.slots[term.index()].width.into()
    }

    #[inline]
    pub fn is_wide(&self, term: Term) -> bool {
        self.width(term) > MAX_RANGED_WIDTH
    }

    #[inline]
    pub fn is_pinned(&self, term: Term) -> bool {
        self.slots[term.index()].pinned
    }

    pub fn is_constraint(&self, term: Term) -> bool {
        self.slots[term.index()].constraint
    }

    pub fn constraints(&self) -> &[Term] {
        &self.constraints
    }

    /// The range as last stored. That of a wide term means nothing.
    #[inline(always)]
    pub fn range(&self, term: Term) -> Range {
        let slot = &self.slots[term.index()];
        self.ranges.get(slot.range, u32::from(slot.width).min(MAX_RANGED_WIDTH))
    }

    /// The one member of the stored range.
    #[inline(always)]
    pub fn value(&self, term: Term) -> Option<u128> {
        let slot = &self.slots[term.index()];
        slot.pinned.then(|| self.ranges.least(slot.range, slot.width.into()))
    }

    #[inline]
    fn set_range(&mut self, term: Term, range: &Range) {
        let slot = &mut self.slots[term.index()];
        slot.pinned = range.value().is_some();
        self.ranges.set(&mut slot.range, range);
    }

    #[inline]
    fn push(&mut self, node: Node, width: u32, range: &Range) -> Term {
        assert!((1..=MAX_WIDTH).contains(&width), "a term of {width} bits");
        assert!(self.slots.len() < MAX_TERMS, "too many terms in one run");
        let (pinned, range) = (range.value().is_some(), self.ranges.add(range));
        self.interner.add_term();
        self.slots.push(Slot { node, range, width: width as u16, pinned, constraint: false });
        Term::from_raw(self.slots.len() as u32 - 1)
    }

    pub fn constant(&mut self, width: u32, value: u128) -> Term {
        let value = value & mask(width);
        if width == 1 {
            return Term::of_bool(value == 1);
        }
        let hash = FxBuildHasher.hash_one((width, value)) as u32;
        let same =
            |term| self.node(term) == Node::Constant && self.width(term) == width && self.value(term) == Some(value);
        self.interner.find(None, hash, same).unwrap_or_else(|| {
            let term = self.push(Node::Constant, width, &Range::single(width.min(MAX_RANGED_WIDTH), value));
            self.interner.insert(None, hash, term);
            term
        })
    }

    pub fn unknown(&mut self, width: u32) -> Term {
        self.push(Node::Unknown, width, &Range::full(width.min(MAX_RANGED_WIDTH)))
    }

    pub fn unknown_in(&mut self, range: &Range) -> Term {
        self.push(Node::Unknown, range.width, range)
    }

    /// Where the interner keeps a compound node: with its newest operand that is not a constant, under a hash.
    #[inline]
    fn address(&self, node: Node, width: u32) -> (Option<Term>, u32) {
        let host = node.operands().filter(|&operand| !matches!(self.node(operand), Node::Constant)).max();
        (host, FxBuildHasher.hash_one((node, width)) as u32)
    }

    #[inline]
    fn find_at(&self, host: Option<Term>, hash: u32, node: Node, width: u32) -> Option<Term> {
        self.interner.find(host, hash, |term| self.node(term) == node && self.width(term) == width)
    }

    /// The term for a compound `node`, if it has been made.
    pub fn find(&self, node: Node, width: u32) -> Option<Term> {
        let (host, hash) = self.address(node, width);
        self.find_at(host, hash, node, width)
    }

    /// The term for `node` as it stands, or a constant if its range has one member.
    pub fn intern(&mut self, node: Node, width: u32) -> Term {
        let (host, hash) = self.address(node, width);
        if let Some(term) = self.find_at(host, hash, node, width) {
            self.refresh(term);
            return self.constant_if_pinned(term);
        }
        let range = self.derive(node, width, |operand| self.range(operand));
        if let Some(value) = range.value() {
            return self.constant(width, value);
        }
        let term = self.push(node, width, &range);
        self.interner.insert(host, hash, term);
        term
    }

    #[inline]
    pub fn constant_if_pinned(&mut self, term: Term) -> Term {
        match self.value(term) {
            Some(value) if !matches!(self.node(term), Node::Constant) => self.constant(self.width(term), value),
            _ => term,
        }
    }
}
