//! Follows the chain of buffers that a stream fills.

use core::sync::atomic::Ordering;

use super::Writer;
use crate::arena::{AFTER_GAP, Buffer};
use crate::format::{ENDING_DIED, ENDING_ENDED, ENDING_LOST};

/// The most buffers that one stream gives in a pass, so that a busy one cannot keep the pass from ending. A process has
/// no more than that unless it has many streams.
const MAX_BUFFERS_A_PASS: usize = 1024;

pub struct Chain {
    /// The index of the lifeline of the stream's thread.
    pub lifeline: usize,
    index: u32,
    /// How many of that buffer's bytes were committed at the last look.
    seen: usize,
    /// Whether its thread was then outside recorded code.
    pub is_outside: bool,
    /// Set once the thread has closed it.
    pub ending: Option<u64>,
}

/// The committed bytes of one buffer.
pub struct Committed {
    pub buffer: &'static Buffer,
    /// How many were there at the last look.
    pub old: usize,
    pub length: usize,
    /// The stream goes on in another buffer.
    pub is_full: bool,
    /// Bytes are missing between the two.
    pub precedes_gap: bool,
}

impl Chain {
    pub fn starting_at(index: u32, lifeline: usize) -> Self {
        Self { lifeline, index, seen: 0, is_outside: false, ending: None }
    }

    /// Gives `take` each buffer that has more than at the last call, and frees those that are full.
    pub fn drain(&mut self, writer: &mut Writer, is_last_time: bool, mut take: impl FnMut(&mut Writer, Committed)) {
        self.is_outside = false;
        for _ in 0..if is_last_time { writer.arena.capacity() + MAX_BUFFERS_A_PASS } else { MAX_BUFFERS_A_PASS } {
            let Some(buffer) = writer.buffer(self.index) else { return self.ending = Some(ENDING_LOST) };
            // Either makes the commit final, so they are read first.
            let (next, ending) = (buffer.next.load(Ordering::Acquire), buffer.ending.load(Ordering::Acquire));
            let commit = buffer.commit.get();
            let (old, length) = (self.seen, Buffer::length_at(commit).clamp(self.seen, Buffer::CAPACITY));
            if length > old || next != 0 {
                take(
                    writer,
                    Committed { buffer, old, length, is_full: next != 0, precedes_gap: next & AFTER_GAP != 0 },
                );
            }
            if next == 0 {
                (self.seen, self.is_outside) = (length, buffer.is_outside_at(commit));
                let known =
                    |ending: u64| if [ENDING_ENDED, ENDING_DIED].contains(&ending) { ending } else { ENDING_LOST };
                return self.ending = u64::from(ending).checked_sub(1).map(known);
            }
            writer.arena.give_back(self.index, Buffer::CAPACITY);
            writer.buffers_drained += 1;
            (self.index, self.seen) = (next & !AFTER_GAP, 0);
        }
    }

    /// Frees the stream's buffers, once its thread can write no more.
    pub fn release(&self, writer: &mut Writer) {
        let used = if self.is_outside { self.seen + Buffer::MAX_WRITE_BYTES } else { Buffer::CAPACITY };
        writer.arena.give_back(self.index, used);
        writer.arena.control().streams.add(-1);
        writer.buffers_drained += 1;
    }
}
