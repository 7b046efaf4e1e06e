//! The parts of a problem that depend on one unknown and no other, and so can be tried apart from the rest.

use rustc_hash::FxHashMap;

use super::Problem;
use super::evaluate::Evaluator;
use crate::graph::{Node, Term};
use crate::range::Range;

#[derive(Default)]
pub(super) struct Private {
    pub terms: Vec<Term>,
    demands: Vec<(Term, Range)>,
}

impl Private {
    /// Gives the unknown a value and works out its terms. True if that meets its demands.
    pub fn admits(&self, evaluator: &mut Evaluator<'_>, unknown: Term, value: u128) -> bool {
        evaluator.set(unknown, value);
        evaluator.evaluate(&self.terms);
        self.demands.iter().all(|(term, range)| range.contains(evaluator.get(*term)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Nobody,
    One(Term),
    Several,
}

pub(super) struct Owners {
    by_term: Vec<Owner>,
    /// By unknown.
    pub parts: FxHashMap<Term, Private>,
}

impl Owners {
    pub fn new(problem: &Problem<'_>) -> Self {
        let mut owners = Self { by_term: vec![Owner::Nobody; problem.graph.len()], parts: FxHashMap::default() };
        for &term in &problem.terms {
            let node = problem.graph.node(term);
            // A compound term with no unknown below it is not worked out with any part, so no part may use it.
            let own = match node {
                Node::Unknown => Owner::One(term),
                Node::Constant => Owner::Nobody,
                _ if node.operands().all(|operand| owners.by_term[operand.index()] == Owner::Nobody) => Owner::Several,
                _ => Owner::Nobody,
            };
            owners.by_term[term.index()] =
                node.operands().fold(own, |owner, operand| match (owner, owners.by_term[operand.index()]) {
                    (Owner::Nobody, other) | (other, Owner::Nobody) => other,
                    (a, b) if a == b => a,
                    _ => Owner::Several,
                });
            if let Some(unknown) = owners.of(term) {
                owners.parts.entry(unknown).or_default().terms.push(term);
            }
        }
        for &(term, range) in &problem.demands {
            if let Some(unknown) = owners.of(term) {
                owners.parts.entry(unknown).or_default().demands.push((term, range));
            }
        }
        owners
    }

    /// The one unknown that `term` depends on.
    pub fn of(&self, term: Term) -> Option<Term> {
        match self.by_term[term.index()] {
            Owner::One(unknown) => Some(unknown),
            Owner::Nobody | Owner::Several => None,
        }
    }
}
