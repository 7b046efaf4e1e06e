//! Reasons about order and equality.
//!
//! Each compared term becomes an integer variable, and each other condition a variable of 0 or 1. That forgets how
//! compound terms are made, so it allows more than the problem does: "impossible" is a proof, and values that are found
//! count only if evaluation bears them out. They always do for comparisons of one signedness between unknowns.

use super::bounds::{Formula, FormulaId, System, Variable, ZERO};
use super::evaluate::ModelEvaluator;
use super::{Problem, Search};
use crate::graph::{Graph, Node, Term};
use crate::operator::{Operator, Relation, mask, signed};
use crate::range::Range;

/// Larger numbers are left out, so that sums of a few cannot overflow.
const MAX_MAGNITUDE: u128 = 1 << 120;
/// How many extensions and added constants are seen through.
const MAX_LAYERS: u32 = 6;

/// A variable plus a constant.
type Sum = (Variable, i128);
/// The formulas for a condition being false and true.
type Sides = [FormulaId; 2];

pub(crate) fn search(problem: &Problem<'_>, evaluator: &mut ModelEvaluator<'_>) -> Search {
    let graph = problem.graph;
    let mut translation = Translation {
        graph,
        system: System::new(problem.terms.len() * 2),
        variables: vec![[ZERO; 2]; graph.len()],
        conditions: vec![[0; 2]; graph.len()],
        prefers_signed: problem.terms.iter().any(|&term| matches!(graph.node(term), Node::Compare(Relation::Less, ..))),
    };
    for &term in problem.terms.iter().filter(|&&term| graph.width(term) == 1) {
        translation.conditions[term.index()] = translation.condition(term);
    }
    let demands = problem.demands.iter().filter_map(|(term, range)| translation.demand(*term, range)).collect();
    match translation.system.solve(demands) {
        Err(_) => Search::Open,
        Ok(false) => Search::Impossible,
        Ok(true) => {
            for unknown in evaluator.unknowns.clone() {
                if let Some(variable) = translation.variables[unknown.index()].into_iter().find(|&found| found != ZERO)
                {
                    evaluator.set(unknown, translation.system.value(variable) as u128 & mask(graph.width(unknown)));
                }
            }
            evaluator.check().map_or(Search::Open, Search::Found)
        }
    }
}

struct Translation<'a> {
    graph: &'a Graph,
    system: System,
    /// By term, its unsigned and its signed reading; `ZERO` where there is none yet.
    variables: Vec<[Variable; 2]>,
    conditions: Vec<Sides>,
    /// The reading for equalities and ranges, which have none of their own.
    prefers_signed: bool,
}

fn ends(range: &Range, as_signed: bool) -> Option<(i128, i128)> {
    range.ends(as_signed).filter(|(low, high)| low.unsigned_abs().max(high.unsigned_abs()) <= MAX_MAGNITUDE)
}

impl Translation<'_> {
    fn variable(&mut self, term: Term, as_signed: bool, (low, high): (i128, i128)) -> Variable {
        let variable = &mut self.variables[term.index()][usize::from(as_signed && low < 0)];
        if *variable == ZERO {
            *variable = self.system.variable(low, high);
        }
        *variable
    }

    fn sum(&mut self, term: Term, as_signed: bool, layers: u32) -> Option<Sum> {
        let graph = self.graph;
        if graph.is_wide(term) {
            return None;
        }
        let own = ends(&graph.range(term), as_signed)?;
        match graph.node(term) {
            Node::Constant => return Some((ZERO, own.0)),
            _ if layers == 0 => {}
            Node::ZeroExtend(a) => return self.sum(a, false, layers - 1),
            Node::SignExtend(a) if as_signed => return self.sum(a, true, layers - 1),
            Node::Binary(Operator::Add, a, b) if graph.is_pinned(b) => {
                let (offset, _) = ends(&graph.range(b), true)?;
                let all = Range::full(graph.width(term));
                let fits = |end: i128| {
                    if as_signed { (all.smin..=all.smax).contains(&end) } else { end >= 0 && end as u128 <= all.umax }
                };
                if ends(&graph.range(a), as_signed).is_some_and(|(low, high)| fits(low + offset) && fits(high + offset))
                {
                    return self.sum(a, as_signed, layers - 1).map(|(variable, inner)| (variable, inner + offset));
                }
            }
            _ => {}
        }
        Some((self.variable(term, as_signed, own), 0))
    }

    fn less(&mut self, (a, a_offset): Sum, (b, b_offset): Sum) -> Sides {
        let gap = a_offset - b_offset;
        [Formula::Bound { small: b, gap: -gap, large: a }, Formula::Bound { small: a, gap: gap + 1, large: b }]
            .map(|formula| self.system.formula(formula))
    }

    fn both(&mut self, a: Sides, b: Sides) -> Sides {
        [Formula::Either(a[0], b[0]), Formula::Both(a[1], b[1])].map(|formula| self.system.formula(formula))
    }

    fn either(&mut self, a: Sides, b: Sides) -> Sides {
        negate(self.both(negate(a), negate(b)))
    }

    fn choose(&mut self, condition: Sides, a: Sides, b: Sides) -> Sides {
        let (taken, other) = (self.both(condition, a), self.both(negate(condition), b));
        self.either(taken, other)
    }

    fn comparison(&mut self, relation: Relation, a: Term, b: Term) -> Option<Sides> {
        let as_signed = relation == Relation::Less || relation == Relation::Equal && self.prefers_signed;
        let (a, b) = (self.sum(a, as_signed, MAX_LAYERS)?, self.sum(b, as_signed, MAX_LAYERS)?);
        let less = self.less(a, b);
        if relation != Relation::Equal {
            return Some(less);
        }
        let greater = self.less(b, a);
        Some(negate(self.either(less, greater)))
    }

    fn condition(&mut self, term: Term) -> Sides {
        let of = |operand: Term| self.conditions[operand.index()];
        let sides = match self.graph.node(term) {
            Node::Constant => Some(self.less((ZERO, 0), (ZERO, (term == Term::TRUE).into()))),
            Node::Not(a) => Some(negate(of(a))),
            Node::Binary(Operator::And, a, b) => Some(self.both(of(a), of(b))),
            Node::Binary(Operator::Or, a, b) => Some(self.either(of(a), of(b))),
            Node::Binary(Operator::Xor, a, b) => Some(self.choose(of(a), negate(of(b)), of(b))),
            Node::Choose(condition, a, b) => Some(self.choose(of(condition), of(a), of(b))),
            Node::Compare(relation, a, b) => self.comparison(relation, a, b),
            _ => None,
        };
        sides.unwrap_or_else(|| {
            let bit = self.variable(term, false, (0, 1));
            self.less((ZERO, 0), (bit, 0))
        })
    }

    /// `None` if the demand is left out, or a variable's own interval says it all.
    fn demand(&mut self, term: Term, range: &Range) -> Option<FormulaId> {
        if range.width == 1 {
            return Some(self.conditions[term.index()][range.value()? as usize]);
        }
        let as_signed = self.prefers_signed;
        let (low, high) = ends(range, as_signed)?;
        let sum = self.sum(term, as_signed, MAX_LAYERS)?;
        // A range in two pieces has a gap between them, which may be empty.
        let (before, after) = if as_signed {
            (signed(range.width, range.umax), range.umin as i128)
        } else {
            (range.smax, (range.smin as u128 & mask(range.width)) as i128)
        };
        let has_gap = range.smin < 0 && range.smax >= 0 && before + 1 < after;
        if !has_gap && self.graph.node(term) == Node::Unknown {
            return None;
        }
        let (under, over) = (self.less(sum, (ZERO, low)), self.less((ZERO, high), sum));
        let mut outside = self.either(under, over);
        if has_gap {
            let (past, short) = (self.less((ZERO, before), sum), self.less(sum, (ZERO, after)));
            let in_gap = self.both(past, short);
            outside = self.either(outside, in_gap);
        }
        Some(outside[0])
    }
}

fn negate([no, yes]: Sides) -> Sides {
    [yes, no]
}
