//! The satisfiability problem that each presolver, and Z3, is given: are there values that meet these demands?

use crate::graph::{Graph, Node, Term};
use crate::range::Range;

pub(crate) struct Problem<'a> {
    pub graph: &'a Graph,
    /// The demands, the subject and all below them, bottom-up.
    pub terms: Vec<Term>,
    /// Each term must come out in its range, when worked out from its operands.
    pub demands: Vec<(Term, Range)>,
    /// The demand that is the question, and the truth that it asks for.
    pub goal: (Term, bool),
    /// The term, of up to 128 bits, whose value is wanted.
    pub subject: Term,
}

/// The outcome of looking for values that meet a problem's demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Search {
    /// There are some, and the subject then has this value.
    Found(u128),
    Impossible,
    Open,
}

impl<'a> Problem<'a> {
    /// Demands the whole path of `graph`, and that `goal` has the given truth.
    pub fn new(graph: &'a Graph, goal: Term, truth: bool, subject: Term) -> Self {
        let mut demands: Vec<(Term, Range)> =
            graph.constraints().iter().map(|&constraint| (constraint, graph.range(constraint))).collect();
        demands.push((goal, Range::truth(truth)));
        let mut needed = vec![false; graph.len()];
        needed[subject.index()] = true;
        demands.iter().for_each(|(term, _)| needed[term.index()] = true);
        let mut terms = Vec::new();
        for term in (1..graph.len() as u32).rev().map(Term::from_raw) {
            if !needed[term.index()] {
                continue;
            }
            terms.push(term);
            graph.node(term).operands().for_each(|operand| needed[operand.index()] = true);
            if graph.node(term) == Node::Unknown && graph.range(term) != Range::full(graph.range(term).width) {
                demands.push((term, graph.range(term)));
            }
        }
        terms.reverse();
        Self { graph, terms, demands, goal: (goal, truth), subject }
    }
}

impl Search {
    /// This outcome if it settles the matter, else that of `next`.
    pub fn or(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Open { next() } else { self }
    }
}
