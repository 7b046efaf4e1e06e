//! `setjmp` and `longjmp`, which can leave a handler or a `--record-fn` call without returning from it. The second
//! return of `vfork` is such a jump too.

use core::sync::atomic::Ordering;

use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::{EVENT_LANDED, FRAME_WORDS, site};
use crate::thread::{self, Thread};
use crate::word::Word;
use crate::{calls, format, news};

/// How things stood at a `setjmp`.
#[repr(C)]
pub struct JumpFrame {
    /// Which of the stream's calls of `setjmp` it was, from 1.
    count: u32,
    is_vfork: bool,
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
    *frame = JumpFrame { count, is_vfork: false, depth, call_frame, private_depth };
}

/// After [`setjmp`], for a call of `vfork`.
pub fn vfork(frame: &mut JumpFrame) {
    frame.is_vfork = true;
}

pub fn landed(frame: &JumpFrame, result: u32) {
    let (process, thread) = (Process::current(), Thread::current());
    if frame.is_vfork {
        thread.is_in_vfork.set(result == 0);
    }
    // A jump straight from recorded code was made by an unrecorded handler that interrupted it.
    let is_cursor_known = !thread::come_back(process, thread) || result == 0;
    if thread.depth.get() > frame.depth || !is_cursor_known {
        leave_handlers(process, thread, frame);
    } else if ![0, frame.call_frame].contains(&thread.call.frame.get()) {
        calls::end(thread.call.frame.get());
    }
    thread::resume(process, thread, if result != 0 { site::ORDERS } else { 0 });
    let privacy = Privacy::of(process, thread);
    if result != 0 {
        privacy.unwind(frame.private_depth);
    }
    news::put(process, thread, news::of_process(thread));
    thread.put_modes();
    thread.put(&[EVENT_LANDED]);
    thread.put_number(frame.count.into());
    thread.put_input(result.into(), result != 0 && privacy.holds_secrets());
}

/// Before a switch of stacks, after which the calls that are under way may go on at any time, in any order, or never.
pub fn switch_context() {
    calls::abandon(Thread::current());
    Privacy::current().suspend();
}

/// The interrupted code's cursor was in a register. What it wrote since its last commit cannot be found again.
#[cold]
fn leave_handlers(process: &Process, thread: &Thread, frame: &JumpFrame) {
    thread.cursor.set(thread.scratch().start());
    thread.use_addresses_of(Some(thread.scratch()));
    if process.records_calls.get() {
        calls::jumped_out_of_handler(thread, frame.depth);
        thread.call.frame.set(frame.call_frame);
    } else {
        let left = thread.streams().iter().take(thread.depth.get() + 1).skip(frame.depth);
        left.for_each(|stream| stream.close(thread, format::ENDING_LOST));
    }
    thread.depth.set(frame.depth);
}
