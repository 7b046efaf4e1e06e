//! Whether any of many conditions is true.
//!
//! Components share no unknown, so the whole is always true just if some component is, and never true just if none
//! ever is. Several components taken together are a component too, which is how many hard ones share a call of Z3.

use std::ops::ControlFlow::{self, Break, Continue};

use rustc_hash::FxHashSet;

use super::index::{Index, Region};
use super::prover::{Ask, Feasibility, Prover};
use super::{Answer, Sizes};
use crate::graph::{Graph, Node, Term};
use crate::operator::Operator;

/// After this many calls of Z3, what is still hard is gathered into batches.
const MAX_SEPARATE_CALLS: u64 = 16;
/// How many conditions of huge components go into one batch.
const MAX_BATCH: usize = 64;
/// How many batches from huge components may come out unsettled before the rest are left untried.
const MAX_UNSETTLED_BATCHES: u32 = 3;

/// Flattens the disjunction of `conditions` into its open disjuncts. `None` if one is already known to be true.
pub(super) fn disjuncts(graph: &mut Graph, conditions: &[Term]) -> Option<Vec<Term>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<Term> = conditions.iter().rev().copied().collect();
    while let Some(condition) = pending.pop() {
        match graph.value(condition) {
            Some(0) => continue,
            Some(_) => return None,
            None if !seen.insert(condition) => continue,
            None => {}
        }
        match graph.node(condition) {
            Node::Binary(Operator::Or, a, b) => pending.extend([b, a]),
            Node::Not(inner) if let Node::Binary(Operator::And, a, b) = graph.node(inner) => {
                pending.extend([graph.not(b), graph.not(a)]);
            }
            _ => found.push(condition),
        }
    }
    Some(found)
}

/// The state of one question.
pub(super) struct Question<'a> {
    graph: &'a Graph,
    sizes: Sizes,
    index: &'a mut Index,
    prover: &'a mut Prover,
    last_separate_call: u64,
    /// Whether some component examined so far is satisfiable.
    sometimes: bool,
    undecided: bool,
}

/// Conditions that make up whole components, and how many terms those have.
#[derive(Default)]
struct Group {
    conditions: Vec<Term>,
    size: usize,
}

impl<'a> Question<'a> {
    pub fn new(graph: &'a Graph, sizes: Sizes, index: &'a mut Index, prover: &'a mut Prover) -> Self {
        let last_separate_call = prover.z3_calls + MAX_SEPARATE_CALLS;
        Self { graph, sizes, index, prover, last_separate_call, sometimes: false, undecided: false }
    }

    /// Answers the question, or gives `None` if time runs out. The index must have been prepared for `conditions`.
    pub fn answer(mut self, conditions: &[Term]) -> Option<Answer> {
        match self.work(conditions) {
            Break(answer) => Some(answer),
            Continue(()) if self.undecided => None,
            Continue(()) => Some(if self.sometimes { Answer::Sometimes } else { Answer::Never }),
        }
    }

    fn work(&mut self, conditions: &[Term]) -> ControlFlow<Answer> {
        let graph = self.graph;
        if conditions.iter().any(|&condition| graph.value(condition) == Some(1)) {
            return Break(Answer::Always);
        }
        let asked: FxHashSet<Term> = conditions.iter().copied().collect();
        let (mut hard, mut huge) = (Vec::new(), Vec::new());
        for &seed in conditions {
            if graph.is_pinned(seed) || self.index.has_reached(seed) {
                continue;
            }
            let mut region = self.index.component(graph, seed, self.sizes.medium);
            let is_asked = |&term: &Term| graph.width(term) == 1 && !graph.is_pinned(term) && asked.contains(&term);
            let conditions: Vec<Term> = region.members.iter().copied().filter(is_asked).collect();
            if !region.complete {
                huge.extend(conditions);
                continue;
            }
            let size = region.members.len();
            let ask = if size <= self.sizes.small { self.separately() } else { Ask::Nothing };
            let feasibility = self.examine(&mut region, &conditions, ask)?;
            if !self.record(feasibility) {
                if ask == Ask::Nothing {
                    hard.push(Group { conditions, size });
                } else {
                    self.undecided = true;
                }
            }
        }
        self.hard_components(hard)?;
        self.huge_components(huge)
    }

    fn in_full(&self) -> Ask {
        if self.sometimes { Ask::WhetherAlways } else { Ask::Everything }
    }

    fn separately(&self) -> Ask {
        if self.prover.z3_calls < self.last_separate_call { self.in_full() } else { Ask::Nothing }
    }

    /// Breaks if the region alone answers the question.
    fn examine(&mut self, region: &mut Region, conditions: &[Term], ask: Ask) -> ControlFlow<Answer, Feasibility> {
        let feasibility = self.prover.examine(self.graph, region, conditions, ask);
        match (feasibility.can_be_true, feasibility.can_be_false) {
            (Some(false), Some(false)) => Break(Answer::Contradiction),
            (_, Some(false)) => Break(Answer::Always),
            _ => Continue(feasibility),
        }
    }

    fn examine_near(&mut self, conditions: &[Term], limit: usize, ask: Ask) -> ControlFlow<Answer, Feasibility> {
        let mut region = self.index.neighbourhood(self.graph, conditions, limit);
        self.examine(&mut region, conditions, ask)
    }

    /// Notes what is known of a component. Returns whether that is all that the answer needs of it.
    fn record(&mut self, feasibility: Feasibility) -> bool {
        self.sometimes |= feasibility.can_be_true == Some(true);
        feasibility.can_be_true == Some(false) || self.sometimes && feasibility.can_be_false == Some(true)
    }

    /// Drops the conditions that the constraints closest to each rule out.
    fn sift(&mut self, conditions: Vec<Term>) -> ControlFlow<Answer, Vec<Term>> {
        let mut left = Vec::new();
        for condition in conditions {
            let ask = if self.separately() == Ask::Nothing { Ask::Nothing } else { Ask::Briefly };
            if self.examine_near(&[condition], self.sizes.closest, Ask::Nothing)?.can_be_true != Some(false)
                && self.examine_near(&[condition], self.sizes.close, ask)?.can_be_true != Some(false)
            {
                left.push(condition);
            }
        }
        Continue(left)
    }

    fn hard_components(&mut self, groups: Vec<Group>) -> ControlFlow<Answer> {
        let mut batch = Group::default();
        let count = groups.len();
        for (position, group) in groups.into_iter().enumerate() {
            batch.conditions.extend(if group.size > self.sizes.small {
                self.sift(group.conditions)?
            } else {
                group.conditions
            });
            batch.size += group.size;
            if (batch.size >= self.sizes.small || position + 1 == count) && !batch.conditions.is_empty() {
                let Group { conditions, size } = std::mem::take(&mut batch);
                if size > 2 * self.sizes.small
                    && self.examine_near(&conditions, self.sizes.small, self.in_full())?.can_be_true == Some(false)
                {
                    continue;
                }
                let feasibility = self.examine_near(&conditions, size + self.sizes.medium, self.in_full())?;
                self.undecided |= !self.record(feasibility);
            }
        }
        Continue(())
    }

    /// For components too large to slice whole. Only the constraints near each condition are used, so `Sometimes` means
    /// no more than that those do not decide it.
    fn huge_components(&mut self, mut conditions: Vec<Term>) -> ControlFlow<Answer> {
        conditions.sort_unstable();
        let mut unsettled = 0;
        for batch in self.sift(conditions)?.chunks(MAX_BATCH) {
            let mut feasibility =
                self.examine_near(batch, self.sizes.small + batch.len() * self.sizes.close, self.in_full())?;
            if feasibility.can_be_true != Some(false) {
                let wider = self.examine_near(batch, self.sizes.medium, Ask::Nothing)?;
                feasibility = if wider.can_be_true == Some(false) { wider } else { feasibility };
            }
            self.undecided |= !self.record(feasibility);
            unsettled += u32::from(feasibility.can_be_true != Some(false));
            if unsettled == MAX_UNSETTLED_BATCHES {
                break;
            }
        }
        Continue(())
    }
}
