//! Makes terms, rewriting each into a simpler one that has the same value wherever the path so far holds.

mod arithmetic;
mod bits;
mod compare;

use crate::graph::{Graph, Node, TableId, Term};
use crate::operator::Operator;

/// Rules call each other no deeper than this, however deep the terms are.
const MAX_REWRITES: u32 = 16;

impl Graph {
    /// The simplest term known for a compound `node`.
    pub fn make(&mut self, node: Node, width: u32) -> Term {
        let node = match node.map(|operand| self.settle(operand)) {
            Node::Binary(operator, a, b) if operator.commutes() && self.belongs_right(a, b) => {
                Node::Binary(operator, b, a)
            }
            node => node,
        };
        let mut simpler = None;
        if self.rewrites < MAX_REWRITES {
            self.rewrites += 1;
            simpler = self.rewrite(node, width);
            self.rewrites -= 1;
        }
        simpler.unwrap_or_else(|| self.intern(node, width))
    }

    fn rewrite(&mut self, node: Node, width: u32) -> Option<Term> {
        match node {
            Node::Constant | Node::Unknown => None,
            Node::Not(a) => match self.node(a) {
                Node::Not(inner) => Some(self.settle(inner)),
                _ => None,
            },
            Node::Binary(operator, a, b) => self.rewrite_binary(operator, a, b),
            Node::Compare(relation, a, b) => self.rewrite_comparison(relation, a, b),
            Node::ZeroExtend(a) => self.rewrite_extension(a, width, false),
            Node::SignExtend(a) => self.rewrite_extension(a, width, true),
            Node::Extract(a, low) => self.rewrite_extract(a, low, width),
            Node::Concat(high, low) => self.rewrite_concat(high, low),
            Node::Choose(condition, a, b) => self.rewrite_choice(condition, a, b),
            Node::Lookup(table, index) => self.rewrite_lookup(table, index),
        }
    }

    /// The order of operands that commute: a constant comes last.
    fn belongs_right(&self, a: Term, b: Term) -> bool {
        (self.is_pinned(a), a) > (self.is_pinned(b), b)
    }

    fn rewrite_choice(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        if condition == Term::TRUE || a == b {
            return Some(a);
        }
        if condition == Term::FALSE {
            return Some(b);
        }
        if let Node::Not(opposite) = self.node(condition) {
            return Some(self.choose(opposite, b, a));
        }
        let width = self.width(a);
        match (self.value(a), self.value(b)) {
            (Some(1), Some(0)) => Some(self.extend(condition, width, false)),
            (Some(0), Some(1)) => {
                let opposite = self.not(condition);
                Some(self.extend(opposite, width, false))
            }
            _ if width > 1 => None,
            (Some(1), _) => Some(self.binary(Operator::Or, condition, b)),
            (_, Some(0)) => Some(self.binary(Operator::And, condition, a)),
            (Some(_), _) => {
                let opposite = self.not(condition);
                Some(self.binary(Operator::And, opposite, b))
            }
            (_, Some(_)) => {
                let opposite = self.not(condition);
                Some(self.binary(Operator::Or, opposite, a))
            }
            (None, None) => None,
        }
    }

    fn rewrite_lookup(&mut self, table: TableId, index: Term) -> Option<Term> {
        match self.node(index) {
            Node::ZeroExtend(inner) => Some(self.lookup(table, inner)),
            _ => None,
        }
    }

    /// Applies `operation` to both sides, if `term` is a choice between constants.
    fn map_choice(&mut self, term: Term, operation: impl Fn(&mut Self, Term) -> Term) -> Option<Term> {
        match self.node(term) {
            Node::Choose(condition, a, b) if self.is_pinned(a) && self.is_pinned(b) && !self.is_wide(term) => {
                let (a, b) = (operation(self, a), operation(self, b));
                Some(self.choose(condition, a, b))
            }
            _ => None,
        }
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.make(Node::Not(a), self.width(a))
    }

    pub fn binary(&mut self, operator: Operator, a: Term, b: Term) -> Term {
        assert_eq!(self.width(a), self.width(b), "operands of {operator:?} differ in width");
        self.make(Node::Binary(operator, a, b), self.width(a))
    }

    fn binary_with(&mut self, operator: Operator, a: Term, constant: u128) -> Term {
        let b = self.constant(self.width(a), constant);
        self.binary(operator, a, b)
    }

    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        assert_eq!((self.width(condition), self.width(a)), (1, self.width(b)), "widths of a choice");
        self.make(Node::Choose(condition, a, b), self.width(a))
    }

    pub fn extend(&mut self, a: Term, width: u32, signed: bool) -> Term {
        assert!(width >= self.width(a), "an extension to fewer bits");
        if width == self.width(a) {
            return self.settle(a);
        }
        self.make(if signed { Node::SignExtend(a) } else { Node::ZeroExtend(a) }, width)
    }

    pub fn extract(&mut self, a: Term, low: u32, width: u32) -> Term {
        assert!(width > 0 && low + width <= self.width(a), "an extract of bits that are not there");
        if width == self.width(a) {
            return self.settle(a);
        }
        self.make(Node::Extract(a, low), width)
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        self.make(Node::Concat(high, low), self.width(high) + self.width(low))
    }

    /// An index past the end gives the last entry.
    pub fn lookup(&mut self, table: TableId, index: Term) -> Term {
        self.make(Node::Lookup(table, index), self.tables.get(table).range.width)
    }
}
