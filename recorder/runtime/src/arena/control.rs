//! What a family and its keeper tell each other besides the bytes of streams.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::{Buffer, MAX_EXTENTS, MAX_PER_EXTENT};
use crate::format::missing::Cause;
use crate::system::futex::{self, OWNER, OWNER_DIED, WAITERS};
use crate::word::{Flag, Word};

const MAX_LIFELINES: usize = 24_000;

#[repr(C)]
pub struct Control {
    /// A robust futex that holds the keeper's id, so the kernel marks it when the keeper dies.
    pub keeper: AtomicU32,
    /// The keeper raises it as it works, and wakes those who sleep on it.
    pub heartbeat: AtomicU32,
    pub has_sleepers: Flag,
    /// How often the keeper has gone over the whole arena.
    pub passes: AtomicU32,
    /// How often the family has asked for all that it has committed to be stored, and how many of those asks are met.
    pub requests: AtomicU32,
    pub answers: AtomicU32,
    /// Tells the keeper that some thread has raised [`flags::ASKING`].
    pub has_questions: Flag,
    /// A thread has run recorded code without a lifeline, so its process is not known.
    pub has_stray_activity: Flag,
    /// The latest notice, or 0.
    inbox: AtomicU32,
    /// How many lifelines have ever been in use.
    lifeline_count: AtomicU32,
    /// How many streams hold a buffer.
    pub streams: Word,
    /// The lowest number of a process that the keeper knows to be alive and not about to end.
    pub eldest: Word,
    /// The number of the latest process, and when it started.
    pub last_process: Word,
    pub last_start: AtomicU64,
    /// For each cause, twice the number of runs that it has cost, and one more if it has cut any short.
    losses: [AtomicU64; Cause::ALL.len()],
    /// A bit for each buffer, which is set while it is in use.
    pub(super) taken: [AtomicU64; MAX_EXTENTS * MAX_PER_EXTENT / 64],
    lifelines: [Lifeline; MAX_LIFELINES],
}

/// How the keeper learns that a thread has ended, however that came and without a system call of the thread's.
#[repr(C)]
pub struct Lifeline {
    /// A robust futex that holds the thread's id, or 0 while the lifeline is free. The kernel marks it when the thread
    /// dies.
    pub owner: AtomicU32,
    flags: AtomicU32,
    pub process: AtomicU64,
}

pub mod flags {
    /// What has disturbed the thread's call, as `chunk::END` has it.
    pub const DISTURBED: u32 = 0xff;
    /// The thread has ended and its process goes on.
    pub const RETIRED: u32 = 1 << 8;
    /// Its process is past its exit handlers.
    pub const EXITED: u32 = 1 << 9;
    /// It is in `_exit`, `exec` or the like, which may yet fail.
    pub const LEAVING: u32 = 1 << 10;
    /// It ran recorded code without a stream, or gave one up without closing it.
    pub const LOST: u32 = 1 << 11;
    /// It wants to know whether its system calls are filtered. The keeper clears this, after setting the next if so.
    pub const ASKING: u32 = 1 << 12;
    pub const FILTERED: u32 = 1 << 13;
    /// The keeper wants the archive of the module that the thread has announced.
    pub const ARCHIVE_WANTED: u32 = 1 << 14;
    /// It has no thread key to tell of its end, so its death does not show that its process has ended.
    pub const MAY_END_SILENTLY: u32 = 1 << 15;
}

impl Lifeline {
    pub fn flags(&self) -> u32 {
        self.flags.load(Ordering::Acquire)
    }

    pub fn raise(&self, flags: u32) {
        self.flags.fetch_or(flags, Ordering::SeqCst);
    }

    /// Clears the flags, and tells whether any of them was set.
    pub fn lower(&self, flags: u32) -> bool {
        self.flags() & flags != 0 && self.flags.fetch_and(!flags, Ordering::SeqCst) & flags != 0
    }

    pub fn thread_id(&self) -> u32 {
        self.owner.load(Ordering::Acquire) & OWNER
    }

    pub fn is_alive_in(&self, process: usize) -> bool {
        let has_ended = self.has_died() || self.thread_id() == 0 || self.flags() & flags::RETIRED != 0;
        !has_ended && self.process.load(Ordering::Acquire) == process as u64
    }

    pub fn has_died(&self) -> bool {
        self.owner.load(Ordering::Acquire) & OWNER_DIED != 0
    }
}

impl Control {
    pub fn has_keeper(&self) -> bool {
        self.keeper.load(Ordering::Acquire) & OWNER_DIED == 0
    }

    pub fn lifelines(&self) -> &[Lifeline] {
        &self.lifelines[..MAX_LIFELINES.min(self.lifeline_count.load(Ordering::Acquire) as usize)]
    }

    pub fn claim_lifeline(&self, thread_id: u32, process: u64) -> Option<&Lifeline> {
        let (index, lifeline) = self.lifelines.iter().enumerate().find(|(_, lifeline)| {
            lifeline.owner.load(Ordering::Relaxed) == 0
                && lifeline.owner.compare_exchange(0, thread_id, Ordering::SeqCst, Ordering::Relaxed).is_ok()
        })?;
        self.lifeline_count.fetch_max(index as u32 + 1, Ordering::SeqCst);
        lifeline.process.store(process, Ordering::SeqCst);
        Some(lifeline)
    }

    pub fn index_of(&self, lifeline: &Lifeline) -> u32 {
        ((core::ptr::from_ref(lifeline) as usize - self.lifelines.as_ptr() as usize) / size_of::<Lifeline>()) as u32
    }

    pub fn free_lifeline(&self, lifeline: &Lifeline) {
        lifeline.process.store(0, Ordering::Relaxed);
        lifeline.flags.store(0, Ordering::Relaxed);
        // The doorbell is never free, and never dies again.
        let owner = if self.index_of(lifeline) == 0 { OWNER } else { 0 };
        lifeline.owner.store(owner, Ordering::Release);
    }

    /// The word that the keeper sleeps on. It is the first thread's lifeline, so that thread's end wakes it too.
    pub fn doorbell(&self) -> &AtomicU32 {
        &self.lifelines[0].owner
    }

    /// Wakes the keeper, by a system call.
    pub fn ring(&self) {
        if self.doorbell().fetch_and(!WAITERS, Ordering::SeqCst) & WAITERS != 0 {
            futex::wake_all(self.doorbell());
        }
    }

    pub fn post(&self, index: u32, buffer: &Buffer) {
        _ = self.inbox.fetch_update(Ordering::SeqCst, Ordering::Relaxed, |latest| {
            buffer.earlier.store(latest, Ordering::Relaxed);
            Some(index)
        });
    }

    /// Gives the latest notice, which leads to the others that have not been taken.
    pub fn take_notices(&self) -> u32 {
        self.inbox.swap(0, Ordering::SeqCst)
    }

    /// Adds to the runs that a cause has cost. A count of 0 says that it has cut one short.
    pub fn count_loss(&self, cause: Cause, runs: u64) {
        self.losses[cause as usize].fetch_add(runs * 2, Ordering::Relaxed);
        self.losses[cause as usize].fetch_or(1, Ordering::Relaxed);
    }

    /// Subtracts the losses that were published in an earlier store.
    pub fn discount_loss(&self, cause: Cause, runs: u64) {
        self.losses[cause as usize].fetch_sub(runs * 2, Ordering::Relaxed);
        self.losses[cause as usize].fetch_and(!1, Ordering::Relaxed);
    }

    /// `None` if that cause has cost nothing.
    pub fn lost_runs(&self, cause: Cause) -> Option<u64> {
        Some(self.losses[cause as usize].load(Ordering::Relaxed)).filter(|&word| word != 0).map(|word| word / 2)
    }
}
