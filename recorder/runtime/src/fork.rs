//! A forked child's cursor points into its parent's buffer, so it must get a stream of its own before it writes.

use core::sync::atomic::Ordering;

use crate::arena::Inheritance;
use crate::format::ENDING_LOST;
use crate::format::missing::Cause;
use crate::privacy::Privacy;
use crate::process::Process;
use crate::system::{task, tcb};
use crate::thread::Thread;
use crate::{calls, joining, order, waiting};

/// `fork` calls it first. The child knows the thread that forked by the lifeline that it watches.
pub extern "C" fn before() {
    let thread = Thread::current();
    thread.has_forked.set(true);
    if thread.is_alive() || thread.has_come_through_fork() {
        thread.watch_lifeline();
    }
}

/// `fork` calls it in the child.
pub extern "C" fn in_child() {
    let (process, thread) = (Process::current(), Thread::current());
    if process.page.founder.get() != tcb::thread_id() as usize {
        process.wipe_page();
    }
    if Forker::of(process, thread).is_some() {
        // The next use of a robust mutex stops the watching.
        thread.note_fork();
        // An unrecorded handler has forked, and will return straight into recorded code.
        if thread.in_recorded_code() {
            joining::notice_fork(process, thread);
        }
    }
}

/// The thread that forked, as it was in the parent.
pub struct Forker {
    inheritance: Option<Inheritance>,
    has_entered: bool,
    /// A handler forked, and the code that it interrupted still has a cursor into the parent's stream.
    has_interrupted: bool,
    /// It forked by `clone` or a raw system call, so glibc has its old id and the kernel has no robust list for it.
    is_unknown_to_glibc: bool,
}

impl Forker {
    /// `None` if the thread is a new one.
    pub fn of(process: &Process, thread: &Thread) -> Option<Self> {
        let number = thread.process_number.get();
        let is_of_ancestor = number != 0 && (process.page.number.get() == 0 || number < process.first_number.get());
        let is_unknown_to_glibc = thread.has_same_id();
        let is_watching = thread.lifeline.get().is_some_and(|lifeline| tcb::robust_list().watches(&lifeline.owner));
        (is_of_ancestor && (is_unknown_to_glibc || is_watching || thread.has_come_through_fork())).then(|| {
            let is_in_run = !process.records_calls.get() || thread.call.is_recorded();
            let has_interrupted = is_in_run && (thread.depth.get() > 0 || thread.in_recorded_code());
            let inheritance = thread.outermost().buffer().filter(|_| is_in_run).map(|buffer| {
                let cursor = thread.cursor.get();
                let (seq, length) = match process.records_calls.get() {
                    true => thread.call.progress(cursor),
                    false => (0, thread.position.get() + cursor.wrapping_sub(buffer.start())),
                };
                let stream = thread.stream_number.load(Ordering::Relaxed);
                Inheritance { process: number as u64, stream, seq: seq as u64, length: length as u64 }
            });
            Self { inheritance, has_entered: thread.has_entered.get(), has_interrupted, is_unknown_to_glibc }
        })
    }

    /// Goes on in a stream that continues the parent's.
    pub fn resume(self, process: &Process, thread: &Thread) {
        let was_in_call = thread.call.is_recorded();
        thread.forget_streams();
        thread.is_ordered.set(thread.is_ordered.get() && order::is_wanted(process, thread));
        if self.is_unknown_to_glibc && waiting::may_call_kernel(process, thread) {
            tcb::robust_list().register();
            thread.change_id(task::id());
        }
        if process.records_calls.get() {
            if self.has_entered {
                process.calls.add_thread();
            }
            if was_in_call {
                calls::resume_in_child(process, thread, self.inheritance);
            }
        } else if self.has_entered {
            thread.open_outermost(process, thread.stream_kind.load(Ordering::Relaxed).into(), self.inheritance);
            let length = self.inheritance.map(|from| from.length as isize);
            let past = length.map(|length| process.inherited_bytes.add(length).wrapping_add_signed(length) as u64);
            // Its bytes would make no sense without all of their past.
            if past.is_none_or(|past| past > process.settings().max_bytes) {
                thread.outermost().close(thread, ENDING_LOST);
                thread.cursor.set(thread.scratch().start());
            }
            if process.has_lost.get() {
                thread.mark_lost(process);
            }
        }
    }
}

/// Starts the counts of a new process. `forker` is `None` if a thread that the child started comes here first.
pub fn become_child(process: &Process, forker: Option<&Forker>) {
    if let Some(control) = process.control().filter(|_| forker.is_some_and(|forker| forker.has_interrupted)) {
        control.count_loss(Cause::ForkedByHandler, 1);
        process.is_recording.set(false);
        process.arena.detach();
    }
    let inherited_streams = forker.is_some_and(|forker| forker.inheritance.is_some()).into();
    let had_company = process.streams_opened.get() > inherited_streams;
    if had_company {
        process.parent_had_company.set(true);
        // The run lacks the other threads' writes.
        process.observation.open();
    }
    if process.main_thread.get() != 0 {
        process.main_thread.set(if forker.is_some() && !had_company { tcb::thread_id() as usize } else { 0 });
    }
    if forker.is_some() {
        Privacy::current().forget_other_threads();
    }
    process.observation.has_started_threads.set(false);
    process.streams_opened.set(0);
    process.calls.restart();
}
