//! Rules for comparisons.

use crate::graph::{EntryMap, Graph, Node, Term};
use crate::operator::{Comparison, Operator, Relation};

impl Graph {
    pub fn compare(&mut self, comparison: Comparison, a: Term, b: Term) -> Term {
        assert_eq!(self.width(a), self.width(b), "operands of {comparison:?} differ in width");
        let (relation, a, b, negated) = match comparison {
            Comparison::Eq => (Relation::Equal, a, b, false),
            Comparison::Ne => (Relation::Equal, a, b, true),
            Comparison::Ult => (Relation::Below, a, b, false),
            Comparison::Uge => (Relation::Below, a, b, true),
            Comparison::Ugt => (Relation::Below, b, a, false),
            Comparison::Ule => (Relation::Below, b, a, true),
            Comparison::Slt => (Relation::Less, a, b, false),
            Comparison::Sge => (Relation::Less, a, b, true),
            Comparison::Sgt => (Relation::Less, b, a, false),
            Comparison::Sle => (Relation::Less, b, a, true),
        };
        match self.relate(relation, a, b) {
            term if !negated => term,
            Term::TRUE => Term::FALSE,
            Term::FALSE => Term::TRUE,
            term if matches!(self.node(term), Node::Compare(..)) => self.intern(Node::Not(term), 1),
            term => self.not(term),
        }
    }

    fn relate(&mut self, relation: Relation, a: Term, b: Term) -> Term {
        self.make(Node::Compare(relation, a, b), 1)
    }

    pub(super) fn rewrite_comparison(&mut self, relation: Relation, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(Term::of_bool(relation == Relation::Equal));
        }
        if relation == Relation::Equal && self.belongs_right(a, b) {
            return Some(self.relate(relation, b, a));
        }
        if self.is_wide(a) {
            return self.compare_narrower(relation, a, b);
        }
        if let Some(outcome) = self.range(a).decide(relation, &self.range(b)) {
            return Some(Term::of_bool(outcome));
        }
        if self.width(a) == 1 {
            return Some(self.compare_booleans(relation, a, b));
        }
        self.compare_narrower(relation, a, b)
            .or_else(|| self.compare_cases(relation, a, b))
            .or_else(|| if relation == Relation::Equal { self.rewrite_equality(a, b) } else { None })
    }

    fn compare_booleans(&mut self, relation: Relation, a: Term, b: Term) -> Term {
        // Read as signed, true is -1.
        let (operator, negated, plain) = match relation {
            Relation::Equal => (Operator::Xor, b, a),
            Relation::Below => (Operator::And, a, b),
            Relation::Less => (Operator::And, b, a),
        };
        let negated = self.not(negated);
        self.binary(operator, negated, plain)
    }

    /// Compares at the width of what was extended.
    fn compare_narrower(&mut self, relation: Relation, a: Term, b: Term) -> Option<Term> {
        let signed = [a, b].iter().any(|&side| matches!(self.node(side), Node::SignExtend(_)));
        let needed = |side| match self.node(side) {
            Node::SignExtend(inner) => Some(self.width(inner)),
            Node::ZeroExtend(inner) => Some(self.width(inner) + u32::from(signed)),
            Node::Constant => Some(0),
            _ => None,
        };
        let width = needed(a)?.max(needed(b)?);
        if width == 0 || width >= self.width(a) {
            return None;
        }
        let too_large = |side| match self.value(side) {
            Some(value) if self.is_wide(side) => 128 - value.leading_zeros() + u32::from(signed) > width,
            Some(_) => !self.fits(side, width, signed),
            None => false,
        };
        if too_large(a) || too_large(b) {
            return None;
        }
        // Sign extension keeps both orders. Zero extension makes both the unsigned one.
        let relation = if relation == Relation::Less && !signed { Relation::Below } else { relation };
        let [a, b] = [a, b].map(|side| match self.node(side) {
            Node::SignExtend(inner) | Node::ZeroExtend(inner) if self.width(inner) == width => inner,
            _ => self.extract(side, 0, width),
        });
        Some(self.relate(relation, a, b))
    }

    /// Compares a constant with each constant that the other side may be.
    fn compare_cases(&mut self, relation: Relation, a: Term, b: Term) -> Option<Term> {
        let (cases, map) = match (self.value(a), self.value(b)) {
            (_, Some(constant)) => (a, EntryMap::Left(relation, constant)),
            (Some(constant), _) => (b, EntryMap::Right(relation, constant)),
            _ => return None,
        };
        if let Node::Lookup(table, index) = self.node(cases) {
            return self.tables.derive(table, map).map(|outcomes| self.lookup(outcomes, index));
        }
        self.map_choice(cases, |graph, side| {
            if cases == a { graph.relate(relation, side, b) } else { graph.relate(relation, a, side) }
        })
    }

    fn rewrite_equality(&mut self, a: Term, b: Term) -> Option<Term> {
        let Some(constant) = self.value(b) else {
            let ((a, left), (b, right)) = (self.split_offset(a), self.split_offset(b));
            return (a == b).then_some(Term::of_bool(left == right));
        };
        let (inner, constant) = match self.node(a) {
            Node::Not(inner) => (inner, !constant),
            Node::Binary(Operator::Sub | Operator::Xor, x, y) if constant == 0 => {
                return Some(self.relate(Relation::Equal, x, y));
            }
            Node::Binary(Operator::Add, x, y) => (x, constant.wrapping_sub(self.value(y)?)),
            Node::Binary(Operator::Xor, x, y) => (x, constant ^ self.value(y)?),
            _ if constant.trailing_zeros() < self.low_zeros(a) => return Some(Term::FALSE),
            _ => return None,
        };
        let constant = self.constant(self.width(a), constant);
        Some(self.relate(Relation::Equal, inner, constant))
    }
}
