//! Runs a user's program or build, which may hang, print without end, or leave children behind.

use std::fmt;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use retrocheck_util::child;
use xxhash_rust::xxh3::Xxh3Default;

use crate::interrupt;

/// How much of the end of each output is kept for error messages.
const KEPT_BYTES: usize = 4096;
/// How long to wait for the pipes to close, since a process that left the child's group may hold them open.
const WAIT_FOR_OUTPUT: Duration = Duration::from_secs(2);

pub struct FinishedChild {
    /// `None` if its time ran out.
    pub status: Option<ExitStatus>,
    pub took: Duration,
    /// A hash of its standard output.
    pub output: u128,
    /// The end of what it printed.
    pub output_tail: String,
}

impl FinishedChild {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn failure(&self, problem: impl Into<String>, remedy: Option<&'static str>) -> ChildFailure {
        ChildFailure { problem: problem.into(), remedy, output_tail: self.output_tail.clone() }
    }
}

/// An error that a child's own output explains best, so whoever shows it should quote that first.
#[derive(Debug)]
pub struct ChildFailure {
    problem: String,
    pub remedy: Option<&'static str>,
    pub output_tail: String,
}

impl fmt::Display for ChildFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.problem)
    }
}

impl std::error::Error for ChildFailure {}

/// Makes each program that the command starts record all of its run, in that store.
pub fn record_into<'a>(command: &'a mut Command, store: &Path) -> &'a mut Command {
    let limits = ["RETROCHECK_OFF", "RETROCHECK_SAMPLE", "RETROCHECK_MAX_BYTES"];
    limits.into_iter().fold(command.env("RETROCHECK_STORE", store), |command, name| command.env_remove(name))
}

/// Runs the command with no input for at most `limit`, and then kills whatever it started. Fails after Ctrl-C.
pub fn run(command: &mut Command, limit: Duration) -> Result<FinishedChild> {
    interrupt::catch();
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let outputs = [digest(child.stdout.take().context("no pipe")?), digest(child.stderr.take().context("no pipe")?)];
    let started = Instant::now();
    let status = child::wait(child, limit, interrupt::is_requested)?;
    let took = started.elapsed();
    ensure!(!interrupt::is_requested(), "interrupted");
    let [(output, printed), (_, errors)] = outputs.map(|it| it.recv_timeout(WAIT_FOR_OUTPUT).unwrap_or_default());
    Ok(FinishedChild {
        status,
        took,
        output,
        output_tail: String::from_utf8_lossy(&[printed, errors].concat()).into_owned(),
    })
}

/// Reads the pipe on a thread, which sends a hash of all of it and its last bytes.
fn digest(mut pipe: impl Read + Send + 'static) -> Receiver<(u128, Vec<u8>)> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut digest = OutputDigest::default();
        let _ = io::copy(&mut pipe, &mut digest);
        sender.send((digest.hasher.digest128(), digest.end))
    });
    receiver
}

#[derive(Default)]
struct OutputDigest {
    hasher: Xxh3Default,
    end: Vec<u8>,
}

impl io::Write for OutputDigest {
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
