//! Copies whose two sides overlap, which only `memmove` gets right.
//!
//! These see an overlap within one object. Through a wildcard pointer, the trace tells of one between strings, and the
//! recorder makes any other copy a `memmove`.

use num_integer::Integer;

use super::State;
use crate::stop::Stop;
use crate::value::Value;

impl State<'_> {
    /// Whether two runs of bytes, each a start and a length, may share some without starting at the same one.
    pub fn may_overlap_partly(&mut self, a: (Value, u64), b: (Value, u64)) -> bool {
        self.may_meet(a, b, false)
    }

    /// Whether two runs of bytes in one object may share any, wherever they start.
    pub(crate) fn may_share_bytes(&mut self, a: (Value, u64), b: (Value, u64)) -> bool {
        self.may_meet(a, b, true)
    }

    fn may_meet(&mut self, (a, a_length): (Value, u64), (b, b_length): (Value, u64), or_coincide: bool) -> bool {
        let (a, b) = (self.with_provenance(a), self.with_provenance(b));
        if a.object().is_none() || a.object() != b.object() || a_length == 0 || b_length == 0 {
            return false;
        }
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|it| self.signed_bounds(it.offset()));
        // The distances from `a` to `b` at which they would overlap.
        let (least, most) =
            ((b_low - a_high).max(1 - i128::from(b_length)), (b_high - a_low).min(i128::from(a_length) - 1));
        // Elements of one array are a whole number of steps apart.
        let (a_stride, b_stride) = (self.stride(a.offset()), self.stride(b.offset()));
        let step = i128::from(a_stride.step.gcd(&b_stride.step).max(1));
        let remainder = i128::from(b_stride.remainder as i64) - i128::from(a_stride.remainder as i64);
        let first = least + (remainder - least).rem_euclid(step);
        if or_coincide { first <= most } else { a != b && (if first == 0 { step } else { first }) <= most }
    }

    fn signed_bounds(&self, offset: Value) -> (i128, i128) {
        match (offset.as_known(), offset.symbol()) {
            (Some(bits), _) => ((bits as i64).into(), (bits as i64).into()),
            (_, Some(term)) => self.solver.signed_range(term),
            _ => (i64::MIN.into(), i64::MAX.into()),
        }
    }

    /// As `memcpy`: if the sides may overlap in part, the target becomes unknown.
    #[inline]
    pub(crate) fn copy_apart(&mut self, to: Value, from: Value, length: Value) -> Result<(), Stop> {
        let known = self.simplify(length).as_known();
        let Some(garbled) = known.filter(|&it| self.may_overlap_partly((to, it), (from, it))) else {
            return self.copy(to, from, length);
        };
        self.note_rough_copy(to, from, garbled);
        self.copy(to, from, length)?;
        self.havoc(to, garbled)
    }
}
