//! Where the code of a process's modules lies, so that a tail call can jump from one module into another.
//!
//! Only a module that has joined this process and is still loaded is listed. To leave one out is always safe: calls
//! into it then keep their frames.

use core::ops::Range;

use crate::format::MAX_MODULES;
use crate::system::memory::PAGE;
use crate::word::Word;

/// A slot holds the number of the first page above this many bits for the count of pages. It is one word so that
/// readers need no lock.
const COUNT_BITS: u32 = 28;

/// All zeros is empty.
#[repr(C)]
pub struct Extents {
    /// No slot from this one on has been used.
    used: Word,
    slots: [Word; MAX_MODULES],
}

impl Extents {
    pub fn add(&self, extent: Range<usize>) {
        let Some(packed) = pack(extent) else { return };
        while !self.used_slots().any(|slot| slot.replace(0, packed)) {
            if self.used.add(1) >= MAX_MODULES {
                return;
            }
        }
    }

    pub fn remove(&self, extent: Range<usize>) {
        pack(extent).inspect(|&packed| self.used_slots().for_each(|slot| _ = slot.replace(packed, 0)));
    }

    pub fn contains(&self, address: usize) -> bool {
        let holds = |packed: usize| (address / PAGE).wrapping_sub(packed >> COUNT_BITS) < packed % (1 << COUNT_BITS);
        self.used_slots().map(Word::get).any(holds)
    }

    fn used_slots(&self) -> impl Iterator<Item = &Word> {
        self.slots.iter().take(self.used.get())
    }
}

fn pack(extent: Range<usize>) -> Option<usize> {
    let first = extent.start / PAGE;
    let count = extent.end.div_ceil(PAGE).checked_sub(first).filter(|count| count >> COUNT_BITS == 0)?;
    Some(first.checked_mul(1 << COUNT_BITS)? | count)
}
