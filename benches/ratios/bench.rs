//! A scratch folder in which commands are run and timed.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::prctl::set_child_subreaper;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::sys::wait::wait;
use tempfile::TempDir;
use wait4::Wait4;

const TRIES: usize = 3;

#[derive(Clone, Copy)]
pub struct Usage {
    /// In seconds, with all threads and children.
    pub cpu: f64,
    pub wall: f64,
    /// Of the largest process.
    pub megabytes: u64,
}

pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    pub fn with_source(source: &str) -> Self {
        let bench = Self::new();
        fs::write(bench.0.path().join("program.c"), source).expect("a writable folder");
        bench
    }

    /// Has `./plain` and `./recorded`, built from the source in `program.c`.
    pub fn of(source: &str, flags: &str) -> Self {
        let bench = Self::with_source(source);
        bench.run("clang-22 -O2 program.c -o plain");
        bench.run(&format!("retrocheck cc {flags} -O2 program.c -o recorded"));
        bench
    }

    /// Runs a line of words, which must succeed.
    pub fn run(&self, line: &str) -> Usage {
        let mut words = line.split_whitespace();
        let program = match words.next().expect("a command") {
            "retrocheck" => env!("CARGO_BIN_EXE_retrocheck").into(),
            own if own.starts_with("./") => self.0.path().join(own),
            other => Path::new(other).to_owned(),
        };
        let mut command = Command::new(program);
        command.args(words).current_dir(self.0.path()).env("RETROCHECK_STORE", "store").stdout(Stdio::null());
        let started = Instant::now();
        let ended = command.spawn().and_then(Wait4::wait4).expect(line);
        assert!(ended.status.success(), "`{line}` ended with {}", ended.status);
        let (cpu, wall) = ((ended.rusage.utime + ended.rusage.stime).as_secs_f64(), started.elapsed().as_secs_f64());
        Usage { cpu, wall, megabytes: ended.rusage.maxrss >> 20 }
    }

    /// As [`Self::run`], with the time of a recorded program's keeper, which is an orphan. Nothing else may be running.
    fn run_with_orphans(&self, line: &str) -> Usage {
        set_child_subreaper(true).expect("Linux 3.4 or later");
        let (before, usage) = (children_cpu(), self.run(line));
        while wait().is_ok() {}
        set_child_subreaper(false).expect("Linux 3.4 or later");
        Usage { cpu: children_cpu() - before, ..usage }
    }

    /// The quickest of several tries of each line, taken in turns so that all meet the same noise.
    pub fn race<const N: usize>(&self, lines: [&str; N]) -> [Usage; N] {
        let mut best = lines.map(|line| self.run_with_orphans(line));
        for (index, line) in lines.iter().enumerate().cycle().take((TRIES - 1) * N) {
            best[index] = std::cmp::min_by(best[index], self.run_with_orphans(line), |a, b| a.wall.total_cmp(&b.wall));
        }
        best
    }

    /// The number of files of runs, and their bytes.
    pub fn stored(&self) -> (usize, u64) {
        let files = fs::read_dir(self.0.path().join("store/runs")).expect("a store");
        let sizes: Vec<u64> = files.map(|file| file.and_then(|file| file.metadata()).expect("a file").len()).collect();
        (sizes.len(), sizes.iter().sum())
    }
}

/// In seconds, of all that have been waited for.
fn children_cpu() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("a valid request");
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}
