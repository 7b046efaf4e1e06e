//! One worker process: how it starts, how much memory it takes, and how it ends.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::thread;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, getpid, getppid};

use crate::interrupt;

/// Z3 recurses on deep terms. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 512 << 20;
/// Room for the results that a worker sends between two ticks.
const PIPE_BYTES: i32 = 1 << 20;
const PAGE_BYTES: u64 = 4096;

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
pub struct ResultSender(PipeWriter);

impl ResultSender {
    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.0.write_all(&[&message.len().to_le_bytes(), message].concat())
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
                let status = run_child(parent, || work(ResultSender(writer.try_clone()?))).map_or(1, |()| 0);
                // SAFETY: it ends the process, without the destructors and buffers that are the parent's.
                unsafe { nix::libc::_exit(status) }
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

    /// The memory that it has taken since it started.
    pub fn bytes(&self) -> u64 {
        self.statistics.as_ref().and_then(private_bytes).unwrap_or(0).saturating_sub(self.inherited_bytes)
    }

    /// Kills it unless it is already exiting, and says how it ended.
    pub fn end(&mut self) -> String {
        let status = self.id.take().map(|id| {
            let _ = kill(id, Signal::SIGKILL);
            std::iter::repeat_with(|| waitpid(id, None)).find(|status| *status != Err(Errno::EINTR))
        });
        match status.flatten() {
            Some(Ok(WaitStatus::Signaled(_, Signal::SIGKILL, _))) => "SIGKILL, perhaps for lack of memory".to_owned(),
            Some(Ok(WaitStatus::Signaled(_, signal, _))) => signal.to_string(),
            Some(Ok(WaitStatus::Exited(_, status))) => format!("exit status {status}"),
            _ => "no exit status".to_owned(),
        }
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.end();
    }
}

/// Runs `work` in the child, on a thread with a large stack. The child dies when its parent does.
fn run_child(parent: Pid, work: impl FnOnce() -> io::Result<()> + Send) -> io::Result<()> {
    set_pdeathsig(Signal::SIGKILL)?;
    if getppid() != parent {
        return Ok(());
    }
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
