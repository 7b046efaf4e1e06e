//! `setjmp` and `longjmp`, which can leave a handler or a `--record-fn` call without returning from it. The second
//! return of `vfork` is such a jump too, and so is a switch to a context that `getcontext` or `swapcontext` saved.

use core::sync::atomic::Ordering;

use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::{EVENT_JUMPED_OUT, EVENT_LANDED, EVENT_UNWOUND, FOREIGN_SETJMP, FRAME_WORDS, site};
use crate::thread::Thread;
use crate::word::Word;
use crate::{calls, format, handover, news, observation, stream};

/// How things stood at a `setjmp`.
#[repr(C)]
pub struct JumpFrame {
    /// Which of the stream's calls of `setjmp` it was, from 1.
    count: u32,
    is_vfork: bool,
    is_context: bool,
    /// A coroutine may go on in another thread than that which it was saved in.
    thread: *const Thread,
    stream: u32,
    depth: usize,
    call_frame: usize,
    private_depth: u32,
}

const _: () = assert!(size_of::<JumpFrame>() <= FRAME_WORDS as usize * 8);

pub fn setjmp(frame: &mut JumpFrame) {
    let thread = Thread::current();
    let count = thread.stream_at(thread.cursor.get()).map_or(0, |stream| {
        let count = stream.setjmps.load(Ordering::Relaxed).wrapping_add(1);
        stream.setjmps.store(count, Ordering::Relaxed);
        count
    });
    let [depth, call_frame] = [&thread.depth, &thread.call.frame].map(Word::get);
    let private_depth = Privacy::current().depth();
    let stream = thread.stream_number.load(Ordering::Relaxed);
    *frame = JumpFrame { count, is_vfork: false, is_context: false, thread, stream, depth, call_frame, private_depth };
}

/// After [`setjmp`], for a call of `vfork`.
pub fn vfork(frame: &mut JumpFrame) {
    frame.is_vfork = true;
}

/// The same for `getcontext` or `swapcontext`.
pub fn context(frame: &mut JumpFrame) {
    frame.is_context = true;
}

impl JumpFrame {
    /// Whether its count is one of the stream that the thread now writes to.
    fn is_own(&self, thread: &Thread) -> bool {
        // A later thread may have the same address. In a forked child the number may differ, and then replay stops.
        let is_same_stream = self.stream == thread.stream_number.load(Ordering::Relaxed);
        core::ptr::eq(self.thread, thread) && self.depth == thread.depth.get() && (is_same_stream || !self.is_context)
    }
}

pub fn landed(frame: &JumpFrame, result: u32) {
    let (process, thread) = (Process::current(), Thread::current());
    if frame.is_vfork {
        thread.is_in_vfork.set(result == 0);
    }
    let has_jumped = result != 0 || frame.is_context;
    // A jump straight from recorded code was made by an unrecorded handler that interrupted it.
    let is_cursor_known = !handover::come_back(process, thread) || !has_jumped;
    // A handler that has switched contexts may yet return, so the code that it interrupted keeps its stream.
    if !is_cursor_known || thread.depth.get() > frame.depth && !frame.is_context {
        leave_handlers(process, thread, frame, is_cursor_known);
    } else if !frame.is_context && ![0, frame.call_frame].contains(&thread.call.frame.get()) {
        calls::end(thread.call.frame.get());
    }
    handover::resume(process, thread, if has_jumped { site::ORDERS | site::FORGETS } else { 0 });
    let privacy = Privacy::of(process, thread);
    if result != 0 && !frame.is_context {
        privacy.unwind(frame.private_depth);
    }
    put_event(process, thread, EVENT_LANDED, if has_jumped { 0 } else { site::KEEPS_FLOAT_MODE });
    thread.put_number(if frame.is_own(thread) { frame.count.into() } else { FOREIGN_SETJMP });
    thread.put_input(result.into(), result != 0 && privacy.holds_secrets());
    if has_jumped {
        stream::commit_running(thread.cursor.get());
    }
}

/// At a cleanup, in a thread that was cancelled or has called `pthread_exit`.
pub fn unwound() {
    let (process, thread) = (Process::current(), Thread::current());
    if handover::come_back(process, thread) {
        // It was cancelled in the middle of recorded code, whose cursor is gone.
        lose_streams(process, thread, thread.depth.get());
    }
    handover::resume(process, thread, site::ORDERS | site::OPENS | site::MAKES_POROUS);
    put_event(process, thread, EVENT_UNWOUND, 0);
    stream::commit_running(thread.cursor.get());
}

fn put_event(process: &Process, thread: &Thread, event: u8, site: u32) {
    news::put(process, thread, news::of_process(thread));
    thread.put_modes(process, site);
    thread.put(&[event]);
}

/// Before a switch of stacks, after which the calls that are under way may go on at any time, in any order, or never.
pub fn switch_context() {
    calls::abandon(Thread::current());
    Privacy::current().suspend();
}

/// The interrupted code's cursor was in a register. What it wrote since its last commit cannot be found again, so its
/// stream goes on after a gap, or else is lost.
#[cold]
fn leave_handlers(process: &Process, thread: &Thread, frame: &JumpFrame, is_cursor_known: bool) {
    let depth = thread.depth.get();
    let is_simple = frame.depth == 0 && depth == usize::from(is_cursor_known) && !frame.is_context;
    // The lost part may have taken tickets, without which the threads have no order.
    let may_skip = is_simple && !process.records_calls.get() && thread.last_ticket.get() == 0 && !thread.is_joining();
    if let Some(cursor) = may_skip.then(|| thread.outermost().skip(process, thread)).flatten() {
        if is_cursor_known {
            thread.put(&[EVENT_JUMPED_OUT]);
            stream::commit(thread.cursor.get());
        }
        thread.cursor.set(cursor);
        thread.use_addresses_of(None);
        thread.forget_addresses();
        // Replay forgets much here, and learns it again from what the program loads.
        process.observation.open();
        process.observation.make_porous();
        thread.observation.count.set(0);
        observation::begin_afresh(thread);
    } else {
        lose_streams(process, thread, frame.depth);
        if process.records_calls.get() {
            thread.call.frame.set(frame.call_frame);
        }
    }
    thread.depth.set(frame.depth);
}

/// Those from that depth of handlers inwards.
fn lose_streams(process: &Process, thread: &Thread, depth: usize) {
    thread.cursor.set(thread.scratch().start());
    thread.use_addresses_of(Some(thread.scratch()));
    if process.records_calls.get() {
        calls::jumped_out_of_handler(thread, depth);
    } else {
        let left = thread.streams().iter().take(thread.depth.get() + 1).skip(depth);
        left.for_each(|stream| stream.close(thread, format::ENDING_LOST));
    }
}
