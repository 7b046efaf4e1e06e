//! A worker forks to do some of its job's tasks from the state that it has reached, and waits while the copy does them.

use std::ops::Range;
use std::sync::Arc;

use nix::unistd::{ForkResult, fork, getpid};

use super::process::{ResultSender, die_with, wait_for};
use super::queue::TaskQueue;
use super::{TaskFailure, cannot_start};

/// All that a worker needs to fork in the middle of a job.
#[derive(Clone)]
pub struct Forker {
    pub(super) queue: Arc<TaskQueue>,
    pub(super) slot: usize,
    pub(super) sender: ResultSender,
}

impl Forker {
    /// Returns true in a copy of this process, whose result will be that of the tasks in `leaving`. Once the copy has
    /// ended, returns false in this one, whose result will be that of the `rest`.
    pub fn fork(&self, leaving: Range<usize>, rest: Range<usize>) -> bool {
        let (slot, parent) = (self.queue.slot(self.slot), getpid());
        let own_id = slot.copy();
        slot.assign(leaving.clone());
        // SAFETY: the worker's first thread only waits for this one, and Z3 ends its own in a `pthread_atfork` handler.
        // So the copy finds no lock held.
        let failure = match unsafe { fork() } {
            Ok(ForkResult::Child) => {
                die_with(parent);
                slot.set_copy(Some(getpid()));
                return true;
            }
            Ok(ForkResult::Parent { child }) => wait_for(child).err().map(TaskFailure::Crash),
            Err(error) => Some(cannot_start(error.into())),
        };
        slot.set_copy(own_id);
        if let Some(failure) = failure {
            // It is ignored for tasks that have a result. If nobody listens any more, the next result will show that.
            let _ = self.sender.send::<()>(leaving, &Err(failure));
        }
        slot.assign(rest);
        false
    }
}
