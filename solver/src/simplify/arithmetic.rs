//! Rules for arithmetic, masks and shifts.

use crate::graph::{EntryMap, Graph, Node, Term};
use crate::operator::Operator::{self, AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
use crate::operator::mask;

/// How far down to look for low bits that are zero.
const MAX_ALIGNMENT_DEPTH: u32 = 3;

impl Graph {
    pub(super) fn rewrite_binary(&mut self, operator: Operator, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if self.is_wide(a) {
            return None;
        }
        match (operator, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => Some(self.constant(width, operator.apply(width, a, b))),
            (Add | Sub, ..) if width == 1 => Some(self.binary(Xor, a, b)),
            (Mul, ..) if width == 1 => Some(self.binary(And, a, b)),
            (SDiv | SRem, ..) if self.range(a).smin >= 0 && self.range(b).smin > 0 => {
                Some(self.binary(if operator == SDiv { UDiv } else { URem }, a, b))
            }
            (_, _, Some(constant)) => self
                .map_choice(a, |graph, side| graph.binary(operator, side, b))
                .or_else(|| self.rewrite_with_constant(operator, a, constant)),
            (_, Some(_), _) => self.map_choice(b, |graph, side| graph.binary(operator, a, side)),
            _ => self.rewrite_pair(operator, a, b),
        }
    }

    fn rewrite_with_constant(&mut self, operator: Operator, a: Term, constant: u128) -> Option<Term> {
        let width = self.width(a);
        match (operator, constant) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) => Some(a),
            (Sub, _) => Some(self.binary_with(Add, a, constant.wrapping_neg())),
            (Shl | LShr, _) if constant >= width.into() => Some(self.constant(width, 0)),
            (Shl, _) => Some(self.binary_with(Mul, a, 1 << constant)),
            (LShr | AShr, _) => {
                let low = constant.min(u128::from(width) - 1) as u32;
                let kept = self.extract(a, low, width - low);
                Some(self.extend(kept, width, operator == AShr))
            }
            (UDiv, _) if constant.is_power_of_two() => Some(self.binary_with(LShr, a, constant.ilog2().into())),
            (URem, _) if constant.is_power_of_two() => Some(self.binary_with(And, a, constant - 1)),
            (URem, _) if self.range(a).umax < constant => Some(a),
            (Xor, _) if constant == mask(width) => Some(self.not(a)),
            (And, _) => self.rewrite_mask(a, constant).or_else(|| self.gather(operator, a, constant)),
            (Add | Mul | Or | Xor, _) => self.gather(operator, a, constant),
            _ => None,
        }
    }

    /// Reassociates `a OP constant` to fold it with a constant inside `a`, or pushes it inside an extension.
    fn gather(&mut self, operator: Operator, a: Term, constant: u128) -> Option<Term> {
        let width = self.width(a);
        match self.node(a) {
            Node::Binary(inner, x, y) if inner == operator => {
                let gathered = operator.apply(width, self.value(y)?, constant);
                Some(self.binary_with(operator, x, gathered))
            }
            Node::Binary(Sub, x, y) if operator == Add => {
                let gathered = self.constant(width, self.value(x)?.wrapping_add(constant));
                Some(self.binary(Sub, gathered, y))
            }
            Node::ZeroExtend(x)
                if operator == And || matches!(operator, Or | Xor) && constant <= mask(self.width(x)) =>
            {
                let narrow = self.binary_with(operator, x, constant);
                Some(self.extend(narrow, width, false))
            }
            Node::SignExtend(x) if operator == And && constant <= mask(self.width(x)) => {
                let narrow = self.binary_with(And, x, constant);
                Some(self.extend(narrow, width, false))
            }
            _ => None,
        }
    }

    fn rewrite_mask(&mut self, a: Term, bits: u128) -> Option<Term> {
        let (width, possible) = (self.width(a), self.possible_bits(a));
        if possible & bits == 0 {
            return Some(self.constant(width, 0));
        }
        if possible & !bits == 0 {
            return Some(a);
        }
        if let Node::Lookup(table, index) = self.node(a)
            && let Some(masked) = self.tables.derive(table, EntryMap::Mask(bits))
        {
            return Some(self.lookup(masked, index));
        }
        if bits & bits.wrapping_add(1) == 0 && !matches!(self.node(a), Node::ZeroExtend(_)) {
            let kept = self.extract(a, 0, bits.count_ones());
            return Some(self.extend(kept, width, false));
        }
        // Rounding an aligned address plus an offset: the low bits are the offset's alone.
        let (base, offset) = self.split_offset(a);
        (offset != 0 && mask(width) & !bits <= mask(self.low_zeros(base)))
            .then(|| self.binary_with(Add, base, offset & bits))
    }

    fn rewrite_pair(&mut self, operator: Operator, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        match (operator, self.node(a), self.node(b)) {
            (And | Or, ..) if a == b => Some(a),
            (Xor, ..) if a == b => Some(self.constant(width, 0)),
            (And | Or | Xor, _, Node::Not(opposite)) if opposite == a => {
                Some(self.constant(width, if operator == And { 0 } else { u128::MAX }))
            }
            (And | Or | Xor, Node::ZeroExtend(x), Node::ZeroExtend(y)) if self.width(x) == self.width(y) => {
                let narrow = self.binary(operator, x, y);
                Some(self.extend(narrow, width, false))
            }
            (Xor, _, Node::Binary(Xor, x, y)) if x == a || y == a => Some(self.settle(if x == a { y } else { x })),
            // Sums have better ranges, and Z3 can take them as integers.
            (Or | Xor, ..) if width > 1 && self.possible_bits(a) & self.possible_bits(b) == 0 => {
                Some(self.binary(Add, a, b))
            }
            (Add, _, Node::Binary(Sub, x, y)) if y == a => Some(self.settle(x)),
            (Sub, ..) => self.rewrite_difference(a, b),
            _ => None,
        }
    }

    /// Cancels a part that both sides share.
    fn rewrite_difference(&mut self, a: Term, b: Term) -> Option<Term> {
        let ((a, plus), (b, minus)) = (self.split_offset(a), self.split_offset(b));
        let rest = match (self.node(a), self.node(b)) {
            _ if a == b => self.constant(self.width(a), 0),
            (Node::Binary(Add, x, rest), _) | (Node::Binary(Add, rest, x), _) if x == b => rest,
            (Node::Binary(Add, p, q), Node::Binary(Add, r, s)) => {
                let pairings = [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)];
                let (_, left, _, right) = pairings.into_iter().find(|(shared, _, other, _)| shared == other)?;
                self.binary(Sub, left, right)
            }
            _ => return None,
        };
        Some(self.binary_with(Add, rest, plus.wrapping_sub(minus)))
    }

    /// `term` as a base plus a constant.
    pub fn split_offset(&self, term: Term) -> (Term, u128) {
        match self.node(term) {
            Node::Binary(Add, base, offset) => self.value(offset).map_or((term, 0), |offset| (base, offset)),
            _ => (term, 0),
        }
    }

    /// A mask of the bits of `term` that may be 1.
    fn possible_bits(&self, term: Term) -> u128 {
        mask(128 - self.range(term).umax.leading_zeros()) & !mask(self.low_zeros(term))
    }

    /// How many low bits are surely zero.
    pub(super) fn low_zeros(&self, term: Term) -> u32 {
        self.low_zeros_within(term, MAX_ALIGNMENT_DEPTH)
    }

    fn low_zeros_within(&self, term: Term, depth: u32) -> u32 {
        let below = |operand| self.low_zeros_within(operand, depth - 1);
        let zeros = match (self.value(term), self.node(term)) {
            (Some(value), _) => value.trailing_zeros(),
            _ if depth == 0 => 0,
            (_, Node::Concat(high, low)) => match below(low) {
                all if all == self.width(low) => all + below(high),
                some => some,
            },
            (_, Node::ZeroExtend(a) | Node::SignExtend(a)) => below(a),
            (_, Node::Binary(Mul, a, b)) => below(a) + below(b),
            (_, Node::Binary(And, a, b)) => below(a).max(below(b)),
            (_, Node::Binary(Add | Sub, a, b)) => match below(b) {
                0 => 0,
                some => some.min(below(a)),
            },
            _ => 0,
        };
        zeros.min(self.width(term))
    }
}
