//! What must be withheld from the trace, once a `--private` function has begun.
//!
//! From then on a secret may be anywhere in memory, so no value that the program computed is logged. New input is
//! withheld only while such a function runs in any thread, and for good in a thread that one may have started.

use core::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};

use crate::process::Process;
use crate::protocol::privacy::{HAS_SET_ERRNO, HOLDS_SECRETS, MAY_START_THREADS, PROCESS_FLAGS};
use crate::thread::Thread;
use crate::word::Flag;

/// How many threads can be on their way to their first function and still be recognised.
const MAX_TICKETS: usize = 128;

#[repr(C)]
pub struct ProcessPrivacy {
    /// Instrumented code reads it, so it comes first. No flag is ever cleared.
    flags: AtomicUsize,
    /// How many threads are in a private function.
    running: AtomicUsize,
    /// One for each thread that code which is not private has asked for, and that has not begun; otherwise 0.
    tickets: [AtomicUsize; MAX_TICKETS],
}

#[repr(C)]
pub struct ThreadPrivacy {
    /// How many private functions it is in. With coroutines, they need not return in order.
    depth: AtomicU32,
    /// Whether a private function may have started it, or was suspended in it.
    inherited: Flag,
    has_sought_ticket: Flag,
}

/// Two threads with the same routine and argument can swap tickets, as they could have swapped places.
fn ticket(routine: usize, argument: usize) -> usize {
    (routine.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32) ^ argument) << 1 | 1
}

#[derive(Clone, Copy)]
pub struct Privacy<'a> {
    process: &'a ProcessPrivacy,
    thread: &'a ThreadPrivacy,
}

/// What a call that has come back from unrecorded code leaves out of the trace.
#[derive(Default)]
pub struct Withheld {
    pub probes: bool,
    pub errno: bool,
}

impl<'a> Privacy<'a> {
    #[inline]
    pub fn of(process: &'a Process, thread: &'a Thread) -> Self {
        Self { process: &process.privacy, thread: &thread.privacy }
    }

    #[inline]
    pub fn current() -> Self {
        Self::of(Process::current(), Thread::current())
    }

    #[inline]
    pub fn holds_secrets(self) -> bool {
        self.has(HOLDS_SECRETS)
    }

    fn has(self, flags: u32) -> bool {
        self.process.flags.load(SeqCst) as u32 & flags == flags
    }

    pub fn raise(self, flags: u32) {
        if !self.has(flags) {
            self.process.flags.fetch_or(flags as usize, SeqCst);
        }
    }

    pub fn depth(self) -> u32 {
        self.thread.depth.load(SeqCst)
    }

    fn is_in_function(self) -> bool {
        self.depth() > 0
    }

    fn is_private(self) -> bool {
        self.is_in_function() || self.thread.inherited.get()
    }

    /// The count of threads errs on the high side at each step, in case a handler interrupts.
    pub fn set_depth(self, depth: u32) {
        let (was_inside, is_inside) = (self.is_in_function(), depth > 0);
        if is_inside && !was_inside {
            self.raise(HOLDS_SECRETS);
            self.process.running.fetch_add(1, SeqCst);
        }
        self.thread.depth.store(depth, SeqCst);
        if was_inside && !is_inside {
            self.process.running.fetch_sub(1, SeqCst);
        }
    }

    /// Before a switch of contexts, after which a jump no longer tells how many private functions it has left.
    pub fn suspend(self) {
        if self.is_in_function() {
            self.thread.inherited.set(true);
        }
    }

    /// A jump, or the end of the thread, has left calls that did not get to say whether they started a thread.
    pub fn unwind(self, depth: u32) {
        if self.is_private() {
            self.raise(MAY_START_THREADS);
        }
        self.set_depth(depth);
    }

    #[inline]
    pub fn withheld_after(self, site: u32) -> Withheld {
        if !self.holds_secrets() {
            return Withheld::default();
        }
        if self.is_private() {
            self.raise(site & MAY_START_THREADS);
        }
        let probes = self.is_private() || self.process.running.load(SeqCst) > 0 || self.has(site & PROCESS_FLAGS);
        // Unless the call has set it, `errno` holds what earlier code left there.
        Withheld { probes, errno: probes || site & HAS_SET_ERRNO == 0 }
    }

    /// At the thread's first entry into recorded code.
    pub fn begin_thread(self) {
        // A private call that starts a thread raises the flag only when it returns, so the count is read first.
        let is_inherited = self.process.running.load(SeqCst) > 0 || self.has(MAY_START_THREADS);
        if is_inherited {
            self.raise(MAY_START_THREADS);
        }
        self.thread.inherited.set(is_inherited);
        self.thread.depth.store(0, SeqCst);
        self.thread.has_sought_ticket.set(false);
    }

    /// In a forked child, which has only the thread that forked.
    pub fn forget_other_threads(self) {
        self.process.running.store(self.is_in_function().into(), SeqCst);
    }

    /// Before `pthread_create`. A ticket that is lost only makes its thread private.
    pub fn issue_ticket(self, routine: usize, argument: usize) {
        let (ticket, tickets) = (ticket(routine, argument), &self.process.tickets);
        if !self.is_private() && !tickets.iter().any(|slot| replace(slot, 0, ticket)) {
            tickets[(ticket >> 33) % MAX_TICKETS].store(ticket, SeqCst);
        }
    }

    /// At the top of a function that may be the thread's routine.
    pub fn redeem_ticket(self, routine: usize, argument: usize) {
        if !self.thread.has_sought_ticket.get() {
            self.thread.has_sought_ticket.set(true);
            let ticket = ticket(routine, argument);
            if self.process.tickets.iter().any(|slot| replace(slot, ticket, 0)) {
                self.thread.inherited.set(false);
            }
        }
    }
}

fn replace(slot: &AtomicUsize, old: usize, new: usize) -> bool {
    slot.load(SeqCst) == old && slot.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
}
