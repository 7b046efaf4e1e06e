//! Rules out comparisons of sums, such as two counts over the same bytes, on which Z3 tries every combination.
//!
//! The difference of the two sides is multiplied out as far as nothing can wrap. Summands that depend on the same small
//! unknown are bounded together, by trying its values, and any other by its range.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::evaluate::ModelEvaluator;
use super::trial::MAX_ENUMERATED_VALUES;
use super::univariate::UnivariateParts;
use super::{Problem, Search};
use crate::graph::{Graph, Node, Term};
use crate::operator::{Operator, Relation, signed};
use crate::range::Range;

/// How many comparisons of one goal are tried.
const MAX_COMPARISONS: u32 = 8;
/// How many `and`, `or` and `not` are looked through.
const MAX_CONNECTIVES: u32 = 64;

/// A term, and whether it is read as signed.
type Interpreted = (Term, bool);
/// A reading and its factor.
type Summand = (Interpreted, i128);

/// Can only refute the goal. It never finds a model.
pub(crate) fn search(problem: &Problem<'_>, evaluator: &mut ModelEvaluator<'_>) -> Search {
    let univariate = UnivariateParts::new(problem);
    let mut sums = Sums { graph: problem.graph, univariate, evaluator, comparisons: 0, connectives: 0 };
    let (goal, truth) = problem.goal;
    if sums.rules_out(goal, truth) { Search::Impossible } else { Search::Open }
}

struct Sums<'a, 'b> {
    graph: &'a Graph,
    univariate: UnivariateParts,
    evaluator: &'a mut ModelEvaluator<'b>,
    comparisons: u32,
    connectives: u32,
}

impl Sums<'_, '_> {
    fn rules_out(&mut self, condition: Term, truth: bool) -> bool {
        self.connectives += 1;
        if self.connectives > MAX_CONNECTIVES || self.comparisons == MAX_COMPARISONS {
            return false;
        }
        match self.graph.node(condition) {
            Node::Not(a) => self.rules_out(a, !truth),
            Node::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                if (operator == Operator::And) == truth {
                    self.rules_out(a, truth) || self.rules_out(b, truth)
                } else {
                    self.rules_out(a, truth) && self.rules_out(b, truth)
                }
            }
            Node::Compare(relation, a, b) if !self.graph.is_wide(a) => {
                self.comparisons += 1;
                self.difference(a, b, relation != Relation::Below).is_some_and(|(low, high)| match (relation, truth) {
                    (Relation::Equal, true) => low > 0 || high < 0,
                    (Relation::Equal, false) => low == 0 && high == 0,
                    (_, true) => low >= 0,
                    (_, false) => high < 0,
                })
            }
            _ => false,
        }
    }

    /// Bounds `a - b` as integers.
    fn difference(&mut self, a: Term, b: Term, as_signed: bool) -> Option<(i128, i128)> {
        let (mut pending, mut loose) = (BTreeMap::new(), Vec::new());
        let mut by_unknown: FxHashMap<Term, Vec<Summand>> = FxHashMap::default();
        self.add(&mut pending, ((a, as_signed), 1))?;
        self.add(&mut pending, ((b, as_signed), -1))?;
        // Newest first, so that each term has its whole factor when its turn comes.
        while let Some((reading, factor)) = pending.pop_last() {
            if let Some(parts) = self.multiply_out(reading) {
                for (part, inner) in parts {
                    self.add(&mut pending, (part, factor.checked_mul(inner)?))?;
                }
            } else if let Some(unknown) = self.univariate.of(reading.0).filter(|&unknown| self.is_small(unknown)) {
                by_unknown.entry(unknown).or_default().push((reading, factor));
            } else {
                loose.push(scale(self.ends(reading)?, factor));
            }
        }
        let together = by_unknown.iter().map(|(&unknown, summands)| self.bound_together(unknown, summands));
        loose.into_iter().chain(together).try_fold((0, 0), |total, next| plus(total, next?))
    }

    fn add(&self, pending: &mut BTreeMap<Interpreted, i128>, ((term, as_signed), factor): Summand) -> Option<()> {
        let total = pending.entry((term, as_signed && self.graph.range(term).smin < 0)).or_default();
        *total = total.checked_add(factor)?;
        Some(())
    }

    fn is_small(&self, unknown: Term) -> bool {
        self.evaluator.usable && self.graph.range(unknown).count() <= MAX_ENUMERATED_VALUES
    }

    fn ends(&self, (term, as_signed): Interpreted) -> Option<(i128, i128)> {
        self.graph.range(term).ends(as_signed)
    }

    /// Summands that add up to exactly this reading.
    fn multiply_out(&self, (term, as_signed): Interpreted) -> Option<Vec<Summand>> {
        let graph = self.graph;
        let nearest = |term| {
            (term, graph.range(term).smin < 0 && (as_signed || graph.is_pinned(term) || self.is_narrower_signed(term)))
        };
        let parts = match graph.node(term) {
            Node::ZeroExtend(a) => vec![((a, false), 1)],
            Node::SignExtend(a) => vec![((a, true), 1)],
            Node::Binary(Operator::Add, a, b) => vec![(nearest(a), 1), (nearest(b), 1)],
            Node::Binary(Operator::Sub, a, b) => vec![(nearest(a), 1), (nearest(b), -1)],
            Node::Binary(Operator::Mul, a, b) => vec![(nearest(a), signed(graph.width(b), graph.value(b)?))],
            _ => return None,
        };
        // The sum is congruent to the term, so the two are equal if the sum stays among the values of this reading.
        let (low, high) =
            parts.iter().try_fold((0, 0), |total, &(part, factor)| plus(total, scale(self.ends(part)?, factor)?))?;
        let all = Range::full(graph.width(term));
        let fits = if as_signed { all.smin <= low && high <= all.smax } else { low >= 0 && high as u128 <= all.umax };
        fits.then_some(parts)
    }

    fn is_narrower_signed(&self, term: Term) -> bool {
        let range = self.graph.range(term);
        range.smax.abs_diff(range.smin) < range.umax - range.umin
    }

    fn bound_together(&mut self, unknown: Term, summands: &[Summand]) -> Option<(i128, i128)> {
        let (mut low, mut high) = (i128::MAX, i128::MIN);
        for value in self.graph.range(unknown).members() {
            if !self.univariate.parts[&unknown].admits(self.evaluator, unknown, value) {
                continue;
            }
            let total = summands.iter().try_fold(0i128, |total, &((term, as_signed), factor)| {
                let (value, _) = Range::single(self.graph.width(term), self.evaluator.get(term)).ends(as_signed)?;
                total.checked_add(value.checked_mul(factor)?)
            })?;
            (low, high) = (low.min(total), high.max(total));
        }
        (low <= high).then_some((low, high))
    }
}

fn scale((low, high): (i128, i128), factor: i128) -> Option<(i128, i128)> {
    let (a, b) = (low.checked_mul(factor)?, high.checked_mul(factor)?);
    Some((a.min(b), a.max(b)))
}

fn plus(a: (i128, i128), b: (i128, i128)) -> Option<(i128, i128)> {
    Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?))
}
