//! Runs a user's program or build, which may hang, print without end, or leave children behind.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;
use xxhash_rust::xxh3::Xxh3Default;

use crate::batch;

const KEPT_BYTES: usize = 4096;
const POLL: Duration = Duration::from_millis(2);
/// A process that has left the group may keep a pipe open.
const WAIT_FOR_OUTPUT: Duration = Duration::from_secs(2);

pub struct Finished {
    /// `None` if its time ran out.
    pub status: Option<ExitStatus>,
    pub took: Duration,
    /// A hash of its standard output.
    pub output: u128,
    /// The end of what it printed.
    pub last_words: String,
}

impl Finished {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Makes each program that the command starts record all of its run, in that store.
pub fn record_into<'a>(command: &'a mut Command, store: &Path) -> &'a mut Command {
    let limits = ["RETROCHECK_OFF", "RETROCHECK_SAMPLE", "RETROCHECK_MAX_BYTES"];
    limits.into_iter().fold(command.env("RETROCHECK_STORE", store), |command, name| command.env_remove(name))
}

/// It gets no input. Whatever it started is ended with it.
pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    batch::catch_interrupts();
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let outputs = [digest(child.stdout.take().context("no pipe")?), digest(child.stderr.take().context("no pipe")?)];
    let (id, started) = (Pid::from_raw(child.id() as i32), Instant::now());
    // It is not reaped before the kill, so that its number cannot have gone to another.
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    let is_alive = || waitid(Id::Pid(id), flags) == Ok(WaitStatus::StillAlive);
    while is_alive() && started.elapsed() < limit && !batch::was_interrupted() {
        std::thread::sleep(POLL);
    }
    let (has_ended, took) = (!is_alive(), started.elapsed());
    let _ = killpg(id, Signal::SIGKILL);
    let status = has_ended.then_some(child.wait()?);
    ensure!(!batch::was_interrupted(), "interrupted");
    let [(output, printed), (_, errors)] = outputs.map(|it| it.recv_timeout(WAIT_FOR_OUTPUT).unwrap_or_default());
    Ok(Finished { status, took, output, last_words: String::from_utf8_lossy(&[printed, errors].concat()).into_owned() })
}

/// Gives a hash of all that comes, and the end of it.
fn digest(mut pipe: impl Read + Send + 'static) -> Receiver<(u128, Vec<u8>)> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut digest = Digest::default();
        let _ = io::copy(&mut pipe, &mut digest);
        sender.send((digest.hasher.digest128(), digest.end))
    });
    receiver
}

#[derive(Default)]
struct Digest {
    hasher: Xxh3Default,
    end: Vec<u8>,
}

impl io::Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hasher.update(bytes);
        self.end.extend(bytes);
        self.end.drain(..self.end.len().saturating_sub(KEPT_BYTES));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
