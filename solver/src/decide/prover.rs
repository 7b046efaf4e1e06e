//! Decides one region: from the cache, by the presolvers, or by Z3.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::index::Region;
use super::slice::Slice;
use crate::graph::{Graph, Term};
use crate::operator::{Comparison, Operator, mask};
use crate::presolve::{self, Problem, Search};
use crate::range::Range;
use crate::smt;

/// A cache is emptied when it has this many entries.
const MAX_CACHED: usize = 1 << 17;
/// How many regions of a question are presolved even when the run has no time left.
const MIN_PRESOLVED_REGIONS: u32 = 64;
/// A brief call of Z3 gets one part in this many of the usual time.
const BRIEF_SHARE: u32 = 16;
/// How long Z3 may look for a contradiction in the path once the answer is otherwise known.
const MAX_CONSISTENCY_TIME: Duration = Duration::from_millis(50);
/// People read an example more easily if its numbers are small.
const EASY_LIMITS: [u128; 3] = [9, 99, 99_999];

/// What is known of a condition over the values that fit a region.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Feasibility {
    pub can_be_true: Option<bool>,
    pub can_be_false: Option<bool>,
}

/// What to ask Z3 about a region that the presolvers leave open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ask {
    Nothing,
    /// Only whether it is valid, since another disjunct is already known to be satisfiable.
    WhetherAlways,
    /// Everything, with a short time-out, since a larger region is yet to be tried.
    Briefly,
    Everything,
}

pub(super) struct Prover {
    slice: Slice,
    scratch: Graph,
    feasibility: FxHashMap<u128, Feasibility>,
    forced: FxHashMap<u128, Option<u128>>,
    pub z3_calls: u64,
    pub timeouts: u64,
    started: Instant,
    question_time: Duration,
    query_time: Duration,
    grace: u32,
}

fn possible(search: Search) -> Option<bool> {
    match search {
        Search::Found(_) => Some(true),
        Search::Impossible => Some(false),
        Search::Open => None,
    }
}

fn remember<T>(cache: &mut FxHashMap<u128, T>, key: u128, value: T) {
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.insert(key, value);
}

impl Prover {
    pub fn new() -> Self {
        Self {
            slice: Slice::default(),
            scratch: Graph::new(),
            feasibility: FxHashMap::default(),
            forced: FxHashMap::default(),
            z3_calls: 0,
            timeouts: 0,
            started: Instant::now(),
            question_time: Duration::ZERO,
            query_time: Duration::ZERO,
            grace: 0,
        }
    }

    /// Starts the clock for a question.
    pub fn begin(&mut self, question_time: Duration, query_time: Duration) {
        (self.started, self.question_time, self.query_time, self.grace) =
            (Instant::now(), question_time, query_time, MIN_PRESOLVED_REGIONS);
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn time_left(&self) -> Duration {
        self.question_time.saturating_sub(self.elapsed())
    }

    fn may_go_on(&mut self) -> bool {
        self.grace = self.grace.saturating_sub(1);
        self.grace > 0 || !self.gives_up()
    }

    /// Whether the question has no time left, which then counts as a time-out.
    pub fn gives_up(&mut self) -> bool {
        let is_late = self.time_left().is_zero();
        self.timeouts += u64::from(is_late);
        is_late
    }

    fn presolve(&self, goal: Term, truth: bool, subject: Term) -> Search {
        if self.scratch.value(goal) == Some((!truth).into()) {
            return Search::Impossible;
        }
        presolve::search(&Problem::new(&self.scratch, goal, truth, subject))
    }

    fn with_z3(&mut self, goal: Term, truth: bool, subject: Term, at_most: Duration) -> Search {
        let time = at_most.min(self.query_time).min(self.time_left());
        if time.is_zero() {
            self.timeouts += 1;
            return Search::Open;
        }
        self.z3_calls += 1;
        let outcome = smt::search(&Problem::new(&self.scratch, goal, truth, subject), time);
        self.timeouts += u64::from(outcome == Search::Open);
        tracing::debug!(terms = self.scratch.len(), ?outcome, elapsed = ?self.elapsed(), "asked Z3");
        outcome
    }

    /// What the region says of the disjunction of `conditions`, which are among its members.
    pub fn examine(&mut self, graph: &Graph, region: &mut Region, conditions: &[Term], ask: Ask) -> Feasibility {
        let key = self.slice.cut(graph, &mut region.members, conditions);
        let cached = self.feasibility.get(&key).copied();
        let needs_z3 = |feasibility: Feasibility| match (feasibility.can_be_true, feasibility.can_be_false) {
            (Some(false), _) | (_, Some(false)) => false,
            (_, None) => ask != Ask::Nothing,
            (None, _) => matches!(ask, Ask::Briefly | Ask::Everything),
            _ => false,
        };
        if cached.is_some_and(|feasibility| !needs_z3(feasibility)) || !self.may_go_on() {
            return cached.unwrap_or_default();
        }
        if self.slice.copy(graph, &mut self.scratch).is_err() {
            return Feasibility { can_be_true: Some(false), can_be_false: Some(false) };
        }
        let copies = conditions.iter().map(|&condition| self.slice.copy_of(condition));
        let goal = copies.fold(Term::FALSE, |all, next| self.scratch.binary(Operator::Or, all, next));
        let mut feasibility = cached.unwrap_or_else(|| Feasibility {
            can_be_true: possible(self.presolve(goal, true, goal)),
            can_be_false: possible(self.presolve(goal, false, goal)),
        });
        let time = if ask == Ask::Briefly { self.query_time / BRIEF_SHARE } else { self.query_time };
        if ask != Ask::WhetherAlways && feasibility.can_be_true.is_none() && needs_z3(feasibility) {
            feasibility.can_be_true = possible(self.with_z3(goal, true, Term::TRUE, time));
        }
        if feasibility.can_be_false.is_none() && needs_z3(feasibility) {
            feasibility.can_be_false = possible(self.with_z3(goal, false, Term::TRUE, time));
        }
        if ask != Ask::Nothing && region.complete {
            match (feasibility.can_be_true, feasibility.can_be_false) {
                (Some(false), None) => {
                    feasibility.can_be_false = possible(self.with_z3(goal, false, Term::TRUE, MAX_CONSISTENCY_TIME))
                }
                (None, Some(false)) => {
                    feasibility.can_be_true = possible(self.with_z3(goal, true, Term::TRUE, MAX_CONSISTENCY_TIME))
                }
                _ => {}
            }
        }
        remember(&mut self.feasibility, key, feasibility);
        feasibility
    }

    /// Values of `subjects` that fit the region and `condition` together. All of those are among its members.
    pub fn example(
        &mut self,
        graph: &Graph,
        region: &mut Region,
        condition: Term,
        subjects: &[Term],
    ) -> Option<Vec<u128>> {
        self.slice.cut(graph, &mut region.members, &[condition]);
        self.slice.copy(graph, &mut self.scratch).ok()?;
        self.scratch.assume_in(self.slice.copy_of(condition), &Range::truth(true)).ok()?;
        self.any_value(Term::TRUE, Term::TRUE)?;
        let choose = |&subject: &Term| {
            let (width, subject) = (graph.width(subject), self.slice.copy_of(subject));
            let preferred = EASY_LIMITS.into_iter().filter(|&limit| limit <= mask(width)).find_map(|limit| {
                let limit = self.scratch.constant(width, limit);
                let is_easy = self.scratch.compare(Comparison::Ule, subject, limit);
                self.any_value(is_easy, subject)
            });
            let value = preferred.or_else(|| self.any_value(Term::TRUE, subject))?;
            self.scratch.assume_in(subject, &Range::single(width, value)).ok().map(|()| value)
        };
        subjects.iter().map(choose).collect()
    }

    fn any_value(&mut self, goal: Term, subject: Term) -> Option<u128> {
        match self.presolve(goal, true, subject).or(|| self.with_z3(goal, true, subject, Duration::MAX)) {
            Search::Found(value) => Some(value),
            Search::Impossible | Search::Open => None,
        }
    }

    /// The one value that the region allows for `term`, which is among its members.
    pub fn only_value(&mut self, graph: &Graph, region: &mut Region, term: Term) -> Option<u128> {
        let key = self.slice.cut(graph, &mut region.members, &[term]);
        if let Some(&known) = self.forced.get(&key) {
            return known;
        }
        self.slice.copy(graph, &mut self.scratch).ok()?;
        let subject = self.slice.copy_of(term);
        let search = |prover: &mut Self, goal, truth| {
            prover.presolve(goal, truth, subject).or(|| prover.with_z3(goal, truth, subject, Duration::MAX))
        };
        let only = match self.scratch.value(subject) {
            Some(value) => Some(value),
            None => {
                let Search::Found(value) = search(self, Term::TRUE, true) else { return None };
                let constant = self.scratch.constant(graph.width(term), value);
                let same = self.scratch.compare(Comparison::Eq, subject, constant);
                (!possible(search(self, same, false))?).then_some(value)
            }
        };
        remember(&mut self.forced, key, only);
        only
    }
}
