//! Noticing what unrecorded code has done that replay could not tell from the call, as flags of `protocol::news`.

use core::sync::atomic::Ordering;

use crate::format::STREAM_THREAD;
use crate::process::Process;
use crate::protocol::news::{EVENT, FORKED, STRAYED, THREADS, X87_IN_USE};
use crate::system::{floats, glibc};
use crate::thread::Thread;

/// `stack` is the stack pointer of a function that recorded code calls once it is back.
#[inline]
pub fn of_return(thread: &Thread, stack: usize) -> u8 {
    let of_site = stack.wrapping_add(size_of::<usize>());
    if [0, of_site].contains(&thread.call_stack.get()) { 0 } else { STRAYED }
}

/// At the start of a `--record-fn` call, which knows nothing of earlier news.
pub fn of_call(thread: &Thread) -> u8 {
    let has_threads = !glibc::is_single_threaded();
    thread.has_told_of_threads.set(has_threads);
    if has_threads { THREADS } else { 0 }
}

/// Each is given once. Replay expects other threads anyway in the stream of any thread but the first.
#[inline]
pub fn of_process(thread: &Thread) -> u8 {
    let mut flags = 0;
    if thread.has_forked.get() {
        thread.has_forked.set(false);
        flags |= FORKED;
    }
    if !glibc::is_single_threaded() && !thread.has_told_of_threads.get() {
        thread.has_told_of_threads.set(true);
        flags |= if u64::from(thread.stream_kind.load(Ordering::Relaxed)) == STREAM_THREAD { 0 } else { THREADS };
    }
    flags
}

/// Comes before each event by which unrecorded code hands over.
#[inline]
pub fn put(process: &Process, thread: &Thread, flags: u8) {
    let flags = flags | if process.uses_long_double.get() && floats::is_x87_in_use() { X87_IN_USE } else { 0 };
    if flags != 0 {
        thread.put(&[EVENT | flags]);
    }
}
