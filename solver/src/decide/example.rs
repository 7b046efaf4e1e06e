//! Finds a model: values that satisfy both the path condition and a given condition.

use rustc_hash::FxHashSet;

use super::Decider;
use crate::graph::{Graph, Term};

/// How many terms below a subject are searched for one that it shares with the condition.
const MAX_VISITED_TERMS: usize = 4096;
/// How many terms get a value. Each may cost a few calls of Z3.
const MAX_SUBJECTS: usize = 64;

impl Decider {
    pub fn example(&mut self, graph: &mut Graph, condition: Term, subjects: &[Term]) -> Option<Vec<Option<u128>>> {
        let all = Vec::from_iter([condition].into_iter().chain(subjects.iter().copied()));
        self.index.prepare(graph, &all).ok()?;
        if graph.value(condition) == Some(0) {
            return None;
        }
        let around = FxHashSet::from_iter(self.index.neighbourhood(graph, &[condition], self.sizes.medium).members);
        let is_wanted = |term: Term| !graph.is_wide(term) && !graph.is_pinned(term) && touches(graph, term, &around);
        let wanted = Vec::from_iter(subjects.iter().copied().filter(|&term| is_wanted(term)).take(MAX_SUBJECTS));
        let seeds = Vec::from_iter([condition].into_iter().chain(wanted.iter().copied()));
        let mut region = self.index.neighbourhood(graph, &seeds, self.sizes.medium);
        if !region.complete {
            return None;
        }
        self.prover.begin(self.limits.run.saturating_sub(self.spent), self.limits.query);
        let values = self.prover.example(graph, &mut region, condition, &wanted);
        self.spent += self.prover.elapsed();
        let values = values?;
        Some(subjects.iter().map(|term| wanted.iter().position(|it| it == term).map(|index| values[index])).collect())
    }
}

/// Whether the term, or an open one below it, is among `others`.
fn touches(graph: &Graph, term: Term, others: &FxHashSet<Term>) -> bool {
    let (mut pending, mut seen) = (vec![term], FxHashSet::default());
    while let Some(term) = pending.pop().filter(|_| seen.len() < MAX_VISITED_TERMS) {
        if others.contains(&term) {
            return true;
        }
        pending.extend(graph.node(term).operands().filter(|&it| !graph.is_pinned(it) && seen.insert(it)));
    }
    false
}
