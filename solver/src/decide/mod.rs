//! Answers questions about all values that fit the path.

mod any;
mod example;
mod index;
mod prover;
mod slice;

use std::time::Duration;

use self::any::Question;
use self::index::Index;
use self::prover::Prover;
use crate::graph::{Graph, Term};
use crate::range::Range;

/// The sizes of the regions that are tried, in terms.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    /// Enough for one comparison and the constraints on the same two terms.
    pub closest: usize,
    /// The neighbourhood of one condition that is tried before its whole component.
    pub close: usize,
    /// A component up to this size goes to Z3 whole, with no try at its parts first.
    pub small: usize,
    /// Answers are exact for components up to this size.
    pub medium: usize,
}

const SIZES: Sizes = Sizes { closest: 8, close: 64, small: 1024, medium: 32_768 };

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
    /// For all questions since the last reset, or for one assertion's verdict.
    pub run: Duration,
    /// For the verdicts of all assertions in a run.
    pub verdicts: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { query: Duration::from_secs(4), run: Duration::from_secs(20), verdicts: Duration::from_secs(60) }
    }
}

pub(crate) struct Decider {
    pub limits: Limits,
    pub sizes: Sizes,
    /// What stands for [`Limits::run`] until the next reset.
    share: Option<Duration>,
    spent: Duration,
    index: Index,
    prover: Prover,
}

impl Decider {
    pub fn new() -> Self {
        Self {
            limits: Limits::default(),
            sizes: SIZES,
            share: None,
            spent: Duration::ZERO,
            index: Index::default(),
            prover: Prover::new(),
        }
    }

    pub fn reset(&mut self) {
        (self.share, self.spent) = (None, Duration::ZERO);
        self.index.clear();
    }

    pub fn allow(&mut self, share: Duration) {
        (self.share, self.spent) = (Some(share), Duration::ZERO);
    }

    pub fn spent(&self) -> Duration {
        self.spent
    }

    fn allowance(&self) -> Duration {
        self.share.unwrap_or(self.limits.run)
    }

    pub fn z3_calls(&self) -> u64 {
        self.prover.z3_calls
    }

    pub fn timeouts(&self) -> u64 {
        self.prover.timeouts
    }

    pub fn index_path(&mut self, graph: &mut Graph) {
        // The next question finds a contradiction again.
        let _ = self.index.prepare(graph, &[]);
    }

    pub fn any(&mut self, graph: &mut Graph, conditions: &[Term]) -> Answer {
        let Some(conditions) = any::disjuncts(graph, conditions) else { return Answer::Always };
        if conditions.is_empty() {
            return Answer::Never;
        }
        if self.index.prepare(graph, &conditions).is_err() {
            return Answer::Contradiction;
        }
        self.prover.begin(self.allowance().saturating_sub(self.spent), self.limits.query);
        let answer = Question::new(graph, self.sizes, &mut self.index, &mut self.prover).answer(&conditions);
        self.spent += self.prover.elapsed();
        answer.unwrap_or_else(|| {
            Answer::Undecided(if self.spent >= self.allowance() {
                "the solver used up its share of this run's time".to_owned()
            } else {
                format!("the solver found no answer in {} s", self.limits.query.as_secs_f64())
            })
        })
    }

    pub fn forced(&mut self, graph: &mut Graph, term: Term) -> Option<u128> {
        if graph.is_wide(term) {
            return None;
        }
        self.index.prepare(graph, &[term]).ok()?;
        if graph.is_pinned(term) {
            return graph.value(term);
        }
        // Half of the run's time is kept for `any`, on which verdicts rest.
        self.prover.begin((self.allowance() / 2).saturating_sub(self.spent), self.limits.query);
        let value = self.only_value(graph, term);
        self.spent += self.prover.elapsed();
        graph.assume_in(term, &Range::single(graph.width(term), value?)).ok()?;
        value
    }

    fn only_value(&mut self, graph: &Graph, term: Term) -> Option<u128> {
        let Sizes { close, small, medium, .. } = self.sizes;
        for limit in [close, small, medium] {
            if limit > close && self.prover.gives_up() {
                break;
            }
            let mut region = self.index.neighbourhood(graph, &[term], limit);
            if limit == medium && !region.complete {
                break;
            }
            let value = self.prover.only_value(graph, &mut region, term);
            if value.is_some() || region.complete {
                return value;
            }
        }
        None
    }
}
