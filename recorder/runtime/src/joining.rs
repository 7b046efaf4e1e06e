//! A thread becomes part of a run: when it first comes to recorded code, and again in a forked child.

use core::sync::atomic::Ordering;

use crate::arena::{Control, Notice, flags};
use crate::format::missing::Cause;
use crate::module::Module;
use crate::process::{Guard, Process};
use crate::system::glibc::ThreadKey;
use crate::system::{clock, tcb};
use crate::thread::Thread;
use crate::{ending, fork, waiting};

/// The number of a family's first process.
pub const FIRST_PROCESS: usize = 1;

/// Comes first wherever a thread may be new to us. Its state may be what an earlier thread on the same stack left.
#[inline]
pub fn ensure(process: &'static Process, thread: &Thread) {
    if !thread.belongs_to(process) {
        join(process, thread);
    }
}

/// Comes first wherever a thread comes back from unrecorded code, which may have forked.
#[inline]
pub fn notice_fork(process: &'static Process, thread: &Thread) {
    if thread.process_number.get() != process.page.number.get() {
        thread.note_fork();
        join(process, thread);
    }
}

#[cold]
fn join(process: &'static Process, thread: &Thread) {
    if thread.is_joining() {
        return;
    }
    thread.set_joining(true);
    // A handler may have done it just before that.
    if !thread.belongs_to(process) {
        let forker = fork::Forker::of(process, thread);
        let guard = (process.page.number.get() == 0).then(|| process.lock()).flatten();
        let founding = guard.filter(|_| process.page.number.get() == 0);
        if founding.is_some() {
            fork::become_child(process, forker.as_ref());
        }
        let number = if founding.is_some() { next_number(process) } else { process.page.number.get() };
        adopt(process, thread, number, forker.is_some());
        if let Some(guard) = founding {
            process.first_number.set(number);
            announce(process, thread, &guard);
        }
        forker.into_iter().for_each(|forker| forker.resume(process, thread));
    }
    thread.set_joining(false);
    if thread.missed_a_handler.swap(false) {
        thread.lose(process, Cause::NoMemory);
    }
}

/// Makes the calling thread the first of a family's first process, and gives the time at which that starts.
pub fn found(process: &'static Process) -> u64 {
    let number = next_number(process);
    process.first_number.set(number);
    process.control().inspect(|control| control.eldest.set(number));
    adopt(process, Thread::current(), number, false);
    process.page.founder.set(tcb::thread_id() as usize);
    process.page.number.set(number);
    process.control().map_or(0, |_| process.note_start(clock::nanoseconds()))
}

/// A library is loaded after all recorded ones were unloaded. Their run has ended, and this begins another.
pub fn begin_anew(process: &'static Process, thread: &Thread, guard: &Guard) {
    process.forget_modules(guard);
    process.began_anew.set(true);
    for flag in [&process.records_calls, &process.has_entered, &process.has_lost, &process.parent_had_company] {
        flag.set(false);
    }
    process.streams_opened.set(0);
    process.inherited_bytes.set(0);
    process.calls.restart();
    process.main_thread.set(tcb::thread_id() as usize);
    thread.set_joining(true);
    adopt(process, thread, next_number(process), false);
    announce(process, thread, guard);
    thread.set_joining(false);
}

fn next_number(process: &Process) -> usize {
    process.control().map_or(process.first_number.get(), |control| control.last_process.add(1)) + 1
}

/// Gives the thread a lifeline in that process. Only one that has come through a fork keeps its state.
fn adopt(process: &'static Process, thread: &Thread, number: usize, has_forked: bool) {
    if !has_forked {
        let is_of_earlier_run = thread.process_number.get() >= process.first_number.get() && thread.is_alive();
        thread.lifeline.get().filter(|_| is_of_earlier_run).inspect(|lifeline| lifeline.raise(flags::RETIRED));
        thread.reset(process);
    }
    let control = process.control().filter(|control| control.has_keeper());
    let lifeline = control.and_then(|control| control.claim_lifeline(tcb::thread_id(), number as u64));
    thread.attach(process, number, lifeline);
    if let Some(lifeline) = lifeline {
        match thread_key(process) {
            Some(key) => key.arm(ending::FIRST_ROUND),
            None => lifeline.raise(flags::MAY_END_SILENTLY),
        }
    }
    // Another thread could install a filter for all at any moment.
    if number == process.page.number.get() {
        process.may_be_filtered.set(true);
    }
}

/// Tells the keeper of the thread's process. Other threads wait for that before they post anything.
fn announce(process: &Process, thread: &Thread, guard: &Guard) {
    if let Some(control) = process.control() {
        let notice = Notice::Process {
            started: process.note_start(process.time()),
            ancestry: process.ancestry(),
            began_anew: process.began_anew.get(),
        };
        let tell_of = |id| waiting::post(process, thread, Notice::Module { id, archive_size: Notice::INHERITED }, &[]);
        let told = waiting::post(process, thread, notice, process.labels.own(guard));
        if let Err(cause) = told.and_then(|()| process.late_modules().try_for_each(tell_of)) {
            control.count_loss(cause, (!process.records_calls.get()).into());
            process.is_recording.set(false);
        }
    }
    process.page.founder.set(tcb::thread_id() as usize);
    process.page.number.set(thread.process_number.get());
}

/// `None` if glibc has no key left that it can set without allocating. A lifeline then tells of the thread's end.
pub fn thread_key(process: &Process) -> Option<ThreadKey> {
    if process.thread_key.get() == 0 {
        let key = ThreadKey::create(ending::at_thread_end)?;
        if process.thread_key.replace(0, key.0 as usize + 1) {
            process.thread_key_owner.set(Some(Module::own()));
        } else {
            key.delete();
        }
    }
    Some(ThreadKey(process.thread_key.get().checked_sub(1)? as u32))
}

/// Deletes the thread key if its destructor is in a module that is about to be unloaded.
pub fn delete_thread_key_of(process: &Process, module: &Module) {
    if process.thread_key_owner.get().is_some_and(|owner| core::ptr::eq(owner, module)) {
        let key = thread_key(process);
        process.thread_key_owner.set(None);
        process.thread_key.set(0);
        let lifelines = process.control().into_iter().flat_map(Control::lifelines);
        let own = lifelines.filter(|it| it.process.load(Ordering::Acquire) == process.page.number.get() as u64);
        own.for_each(|lifeline| lifeline.raise(flags::MAY_END_SILENTLY));
        key.into_iter().for_each(ThreadKey::delete);
    }
}
