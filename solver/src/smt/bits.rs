//! Encodes terms as Z3 bit-vectors, which can express every term.

use rustc_hash::FxHashMap;
use z3::ast::{BV, Bool};

use super::{Encoding, Namer, select};
use crate::graph::{Graph, Node, Term};
use crate::operator::{Operator, Relation, mask};
use crate::range::Range;

pub(super) struct Bits<'a> {
    graph: &'a Graph,
    values: FxHashMap<Term, BV>,
    /// Booleans are kept in both sorts, so that Z3 sees their structure.
    truths: FxHashMap<Term, Bool>,
}

fn number(width: u32, value: u128) -> BV {
    let value = value & mask(width);
    match u64::try_from(value) {
        Ok(small) => BV::from_u64(small, width),
        Err(_) => BV::from_u64((value >> 64) as u64, width - 64).concat(BV::from_u64(value as u64, 64)),
    }
}

/// Roughly how large a circuit Z3 builds for `term` itself.
pub(super) fn gates(graph: &Graph, term: Term) -> u64 {
    let width = graph.width(term);
    u64::from(match graph.node(term) {
        Node::Binary(Operator::Mul, _, b) => width * graph.value(b).map_or(width, u128::count_ones),
        Node::Binary(Operator::UDiv | Operator::SDiv | Operator::URem | Operator::SRem, ..) => 2 * width * width,
        Node::Binary(Operator::Shl | Operator::LShr | Operator::AShr, ..) => width * width.ilog2(),
        Node::Compare(_, a, _) => graph.width(a),
        _ => width,
    })
}

impl<'a> Bits<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, values: FxHashMap::default(), truths: FxHashMap::default() }
    }

    fn logic(&self, term: Term) -> Option<Bool> {
        let truth = |term| self.truths.get(&term);
        Some(match self.graph.node(term) {
            Node::Not(a) => truth(a)?.not(),
            Node::Binary(Operator::And, a, b) => Bool::and(&[truth(a)?, truth(b)?]),
            Node::Binary(Operator::Or, a, b) => Bool::or(&[truth(a)?, truth(b)?]),
            Node::Compare(Relation::Equal, a, b) => self.values[&a].eq(&self.values[&b]),
            Node::Compare(Relation::Below, a, b) => self.values[&a].bvult(&self.values[&b]),
            Node::Compare(Relation::Less, a, b) => self.values[&a].bvslt(&self.values[&b]),
            _ => return None,
        })
    }

    fn arithmetic(&self, term: Term) -> Option<BV> {
        let (graph, width) = (self.graph, self.graph.width(term));
        let of = |term| &self.values[&term];
        Some(match graph.node(term) {
            Node::Constant => number(width, graph.value(term)?),
            Node::Unknown => BV::new_const(term.raw(), width),
            Node::Not(a) => of(a).bvnot(),
            Node::Binary(operator, a, b) => binary(operator, of(a), of(b)),
            Node::Compare(..) => return None,
            Node::ZeroExtend(a) => of(a).zero_ext(width - graph.width(a)),
            Node::SignExtend(a) => of(a).sign_ext(width - graph.width(a)),
            Node::Extract(a, low) => of(a).extract(low + width - 1, low),
            Node::Concat(high, low) => of(high).concat(of(low)),
            Node::Choose(condition, a, b) => self.truths[&condition].ite(of(a), of(b)),
            Node::Lookup(table, index) => {
                let below = |bound: usize| of(index).bvult(number(graph.width(index), bound as u128));
                select(graph, table, index, &below, &|entry| number(width, entry.into()))
            }
        })
    }
}

impl Encoding for Bits<'_> {
    fn add(&mut self, term: Term, namer: &mut Namer<'_>) -> Option<()> {
        if let Some(truth) = self.logic(term) {
            let truth = namer.shorten(term, truth, || Bool::new_const(term.raw()));
            self.values.insert(term, truth.ite(&number(1, 1), &number(1, 0)));
            self.truths.insert(term, truth);
            return Some(());
        }
        let width = self.graph.width(term);
        let value = namer.shorten(term, self.arithmetic(term)?, || BV::new_const(term.raw(), width));
        if width == 1 {
            self.truths.insert(term, value.eq(number(1, 1)));
        }
        self.values.insert(term, value);
        Some(())
    }

    fn within(&self, term: Term, range: &Range) -> Option<Bool> {
        let (value, width) = (&self.values[&term], range.width);
        Some(match range.value() {
            Some(1) if width == 1 => self.truths[&term].clone(),
            Some(_) if width == 1 => self.truths[&term].not(),
            Some(only) => value.eq(number(width, only)),
            None => Bool::and(&[
                value.bvuge(number(width, range.umin)),
                value.bvule(number(width, range.umax)),
                value.bvsge(number(width, range.smin as u128)),
                value.bvsle(number(width, range.smax as u128)),
            ]),
        })
    }

    fn read(&self, term: Term, model: &z3::Model) -> Option<u128> {
        let value = self.values[&term].zero_ext(128 - self.graph.width(term));
        let half = |low| model.eval(&value.extract(low + 63, low), true)?.as_u64().map(u128::from);
        Some(half(64)? << 64 | half(0)?)
    }
}

fn binary(operator: Operator, a: &BV, b: &BV) -> BV {
    match operator {
        Operator::Add => a.bvadd(b),
        Operator::Sub => a.bvsub(b),
        Operator::Mul => a.bvmul(b),
        Operator::UDiv => a.bvudiv(b),
        Operator::SDiv => a.bvsdiv(b),
        Operator::URem => a.bvurem(b),
        Operator::SRem => a.bvsrem(b),
        Operator::And => a.bvand(b),
        Operator::Or => a.bvor(b),
        Operator::Xor => a.bvxor(b),
        Operator::Shl => a.bvshl(b),
        Operator::LShr => a.bvlshr(b),
        Operator::AShr => a.bvashr(b),
    }
}
