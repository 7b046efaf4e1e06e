//! The parts of a problem that depend on a single unknown, and so can be tested apart from the rest.

use rustc_hash::FxHashMap;

use super::Problem;
use super::evaluate::ModelEvaluator;
use crate::graph::{Node, Term};
use crate::range::Range;

#[derive(Default)]
pub(super) struct UnivariatePart {
    pub terms: Vec<Term>,
    demands: Vec<(Term, Range)>,
}

impl UnivariatePart {
    /// Gives the unknown a value and works out its terms. True if that meets its demands.
    pub fn admits(&self, evaluator: &mut ModelEvaluator<'_>, unknown: Term, value: u128) -> bool {
        evaluator.set(unknown, value);
        evaluator.evaluate(&self.terms);
        self.demands.iter().all(|(term, range)| range.contains(evaluator.get(*term)))
    }
}

/// The unknowns that a term depends on.
#[derive(Clone, Copy, PartialEq)]
enum Support {
    Empty,
    One(Term),
    Several,
}

pub(super) struct UnivariateParts {
    by_term: Vec<Support>,
    /// By unknown.
    pub parts: FxHashMap<Term, UnivariatePart>,
}

impl UnivariateParts {
    pub fn new(problem: &Problem<'_>) -> Self {
        let mut univariate = Self { by_term: vec![Support::Empty; problem.graph.len()], parts: FxHashMap::default() };
        for &term in &problem.terms {
            let node = problem.graph.node(term);
            // No part evaluates a compound term that has no unknown below it, so no part may use one.
            let own = match node {
                Node::Unknown => Support::One(term),
                Node::Constant => Support::Empty,
                _ if node.operands().all(|operand| univariate.by_term[operand.index()] == Support::Empty) => {
                    Support::Several
                }
                _ => Support::Empty,
            };
            univariate.by_term[term.index()] =
                node.operands().fold(own, |support, operand| match (support, univariate.by_term[operand.index()]) {
                    (Support::Empty, other) | (other, Support::Empty) => other,
                    (a, b) if a == b => a,
                    _ => Support::Several,
                });
            if let Some(unknown) = univariate.of(term) {
                univariate.parts.entry(unknown).or_default().terms.push(term);
            }
        }
        for &(term, range) in &problem.demands {
            if let Some(unknown) = univariate.of(term) {
                univariate.parts.entry(unknown).or_default().demands.push((term, range));
            }
        }
        univariate
    }

    /// The one unknown that `term` depends on.
    pub fn of(&self, term: Term) -> Option<Term> {
        match self.by_term[term.index()] {
            Support::One(unknown) => Some(unknown),
            Support::Empty | Support::Several => None,
        }
    }
}
