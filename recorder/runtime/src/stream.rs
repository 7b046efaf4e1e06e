//! A stream, as its thread sees it: the last of a chain of buffers, which the keeper follows.

use core::sync::atomic::{AtomicU32, Ordering};

use crate::arena::{AFTER_GAP, Buffer, Inheritance, Notice, RUNNING};
use crate::format::ENDING_LOST;
use crate::format::missing::Cause;
use crate::process::Process;
use crate::protocol::ROOM_BITS;
use crate::thread::Thread;
use crate::word::{Flag, Link};
use crate::{joining, waiting};

/// All zeros is a stream that is not open.
#[repr(C)]
pub struct Stream {
    buffer: Link<Buffer>,
    pub setjmps: AtomicU32,
    /// Set once it has been tried, so that it is not tried again at each signal.
    pub was_opened: Flag,
    /// Set while the keeper may or may not have been given the buffer. A handler must then keep away from it.
    is_changing: Flag,
}

impl Stream {
    /// `None` unless it is open.
    pub fn buffer(&self) -> Option<&'static Buffer> {
        self.buffer.get()
    }

    pub fn holds(&self, cursor: usize) -> bool {
        self.buffer().is_some_and(|buffer| core::ptr::eq(buffer, Buffer::of(cursor)))
    }

    /// Gives its number among the process's streams.
    pub fn open(
        &self,
        process: &Process,
        thread: &Thread,
        kind: u64,
        inheritance: Option<Inheritance>,
    ) -> Result<u32, Cause> {
        self.was_opened.set(true);
        let number = process.streams_opened.add(1) as u32;
        self.is_changing.set(true);
        let posted = waiting::post_in_buffer(process, thread, Notice::Stream { kind, number, inheritance }, &[]);
        self.buffer.set(posted.ok());
        self.is_changing.set(false);
        posted.map(|_| number)
    }

    /// It ends where it last committed. No cursor into it may be used again.
    pub fn close(&self, thread: &Thread, ending: u64) {
        if self.is_changing.get() {
            thread.mark_lost(Process::current());
        } else if let Some(buffer) = self.buffer() {
            self.is_changing.set(true);
            buffer.ending.store(ending as u32 + 1, Ordering::Release);
        }
        self.buffer.set(None);
        self.is_changing.set(false);
    }

    /// Leaves it to the thread or process that it belonged to.
    pub fn forget(&self) {
        self.buffer.set(None);
        self.was_opened.set(false);
        self.is_changing.set(false);
    }

    /// Drops what was written since the last commit, and gives the cursor at which it goes on after that gap.
    pub fn skip(&self, process: &Process, thread: &Thread) -> Option<usize> {
        let buffer = self.buffer().filter(|_| !self.is_changing.get())?;
        let committed = buffer.start() + Buffer::length_at(buffer.commit.get());
        self.go_on(process, thread, committed, AFTER_GAP).ok().map(Buffer::start)
    }

    /// Gives the keeper all up to `cursor`, and goes on in another buffer if there is one.
    fn go_on(&self, process: &Process, thread: &Thread, cursor: usize, flags: u32) -> Result<&'static Buffer, Cause> {
        let full = Buffer::of(cursor);
        commit_running(cursor);
        let (index, next) = waiting::take_buffer(process, thread, false)?;
        commit_running(next.start());
        if thread.uses_addresses_of(full) {
            next.addresses.iter().zip(&full.addresses).for_each(|(slot, last)| slot.set(last.get()));
            thread.use_addresses_of(Some(next));
        }
        self.is_changing.set(true);
        if core::ptr::eq(self, thread.outermost()) {
            thread.position.set(thread.position.get() + (cursor - full.start()));
        }
        full.next.store(index | flags, Ordering::Release);
        self.buffer.set(Some(next));
        self.is_changing.set(false);
        Ok(next)
    }
}

/// Commits as the thread leaves recorded code.
pub fn commit(cursor: usize) {
    Buffer::of(cursor).commit.set(cursor);
}

/// Commits as recorded code goes on.
pub fn commit_running(cursor: usize) {
    Buffer::of(cursor).commit.set(cursor | RUNNING);
}

/// Copies `bytes` to the cursor and gives the one after them. [`Buffer::MAX_WRITE_BYTES`] fits if the buffer was not
/// full.
#[inline]
pub fn write(cursor: usize, bytes: &[u8]) -> usize {
    // SAFETY: that much follows the point where a buffer is full, and callers make room after each write.
    unsafe { core::ptr::copy_nonoverlapping(bytes.as_ptr(), cursor as *mut u8, bytes.len()) };
    cursor + bytes.len()
}

#[inline]
pub fn make_room(cursor: usize) -> usize {
    if cursor & ROOM_BITS as usize == 0 { flush(cursor) } else { cursor }
}

/// Gives the cursor of an empty buffer.
#[inline(never)]
pub extern "C" fn flush(cursor: usize) -> usize {
    let (process, thread) = (Process::current(), Thread::current());
    joining::notice_fork(process, thread);
    let Some(stream) = thread.stream_at(cursor) else { return thread.scratch().start() };
    match stream.go_on(process, thread, cursor, 0) {
        Ok(next) if core::ptr::eq(stream, thread.outermost()) => thread.call.continue_after_flush(cursor, next.start()),
        Ok(next) => next.start(),
        Err(cause) => {
            thread.use_addresses_of(Some(thread.scratch()));
            stream.close(thread, ENDING_LOST);
            thread.lose(process, cause);
            thread.scratch().start()
        }
    }
}
