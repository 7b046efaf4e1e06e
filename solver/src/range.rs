//! The interval domain: sets of values of 1 to 128 bits, and the transfer function of each operation.

use crate::operator::{Operator, Relation, mask, signed};

/// The values that lie in both an unsigned and a signed interval. All four ends are members, so it is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub width: u32,
    pub umin: u128,
    pub umax: u128,
    pub smin: i128,
    pub smax: i128,
}

impl Range {
    #[inline]
    pub fn full(width: u32) -> Self {
        let smax = (mask(width) >> 1) as i128;
        Self { width, umin: 0, umax: mask(width), smin: !smax, smax }
    }

    #[inline]
    pub fn single(width: u32, value: u128) -> Self {
        let number = signed(width, value);
        Self { width, umin: value, umax: value, smin: number, smax: number }
    }

    pub fn truth(value: bool) -> Self {
        Self::single(1, value.into())
    }

    /// Covers `start` and the `span` values after it, counting round the end.
    #[inline]
    pub fn wrapped(width: u32, start: u128, span: u128) -> Self {
        let mut range = Self::full(width);
        if span < range.umax {
            let (start, end) = (start & range.umax, start.wrapping_add(span) & range.umax);
            if start <= end {
                (range.umin, range.umax) = (start, end);
            }
            let (start, end) = (signed(width, start), signed(width, end));
            if start <= end {
                (range.smin, range.smax) = (start, end);
            }
        }
        range
    }

    #[inline]
    pub fn unsigned(width: u32, low: u128, high: u128) -> Self {
        Self::wrapped(width, low, high - low)
    }

    #[inline]
    pub fn signed(width: u32, low: i128, high: i128) -> Self {
        Self::wrapped(width, low as u128, high.abs_diff(low))
    }

    #[inline]
    pub fn value(&self) -> Option<u128> {
        (self.umin == self.umax).then_some(self.umin)
    }

    #[inline]
    pub fn contains(&self, value: u128) -> bool {
        (self.umin..=self.umax).contains(&value) && (self.smin..=self.smax).contains(&signed(self.width, value))
    }

    /// The members as one or two unsigned intervals: those with the top bit clear, then those with it set.
    pub fn pieces(&self) -> impl Iterator<Item = (u128, u128)> + use<> {
        let clear = (self.smax >= 0).then_some((self.umin, self.smax as u128));
        let set = (self.smin < 0).then_some((self.smin as u128 & mask(self.width), self.umax));
        clear.into_iter().chain(set)
    }

    /// How many members there are, or the most that a `u128` holds.
    pub fn count(&self) -> u128 {
        self.pieces().fold(0, |count: u128, (low, high)| count.saturating_add(high - low + 1))
    }

    pub fn members(&self) -> impl Iterator<Item = u128> + use<> {
        self.pieces().flat_map(|(low, high)| low..=high)
    }

    /// The least and greatest member, read as signed or unsigned, if they fit an `i128`.
    pub fn ends(&self, as_signed: bool) -> Option<(i128, i128)> {
        if as_signed { Some((self.smin, self.smax)) } else { Some((self.umin as i128, self.umax.try_into().ok()?)) }
    }

    /// The intersection, exactly.
    #[inline]
    pub fn meet(&self, other: &Self) -> Option<Self> {
        let width = self.width;
        let (umin, umax) = (self.umin.max(other.umin), self.umax.min(other.umax));
        let (smin, smax) = (self.smin.max(other.smin), self.smax.min(other.smax));
        let clear = (umin.max(smin.max(0) as u128), umax.min(smax as u128));
        let set = (umin.max(smin as u128 & mask(width)), umax.min(smax.min(-1) as u128 & mask(width)));
        let (first, last) = match (smax >= 0 && clear.0 <= clear.1, smin < 0 && set.0 <= set.1) {
            (true, true) => (clear, set),
            (true, false) => (clear, clear),
            (false, true) => (set, set),
            (false, false) => return None,
        };
        Some(Self { width, umin: first.0, umax: last.1, smin: signed(width, last.0), smax: signed(width, first.1) })
    }

    /// The least range that contains both.
    pub fn join(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
        }
    }

    /// Drops `value` if it is at an end.
    pub fn without(&self, value: u128) -> Option<Self> {
        if self.value() == Some(value) {
            return None;
        }
        let number = signed(self.width, value);
        self.meet(&Self {
            width: self.width,
            umin: self.umin + u128::from(self.umin == value),
            umax: self.umax - u128::from(self.umax == value),
            smin: self.smin + i128::from(self.smin == number),
            smax: self.smax - i128::from(self.smax == number),
        })
    }

    /// Intersects two over-approximations of one set.
    #[inline]
    fn both(self, other: Self) -> Self {
        self.meet(&other).unwrap_or(self)
    }

    pub fn not(&self) -> Self {
        let ones = mask(self.width);
        Self { width: self.width, umin: ones - self.umax, umax: ones - self.umin, smin: !self.smax, smax: !self.smin }
    }

    pub fn zero_extend(&self, width: u32) -> Self {
        Self::unsigned(width, self.umin, self.umax)
    }

    pub fn sign_extend(&self, width: u32) -> Self {
        let widen = |value| signed(self.width, value) as u128 & mask(width);
        Self { width, umin: widen(self.umin), umax: widen(self.umax), ..*self }
    }

    pub fn extract(&self, low: u32, width: u32) -> Self {
        let (smin, smax) = (self.smin >> low, self.smax >> low);
        Self::unsigned(width, self.umin >> low, self.umax >> low).both(Self::signed(width, smin, smax))
    }

    pub fn concat(&self, low: &Self) -> Self {
        let (width, shift) = (self.width + low.width, low.width);
        let as_signed =
            Self::signed(width, self.smin << shift | low.umin as i128, self.smax << shift | low.umax as i128);
        Self::unsigned(width, self.umin << shift | low.umin, self.umax << shift | low.umax).both(as_signed)
    }

    /// The outcome of a comparison, if all members agree on it.
    #[inline]
    pub fn decide(&self, relation: Relation, other: &Self) -> Option<bool> {
        let (always, never) = match relation {
            Relation::Equal => (self.value().is_some() && self == other, self.meet(other).is_none()),
            Relation::Below => (self.umax < other.umin, self.umin >= other.umax),
            Relation::Less => (self.smax < other.smin, self.smin >= other.smax),
        };
        (always || never).then_some(always)
    }

    pub fn binary(&self, operator: Operator, other: &Self) -> Self {
        let (a, b, width) = (self, other, self.width);
        if let (Some(a), Some(b)) = (a.value(), b.value()) {
            return Self::single(width, operator.apply(width, a, b));
        }
        let full = Self::full(width);
        let used_bits = || mask(128 - (a.umax | b.umax).leading_zeros());
        match operator {
            Operator::Add => a.sum(b, a.umin.wrapping_add(b.umin), a.smin.wrapping_add(b.smin)),
            Operator::Sub => a.sum(b, a.umin.wrapping_sub(b.umax), a.smin.wrapping_sub(b.smax)),
            Operator::Mul => {
                let high = a.umax.checked_mul(b.umax);
                let as_unsigned = high.map_or(full, |high| Self::unsigned(width, a.umin * b.umin, high));
                as_unsigned.both(a.corners(b, i128::checked_mul).unwrap_or(full))
            }
            Operator::UDiv if b.umin > 0 => Self::unsigned(width, a.umin / b.umax, a.umax / b.umin),
            Operator::URem if b.umin > 0 => Self::unsigned(width, 0, a.umax.min(b.umax - 1)),
            Operator::URem => Self::unsigned(width, 0, a.umax),
            Operator::SDiv if b.smin > 0 || b.smax < 0 => a.corners(b, i128::checked_div).unwrap_or(full),
            Operator::SRem => {
                let (mut low, mut high) = (a.smin.min(0), a.smax.max(0));
                if b.umin > 0 {
                    let most = (b.smin.unsigned_abs().max(b.smax.unsigned_abs()) - 1) as i128;
                    (low, high) = (low.max(-most), high.min(most));
                }
                Self::signed(width, low, high)
            }
            Operator::And => Self::unsigned(width, 0, a.umax.min(b.umax)),
            Operator::Or => Self::unsigned(width, a.umin.max(b.umin), used_bits()),
            Operator::Xor => Self::unsigned(width, 0, used_bits()),
            Operator::Shl if b.umax < width.into() && b.umax <= a.umax.leading_zeros().into() => {
                Self::unsigned(width, a.umin << b.umin, a.umax << b.umax)
            }
            Operator::LShr => {
                Self::unsigned(width, operator.apply(width, a.umin, b.umax), operator.apply(width, a.umax, b.umin))
            }
            Operator::AShr => {
                let (least, most) = (b.umin.min(127), b.umax.min(127));
                Self::signed(width, (a.smin >> least).min(a.smin >> most), (a.smax >> least).max(a.smax >> most))
            }
            Operator::UDiv | Operator::SDiv | Operator::Shl => full,
        }
    }

    /// The range of a sum or difference: it spans as much as both operands together, from the given starts.
    fn sum(&self, other: &Self, unsigned_start: u128, signed_start: i128) -> Self {
        let unsigned_span = (self.umax - self.umin).saturating_add(other.umax - other.umin);
        let signed_span = self.smax.abs_diff(self.smin).saturating_add(other.smax.abs_diff(other.smin));
        let as_signed = Self::wrapped(self.width, signed_start as u128, signed_span);
        Self::wrapped(self.width, unsigned_start, unsigned_span).both(as_signed)
    }

    /// For an operation that is monotonic in each signed operand.
    fn corners(&self, other: &Self, apply: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let (p, q) = (apply(self.smin, other.smin)?, apply(self.smin, other.smax)?);
        let (r, s) = (apply(self.smax, other.smin)?, apply(self.smax, other.smax)?);
        Some(Self::signed(self.width, p.min(q).min(r).min(s), p.max(q).max(r).max(s)))
    }
}
