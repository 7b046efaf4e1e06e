//! Which addresses may be in memory that a file or another process can change.

use core::ops::Range;

use crate::system::glibc;
use crate::word::Word;

const MAX_MAPPINGS: usize = 32;

#[repr(C)]
pub struct Mappings {
    heap_start: Word,
    count: Word,
    /// The start and end of each that recorded code has made.
    known: [[Word; 2]; MAX_MAPPINGS],
}

impl Mappings {
    /// At the start of the process.
    pub fn note_heap(&self) {
        self.heap_start.set(glibc::find_break());
    }

    /// Once the list is full, its last entry grows to cover the later ones.
    pub(super) fn add(&self, Range { start, end }: Range<usize>) {
        if self.contain(start) && self.contain(end - 1) {
            return;
        }
        let [low, high] = &self.known[self.count.add(1).min(MAX_MAPPINGS - 1)];
        low.set(if high.get() == 0 { start } else { start.min(low.get()) });
        high.set(end.max(high.get()));
    }

    pub(super) fn known(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.known.iter().take(self.count.get()).map(|[low, high]| low.get()..high.get())
    }

    pub(super) fn contain(&self, address: usize) -> bool {
        self.known().any(|mapping| mapping.contains(&address))
    }

    /// Whether an address may lie in one that unrecorded code has made.
    pub(super) fn may_hide(&self, address: usize) -> bool {
        !self.is_in_heap(address) && !self.contain(address)
    }

    /// Whether it lies in the part of the heap that `brk` has made.
    pub fn is_in_heap(&self, address: usize) -> bool {
        (self.heap_start.get()..glibc::known_break()).contains(&address)
    }
}
