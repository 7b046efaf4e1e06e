//! Evaluates a problem's terms under an assignment of its unknowns.

use super::Problem;
use crate::graph::{Node, Term};
use crate::operator::{mask, signed};

pub(crate) struct ModelEvaluator<'a> {
    problem: &'a Problem<'a>,
    values: Vec<u128>,
    pub unknowns: Vec<Term>,
    /// False if a term is too wide to evaluate.
    pub usable: bool,
}

impl<'a> ModelEvaluator<'a> {
    /// Starts with each unknown at the least value of its range.
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let graph = problem.graph;
        let mut evaluator = Self { problem, values: vec![0; graph.len()], unknowns: Vec::new(), usable: true };
        for &term in &problem.terms {
            evaluator.usable &= !graph.is_wide(term);
            match graph.node(term) {
                Node::Unknown => evaluator.unknowns.push(term),
                Node::Constant => {}
                _ => continue,
            }
            evaluator.set(term, graph.range(term).umin);
        }
        evaluator
    }

    pub fn get(&self, term: Term) -> u128 {
        self.values[term.index()]
    }

    pub fn set(&mut self, unknown: Term, value: u128) {
        self.values[unknown.index()] = value;
    }

    /// Works out `terms`, which are in bottom-up order.
    pub fn evaluate(&mut self, terms: &[Term]) {
        let graph = self.problem.graph;
        for &term in terms {
            let (width, of) = (graph.width(term), |operand| self.get(operand));
            let value = match graph.node(term) {
                Node::Constant | Node::Unknown => continue,
                Node::Not(a) => !of(a),
                Node::Binary(operator, a, b) => operator.apply(width, of(a), of(b)),
                Node::Compare(relation, a, b) => relation.holds(graph.width(a), of(a), of(b)).into(),
                Node::ZeroExtend(a) => of(a),
                Node::SignExtend(a) => signed(graph.width(a), of(a)) as u128,
                Node::Extract(a, low) => of(a) >> low,
                Node::Concat(high, low) => of(high) << graph.width(low) | of(low),
                Node::Choose(condition, a, b) => of(if of(condition) == 1 { a } else { b }),
                Node::Lookup(table, index) => graph.tables.get(table).at(of(index)),
            };
            self.values[term.index()] = value & mask(width);
        }
    }

    /// The subject's value, if the unknowns' present values meet every demand.
    pub fn check(&mut self) -> Option<u128> {
        let problem = self.problem;
        if !self.usable {
            return None;
        }
        self.evaluate(&problem.terms);
        problem.demands.iter().all(|(term, range)| range.contains(self.get(*term))).then(|| self.get(problem.subject))
    }
}
