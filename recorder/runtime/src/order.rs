//! Tickets, by which replay puts the threads of a process in order. `protocol::order` gives the format.
//!
//! Taking one is an atomic addition, and so a full fence: all that a thread did before its ticket is visible to any
//! thread that takes a later one. No thread ever waits for another here.

use crate::observation;
use crate::process::Process;
use crate::protocol::order::{EVENT_ARRIVED, EVENT_DEPARTED};
use crate::system::glibc;
use crate::thread::Thread;
use crate::word::Word;

/// Has a cache line to itself, since all threads write it.
#[repr(C, align(64))]
pub struct Tickets(Word);

/// Gives how far the new ticket is past the thread's last one.
fn take(process: &Process, thread: &Thread) -> u64 {
    let ticket = process.tickets.0.add(1) + 1;
    let last = thread.last_ticket.get();
    thread.last_ticket.set(ticket);
    observation::catch_up(process, thread);
    (ticket - last) as u64
}

fn put(process: &Process, thread: &Thread, event: u8) {
    let ticket = take(process, thread);
    thread.put(&[event]);
    thread.put_number(ticket);
}

/// Whether the run has the streams of all threads that could have written its memory.
pub fn is_wanted(process: &Process, thread: &Thread) -> bool {
    let has_all_threads = !process.records_calls.get() && !process.parent_had_company.get();
    has_all_threads && process.observation.logs_inputs.get() && process.is_recording.get() && thread.depth.get() == 0
}

/// Control comes to recorded code. The first time that it does so beside another thread, it always takes a ticket, so
/// all that it did before comes before every other thread.
#[inline]
pub fn arrive(process: &Process, thread: &Thread, may_have_synchronised: bool) {
    if thread.is_ordered.get() {
        if may_have_synchronised {
            put(process, thread, EVENT_ARRIVED);
        }
    } else if !glibc::is_single_threaded() && is_wanted(process, thread) {
        thread.is_ordered.set(true);
        put(process, thread, EVENT_ARRIVED);
    }
}

/// Control leaves recorded code for `target`. One in a recorded module most likely is recorded, and needs no ticket.
#[inline]
pub fn depart(process: &Process, thread: &Thread, target: usize) {
    if thread.is_ordered.get() && !process.extents.contains(target) {
        put(process, thread, EVENT_DEPARTED);
    }
}

/// Beside an atomic operation or assembly: logs twice its ticket, or 0, plus 1 if the thread observes from here on.
pub fn synchronise(process: &Process, thread: &Thread) {
    let ticket = if thread.is_ordered.get() { take(process, thread) } else { 0 };
    observation::adopt(process, thread, thread.is_observing.get());
    observation::renew(process, thread, 0);
    thread.put_number(ticket * 2 + u64::from(thread.is_observing.get()));
}
