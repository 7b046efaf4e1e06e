//! Ranges stored in as few bytes as their width needs, since there is one for every term.

use crate::operator::{mask, signed};
use crate::range::Range;

/// A range of up to 8 bits itself, or where a wider one starts in the pool.
#[derive(Clone, Copy)]
pub(super) struct Packed(u32);

#[derive(Default)]
pub(super) struct RangePool {
    words: Vec<u64>,
}

impl RangePool {
    pub fn clear(&mut self) {
        self.words.clear();
    }

    #[inline]
    pub fn add(&mut self, range: &Range) -> Packed {
        let mut packed = Packed(self.words.len() as u32);
        match range.width {
            ..=8 => {}
            9..=32 => self.words.extend([0; 2]),
            33..=64 => self.words.extend([0; 4]),
            _ => self.words.extend([0; 8]),
        }
        self.set(&mut packed, range);
        packed
    }

    #[inline]
    pub fn set(&mut self, packed: &mut Packed, range: &Range) {
        let ones = mask(range.width);
        let ends = [range.umin, range.umax, range.smin as u128 & ones, range.smax as u128 & ones];
        let at = packed.0 as usize;
        match range.width {
            ..=8 => packed.0 = u32::from_le_bytes(ends.map(|end| end as u8)),
            9..=32 => {
                self.words[at] = ends[0] as u64 | (ends[1] as u64) << 32;
                self.words[at + 1] = ends[2] as u64 | (ends[3] as u64) << 32;
            }
            33..=64 => self.words[at..at + 4].copy_from_slice(&ends.map(|end| end as u64)),
            _ => {
                self.words[at..at + 4].copy_from_slice(&ends.map(|end| end as u64));
                self.words[at + 4..at + 8].copy_from_slice(&ends.map(|end| (end >> 64) as u64));
            }
        }
    }

    #[inline(always)]
    fn end(&self, packed: Packed, width: u32, which: usize) -> u128 {
        let at = packed.0 as usize;
        match width {
            ..=8 => packed.0.to_le_bytes()[which].into(),
            9..=32 => ((self.words[at + which / 2] >> (which % 2 * 32)) as u32).into(),
            33..=64 => self.words[at + which].into(),
            _ => u128::from(self.words[at + which]) | u128::from(self.words[at + 4 + which]) << 64,
        }
    }

    #[inline(always)]
    pub fn get(&self, packed: Packed, width: u32) -> Range {
        let (umin, umax) = (self.end(packed, width, 0), self.end(packed, width, 1));
        let (smin, smax) = (self.end(packed, width, 2), self.end(packed, width, 3));
        Range { width, umin, umax, smin: signed(width, smin), smax: signed(width, smax) }
    }

    #[inline(always)]
    pub fn least(&self, packed: Packed, width: u32) -> u128 {
        self.end(packed, width, 0)
    }
}
