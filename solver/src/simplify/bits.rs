//! Rules for extending, cutting and joining. A value cut into bytes and joined again is the term that it was.

use crate::graph::{Graph, Node, Term};
use crate::operator::mask;

impl Graph {
    pub(super) fn rewrite_extension(&mut self, a: Term, width: u32, signed: bool) -> Option<Term> {
        match self.node(a) {
            Node::Constant if !self.is_wide(a) && (!signed || self.range(a).smin >= 0) => {
                Some(self.constant(width, self.value(a)?))
            }
            Node::ZeroExtend(inner) => Some(self.extend(inner, width, false)),
            Node::SignExtend(inner) if signed => Some(self.extend(inner, width, true)),
            Node::Extract(whole, 0) if self.fits(whole, self.width(a), signed) => Some(if width < self.width(whole) {
                self.extract(whole, 0, width)
            } else {
                self.extend(whole, width, signed)
            }),
            _ => self.map_choice(a, |graph, side| graph.extend(side, width, signed)),
        }
    }

    /// Whether `term` is the extension of its low `width` bits.
    pub(super) fn fits(&self, term: Term, width: u32, signed: bool) -> bool {
        let (range, most) = (self.range(term), (mask(width) >> 1) as i128);
        !self.is_wide(term)
            && if signed { !most <= range.smin && range.smax <= most } else { range.umax <= mask(width) }
    }

    pub(super) fn rewrite_extract(&mut self, a: Term, low: u32, width: u32) -> Option<Term> {
        let top = low + width;
        match self.node(a) {
            Node::Constant => Some(self.constant(width, self.value(a)?.checked_shr(low).unwrap_or(0))),
            Node::Extract(whole, start) => Some(self.extract(whole, start + low, width)),
            Node::Concat(upper, lower) => Some(match self.width(lower) {
                split if top <= split => self.extract(lower, low, width),
                split if low >= split => self.extract(upper, low - split, width),
                split => {
                    let (upper, lower) = (self.extract(upper, 0, top - split), self.extract(lower, low, split - low));
                    self.concat(upper, lower)
                }
            }),
            node @ (Node::ZeroExtend(inner) | Node::SignExtend(inner)) if low < self.width(inner) => {
                let kept = self.extract(inner, low, top.min(self.width(inner)) - low);
                Some(self.extend(kept, width, matches!(node, Node::SignExtend(_))))
            }
            Node::ZeroExtend(_) => Some(self.constant(width, 0)),
            Node::Binary(..) if !self.is_wide(a) => {
                let (base, offset) = self.split_offset(a);
                (self.low_zeros(base) >= top).then(|| self.constant(width, offset >> low))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        let width = self.width(high) + self.width(low);
        if let Some(whole) = self.rejoin(high, low) {
            return Some(whole);
        }
        if self.value(high) == Some(0) {
            return Some(self.extend(low, width, false));
        }
        if let Node::Concat(middle, bottom) = self.node(low)
            && let Some(top) = self.rejoin(high, middle)
        {
            return Some(self.concat(top, bottom));
        }
        match self.node(high) {
            Node::Concat(top, middle) => self.rejoin(middle, low).map(|bottom| self.concat(top, bottom)),
            node @ (Node::ZeroExtend(middle) | Node::SignExtend(middle)) => {
                let inner = self.concat(middle, low);
                Some(self.extend(inner, width, matches!(node, Node::SignExtend(_))))
            }
            _ => None,
        }
    }

    /// The one term that two neighbouring pieces were cut from. Cutting may have simplified either of them.
    fn rejoin(&mut self, high: Term, low: Term) -> Option<Term> {
        let (high_width, low_width) = (self.width(high), self.width(low));
        let width = high_width + low_width;
        match (self.node(high), self.node(low)) {
            (Node::Constant, Node::Constant) if width <= 128 => {
                Some(self.constant(width, self.value(high)? << low_width | self.value(low)?))
            }
            (Node::Extract(whole, start), _) if start >= low_width => {
                let start = start - low_width;
                let adjacent =
                    self.node(low) == Node::Extract(whole, start) || self.extract(whole, start, low_width) == low;
                adjacent.then(|| self.extract(whole, start, width))
            }
            (Node::Constant, Node::Extract(whole, start)) if start + width <= self.width(whole) => {
                (self.extract(whole, start + low_width, high_width) == high).then(|| self.extract(whole, start, width))
            }
            _ => None,
        }
    }
}
