//! A slice: a region of the graph, copied out of the rest. An operand outside it stands for any value in its range.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_128;

use crate::Contradiction;
use crate::graph::{Graph, Node, Term};

#[derive(Default)]
pub(super) struct Slice {
    /// The terms, bottom-up. The flag is false for a leaf, of which only the range is kept.
    parts: Vec<(Term, bool)>,
    /// By term, its position in `parts`. Stale for terms that are not there.
    positions: Vec<u32>,
    /// By position, the term's copy.
    copies: Vec<Term>,
    shape: Bytes,
}

/// Collects what `Hash` writes.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}

impl Slice {
    /// Makes this the slice of `members`. Returns a cache key, equal only for slices and roots of the same shape.
    pub fn cut(&mut self, graph: &Graph, members: &mut [Term], roots: &[Term]) -> u128 {
        self.parts.clear();
        if self.positions.len() < graph.len() {
            self.positions.resize(graph.len(), 0);
        }
        members.sort_unstable();
        for &member in &*members {
            let node = graph.node(member);
            for operand in node.operands() {
                if self.parts.get(self.positions[operand.index()] as usize).is_none_or(|&(term, _)| term != operand) {
                    self.place(operand, false);
                }
            }
            self.place(member, !matches!(node, Node::Unknown | Node::Constant));
        }
        self.key(graph, roots)
    }

    fn place(&mut self, term: Term, whole: bool) {
        self.positions[term.index()] = self.parts.len() as u32;
        self.parts.push((term, whole));
    }

    fn key(&mut self, graph: &Graph, roots: &[Term]) -> u128 {
        let (shape, renumber) = (&mut self.shape, |term: Term| Term::from_raw(self.positions[term.index()] + 1));
        shape.0.clear();
        self.parts.len().hash(shape);
        for &(term, whole) in &self.parts {
            let ranged = !whole || graph.is_constraint(term);
            let node = if whole { graph.node(term).map(renumber) } else { Node::Unknown };
            let table = if let Node::Lookup(table, _) = node { Some(graph.tables.get(table).digest) } else { None };
            (graph.width(term) as u16, ranged, table.is_some()).hash(shape);
            match (node, table) {
                (Node::Lookup(_, index), Some(digest)) => (digest, index).hash(shape),
                _ => node.hash(shape),
            }
            if ranged {
                let range = graph.range(term);
                let bytes = range.width.div_ceil(8) as usize;
                for end in [range.umin, range.umax, range.smin as u128, range.smax as u128] {
                    shape.write(&end.to_le_bytes()[..bytes]);
                }
            }
        }
        roots.iter().for_each(|&root| renumber(root).hash(shape));
        xxh3_128(&shape.0)
    }

    /// Rebuilds the slice in `scratch` and assumes its constraints there, which simplifies each under the earlier ones.
    pub fn copy(&mut self, graph: &Graph, scratch: &mut Graph) -> Result<(), Contradiction> {
        scratch.clear();
        self.copies.clear();
        for &(term, whole) in &self.parts {
            let width = graph.width(term);
            let copy = match (whole, graph.value(term)) {
                (false, Some(value)) => scratch.constant(width, value),
                (false, None) if graph.is_wide(term) => scratch.unknown(width),
                (false, None) => scratch.unknown_in(&graph.range(term)),
                (true, _) => match graph.node(term).map(|operand| self.copy_of(operand)) {
                    Node::Lookup(table, index) => {
                        let table = scratch.tables.intern(graph.tables.get(table));
                        scratch.lookup(table, index)
                    }
                    node => scratch.make(node, width),
                },
            };
            if whole && graph.is_constraint(term) {
                scratch.assume_in(copy, &graph.range(term))?;
            }
            self.copies.push(copy);
        }
        let consistent = (1..scratch.len() as u32).all(|raw| scratch.tighten(Term::from_raw(raw)));
        if consistent { Ok(()) } else { Err(Contradiction) }
    }

    pub fn copy_of(&self, term: Term) -> Term {
        self.copies[self.positions[term.index()] as usize]
    }
}
