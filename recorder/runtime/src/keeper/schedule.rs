//! When the keeper makes a pass, and what that pass does besides draining.
//!
//! A thread that may have a seccomp filter cannot wake the keeper, and spins until the next pass when it must wait. So
//! passes come often while that would be a large share of the program's time, and seldom when it is idle.

use super::Writer;
use crate::format::locks;
use crate::system::clock::{MILLISECOND, SECOND};

const MIN_PAUSE: u64 = MILLISECOND / 4;
/// The pause between passes while threads are writing. A busy one fills only a small part of the arena meanwhile.
const BUSY_PAUSE: u64 = 2 * MILLISECOND;
const MAX_PAUSE: u64 = 20 * MILLISECOND;
/// A pass that drains so many buffers is followed by another at once.
const BACKLOG: usize = 128;
/// What a kill of the keeper along with its program can cost. Each flush ends a block, which then compresses less well.
const FLUSH_PERIOD: u64 = 100 * MILLISECOND;
const FILE_CHECK_PERIOD: u64 = SECOND;
/// Most processes that are younger than this end before anyone looks at them or at their store.
const SHORT_LIFE: u64 = 3 * MILLISECOND;

#[derive(Clone, Copy)]
pub struct DueWork {
    /// Store all that is committed, without waiting for a full block.
    pub flushes: bool,
    /// End the logs of finished calls.
    pub rotates: bool,
    /// See that the store and its open logs are still the ones that we have.
    pub checks_files: bool,
    pub answers_readers: bool,
}

pub struct Schedule {
    started: u64,
    last_activity: u64,
    next_flush: u64,
    next_file_check: u64,
    next_anchor: u64,
    /// Since when each process that we know of has ended or is about to.
    ending_since: Option<u64>,
}

impl Schedule {
    pub fn starting(now: u64) -> Self {
        Self {
            started: now,
            last_activity: now,
            next_flush: now + FLUSH_PERIOD / 4,
            next_file_check: now + FILE_CHECK_PERIOD,
            next_anchor: now + SHORT_LIFE,
            ending_since: None,
        }
    }

    /// `is_asked` if the family waits for a flush.
    pub fn due(&mut self, Writer { folders, now, .. }: &Writer, is_asked: bool) -> DueWork {
        let answers_readers = self.has_lasted(*now) && folders.is_asked(locks::FLUSH);
        let is_due = |next: &mut u64, period| (*now >= *next).then(|| *next = now + period).is_some();
        let checks_files = is_due(&mut self.next_file_check, FILE_CHECK_PERIOD)
            || answers_readers
            || (is_asked && self.has_lasted(*now));
        let flushes = is_due(&mut self.next_flush, FLUSH_PERIOD) || checks_files || is_asked;
        DueWork { flushes, rotates: answers_readers && folders.is_asked(locks::ROTATE), checks_files, answers_readers }
    }

    /// A family that `is_ending` is watched closely, since its executable cannot be written to until the keeper ends.
    pub fn pause(&mut self, Writer { now, buffers_drained, .. }: &Writer, is_ending: bool) -> Option<u64> {
        if *buffers_drained > 0 {
            self.last_activity = *now;
        }
        self.ending_since = is_ending.then(|| self.ending_since.unwrap_or(*now));
        let pause =
            ((now - self.ending_since.unwrap_or(self.started)) / 8).min(BUSY_PAUSE + (now - self.last_activity) / 4);
        (*buffers_drained < BACKLOG).then_some(pause.clamp(MIN_PAUSE, MAX_PAUSE))
    }

    pub fn has_lasted(&self, now: u64) -> bool {
        now - self.started > SHORT_LIFE
    }

    pub fn wants_anchor(&self, now: u64) -> bool {
        now >= self.next_anchor
    }

    pub fn delay_anchor(&mut self, now: u64) {
        self.next_anchor = now + FLUSH_PERIOD;
    }
}
