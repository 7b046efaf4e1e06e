//! `--record-fn`: each outermost call is a run. A thread's calls share one stream, as a chain of chunks.

use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::format::{self, buffer, chunk};
use crate::log::Label;
use crate::process::{self, Process};
use crate::settings;
use crate::stream::{self, Stream};
use crate::system::{SignalsBlocked, clock};
use crate::thread::Thread;
use crate::word::Word;

/// How long calls go unrecorded after a stream could not be opened.
const RETRY_NANOSECONDS: usize = 1_000_000_000;

static NEXT_SEQ: AtomicUsize = AtomicUsize::new(0);
/// Threads that have entered recorded code and have not ended.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// The call that a stream is in.
pub struct CallState {
    seq: Word,
    /// The thread's depth of handlers when the call began.
    depth: Word,
    /// Where the bytes of the unclosed data chunk start, or 0.
    data: Word,
    /// How many bytes the call's earlier data chunks hold.
    length: Word,
    /// When opening the stream last failed.
    failed_at: Word,
    is_labelled: Word,
    /// The call is not in the sample.
    is_skipped: Word,
    /// For a forked child to repeat.
    label: UnsafeCell<Label>,
}

impl CallState {
    /// The call's `seq`, and how many bytes it has written.
    pub fn progress(&self, cursor: usize) -> (usize, usize) {
        (self.seq.get(), self.length.get() + cursor.wrapping_sub(self.data.get()))
    }

    /// How many bytes of a buffer that begins at `start` can be kept before the call under way passes its cap.
    pub fn room_from(&self, start: usize) -> usize {
        match self.data.get() {
            0 => usize::MAX,
            data => settings::max_bytes().saturating_sub(self.length.get()).saturating_add(data.saturating_sub(start)),
        }
    }

    /// Gives the cursor for a buffer that was flushed at `end` and is empty from `start`.
    pub fn continue_after_flush(&self, end: usize, start: usize) -> usize {
        if self.data.get() == 0 {
            return start;
        }
        self.length.set(self.progress(end).1);
        self.open_data(start)
    }

    fn open_data(&self, cursor: usize) -> usize {
        self.data.set(stream::write(cursor, &chunk::header(chunk::DATA, chunk::UNCLOSED)));
        self.data.get()
    }

    fn close_data(&self, cursor: usize) {
        let data = self.data.get();
        if data != 0 {
            // One store, since the header may be committed already and the process can be killed at any point.
            let header = chunk::header(chunk::DATA, cursor.wrapping_sub(data));
            // SAFETY: `open_data` wrote a header there.
            unsafe { ((data - chunk::HEADER_SIZE) as *mut u32).write_unaligned(u32::from_le_bytes(header)) };
            self.length.set(self.progress(cursor).1);
            self.data.set(0);
        }
    }
}

fn write_chunk(cursor: usize, kind: u8, body: &[u8]) -> usize {
    stream::write(stream::write(cursor, &chunk::header(kind, body.len())), body)
}

/// The thread's stream of calls, if it has one.
fn stream_of(thread: &Thread) -> Option<&'static Stream> {
    thread.outermost.get()?.inner.get()
}

/// Starts a run in the stream, and gives the cursor for what follows.
fn write_beginning(stream: &Stream, now: u64) -> usize {
    let disturbed = stream.header(buffer::DISTURBED);
    disturbed.set(0);
    // This orders the store above before the load below. So a new thread is counted here, or sets the flag itself.
    let seq = NEXT_SEQ.fetch_add(1, Ordering::SeqCst);
    if THREADS.load(Ordering::SeqCst) > 1 {
        disturbed.add_bits(buffer::BY_THREAD);
    }
    stream.call.seq.set(seq);
    stream.call.length.set(0);
    write_chunk(stream.resume(), chunk::BEGIN, [seq as u64, now / 1000].map(u64::to_le_bytes).as_flattened())
}

pub extern "C" fn begin(frame: usize, function: u32) -> bool {
    let thread = Thread::current();
    if !process::records_calls() {
        return false;
    }
    match thread.call_frame.get() {
        0 => {}
        // The frame is in use again, so a jump to unrecorded code has left its call at some unknown point.
        current if current == frame => lose_call(thread, &SignalsBlocked::new()),
        _ => return false,
    }
    let Some(stream) = thread.inner_stream(1) else { return false };
    thread.call_frame.set(frame);
    stream.call.depth.set(thread.depth.get());

    let now = clock::nanoseconds();
    let is_sampled = settings::is_sampled(|| [now, NEXT_SEQ.load(Ordering::Relaxed) as u64]);
    stream.call.is_skipped.set((!is_sampled).into());
    if !is_sampled {
        NEXT_SEQ.fetch_add(1, Ordering::Relaxed);
        // The call must still be ended, so it may not leave by a tail call.
        return true;
    }
    if !stream.is_open() && (now as usize).abs_diff(stream.call.failed_at.get()) >= RETRY_NANOSECONDS {
        stream.open(&mut process::lock(&SignalsBlocked::new()), format::STREAM_CALLS, None);
        stream.call.failed_at.set(if stream.is_open() { 0 } else { now as usize });
    }
    stream.setjmps.set(0);
    stream.forget_addresses();
    stream.call.is_labelled.set(0);
    thread.cursor.set(stream.call.open_data(write_beginning(stream, now)));
    thread.put_callback(function);
    true
}

pub extern "C" fn end(frame: usize) {
    let thread = Thread::current();
    let Some(stream) = stream_of(thread).filter(|_| thread.call_frame.get() == frame) else { return };
    if stream.call.is_skipped.get() != 0 {
        return thread.call_frame.set(0);
    }
    if !core::ptr::eq(Stream::of(thread.cursor.get()), stream) {
        lose_call(thread, &SignalsBlocked::new());
    } else if stream.call.progress(thread.cursor.get()).1 > settings::max_bytes() {
        stream::commit(thread.cursor.get());
        lose_call(thread, &SignalsBlocked::new());
    } else {
        stream.call.close_data(thread.cursor.get());
        let disturbed = stream.header(buffer::DISTURBED).get() as u8;
        stream::commit(stream::make_room(write_chunk(thread.cursor.get(), chunk::END, &[disturbed])));
    }
    thread.cursor.set(thread.scratch());
    thread.call_frame.set(0);
}

/// The chain may have been interrupted anywhere, so the next call starts another stream.
fn lose_call(thread: &Thread, blocked: &SignalsBlocked) {
    if let Some(stream) = stream_of(thread) {
        stream.close(format::ENDING_LOST, blocked);
        stream.call.data.set(0);
    }
}

/// A jump has landed at `depth`. That loses the call, unless it stayed inside a handler that interrupted the call.
pub fn jumped_out_of_handler(thread: &Thread, depth: usize, blocked: &SignalsBlocked) {
    if thread.call_frame.get() != 0 && stream_of(thread).is_some_and(|stream| depth <= stream.call.depth.get()) {
        lose_call(thread, blocked);
    }
}

/// Outside a call, there is no run to label.
pub fn label(text: &[u8]) {
    let thread = Thread::current();
    // Otherwise this is an unrecorded handler, and the cursor belongs to the code that it interrupted.
    let is_ours = !thread.in_recorded_code();
    let callee = thread.resume_recorded_code();
    if let Some(stream) = thread.stream().filter(|stream| is_ours && stream.is_open()) {
        // SAFETY: only this thread uses it, and a handler now would write to scratch.
        unsafe { &mut *stream.call.label.get() }.set(text);
        stream.call.is_labelled.set(1);
        stream.call.close_data(thread.cursor.get());
        let cursor = stream.call.open_data(write_chunk(thread.cursor.get(), chunk::LABEL, text));
        thread.cursor.set(stream::make_room(cursor));
        stream::commit(thread.cursor.get());
    }
    thread.callee.set(callee);
}

/// A handler has interrupted the thread's call, if it is in one.
pub fn disturb(thread: &Thread) {
    if let Some(stream) = stream_of(thread) {
        stream.header(buffer::DISTURBED).add_bits(buffer::BY_HANDLER);
    }
}

pub fn thread_started(process: &Process) {
    THREADS.fetch_add(1, Ordering::SeqCst);
    process
        .streams()
        .filter(|stream| stream.is_open())
        .for_each(|stream| stream.header(buffer::DISTURBED).add_bits(buffer::BY_THREAD));
}

/// `exit` or `pthread_exit` inside a call is its normal end.
pub fn thread_finished(thread: &Thread, cursor_known: bool, blocked: &SignalsBlocked) {
    if let Some(stream) = stream_of(thread) {
        if cursor_known && thread.call_frame.get() != 0 && thread.depth.get() == stream.call.depth.get() {
            end(thread.call_frame.get());
        }
        stream.close(if thread.call_frame.get() == 0 { format::ENDING_ENDED } else { format::ENDING_DIED }, blocked);
    }
    THREADS.fetch_sub(1, Ordering::SeqCst);
}

/// In a forked child, which has only the thread that forked.
pub fn restart_counts() {
    NEXT_SEQ.store(0, Ordering::SeqCst);
    THREADS.fetch_min(1, Ordering::SeqCst);
}

/// The call that forked goes on as the child's first run.
pub fn resume_in_child(thread: &Thread, stream: &Stream) {
    let mut cursor = write_beginning(stream, clock::nanoseconds());
    if stream.call.is_labelled.get() != 0 {
        // SAFETY: only this thread uses it, and signals are blocked.
        cursor = write_chunk(cursor, chunk::LABEL, unsafe { &*stream.call.label.get() }.get());
    }
    thread.cursor.set(stream.call.open_data(cursor));
    stream::commit(thread.cursor.get());
}
