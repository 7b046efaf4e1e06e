//! Waits for a child process, but not for ever.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

const POLL: Duration = Duration::from_millis(2);

/// Gives the child's exit status, or `None` if it was killed because `limit` passed or `is_cancelled` said so.
///
/// If the child leads a process group, whatever is left of that group is killed too, however the child ended.
pub fn wait(
    mut child: Child,
    limit: Duration,
    mut is_cancelled: impl FnMut() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let (id, started) = (Pid::from_raw(child.id() as i32), Instant::now());
    // The child is reaped only after the kills, so its id cannot have gone to another process or group.
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    let is_alive = || waitid(Id::Pid(id), flags) == Ok(WaitStatus::StillAlive);
    while is_alive() && started.elapsed() < limit && !is_cancelled() {
        std::thread::sleep(POLL);
    }
    let has_ended = !is_alive();
    let _ = killpg(id, Signal::SIGKILL);
    let _ = child.kill();
    Ok(has_ended.then_some(child.wait()?))
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn only_a_child_that_ends_by_itself_has_a_status() {
        let start = |script| shell(script).spawn().unwrap();
        assert_eq!(wait(start("exit 3"), Duration::MAX, || false).unwrap().unwrap().code(), Some(3));
        assert_eq!(wait(start("exec sleep 600"), Duration::ZERO, || false).unwrap(), None);
        assert_eq!(wait(start("exec sleep 600"), Duration::MAX, || true).unwrap(), None);
    }

    #[test]
    fn a_group_ends_with_its_leader() {
        let mut child = shell("(sleep 60; echo late) &").process_group(0).stdout(Stdio::piped()).spawn().unwrap();
        let (mut pipe, mut printed) = (child.stdout.take().unwrap(), String::new());
        assert!(wait(child, Duration::MAX, || false).unwrap().unwrap().success());
        pipe.read_to_string(&mut printed).unwrap();
        assert_eq!(printed, "");
    }
}
