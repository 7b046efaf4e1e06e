//! The ends of threads and processes.
//!
//! The keeper sees each by itself. What it cannot see is whether a process meant to end, and it may be killed along
//! with a container as soon as that has happened. So a process says when it is about to, and waits until all is stored.

use crate::arena::flags;
use crate::privacy::Privacy;
use crate::process::Process;
use crate::system::task::{SYS_EXIT_GROUP, SYS_PRCTL};
use crate::thread::Thread;
use crate::{calls, format, joining, waiting};

/// What the thread key's destructor is given. It waits a round, so that the program's own destructors come first.
pub const FIRST_ROUND: usize = 1;
const SECOND_ROUND: usize = 2;

const SYS_EXECVE: usize = 59;
const SYS_SECCOMP: usize = 317;
const SYS_EXECVEAT: usize = 322;

/// The thread key's destructor. Recorded code that runs later makes the thread join again, with a new stream.
pub extern "C" fn at_thread_end(round: usize) {
    let (process, thread) = (Process::current(), Thread::current());
    if round == FIRST_ROUND {
        joining::thread_key(process).inspect(|key| key.arm(SECOND_ROUND));
    } else if thread.belongs_to(process) {
        // The streams that a handler interrupted stop where they last committed, as in a crash.
        let first_whole = thread.depth.get() + usize::from(thread.in_recorded_code());
        thread.set_joining(true);
        if process.records_calls.get() {
            calls::end_with_thread(process, thread);
        }
        for (depth, stream) in thread.streams().iter().enumerate() {
            stream.close(thread, if depth >= first_whole { format::ENDING_ENDED } else { format::ENDING_DIED });
        }
        if thread.missed_a_handler.swap(false) {
            thread.mark_lost(process);
        }
        Privacy::of(process, thread).unwind(0);
        thread.detach();
        thread.set_joining(false);
    }
}

/// After the last exit handler, or when the last recorded library is unloaded. Recorded code may still run after that.
pub extern "C" fn at_exit(_: usize) {
    let (process, thread) = (Process::current(), Thread::current());
    // A child that never came back to recorded code has no run, and one of `vfork` ends none.
    if process.page.number.get() != 0 && !(thread.is_alive() && thread.is_in_vfork.get()) {
        joining::ensure(process, thread);
        tell(process, thread, flags::EXITED);
    }
}

/// Before `_exit`, `exec` or the like.
pub fn leave() {
    let thread = Thread::current();
    if !thread.is_in_vfork.get() {
        thread.is_leaving.set(true);
        tell(Process::current(), thread, flags::LEAVING);
    }
}

/// After such a call has failed, so that the process goes on.
#[cold]
pub fn stay(thread: &Thread) {
    thread.is_leaving.set(false);
    thread.lifeline.get().inspect(|lifeline| _ = lifeline.lower(flags::LEAVING));
}

/// Before `abort` or the like.
pub fn abort() {
    tell(Process::current(), Thread::current(), 0);
}

/// Before a call of `syscall`.
pub fn system_call(number: usize) {
    if [SYS_EXIT_GROUP, SYS_EXECVE, SYS_EXECVEAT].contains(&number) {
        leave();
    }
    if [SYS_PRCTL, SYS_SECCOMP].contains(&number) {
        Process::current().filters.note_chance();
    }
    Process::current().may_be_filtered.set(true);
}

/// Tells the keeper that the process is about to end, and waits until its trace is stored. It need not wait while an
/// older process of the family lives, since the keeper then outlives it, and readers wait for the keeper.
fn tell(process: &Process, thread: &Thread, flags: u32) {
    if let Some((control, lifeline)) = process.control().zip(thread.lifeline.get()) {
        lifeline.raise(flags);
        if thread.process_number.get() <= control.eldest.get() {
            _ = waiting::until_stored(process, thread);
        }
    }
}
