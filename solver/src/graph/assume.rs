//! Backward propagation: narrows the ranges of a condition's operands when it is assumed.
//!
//! Each step inward may say less than the assumption does. What is lost shows when the range is derived back from the
//! operands, and only then is the term kept as a constraint.

use super::{Graph, MAX_SCANNED_ENTRIES, Node, TableId, Term};
use crate::Contradiction;
use crate::operator::{Operator, Relation, mask, signed};
use crate::range::Range;

/// How many terms one assumption may be pushed through. This also bounds the recursion.
const MAX_STEPS: u32 = 64;

type Narrowed = Result<(), Contradiction>;

impl Graph {
    /// Adds to the path that `term` lies in `wanted`.
    pub fn assume_in(&mut self, term: Term, wanted: &Range) -> Narrowed {
        let mut narrowing = Narrowing { graph: self, steps: MAX_STEPS };
        // Half of all conditions are negations, which lose nothing on the way in.
        if let (Node::Not(inner), 1, Some(truth)) = (narrowing.graph.node(term), wanted.width, wanted.value())
            && !narrowing.graph.is_pinned(term)
        {
            narrowing.narrow(inner, &Range::truth(truth == 0))?;
            self.set_range(term, wanted);
            return Ok(());
        }
        narrowing.narrow(term, wanted)
    }

    /// Drops the constraint on `term` if its operands' ranges now imply it. False if they contradict it.
    pub fn review_constraint(&mut self, term: Term) -> bool {
        self.node(term).operands().for_each(|operand| self.refresh(operand));
        let derived = self.derived(term);
        let Some(range) = derived.meet(&self.range(term)) else { return false };
        self.set_range(term, &range);
        self.slots[term.index()].constraint = range != derived;
        true
    }
}

struct Narrowing<'a> {
    graph: &'a mut Graph,
    steps: u32,
}

impl Narrowing<'_> {
    fn narrow(&mut self, term: Term, wanted: &Range) -> Narrowed {
        let old = self.graph.range(term);
        let mut new = old.meet(wanted).ok_or(Contradiction)?;
        if new == old {
            return Ok(());
        }
        self.graph.fresh_from = self.graph.len();
        let node = self.graph.node(term);
        if !matches!(node, Node::Unknown) {
            if self.steps > 0 && !node.operands().any(|operand| self.graph.is_wide(operand)) {
                self.steps -= 1;
                self.push_inward(node, &new)?;
            }
            let derived = self.graph.derived(term);
            new = new.meet(&derived).ok_or(Contradiction)?;
            if new != derived && !std::mem::replace(&mut self.graph.slots[term.index()].constraint, true) {
                self.graph.constraints.push(term);
            }
        }
        self.graph.set_range(term, &new);
        Ok(())
    }

    /// Narrows `term` to what `preimage` gives for each piece of `result`.
    fn narrow_by_pieces(
        &mut self,
        term: Term,
        result: &Range,
        preimage: impl Fn(u128, u128) -> Option<Range>,
    ) -> Narrowed {
        let old = self.graph.range(term);
        let parts = result.pieces().filter_map(|(low, high)| preimage(low, high)?.meet(&old));
        let wanted = parts.reduce(|a, b| a.join(&b)).ok_or(Contradiction)?;
        self.narrow(term, &wanted)
    }

    fn push_inward(&mut self, node: Node, result: &Range) -> Narrowed {
        match node {
            Node::Constant | Node::Unknown => Ok(()),
            Node::Not(a) => self.narrow(a, &result.not()),
            Node::Binary(operator, a, b) => self.push_through_binary(operator, a, b, result),
            Node::Compare(relation, a, b) => self.push_through_comparison(relation, a, b, result.umin == 1),
            Node::ZeroExtend(a) | Node::SignExtend(a) => {
                let width = self.graph.width(a);
                self.narrow_by_pieces(a, result, |low, high| Some(Range::unsigned(width, low, high)))
            }
            Node::Extract(a, low) => {
                // The bits above those taken must be known for the taken ones to bound the whole.
                let (whole, top) = (self.graph.range(a), low + result.width);
                let above = whole.umin & !mask(top);
                if above != whole.umax & !mask(top) {
                    return Ok(());
                }
                self.narrow_by_pieces(a, result, |first, last| {
                    Some(Range::unsigned(whole.width, above | first << low, above | last << low | mask(low)))
                })
            }
            Node::Concat(high, low) => {
                let split = self.graph.width(low);
                self.narrow(high, &result.extract(split, result.width - split))?;
                self.narrow(low, &result.extract(0, split))
            }
            Node::Choose(condition, a, b) => {
                for (side, taken) in [(a, true), (b, false)] {
                    if self.graph.range(side).meet(result).is_none() {
                        self.narrow(condition, &Range::truth(!taken))?;
                    }
                }
                match self.graph.value(condition) {
                    Some(taken) => self.narrow(if taken == 1 { a } else { b }, result),
                    None => Ok(()),
                }
            }
            Node::Lookup(table, index) => self.push_through_lookup(table, index, result),
        }
    }

    fn push_through_binary(&mut self, operator: Operator, a: Term, b: Term, result: &Range) -> Narrowed {
        let (left, right, width) = (self.graph.range(a), self.graph.range(b), result.width);
        let piece = |low, high| Range::unsigned(width, low, high);
        match (operator, left.value(), right.value()) {
            (Operator::Add, _, Some(_)) => {
                self.narrow_by_pieces(a, result, |low, high| Some(piece(low, high).binary(Operator::Sub, &right)))
            }
            (Operator::Add, Some(_), _) => {
                self.narrow_by_pieces(b, result, |low, high| Some(piece(low, high).binary(Operator::Sub, &left)))
            }
            (Operator::Sub, _, Some(_)) => self.narrow(a, &result.binary(Operator::Add, &right)),
            (Operator::Sub, Some(_), _) => self.narrow(b, &left.binary(Operator::Sub, result)),
            (Operator::Xor, _, Some(_)) if result.value().is_some() => self.narrow(a, &result.binary(operator, &right)),
            (Operator::Xor, Some(_), _) if result.value().is_some() => self.narrow(b, &result.binary(operator, &left)),
            (Operator::Mul, _, Some(factor @ 1..)) if left.umax <= mask(width) / factor => {
                self.narrow_by_pieces(a, result, |low, high| {
                    let (low, high) = (low.div_ceil(factor), high / factor);
                    (low <= high).then(|| piece(low, high))
                })
            }
            (Operator::UDiv, _, Some(divisor @ 1..)) => self.narrow_by_pieces(a, result, |low, high| {
                let high = high.saturating_mul(divisor).saturating_add(divisor - 1).min(mask(width));
                low.checked_mul(divisor).filter(|&low| low <= high).map(|low| piece(low, high))
            }),
            (Operator::And | Operator::Or, left, right) => {
                let neutral = Some(if operator == Operator::And { mask(width) } else { 0 });
                if result.value() == neutral || right == neutral {
                    self.narrow(a, result)?;
                }
                if result.value() == neutral || left == neutral {
                    self.narrow(b, result)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn push_through_comparison(&mut self, relation: Relation, a: Term, b: Term, holds: bool) -> Narrowed {
        let (left, right) = (self.graph.range(a), self.graph.range(b));
        if relation == Relation::Equal {
            if holds {
                self.narrow(a, &right)?;
                return self.narrow(b, &left);
            }
            return match (left.value(), right.value()) {
                (_, Some(value)) => self.narrow(a, &left.without(value).ok_or(Contradiction)?),
                (Some(value), _) => self.narrow(b, &right.without(value).ok_or(Contradiction)?),
                _ => Ok(()),
            };
        }
        if left.decide(relation, &right) == Some(!holds) {
            return Err(Contradiction);
        }
        // Now `small + gap <= large`, and the check above shows that the new ends do not overflow.
        let ((small, low), (large, high)) = if holds { ((a, left), (b, right)) } else { ((b, right), (a, left)) };
        let width = low.width;
        let (at_most, at_least) = if relation == Relation::Below {
            let gap = u128::from(holds);
            (Range::unsigned(width, 0, high.umax - gap), Range::unsigned(width, low.umin + gap, mask(width)))
        } else {
            let (gap, most) = (i128::from(holds), signed(width, mask(width) >> 1));
            (Range::signed(width, !most, high.smax - gap), Range::signed(width, low.smin + gap, most))
        };
        self.narrow(small, &at_most)?;
        self.narrow(large, &at_least)
    }

    fn push_through_lookup(&mut self, table: TableId, index: Term, result: &Range) -> Narrowed {
        let (table, old) = (self.graph.tables.get(table), self.graph.range(index));
        if old.umax - old.umin >= MAX_SCANNED_ENTRIES as u128 || old.umax >= table.entries.len() as u128 {
            return Ok(());
        }
        // Testing the unsigned ends alone lets in more indexes, never fewer.
        let entries = &table.entries[old.umin as usize..=old.umax as usize];
        let fits = |&entry: &u64| (result.umin..=result.umax).contains(&entry.into());
        let (first, last) = entries.iter().position(fits).zip(entries.iter().rposition(fits)).ok_or(Contradiction)?;
        self.narrow(index, &Range::unsigned(old.width, old.umin + first as u128, old.umin + last as u128))
    }
}
