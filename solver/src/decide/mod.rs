//! Answers questions about all values that fit the path.

mod problem;

use std::time::{Duration, Instant};

pub(crate) use self::problem::{Problem, Search};
use crate::graph::{Graph, Term};
use crate::operator::{Comparison, Operator};
use crate::smt;

/// Whether a condition is true, over all values that fit the path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Never,
    Always,
    /// True for some and false for others, or, on a huge path, not settled by the part of it near the question.
    Sometimes,
    /// The part of the path that bears on the question cannot hold.
    Contradiction,
    /// Says in plain words why there is no answer.
    Undecided(String),
}

/// How long the solver may work before it answers `Undecided`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// For one call of Z3.
    pub query: Duration,
    /// For all questions between two resets.
    pub run: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { query: Duration::from_secs(4), run: Duration::from_secs(20) }
    }
}

pub(crate) struct Decider {
    pub limits: Limits,
    spent: Duration,
    z3_calls: u64,
}

impl Decider {
    pub fn new() -> Self {
        Self { limits: Limits::default(), spent: Duration::ZERO, z3_calls: 0 }
    }

    pub fn reset(&mut self) {
        self.spent = Duration::ZERO;
    }

    pub fn z3_calls(&self) -> u64 {
        self.z3_calls
    }

    fn search(&mut self, graph: &Graph, goal: Term, truth: bool, subject: Term) -> Search {
        let started = Instant::now();
        let time = self.limits.query.min(self.limits.run.saturating_sub(self.spent));
        let outcome = smt::search(&Problem::new(graph, goal, truth, subject), time);
        self.z3_calls += 1;
        self.spent += started.elapsed();
        outcome
    }

    pub fn any(&mut self, graph: &mut Graph, conditions: &[Term]) -> Answer {
        let goal = conditions.iter().fold(Term::FALSE, |all, &next| graph.binary(Operator::Or, all, next));
        if !graph.tighten(goal) {
            return Answer::Contradiction;
        }
        if let Some(value) = graph.value(goal) {
            return if value == 1 { Answer::Always } else { Answer::Never };
        }
        match [true, false].map(|truth| self.search(graph, goal, truth, Term::TRUE)) {
            [Search::Impossible, Search::Impossible] => Answer::Contradiction,
            [Search::Impossible, _] => Answer::Never,
            [_, Search::Impossible] => Answer::Always,
            [Search::Found(_), Search::Found(_)] => Answer::Sometimes,
            _ => Answer::Undecided("the solver ran out of time".into()),
        }
    }

    pub fn forced(&mut self, graph: &mut Graph, term: Term) -> Option<u128> {
        if graph.is_wide(term) {
            return None;
        }
        let Search::Found(value) = self.search(graph, Term::TRUE, true, term) else { return None };
        let constant = graph.constant(graph.width(term), value);
        let same = graph.compare(Comparison::Eq, term, constant);
        (self.search(graph, same, false, Term::TRUE) == Search::Impossible).then_some(value)
    }
}
