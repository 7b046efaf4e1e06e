//! One worker process: how it starts, how much memory it takes, and how it ends.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::thread;

use bincode::config::standard;
use bincode::serde::encode_to_vec;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, getpid, getppid};
use serde::Serialize;

use super::TaskFailure;
use crate::interrupt;

/// Z3 recurses on deep terms. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 512 << 20;
/// Room for the results that a worker sends between two ticks.
const PIPE_BYTES: i32 = 1 << 20;
const PAGE_BYTES: u64 = 4096;
/// How long the forks of a worker that was killed get to follow it.
const FORKS_END_MILLISECONDS: u16 = 1000;

/// Dropping it ends the process.
pub struct WorkerProcess {
    /// `None` once the process is reaped, after which its id may go to another.
    id: Option<Pid>,
    pipe: PipeReader,
    /// The start of a message that has not arrived whole.
    received: Vec<u8>,
    /// Its `/proc/PID/statm`.
    statistics: Option<File>,
    /// The parent's memory at the fork, which does not count toward the worker's budget.
    inherited_bytes: u64,
}

/// The worker's end of the pipe.
#[derive(Clone)]
pub struct ResultSender(Arc<PipeWriter>);

impl ResultSender {
    /// Gives each of the tasks this result. A failure is encoded alike for every `R`.
    pub fn send<R: Serialize>(&self, mut tasks: Range<usize>, result: &Result<R, TaskFailure>) -> io::Result<()> {
        tasks.try_for_each(|task| {
            let message = encode_to_vec((task, result), standard()).map_err(io::Error::other)?;
            (&*self.0).write_all(&[&message.len().to_le_bytes(), &message[..]].concat())
        })
    }
}

impl WorkerProcess {
    /// Runs `work` in a copy of this process, which must have no other thread.
    pub fn start(work: impl FnOnce(ResultSender) -> io::Result<()> + Send) -> io::Result<Self> {
        let (pipe, writer) = io::pipe()?;
        fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        // A smaller pipe is only slower.
        let _ = fcntl(&pipe, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES));
        let parent = getpid();
        let inherited_bytes = statistics(parent).as_ref().and_then(private_bytes).unwrap_or(0);
        // SAFETY: the command joins each thread that it starts before it comes here, so the child finds no lock held.
        match unsafe { fork() }? {
            ForkResult::Parent { child } => {
                Ok(Self { id: Some(child), pipe, received: Vec::new(), statistics: statistics(child), inherited_bytes })
            }
            ForkResult::Child => {
                die_with(parent);
                exit(run_child(|| work(ResultSender(writer.try_clone()?.into()))))
            }
        }
    }

    /// For `poll`: ready once the process has ended. A message does not wake the parent, since that would cost more
    /// than a short run does.
    pub fn end_event(&self) -> PollFd<'_> {
        PollFd::new(self.pipe.as_fd(), PollFlags::empty())
    }

    /// Hands over each message that has arrived whole, and tells whether more may come.
    pub fn receive(&mut self, mut take: impl FnMut(&[u8])) -> bool {
        let is_open = self.pipe.read_to_end(&mut self.received).is_err();
        let mut rest = &self.received[..];
        while let Some((length, after)) = rest.split_first_chunk()
            && let Some((message, after)) = after.split_at_checked(usize::from_le_bytes(*length))
        {
            take(message);
            rest = after;
        }
        self.received.drain(..self.received.len() - rest.len());
        is_open
    }

    /// The memory that it has taken since it started, or that this fork of it has.
    pub fn bytes(&self, copy: Option<Pid>) -> u64 {
        let of_copy = copy.and_then(statistics);
        let file = if copy.is_some() { &of_copy } else { &self.statistics };
        file.as_ref().and_then(private_bytes).unwrap_or(0).saturating_sub(self.inherited_bytes)
    }

    /// Kills it unless it is already exiting, and says how it ended.
    pub fn end(&mut self) -> String {
        let Some(id) = self.id.take() else { return "no exit status".to_owned() };
        let _ = kill(id, Signal::SIGKILL);
        let ending = wait_for(id);
        // They must be gone before another worker has its slot.
        let _ = poll(&mut [self.end_event()], FORKS_END_MILLISECONDS);
        ending.err().unwrap_or_else(|| "exit status 0".to_owned())
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.end();
    }
}

/// Reaps a child. Unless that succeeded, the error says how it ended.
pub fn wait_for(child: Pid) -> Result<(), String> {
    Err(match std::iter::repeat_with(|| waitpid(child, None)).find(|status| *status != Err(Errno::EINTR)) {
        Some(Ok(WaitStatus::Exited(_, 0))) => return Ok(()),
        Some(Ok(WaitStatus::Exited(_, status))) => format!("exit status {status}"),
        Some(Ok(WaitStatus::Signaled(_, Signal::SIGKILL, _))) => "SIGKILL, perhaps for lack of memory".to_owned(),
        Some(Ok(WaitStatus::Signaled(_, signal, _))) => signal.to_string(),
        _ => "no exit status".to_owned(),
    })
}

/// Has a new child die when its parent does.
pub fn die_with(parent: Pid) {
    if set_pdeathsig(Signal::SIGKILL).is_err() || getppid() != parent {
        exit(Err(io::ErrorKind::Other.into()));
    }
}

/// Ends a forked process.
pub fn exit(outcome: io::Result<()>) -> ! {
    // SAFETY: it ends the process, without the destructors and buffers that are the parent's.
    unsafe { nix::libc::_exit(outcome.map_or(1, |()| 0)) }
}

/// Runs `work` on a thread with a large stack.
fn run_child(work: impl FnOnce() -> io::Result<()> + Send) -> io::Result<()> {
    interrupt::block()?;
    let outcome = thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        worker.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))
    });
    outcome.inspect_err(|error| tracing::debug!(%error, "a worker failed"))
}

fn statistics(process: Pid) -> Option<File> {
    File::open(format!("/proc/{process}/statm")).ok()
}

/// The process's resident memory, without mapped files.
fn private_bytes(statistics: &File) -> Option<u64> {
    let mut text = [0; 160];
    let length = statistics.read_at(&mut text, 0).ok()?;
    let mut pages = str::from_utf8(&text[..length]).ok()?.split(' ').skip(1).map(|field| field.parse::<u64>().ok());
    Some(pages.next()??.saturating_sub(pages.next()??) * PAGE_BYTES)
}
