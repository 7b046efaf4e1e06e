//! A scratch folder in which shell commands are run and timed.

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{array, env, fs};

use nix::sys::prctl::set_child_subreaper;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};
use wait4::Wait4;

use crate::campaign::tested_retrocheck;
use crate::support::{CLANG, Row, Sandbox, parse_rows};

/// A check that replays every run, and fails unless every verdict is settled and none is `violated`.
pub const STRICT_CHECK: &str = "retrocheck check --no-cache --fail-on possible,unknown";

#[derive(Clone, Copy)]
pub enum Scale {
    Full,
    Smallest,
}

impl Scale {
    pub fn pick<T>(self, full: T, smallest: T) -> T {
        match self {
            Self::Full => full,
            Self::Smallest => smallest,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Usage {
    /// Seconds of all threads and descendants, a recorded program's keeper among them.
    pub cpu: f64,
    /// Seconds until the command ended. Its keeper may end later.
    pub wall: f64,
    /// The peak of the largest process. Linux starts a child's peak at its parent's, so the benchmark must stay small.
    pub megabytes: u64,
}

pub struct Bench(pub Sandbox);

impl Bench {
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let folder = Sandbox::new();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        Self(folder)
    }

    /// Has the source in `program.c`, built as `./plain` and, with the recorder's `flags`, as `./recorded`.
    pub fn with_program(source: &str, flags: &str) -> Self {
        let bench = Self::with_files(&[("program.c", source)]);
        bench.run(&format!("{CLANG} -O2 program.c -o plain"));
        bench.run(&format!("retrocheck cc {flags} -O2 program.c -o recorded"));
        bench
    }

    /// A shell in this folder, free of the developer's own settings. Its store is `store`, and both `retrocheck` and
    /// `$RETROCHECK` are the binary that is measured.
    pub fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("retrocheck() {{ \"$RETROCHECK\" \"$@\"; }}; {line}"));
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"RETROCHECK_")) {
            shell.env_remove(name);
        }
        shell.env("RETROCHECK", tested_retrocheck()).env("RETROCHECK_STORE", "store");
        shell.current_dir(self.0.path("")).stdin(Stdio::null()).stdout(Stdio::null());
        shell
    }

    /// Runs a line of shell, which must succeed, and waits for all that it starts. No other child may be running.
    pub fn run(&self, line: &str) -> Usage {
        // A keeper is an orphan. Its time counts only if this process adopts it and waits for it.
        set_child_subreaper(true).expect("Linux 3.4 or later");
        let (cpu_before, started) = (children_cpu(), Instant::now());
        let shell = self.shell(line).spawn().expect("a shell");
        // Orphans are reaped as they end, or a million of them would use up the process ids.
        let next_to_end = || waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT).ok()?.pid();
        let shell_id = shell.id().cast_signed();
        let reap_orphans = || {
            while let Some(orphan) = next_to_end().filter(|pid| pid.as_raw() != shell_id) {
                waitpid(orphan, None).expect("a child that has ended");
            }
        };
        reap_orphans();
        let (ended, wall) = (shell.wait4().expect("a child that has ended"), started.elapsed().as_secs_f64());
        assert!(ended.status.success(), "`{line}` ended with {}", ended.status);
        reap_orphans();
        Usage { cpu: children_cpu() - cpu_before, wall, megabytes: ended.rusage.maxrss >> 20 }
    }

    /// The least times of each line. The tries are taken in turns, so that all lines meet the same noise.
    pub fn race<const N: usize>(&self, tries: u32, lines: [impl AsRef<str>; N]) -> [Usage; N] {
        let rounds = (0..tries).map(|_| lines.each_ref().map(|line| self.run(line.as_ref())));
        let least = |a: Usage, b: Usage| Usage { cpu: a.cpu.min(b.cpu), wall: a.wall.min(b.wall), ..a };
        rounds.reduce(|best, next| array::from_fn(|line| least(best[line], next[line]))).expect("at least one try")
    }

    /// Runs `retrocheck check`, which must give `expected` verdicts. The caller judges them.
    pub fn check(&self, arguments: &str, expected: usize) -> (Usage, Vec<Row>) {
        let usage = self.run(&format!("retrocheck check {arguments} --format jsonl >verdicts || [ $? = 1 -o $? = 3 ]"));
        let rows = parse_rows(&fs::read(self.0.path("verdicts")).expect("a report")).expect("JSON Lines");
        assert_eq!(rows.len(), expected, "the number of verdicts");
        (usage, rows)
    }

    /// The size of a file, or of all files in a folder.
    pub fn bytes(&self, name: &str) -> f64 {
        let entries = walkdir::WalkDir::new(self.0.path(name)).into_iter();
        let metadata = entries.map(|entry| entry.and_then(|entry| entry.metadata()).expect(name));
        metadata.filter(fs::Metadata::is_file).map(|file| file.len() as f64).sum()
    }
}

/// In seconds, of all that have been waited for.
fn children_cpu() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("a valid request");
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}
