//! `setjmp` and `longjmp`, which can leave a handler or a `--record-fn` call without returning from it.

use crate::protocol::{EVENT_LANDED, FRAME_WORDS};
use crate::stream::Stream;
use crate::system::SignalsBlocked;
use crate::thread::Thread;
use crate::word::Word;
use crate::{calls, fork, format, process};

/// How things stood at a `setjmp`.
#[repr(C)]
pub struct JumpFrame {
    /// Only its stream matters.
    cursor: usize,
    /// Which of the stream's calls of `setjmp` it was, from 1.
    count: usize,
    depth: usize,
    call_frame: usize,
    private: usize,
}

const _: () = assert!(size_of::<JumpFrame>() <= FRAME_WORDS as usize * 8);

pub extern "C" fn setjmp(frame: &mut JumpFrame) {
    let thread = Thread::current();
    let cursor = thread.cursor.get();
    let setjmps = &Stream::of(cursor).setjmps;
    let count = setjmps.get() + 1;
    setjmps.set(count);
    let [depth, call_frame, private] = [&thread.depth, &thread.call_frame, &thread.private].map(Word::get);
    *frame = JumpFrame { cursor, count, depth, call_frame, private };
}

pub extern "C" fn landed(frame: &JumpFrame, result: u32) {
    fork::notice();
    let thread = Thread::current();
    // A jump straight from recorded code was made by an unrecorded handler that interrupted it.
    let cursor_known = !thread.in_recorded_code() || result == 0;
    thread.resume_recorded_code();
    let left_call = frame.call_frame == 0 && thread.call_frame.get() != 0;
    if thread.depth.get() > frame.depth || !cursor_known {
        leave_handlers(thread, frame);
    } else if left_call {
        calls::end(thread.call_frame.get());
    }
    thread.private.set(frame.private);
    thread.put(&[EVENT_LANDED]);
    thread.put_number(frame.count as u64);
    thread.put_number(result.into());
}

/// The interrupted code's cursor was in a register. What it wrote since its last commit cannot be found again.
#[cold]
fn leave_handlers(thread: &Thread, frame: &JumpFrame) {
    let blocked = SignalsBlocked::new();
    if process::records_calls() {
        calls::jumped_out_of_handler(thread, frame.depth, &blocked);
        thread.call_frame.set(frame.call_frame);
    } else {
        for stream in thread.streams().take(thread.depth.get() + 1).skip(frame.depth) {
            stream.close(format::ENDING_LOST, &blocked);
        }
    }
    thread.depth.set(frame.depth);
    thread.cursor.set(Stream::of(frame.cursor).start());
}
