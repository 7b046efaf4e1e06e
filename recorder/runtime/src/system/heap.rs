//! The keeper's allocator. Its launcher uses it first, the program never, and the keeper has one thread.

use core::alloc::{GlobalAlloc, Layout};
use core::ops::Range;

use super::memory::{self, PAGE};
use crate::word::Word;

/// Anything larger is a mapping of its own, whose pages cost nothing until they are used.
const MAX_SMALL_BYTES: usize = 32 << 10;
const MIN_BYTES: usize = 16;
const CHUNK: usize = 1 << 20;

struct Heap {
    next: Word,
    end: Word,
    mappings: Word,
    /// For each power of two, the latest block of that size that was freed. Each holds the address of the one before.
    freed: [Word; MAX_SMALL_BYTES.ilog2() as usize + 1],
}

#[global_allocator]
static HEAP: Heap =
    Heap { next: Word::new(0), end: Word::new(0), mappings: Word::new(0), freed: [const { Word::new(0) }; _] };

/// Small blocks come from `room` until it is used up.
///
/// # Safety
/// It must be writable, and used for nothing else.
pub unsafe fn start_with(room: Range<usize>) {
    HEAP.next.set(room.start);
    HEAP.end.set(room.end);
}

/// Whether every block so far has come from the room that it started with.
pub fn is_within_start() -> bool {
    HEAP.mappings.get() == 0
}

fn rounded(layout: Layout) -> usize {
    layout.size().max(layout.align()).max(MIN_BYTES).next_power_of_two()
}

impl Heap {
    fn map(&self, size: usize) -> Option<usize> {
        self.mappings.add(1);
        memory::allocate(size).ok()
    }

    fn small(&self, size: usize, alignment: usize) -> Option<usize> {
        let freed = &self.freed[size.ilog2() as usize];
        if freed.get() != 0 && freed.get().is_multiple_of(alignment) {
            let block = freed.get();
            // SAFETY: `dealloc` wrote that word.
            freed.set(unsafe { *(block as *const usize) });
            return Some(block);
        }
        let mut block = self.next.get().next_multiple_of(alignment);
        if block + size > self.end.get() {
            block = self.map(CHUNK)?;
            self.end.set(block + CHUNK);
        }
        self.next.set(block + size);
        Some(block)
    }
}

// SAFETY: each block is aligned, large enough, and given out once until it is freed. Only one thread allocates.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = match rounded(layout) {
            _ if layout.align() > PAGE => None,
            size @ ..=MAX_SMALL_BYTES => self.small(size, layout.align()),
            _ => self.map(layout.size()),
        };
        block.unwrap_or(0) as *mut u8
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller's promises are those of `alloc`, and the block has that size.
        unsafe {
            let block = self.alloc(layout);
            if !block.is_null() && rounded(layout) <= MAX_SMALL_BYTES {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is ours again. A small one is at least a word, and aligned for one.
        unsafe {
            match rounded(layout) {
                size @ ..=MAX_SMALL_BYTES => {
                    let freed = &self.freed[size.ilog2() as usize];
                    block.cast::<usize>().write(freed.get());
                    freed.set(block as usize);
                }
                _ => memory::release(block as usize, layout.size()),
            }
        }
    }
}
