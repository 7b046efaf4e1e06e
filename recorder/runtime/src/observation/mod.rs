//! Logging the loads whose values replay could not know. `protocol::observation` gives the format.
//!
//! This file says when a thread observes, and when it begins an *epoch*: a time in which replay forgets nothing, so that
//! no byte need be logged twice.

mod mappings;
pub mod records;
mod table;

use self::mappings::Mappings;
pub use self::table::{Tables, ThreadObservation};
use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::observation::{EVENT, EVENT_SHARING, WITH_ERRNO};
use crate::protocol::site::{FORGETS, MAKES_POROUS};
use crate::system::glibc;
use crate::thread::Thread;
use crate::word::{Flag, Word};

#[repr(C)]
pub struct ProcessObservation {
    /// Whether any unit is at `inputs`. Otherwise nothing is observed.
    pub logs_inputs: Flag,
    /// Code without a row has run, or can run at any time.
    is_open: Flag,
    /// Such code is not libc's, and so may have mapped memory that another process shares.
    has_unknown_code: Flag,
    /// As `protocol::site` defines it.
    is_porous: Flag,
    /// The allocator is not glibc's. Any function of libc's may call it, and write to its blocks without a log.
    pub has_own_allocator: Flag,
    pub has_handlers: Flag,
    /// This process itself has started a thread. In a forked child, glibc counts the parent's too.
    pub has_started_threads: Flag,
    /// How often a thread has made a call at which replay forgets.
    forgettings: Word,
    pub tables: Tables,
    pub mappings: Mappings,
}

impl ProcessObservation {
    #[inline]
    pub fn open(&self) {
        if !self.is_open.get() {
            self.is_open.set(true);
        }
    }

    #[inline]
    pub fn note_unknown_code(&self) {
        if !self.has_unknown_code.get() {
            self.has_unknown_code.set(true);
            self.make_porous();
        }
    }

    #[inline]
    pub fn make_porous(&self) {
        if !self.is_porous.get() {
            self.is_porous.set(true);
        }
    }

    pub fn note_allocator(&self) {
        self.has_own_allocator.set(true);
        self.open();
        self.make_porous();
    }

    /// A file or another process may change that many bytes.
    pub fn add_mapping(&self, start: usize, length: usize) {
        self.open();
        self.make_porous();
        self.mappings.add(start..start.saturating_add(length));
    }
}

/// Whether other threads may run recorded code, and take no tickets by which replay could find their races.
#[inline]
fn has_unordered_threads(process: &Process) -> bool {
    match process.records_calls.get() {
        true => !glibc::is_single_threaded(),
        false => process.parent_had_company.get() && process.observation.has_started_threads.get(),
    }
}

/// The thread goes on in a stream or call of which replay knows nothing yet.
pub fn begin_afresh(thread: &Thread) {
    thread.observation.forget_all();
    thread.has_told_errno.set(false);
}

/// Makes the thread observe if its run needs that, or if it `lacks_memory` for the code that it is about to run.
#[inline]
pub fn adopt(process: &Process, thread: &Thread, lacks_memory: bool) {
    let is_needed = match process.records_calls.get() {
        true => thread.call.is_recorded(),
        false => lacks_memory || process.observation.is_open.get(),
    };
    let is_wanted = is_needed && process.observation.logs_inputs.get() && process.is_recording.get();
    // Until it has joined, it may have no table.
    thread.is_observing.set(is_wanted && !thread.is_joining());
}

/// Recorded code is about to read or run what replay cannot follow. Replay counts its loads from here on.
pub fn open(process: &Process, thread: &Thread, site: u32) {
    if site & MAKES_POROUS != 0 {
        process.observation.make_porous();
    }
    process.observation.open();
    thread.is_observing.set(!thread.is_joining());
}

/// Begins an epoch if replay may have forgotten anything at an atomic operation, or at a call with these flags.
#[inline]
pub fn renew(process: &Process, thread: &Thread, site: u32) {
    let shared = &process.observation;
    if site & MAKES_POROUS != 0 {
        shared.make_porous();
    }
    // Replay takes the threads of such a child one by one.
    let is_porous = shared.is_porous.get() || process.parent_had_company.get() || thread.depth.get() > 0;
    if is_porous || site & FORGETS != 0 {
        thread.observation.begin_epoch();
    }
    if site & FORGETS != 0 && shared.is_open.get() && !glibc::is_single_threaded() {
        shared.forgettings.add(1);
    }
}

/// After a ticket: does the same for the calls of other threads that replay has passed by then.
#[inline]
pub fn catch_up(process: &Process, thread: &Thread) {
    let (forgettings, own) = (process.observation.forgettings.get(), &thread.observation);
    if own.forgettings.get() != forgettings {
        own.forgettings.set(forgettings);
        own.begin_epoch();
    }
}

/// Has the thread log its volatile loads from here on, if another thread or a handler may write what they read.
#[inline]
pub fn begin_sharing_if_due(process: &Process, thread: &Thread) {
    let has_company = || process.observation.has_handlers.get() || !glibc::is_single_threaded();
    // Handlers and `--record-fn` calls observe, and so log them anyway.
    let is_told = || thread.depth.get() == 0 && !process.records_calls.get() && !thread.is_joining();
    if !thread.is_sharing.get() && has_company() && process.observation.logs_inputs.get() && is_told() {
        thread.is_sharing.set(true);
        thread.put(&[EVENT_SHARING]);
    }
}

/// Comes before each event by which unrecorded code hands over.
#[inline]
pub fn put_event(thread: &Thread) {
    if !thread.is_observing.get() {
    } else if thread.has_told_errno.get() || Privacy::current().holds_secrets() {
        // A new thread's address shows the sizes of earlier mappings, which may be secret.
        thread.put(&[EVENT]);
    } else {
        thread.has_told_errno.set(true);
        thread.put(&[EVENT | WITH_ERRNO]);
        thread.put_number(glibc::errno_address() as u64);
    }
}
