//! What a thread may have to wait for: a free buffer, and word that its bytes are stored.
//!
//! A seccomp filter kills the process for a call that it forbids, and any unrecorded code can install one. So once such
//! code has run, a thread spins unless the keeper has just seen that it has no new filter. The keeper never needs
//! waking.

use core::sync::atomic::Ordering;

use crate::arena::{Buffer, Control, Notice, flags};
use crate::format::missing::Cause;
use crate::process::Process;
use crate::system::clock::{MILLISECOND, SECOND};
use crate::system::futex;
use crate::thread::Thread;

/// A keeper that shows no sign of life for this long costs runs, and no more of the program's time.
const PATIENCE: u64 = 5 * SECOND;
/// Also the most that one look at the clock counts for, since the whole machine may have been stopped.
const MAX_SLEEP: u64 = 20 * MILLISECOND;
/// New streams leave so many buffers for the open ones to go on in.
const RESERVE: usize = 32;
/// By then the keeper has given back every buffer that it could.
const PASSES_TO_FREE_ALL: u32 = 3;

/// Whether the thread can make system calls, until it next runs code that is not ours.
pub fn may_call_kernel(process: &Process, thread: &Thread) -> bool {
    if !process.may_be_filtered.get() {
        return true;
    }
    let Some((control, lifeline)) = process.control().zip(thread.lifeline.get()) else { return false };
    let is_filtered = || lifeline.flags() & flags::FILTERED != 0;
    if !is_filtered() {
        lifeline.raise(flags::ASKING);
        control.has_questions.swap(true);
    }
    until(process, control, false, || lifeline.flags() & flags::ASKING == 0).is_ok() && !is_filtered()
}

pub fn until(
    process: &Process,
    control: &Control,
    may_sleep: bool,
    mut is_over: impl FnMut() -> bool,
) -> Result<(), Cause> {
    let (mut last_beat, mut last_time, mut waited) = (None, 0, 0);
    loop {
        let beat = control.heartbeat.load(Ordering::Acquire);
        if is_over() {
            return Ok(());
        }
        if last_beat.replace(beat) == Some(beat) {
            let now = process.rough_time();
            waited += now.saturating_sub(core::mem::replace(&mut last_time, now)).min(MAX_SLEEP);
        } else {
            waited = 0;
        }
        if waited > PATIENCE {
            process.stalled_at.set(beat as usize + 1);
        }
        if !control.has_keeper() || process.stalled_at.get() == beat as usize + 1 {
            return Err(Cause::Stalled);
        }
        if may_sleep {
            control.has_sleepers.swap(true);
            control.ring();
            futex::wait(&control.heartbeat, beat, MAX_SLEEP);
        } else {
            (0..16).for_each(|_| core::hint::spin_loop());
        }
    }
}

/// Waits until the store has all that the family has committed and posted so far.
pub fn until_stored(process: &Process, thread: &Thread) -> Result<(), Cause> {
    let Some(control) = process.control() else { return Ok(()) };
    process.note_callee(thread.callee.get());
    let ticket = control.requests.fetch_add(1, Ordering::SeqCst).wrapping_add(1);
    // Asking whether we may sleep would take as long as the answer that we want.
    let is_answered = || control.answers.load(Ordering::Acquire).wrapping_sub(ticket).cast_signed() >= 0;
    until(process, control, !process.may_be_filtered.get(), is_answered)
}

/// A buffer that is all zeros, with its index.
pub fn take_buffer(
    process: &Process,
    thread: &Thread,
    is_for_new_stream: bool,
) -> Result<(u32, &'static Buffer), Cause> {
    let (arena, control) = (&process.arena, process.control().ok_or(Cause::NoMemory)?);
    if !control.has_keeper() {
        return Err(Cause::Stalled);
    }
    if is_for_new_stream && control.streams.get() > arena.capacity() / 2 && may_call_kernel(process, thread) {
        arena.grow();
    }
    let is_crowded = || control.streams.get() > arena.capacity() - RESERVE;
    let attempt = || if is_for_new_stream && is_crowded() { None } else { arena.take() };
    let mut found = attempt();
    let may_call = found.is_none() && may_call_kernel(process, thread);
    loop {
        let first_pass = control.passes.load(Ordering::Acquire);
        until(process, control, may_call, || {
            found = found.or_else(attempt);
            found.is_some() || control.passes.load(Ordering::Acquire).wrapping_sub(first_pass) > PASSES_TO_FREE_ALL
        })?;
        match found {
            Some(found) => return Ok(found),
            None if is_crowded() && !(may_call && arena.grow().is_some()) => return Err(Cause::NoMemory),
            None => {}
        }
    }
}

/// Gives the buffer that carries the notice, which is still the thread's only if it begins a stream.
pub fn post_in_buffer(
    process: &Process,
    thread: &Thread,
    notice: Notice,
    bytes: &[u8],
) -> Result<&'static Buffer, Cause> {
    let (control, lifeline) = process.control().zip(thread.lifeline.get()).ok_or(Cause::NoMemory)?;
    let is_stream = matches!(notice, Notice::Stream { .. });
    let (index, buffer) = take_buffer(process, thread, is_stream)?;
    control.streams.add(is_stream.into());
    buffer.process.store(thread.process_number.get() as u64, Ordering::Relaxed);
    buffer.lifeline.store(control.index_of(lifeline), Ordering::Relaxed);
    buffer.set_notice(notice);
    buffer.fill(bytes);
    control.post(index, buffer);
    Ok(buffer)
}

pub fn post(process: &Process, thread: &Thread, notice: Notice, bytes: &[u8]) -> Result<(), Cause> {
    post_in_buffer(process, thread, notice, bytes).map(drop)
}
