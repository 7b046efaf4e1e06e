//! A thread's streams, and going in and out of recorded code.

use core::arch::{asm, global_asm};

use crate::format::{self, buffer::PAGE};
use crate::process;
use crate::protocol::{self, CALLEE_NONE, CALLEE_RECORDED, EVENT_CALLBACK, EVENT_RETURNED, FRAME_WORDS};
use crate::stream::{self, Stream};
use crate::system::{SignalsBlocked, glibc, is_main_thread, unique_id};
use crate::word::{Link, Word};
use crate::{calls, fork, settings};

/// What the thread key's destructor is given. It waits a round, so that the program's own destructors come first.
const FIRST_ROUND: usize = 1;
const SECOND_ROUND: usize = 2;

/// Small, since each library takes this much of the little static TLS that `dlopen` has to give.
#[repr(C)]
pub struct Thread {
    pub cursor: Word,
    pub callee: Word,
    pub private: Word,
    /// The stream for code that is in no handler; with `--record-fn`, a scratch one. `None` until the first entry.
    pub outermost: Link<Stream>,
    /// How many handlers that interrupted recorded code are running.
    pub depth: Word,
    /// The frame of the `--record-fn` call that began the current run, or 0.
    pub call_frame: Word,
}

const _: () = assert!(core::mem::offset_of!(Thread, cursor) as u64 == protocol::CURSOR_FIELD);
const _: () = assert!(core::mem::offset_of!(Thread, callee) as u64 == protocol::CALLEE_FIELD);
const _: () = assert!(core::mem::offset_of!(Thread, private) as u64 == protocol::PRIVATE_FIELD);

global_asm!(
    r#"
    .pushsection .tbss, "awT", @nobits
    .balign 8
    .globl __retrocheck_thread
    .hidden __retrocheck_thread
    .type __retrocheck_thread, @tls_object
__retrocheck_thread:
    .zero {size}
    .popsection
    "#,
    size = const size_of::<Thread>(),
);

#[repr(C)]
pub struct EntryFrame {
    callee: usize,
    /// These two are restored only after a handler that interrupted recorded code.
    cursor: usize,
    depth: usize,
}

const _: () = assert!(size_of::<EntryFrame>() <= FRAME_WORDS as usize * 8);

impl Thread {
    /// From `%fs`. It is negative, and the same for each thread.
    pub fn offset() -> usize {
        let offset;
        // SAFETY: it only reads what the linker or loader worked out.
        unsafe {
            asm!("mov {}, [rip + __retrocheck_thread@GOTTPOFF]", out(reg) offset, options(pure, nomem, nostack));
        }
        offset
    }

    pub fn current() -> &'static Self {
        // SAFETY: `%fs:0` holds the thread pointer, and zeros are a valid `Thread`.
        unsafe {
            let base: usize;
            asm!("mov {}, fs:0", out(reg) base, options(pure, nomem, nostack));
            &*(base.wrapping_add(Self::offset()) as *const Self)
        }
    }

    /// If so, the cursor may be in a register, and only its stream is known.
    pub fn in_recorded_code(&self) -> bool {
        self.callee.get() == CALLEE_RECORDED as usize
    }

    /// Claims the cursor, and gives what the callee was.
    pub fn resume_recorded_code(&self) -> usize {
        let callee = self.callee.get();
        self.callee.set(CALLEE_RECORDED as usize);
        callee
    }

    /// The stream that is being written to.
    pub fn stream(&self) -> Option<&'static Stream> {
        self.outermost.get().map(|_| Stream::of(self.cursor.get()))
    }

    /// From the outermost inwards.
    pub fn streams(&self) -> impl Iterator<Item = &'static Stream> + use<> {
        core::iter::successors(self.outermost.get(), |stream| stream.inner.get())
    }

    /// Writes at most half a page.
    #[inline]
    pub fn put(&self, bytes: &[u8]) {
        self.cursor.set(stream::make_room(stream::write(self.cursor.get(), bytes)));
    }

    pub fn put_number(&self, mut number: u64) {
        let mut cursor = self.cursor.get();
        while number >= 0x80 {
            cursor = stream::write(cursor, &[number as u8 | 0x80]);
            number >>= 7;
        }
        self.cursor.set(stream::make_room(stream::write(cursor, &[number as u8])));
    }

    pub fn put_bytes(&self, bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        bytes.chunks(PAGE / 2).for_each(|part| self.put(part));
    }

    pub fn put_callback(&self, function: u32) {
        self.put(&(function << 2 | u32::from(EVENT_CALLBACK)).to_le_bytes());
        stream::commit(self.cursor.get());
    }

    #[cold]
    fn start(&self) {
        let blocked = SignalsBlocked::new();
        if self.outermost.get().is_some() {
            return;
        }
        let mut process = process::lock(&blocked);
        if !core::mem::replace(&mut process.entered, true) && !process::records_calls() {
            process.recording &= settings::is_sampled(unique_id);
        }
        let stream = Stream::allocate(&mut process).unwrap_or_else(Stream::shared_scratch);
        if process::records_calls() {
            calls::thread_started(&process);
        } else if !stream.is_shared_scratch() {
            let is_main = is_main_thread() && !core::mem::replace(&mut process.main_stream_taken, true);
            stream.open(&mut process, if is_main { format::STREAM_MAIN } else { format::STREAM_THREAD }, None);
        }
        self.cursor.set(stream.start());
        self.outermost.set(Some(stream));
        if let Some(key) = process.thread_key {
            key.arm(FIRST_ROUND);
        }
    }

    /// The stream at `depth`, which is allocated if need be. `None` if the thread has only the shared scratch.
    pub fn inner_stream(&self, depth: usize) -> Option<&'static Stream> {
        let mut stream = self.outermost.get().filter(|stream| !stream.is_shared_scratch())?;
        for _ in 0..depth {
            stream = stream.inner.get().or_else(|| add_inner_stream(stream))?;
        }
        Some(stream)
    }

    /// Where code writes that is not part of any run.
    pub fn scratch(&self) -> usize {
        self.outermost.get().filter(|stream| !stream.is_open()).unwrap_or_else(Stream::shared_scratch).start()
    }

    /// The cursor for a handler that has interrupted recorded code.
    fn handler_cursor(&self) -> usize {
        if process::records_calls() {
            calls::disturb(self);
            return self.scratch();
        }
        let Some(stream) = self.inner_stream(self.depth.get()) else { return self.scratch() };
        if !stream.was_opened() {
            stream.open(&mut process::lock(&SignalsBlocked::new()), format::STREAM_HANDLER, None);
        }
        stream.resume()
    }

    /// Closes the thread's streams. It never returns to any recorded code that it is in now.
    pub fn finish(&self, blocked: &SignalsBlocked) {
        if self.outermost.get().is_none() {
            return;
        }
        let cursor_known = !self.in_recorded_code();
        if cursor_known {
            stream::commit(self.cursor.get());
        }
        if process::records_calls() {
            calls::thread_finished(self, cursor_known, blocked);
        }
        // The streams that a handler interrupted stop where they last committed, as in a crash.
        let first_whole = self.depth.get() + usize::from(!cursor_known);
        for (depth, stream) in self.streams().enumerate() {
            stream.close(if depth >= first_whole { format::ENDING_ENDED } else { format::ENDING_DIED }, blocked);
        }

        let mut process = process::lock(blocked);
        // SAFETY: the cursor is forgotten below. The iterator has read a stream's successor before it gives the stream.
        self.streams().for_each(|stream| unsafe { stream.release(&mut process) });
        self.outermost.set(None);
        self.callee.set(CALLEE_NONE as usize);
        self.depth.set(0);
        self.call_frame.set(0);
    }
}

#[cold]
fn add_inner_stream(outer: &Stream) -> Option<&'static Stream> {
    let blocked = SignalsBlocked::new();
    if outer.inner.get().is_none() {
        outer.inner.set(Stream::allocate(&mut process::lock(&blocked)));
    }
    outer.inner.get()
}

pub extern "C" fn enter(frame: &mut EntryFrame, function: u32) {
    fork::notice();
    let thread = Thread::current();
    if thread.outermost.get().is_none() {
        thread.start();
    }
    frame.callee = thread.resume_recorded_code();
    if frame.callee == CALLEE_RECORDED as usize {
        (frame.cursor, frame.depth) = (thread.cursor.get(), thread.depth.get());
        thread.depth.set(frame.depth + 1);
        thread.cursor.set(thread.handler_cursor());
    }
    thread.put_callback(function);
}

pub extern "C" fn leave(frame: &EntryFrame) {
    let thread = Thread::current();
    stream::commit(thread.cursor.get());
    if frame.callee == CALLEE_RECORDED as usize {
        thread.cursor.set(frame.cursor);
        thread.depth.set(frame.depth);
    }
    thread.callee.set(frame.callee);
}

pub extern "C" fn returned(with_errno: bool) {
    fork::notice();
    let thread = Thread::current();
    thread.resume_recorded_code();
    thread.put(&[if thread.private.get() == 0 { EVENT_RETURNED } else { protocol::EVENT_RETURNED_PRIVATELY }]);
    if with_errno {
        thread.put_number((glibc::errno() as u32).into());
    }
}

/// The thread key's destructor.
pub extern "C" fn at_end(round: usize) {
    if fork::is_unnoticed() {
        return;
    }
    let blocked = SignalsBlocked::new();
    let key = process::lock(&blocked).thread_key;
    match key {
        Some(key) if round == FIRST_ROUND => key.arm(SECOND_ROUND),
        _ => Thread::current().finish(&blocked),
    }
}
