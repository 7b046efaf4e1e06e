//! Control passes between unrecorded and recorded code: callbacks, signal handlers, and returns from calls out.

use crate::arena::Buffer;
use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::privacy::{BACK_OPENLY, BACK_PRIVATELY, LOGS_ERRNO, PROCESS_FLAGS};
use crate::protocol::site::{FORGETS, FORGETS_IF_POROUS, KEEPS_FLOAT_MODE, OPENS, ORDERS};
use crate::protocol::{self, ADDRESS_SLOTS, CALLEE_RECORDED, EVENT_RETURNED, FRAME_WORDS};
use crate::system::{glibc, tcb};
use crate::thread::Thread;
use crate::word::Word;
use crate::{calls, ending, joining, news, observation, order, stream};

#[repr(C)]
pub struct EntryFrame {
    callee: usize,
    call_stack: usize,
    was_observing: bool,
    /// The rest is restored only after a handler that interrupted recorded code.
    is_handler: bool,
    was_ordered: bool,
    observed_count: usize,
    cursor: usize,
    depth: usize,
    addresses: Option<&'static [Word; ADDRESS_SLOTS]>,
}

const _: () = assert!(size_of::<EntryFrame>() <= FRAME_WORDS as usize * 8);

pub fn enter(process: &'static Process, frame: &mut EntryFrame, function: u32) {
    let thread = Thread::current();
    // A handler that interrupts the thread's joining needs it too.
    thread.process_privacy.set(Some(&process.privacy));
    process.note_callee(thread.callee.get());
    joining::ensure(process, thread);
    frame.call_stack = thread.call_stack.get();
    frame.callee = thread.resume_recorded_code();
    frame.is_handler = frame.callee == CALLEE_RECORDED as usize || thread.is_joining();
    frame.was_observing = thread.is_observing.get();
    if frame.is_handler {
        (frame.cursor, frame.depth) = (thread.cursor.get(), thread.depth.get());
        (frame.was_ordered, frame.observed_count) = (thread.is_ordered.get(), thread.observation.count.get());
        thread.is_ordered.set(false);
        process.was_interrupted.set(true);
        observation::begin_afresh(thread);
        frame.addresses = thread.current_addresses.get();
        thread.depth.set(frame.depth + 1);
        let buffer = thread.handler_buffer(process);
        // The handler before this one committed all that it wrote.
        let written = buffer.map_or(0, |buffer| Buffer::length_at(buffer.commit.get()).min(Buffer::ROOM - 1));
        let buffer = buffer.unwrap_or_else(|| thread.scratch());
        thread.use_addresses_of(Some(buffer));
        thread.cursor.set(buffer.start() + written);
    } else if !thread.has_entered.get() {
        thread.enter_first(process);
    }
    let is_in_library = frame.callee & protocol::CALLEE_LIBRARY_BIT as usize != 0;
    if frame.callee > CALLEE_RECORDED as usize && !is_in_library {
        process.observation.open();
    }
    // Replay does not know the array that `qsort` is sorting, nor anything in a handler.
    observation::adopt(process, thread, is_in_library || thread.depth.get() > 0);
    thread.observation.begin_epoch();
    order::arrive(process, thread, true);
    observation::begin_sharing_if_due(process, thread);
    news::put(process, thread, if frame.is_handler { 0 } else { news::of_process(thread) });
    thread.put_callback(process, function);
}

pub fn leave(frame: &EntryFrame) {
    let thread = Thread::current();
    order::depart(Process::current(), thread, 0);
    stream::commit(thread.cursor.get());
    thread.is_observing.set(frame.was_observing);
    if frame.is_handler {
        observation::begin_afresh(thread);
        thread.observation.count.set(frame.observed_count);
        thread.is_ordered.set(frame.was_ordered);
        thread.cursor.set(frame.cursor);
        thread.current_addresses.set(frame.addresses);
        thread.depth.set(frame.depth);
    }
    thread.call_stack.set(frame.call_stack);
    thread.callee.set(frame.callee);
}

/// Comes first wherever control is back from unrecorded code. Tells whether a handler took it from recorded code
/// instead.
#[inline]
pub fn come_back(process: &'static Process, thread: &Thread) -> bool {
    process.note_callee(thread.callee.get());
    joining::notice_fork(process, thread);
    let was_interrupted = thread.resume_recorded_code() == CALLEE_RECORDED as usize;
    if thread.is_leaving.get() {
        ending::stay(thread);
    }
    process.reap_child();
    if tcb::robust_list().watches_nothing() {
        thread.watch_lifeline();
    }
    was_interrupted
}

/// Does what the flags of `protocol::site` ask for, once control is back. Then commits, before any code runs on.
#[inline(always)]
pub fn resume(process: &Process, thread: &Thread, site: u32) {
    if site & OPENS != 0 {
        process.observation.open();
    }
    if site & (OPENS | ORDERS) != 0 {
        observation::adopt(process, thread, thread.is_observing.get());
    }
    // To free a block from before the call, or from another thread of the parent's, makes replay forget all such memory.
    let may_free = site & LOGS_ERRNO != 0 && (process.records_calls.get() || process.parent_had_company.get());
    let has_own_allocator = process.observation.has_own_allocator.get();
    if site & (FORGETS | FORGETS_IF_POROUS | ORDERS) != 0 || may_free || has_own_allocator {
        observation::renew(process, thread, site);
    }
    // A function that leaves `errno` alone starts no thread.
    if site & (LOGS_ERRNO | ORDERS) != 0 {
        order::arrive(process, thread, site & ORDERS != 0);
        observation::begin_sharing_if_due(process, thread);
    }
    stream::commit_running(thread.cursor.get());
}

/// Gives which of its probes the site is to log.
pub extern "C" fn returned(site: u32, stack: usize) -> u32 {
    let (process, thread) = (Process::current(), Thread::current());
    if site & !PROCESS_FLAGS != KEEPS_FLOAT_MODE || has_more_to_tell(process, thread) {
        return return_in_full(site, stack);
    }
    thread.resume_recorded_code();
    stream::commit_running(thread.cursor.get());
    thread.put(&[EVENT_RETURNED]);
    BACK_OPENLY
}

/// Whether more than one byte may be due after a function of libc's that only computes, as `memcmp` does.
#[inline(always)]
fn has_more_to_tell(process: &Process, thread: &Thread) -> bool {
    // Unrecorded code counts among the reasons for other floating-point modes. A handler may have forked.
    process.has_float_modes.get()
        | process.uses_long_double.get()
        | thread.is_observing.get()
        | thread.is_leaving.get()
        | (process.child_to_reap.get() != 0)
        | Privacy::of(process, thread).holds_secrets()
        | (thread.process_number.get() != process.page.number.get())
}

#[inline(never)]
fn return_in_full(site: u32, stack: usize) -> u32 {
    let (process, thread) = (Process::current(), Thread::current());
    come_back(process, thread);
    calls::notice_escape(thread, stack);
    resume(process, thread, site);
    let withheld = Privacy::of(process, thread).withheld_after(site);
    // A function that leaves `errno` alone neither forks nor starts a thread.
    let of_process = if site & LOGS_ERRNO != 0 { news::of_process(thread) } else { 0 };
    news::put(process, thread, of_process | news::of_return(thread, stack));
    thread.put_modes(process, site);
    thread.put(&[if withheld.probes { protocol::EVENT_RETURNED_PRIVATELY } else { EVENT_RETURNED }]);
    if site & LOGS_ERRNO != 0 {
        thread.put_input((glibc::errno() as u32).into(), withheld.errno);
    }
    if withheld.probes { BACK_PRIVATELY } else { BACK_OPENLY }
}
