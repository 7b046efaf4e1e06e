//! A run that is too slow, too large, crashes or is interrupted is `unknown`, and costs no other run its verdict.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::fixture::{objects, verdicts_in};
use crate::support::{RETROCHECK, Sandbox, parse_rows};

/// With `slow`, the assertion takes days to evaluate. With `large`, replay has to keep 256 MB.
const COSTLY: &str = r#"#include <stdlib.h>

int main(int argc, char **argv) {
    long rounds = 1, range = 1, words = 1;
    if (argv[1][0] == 's') rounds = range = 1000000;
    if (argv[1][0] == 'l') words = 1 << 25;
    long *block = malloc(words * sizeof *block);
    if (!block) return 1;
    for (long i = 0; i < words; i += 8) block[i] = i + 1;
    for (long round = 0; round < rounds; round++) {
        //@ assert costly: \forall integer i; 0 <= i < range ==> (i * round + block[0]) % 7 < 7;
    }
    return argc > 3;
}
"#;

/// The two runs around the costly one have different traces.
fn around(costly: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("costly", COSTLY, "");
    sandbox.record("before", "costly quick");
    sandbox.record(costly, &format!("costly {costly}"));
    sandbox.record("after", "costly quick again");
    sandbox
}

fn reasons(report: &[u8]) -> Vec<String> {
    parse_rows(report).unwrap().into_iter().map(|row| row.reason.unwrap_or(row.verdict)).collect()
}

#[test]
fn a_run_past_its_time() {
    let sandbox = around("slow");
    let output = sandbox.succeed("check --format jsonl --jobs 1 --timeout 2");
    assert_eq!(reasons(&output.stdout), ["holds", "replay took more than 2 s (--timeout)", "holds"]);
    // That answer was not cached.
    let output = sandbox.succeed("check --format jsonl --timeout 100ms");
    assert_eq!(reasons(&output.stdout), ["holds", "replay took more than 0.1 s (--timeout)", "holds"]);
}

#[test]
fn a_run_past_its_memory() {
    let sandbox = around("large");
    let reason = "replay took more than 64.00 MiB of memory (--max-memory)";
    let output = sandbox.succeed("check --format jsonl --jobs 1 --max-memory 64M");
    assert_eq!(reasons(&output.stdout), ["holds", reason, "holds"]);

    let output = sandbox.retrocheck("verify --format jsonl --max-memory 64M");
    let rows = objects(&output.stdout);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["replay"])), ["whole", "failed", "whole"]);
    assert_eq!(rows[1]["stops"][0], reason);
    assert_eq!(output.status.code(), Some(1));

    assert_eq!(sandbox.verdicts("costly"), ["before=holds", "large=holds", "after=holds"]);
}

#[test]
fn a_bad_budget_is_refused() {
    for (option, advice) in [("--timeout 0", "give a time above 0"), ("--max-memory lots", "give a size")] {
        let output = Sandbox::new().retrocheck(&format!("check {option}"));
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(advice), "{output:?}");
    }
}

/// A check with one worker, which has finished the first run and is in the slow one.
struct Stuck {
    sandbox: Sandbox,
    command: Child,
    log: Lines<BufReader<ChildStderr>>,
}

impl Stuck {
    fn new() -> Self {
        let sandbox = around("slow");
        let mut command = Command::new(RETROCHECK);
        command
            .args(["check", "-v", "--format=jsonl", "--jobs=1", "--store=.retrocheck"])
            .current_dir(sandbox.path(""));
        command.stdout(File::create(sandbox.path("report")).unwrap()).stderr(Stdio::piped()).process_group(0);
        let mut command = command.spawn().unwrap();
        let mut log = BufReader::new(command.stderr.take().unwrap()).lines();
        assert_eq!(log.by_ref().filter(|line| line.as_ref().unwrap().contains("replaying")).take(2).count(), 2);
        Self { sandbox, command, log }
    }

    fn id(&self) -> Pid {
        Pid::from_raw(self.command.id() as i32)
    }

    fn worker(&self) -> Pid {
        let is_child = |id: &i32| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
            status.contains(&format!("PPid:\t{}\n", self.id()))
        };
        let mut ids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        Pid::from_raw(ids.find(is_child).expect("a worker"))
    }

    /// The exit status, the errors, and each run's reason or verdict. The log ends only when every worker has.
    fn finish(&mut self) -> (Option<i32>, Vec<String>, Vec<String>) {
        let errors = self.log.by_ref().map(Result::unwrap).filter(|line| line.starts_with("error")).collect();
        (self.command.wait().unwrap().code(), errors, reasons(&fs::read(self.sandbox.path("report")).unwrap()))
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        let _ = self.command.kill();
        let _ = self.command.wait();
    }
}

#[test]
fn a_crash_costs_one_run() {
    let mut stuck = Stuck::new();
    kill(stuck.worker(), Signal::SIGABRT).unwrap();
    let (status, errors, reasons) = stuck.finish();
    assert_eq!(reasons, ["holds", "replay crashed with SIGABRT", "holds"]);
    assert_eq!(errors, ["error: replay crashed with SIGABRT"]);
    assert_eq!(status, Some(2));
}

#[test]
fn an_interrupted_check_reports_and_keeps_its_verdicts() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let mut stuck = Stuck::new();
        // As `timeout` does it. A terminal signals just the group.
        kill(stuck.id(), signal).unwrap();
        killpg(stuck.id(), signal).unwrap();
        let (status, errors, reasons) = stuck.finish();
        let reason = "interrupted before this run was replayed";
        assert_eq!(reasons, ["holds", reason, reason]);
        assert_eq!(errors, ["error: interrupted: the report has what was found so far"]);
        assert_eq!(status, Some(2));

        let output = stuck.sandbox.succeed("check -v --format jsonl --timeout 1");
        assert_eq!(verdicts_in(&output, "costly"), ["before=holds", "slow=unknown", "after=holds"]);
        assert!(String::from_utf8_lossy(&output.stderr).contains("traces=3 replays=2"));
    }
}

#[test]
fn a_killed_check_leaves_its_verdicts_and_no_worker() {
    let mut stuck = Stuck::new();
    let has_verdicts = |file: fs::DirEntry| file.file_name() != "listing" && file.metadata().unwrap().len() > 0;
    while !fs::read_dir(stuck.sandbox.path(".retrocheck/cache")).unwrap().flatten().any(has_verdicts) {
        assert!(stuck.command.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    stuck.command.kill().unwrap();
    assert_eq!(stuck.finish(), (None, vec![], vec![]));
    let output = stuck.sandbox.succeed("check -v --format jsonl --timeout 1");
    assert!(String::from_utf8_lossy(&output.stderr).contains("traces=3 replays=2"));
}
