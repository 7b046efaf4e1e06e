//! `--record-fn`: each outermost call is a run. A thread's calls share one stream, as a chain of chunks. No chunk
//! crosses the end of a buffer.

use core::sync::atomic::{AtomicU16, AtomicU32, Ordering};

use crate::arena::{Buffer, Inheritance, flags};
use crate::format::missing::Cause;
use crate::format::{self, chunk};
use crate::labels::Label;
use crate::process::Process;
use crate::system::clock::SECOND;
use crate::thread::Thread;
use crate::word::{Flag, Link, Word};
use crate::{news, observation, stream};

/// What the calls of a process share.
#[repr(C)]
pub struct Calls {
    next_seq: Word,
    /// Threads that have entered recorded code and have not ended.
    threads: Word,
    /// How many ever have.
    threads_started: AtomicU32,
    /// Until when calls are only counted, after a stream could not be opened, and why that was.
    retry_at: Word,
    failure: Word,
}

impl Calls {
    pub fn add_thread(&self) {
        self.threads.add(1);
        self.threads_started.fetch_add(1, Ordering::SeqCst);
    }

    pub fn remove_thread(&self) {
        self.threads.add(-1);
    }

    pub fn restart(&self) {
        [&self.next_seq, &self.threads, &self.retry_at].into_iter().for_each(|word| word.set(0));
    }
}

/// The call that a thread is in.
#[repr(C)]
pub struct Call {
    /// The frame of the function that began it, or 0.
    pub frame: Word,
    /// That function's stack pointer. None of the call's code runs above it.
    stack: Word,
    seq: Word,
    /// Where the bytes of the unclosed data chunk start, or 0.
    data: Word,
    /// How many bytes its earlier data chunks hold.
    length: Word,
    label: Link<Label>,
    /// [`Calls::threads_started`] when it began.
    threads_started: AtomicU32,
    /// The thread's depth of handlers when it began.
    depth: AtomicU16,
    /// It is not in the sample, or has no stream.
    is_skipped: Flag,
    /// Its `--record-label` expression is running, and has read nothing that it should not.
    pub is_being_labelled: Flag,
}

impl Call {
    pub fn reset(&self) {
        self.frame.set(0);
        self.data.set(0);
        self.label.set(None);
    }

    /// Whether one is under way that is a run.
    pub fn is_recorded(&self) -> bool {
        self.frame.get() != 0 && !self.is_skipped.get()
    }

    /// Its `seq`, and how many bytes it has written.
    pub fn progress(&self, cursor: usize) -> (usize, usize) {
        (self.seq.get(), self.length.get().wrapping_add(cursor.wrapping_sub(self.data.get())))
    }

    /// Gives the cursor for a stream that left a buffer at `end` and goes on from `start`.
    pub fn continue_after_flush(&self, end: usize, start: usize) -> usize {
        if self.data.get() == 0 {
            return start;
        }
        self.length.set(self.progress(end).1);
        self.open_data(start)
    }

    fn depth(&self) -> usize {
        self.depth.load(Ordering::Relaxed).into()
    }

    fn open_data(&self, cursor: usize) -> usize {
        self.data.set(stream::write(cursor, &chunk::header(chunk::DATA, chunk::UNCLOSED)));
        self.data.get()
    }

    fn close_data(&self, cursor: usize) {
        let data = self.data.get();
        // One store, since the header may be committed already and the process can be killed at any point.
        let header = chunk::header(chunk::DATA, cursor.wrapping_sub(data));
        // SAFETY: `open_data` wrote a header there.
        unsafe { ((data - chunk::HEADER_SIZE) as *mut u32).write_unaligned(u32::from_le_bytes(header)) };
        self.length.set(self.progress(cursor).1);
        self.data.set(0);
    }
}

fn write_chunk(cursor: usize, kind: u8, body: &[u8]) -> usize {
    stream::write(stream::write(cursor, &chunk::header(kind, body.len())), body)
}

/// Begins a run, unless one is under way. Tells whether this is an outermost call, which must be ended even if it is
/// not recorded.
pub fn begin(frame: usize, function: u32, stack: usize) -> bool {
    let (process, thread) = (Process::current(), Thread::current());
    let call = &thread.call;
    if !process.records_calls.get() || !process.is_recording.get() {
        return false;
    }
    notice_escape(thread, stack);
    match call.frame.get() {
        0 => {}
        // The frame is in use again, so a jump to unrecorded code has left its call at some unknown point.
        current if current == frame => lose_call(thread),
        _ => return false,
    }
    call.is_skipped.set(true);
    call.stack.set(stack);
    call.frame.set(frame);
    call.depth.store(thread.depth.get() as u16, Ordering::Relaxed);

    let (now, seq) = (process.time(), process.calls.next_seq.add(1));
    if process.settings().is_sampled(|| [now, seq as u64]) && ensure_stream(process, thread, None, now) {
        thread.outermost().setjmps.store(0, Ordering::Relaxed);
        thread.forget_addresses();
        write_beginning(process, thread, seq, now);
        observation::begin_afresh(thread);
        observation::adopt(process, thread, true);
        observation::records::put_mappings(process, thread);
        news::put(process, thread, news::of_call(thread));
        thread.put_callback(process, function);
    }
    true
}

/// Opens the thread's stream of calls if it has none. If that fails, the call counts as missing.
fn ensure_stream(process: &Process, thread: &Thread, inheritance: Option<Inheritance>, now: u64) -> bool {
    let (calls, stream) = (&process.calls, thread.outermost());
    let may_open = !thread.is_joining() || inheritance.is_some();
    if may_open && stream.buffer().is_none() && now as usize >= calls.retry_at.get() {
        match stream.open(process, thread, format::STREAM_CALLS, inheritance) {
            Ok(number) => thread.stream_number.store(number, Ordering::Relaxed),
            Err(cause) => {
                calls.failure.set((cause == Cause::Stalled).into());
                calls.retry_at.set((process.time() + SECOND) as usize);
            }
        }
    }
    let is_open = may_open && stream.buffer().is_some();
    if let Some(control) = process.control().filter(|_| !is_open) {
        control.count_loss(if calls.failure.get() == 0 { Cause::NoMemory } else { Cause::Stalled }, 1);
    }
    is_open
}

/// Starts a run in the thread's open stream, and points the cursor there.
fn write_beginning(process: &Process, thread: &Thread, seq: usize, now: u64) {
    let Some((buffer, lifeline)) = thread.outermost().buffer().zip(thread.lifeline.get()) else { return };
    let call = &thread.call;
    // In this order, a new thread shows in one of the two.
    call.threads_started.store(process.calls.threads_started.load(Ordering::SeqCst), Ordering::Relaxed);
    let has_company = process.calls.threads.get() > 1;
    lifeline.lower(chunk::BY_HANDLER.into());
    if !has_company {
        lifeline.lower(chunk::BY_THREAD.into());
    } else if lifeline.flags() & u32::from(chunk::BY_THREAD) == 0 {
        lifeline.raise(chunk::BY_THREAD.into());
    }
    call.seq.set(seq);
    call.length.set(0);
    call.is_skipped.set(false);
    thread.use_addresses_of(None);
    // The call before this one committed all that it wrote.
    let cursor = buffer.start() + Buffer::length_at(buffer.commit.get()).min(Buffer::ROOM - 1);
    let cursor = write_chunk(cursor, chunk::BEGIN, [seq as u64, now / 1000].map(u64::to_le_bytes).as_flattened());
    thread.cursor.set(stream::make_room(call.open_data(cursor)));
}

pub fn end(frame: usize) {
    let (process, thread) = (Process::current(), Thread::current());
    let call = &thread.call;
    if call.frame.get() != frame {
        return;
    }
    if call.is_recorded() {
        let cursor = thread.cursor.get();
        if let Some(lifeline) = thread.lifeline.get().filter(|_| thread.outermost().holds(cursor)) {
            call.close_data(cursor);
            let started = process.calls.threads_started.load(Ordering::SeqCst);
            let by_new_thread =
                if started == call.threads_started.load(Ordering::Relaxed) { 0 } else { chunk::BY_THREAD };
            let disturbed = (lifeline.flags() & flags::DISTURBED) as u8 | by_new_thread;
            stream::commit(stream::make_room(write_chunk(cursor, chunk::END, &[disturbed])));
        } else {
            lose_call(thread);
        }
        thread.cursor.set(thread.scratch().start());
    }
    drop_label(call);
    call.frame.set(0);
    thread.is_observing.set(false);
}

fn drop_label(call: &Call) {
    if let Some(label) = call.label.get() {
        call.label.set(None);
        label.give_back();
    }
}

/// Gives up the call under way. Its chunks may have been interrupted anywhere, so the next call starts another stream.
fn lose_call(thread: &Thread) {
    thread.cursor.set(thread.scratch().start());
    thread.outermost().close(thread, format::ENDING_LOST);
    thread.call.data.set(0);
    drop_label(&thread.call);
}

/// Code that runs above the call's own stack has left it, by a jump or a switch of stacks in unrecorded code.
#[inline]
pub fn notice_escape(thread: &Thread, stack: usize) {
    if thread.call.frame.get() != 0 && stack > thread.call.stack.get() {
        abandon(thread);
    }
}

/// The thread leaves its call for an unknown time, so the next one is a run again. A handler that interrupted the call
/// may be on any stack, and will go back to it.
#[cold]
pub fn abandon(thread: &Thread) {
    if thread.call.frame.get() != 0 && thread.depth.get() == thread.call.depth() {
        lose_call(thread);
        thread.call.frame.set(0);
    }
}

/// A jump has landed at `depth`. That loses the call, unless it stayed inside a handler that interrupted the call.
pub fn jumped_out_of_handler(thread: &Thread, depth: usize) {
    if thread.call.frame.get() != 0 && depth <= thread.call.depth() {
        lose_call(thread);
    }
}

/// Outside a call, there is no run to label.
pub fn label(process: &'static Process, thread: &Thread, text: &[u8]) {
    // Otherwise this is an unrecorded handler, and the cursor belongs to the code that it interrupted.
    let is_ours = !thread.in_recorded_code();
    let callee = thread.resume_recorded_code();
    if is_ours {
        set_label(process, thread, text);
    }
    thread.callee.set(callee);
}

/// A handler that interrupts the expression may run the same code, and has no say in the label.
pub fn is_being_labelled(thread: &Thread) -> bool {
    thread.call.is_being_labelled.get() && thread.depth.get() == thread.call.depth()
}

/// The cursor must be the caller's.
pub fn set_label(process: &'static Process, thread: &Thread, text: &[u8]) {
    if thread.call.is_recorded() && thread.outermost().holds(thread.cursor.get()) {
        let label = thread.call.label.get().or_else(|| process.labels.take_for_call());
        thread.call.label.set(label);
        // SAFETY: only this thread uses it, and a handler now would write to scratch.
        label.inspect(|label| unsafe { label.set(text) });
        write_label(thread, text);
        stream::commit(thread.cursor.get());
    }
}

fn write_label(thread: &Thread, text: &[u8]) {
    if Buffer::length_at(thread.cursor.get()) + text.len() >= Buffer::ROOM {
        thread.cursor.set(stream::flush(thread.cursor.get()));
    }
    if thread.outermost().holds(thread.cursor.get()) {
        thread.call.close_data(thread.cursor.get());
        let cursor = thread.call.open_data(write_chunk(thread.cursor.get(), chunk::LABEL, text));
        thread.cursor.set(stream::make_room(cursor));
    }
}

/// A handler has interrupted the thread's call, if it is in one.
pub fn disturb(thread: &Thread) {
    thread.lifeline.get().inspect(|lifeline| lifeline.raise(chunk::BY_HANDLER.into()));
}

/// `pthread_exit` inside a call is its normal end.
pub fn end_with_thread(process: &Process, thread: &Thread) {
    let call = &thread.call;
    if call.frame.get() != 0 && !thread.in_recorded_code() && thread.depth.get() == call.depth() {
        thread.resume_recorded_code();
        end(call.frame.get());
    }
    drop_label(call);
    if thread.has_entered.get() {
        process.calls.remove_thread();
    }
}

/// The call that forked goes on as the child's first run, if its past was recorded.
pub fn resume_in_child(process: &Process, thread: &Thread, inheritance: Option<Inheritance>) {
    let (now, seq) = (process.time(), process.calls.next_seq.add(1));
    thread.call.is_skipped.set(true);
    thread.call.data.set(0);
    if ensure_stream(process, thread, inheritance, now) {
        write_beginning(process, thread, seq, now);
        // SAFETY: only this thread uses it, and no handler touches a thread that is joining.
        thread.call.label.get().inspect(|label| write_label(thread, unsafe { label.get() }));
        stream::commit(thread.cursor.get());
    }
}
