//! Recorders, `pack`, `prune` and `check` are killed at random moments, and stored bytes are damaged. No run that had
//! ended is lost, and no verdict is wrong.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::support::{RETROCHECK, Sandbox, parse_rows};

/// Its label is its argument, and `even` is true of just the even ones. It is visited only after some work.
const PARITY: &str = r#"#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int number = atoi(argv[1]), steps = 0;
    for (int start = 1; start < number % 7 * 60; start++)
        for (long value = start; value != 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
    printf("%d\n", steps);
    //@ assert even: number % 2 == 0;
    return 0;
}
"#;

struct Trial {
    sandbox: Sandbox,
    random: Rng,
    started: u32,
    /// The runs that exited by themselves, and were not pruned.
    ended: BTreeSet<u32>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let sandbox = Sandbox::new();
        sandbox.compile("parity", PARITY, "--record=inputs");
        let mut trial = Self { sandbox, random: Rng::with_seed(seed), started: 0, ended: BTreeSet::new() };
        trial.record(1, false);
        trial
    }

    fn start(&self, program: &str, arguments: &[&str], label: &str) -> Child {
        let mut command = Command::new(self.sandbox.path(program));
        command.args(arguments).current_dir(self.sandbox.path("")).stdout(Stdio::null()).stderr(Stdio::null());
        command.env("RETROCHECK_STORE", ".retrocheck").env("RETROCHECK_LABEL", label).spawn().unwrap()
    }

    fn record(&mut self, count: u32, kills: bool) {
        let numbers = self.started..self.started + count;
        self.started = numbers.end;
        let mut children = Vec::new();
        for number in numbers {
            let mut child = self.start("parity", &[&number.to_string()], &number.to_string());
            if kills && self.random.bool() {
                std::thread::sleep(Duration::from_micros(self.random.u64(..1500)));
                child.kill().unwrap();
            }
            children.push((number, child));
        }
        self.ended
            .extend(children.into_iter().filter_map(|(number, mut it)| it.wait().unwrap().success().then_some(number)));
    }

    /// Runs the command while programs record, and kills it at some moment within what a listing takes twice over.
    fn kill(&mut self, arguments: &[&str]) {
        let before = Instant::now();
        self.start(RETROCHECK, &["runs"], "").wait().unwrap();
        let delay = before.elapsed().mul_f64(0.5 + 1.5 * self.random.f64());
        let mut command = self.start(RETROCHECK, arguments, "");
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(delay);
                command.kill().unwrap();
                command.wait().unwrap();
            });
            self.record(10, true);
        });
    }

    /// The runs that have their true verdict, after checking that no other has a false one, and the exit status.
    fn settled(&self) -> (BTreeSet<u32>, Option<i32>) {
        let output = self.sandbox.retrocheck("check --format jsonl");
        let mut settled = BTreeSet::new();
        for row in parse_rows(&output.stdout).unwrap().into_iter().filter(|row| row.verdict != "unknown") {
            let number: u32 = row.label.parse().unwrap();
            let truth = if number.is_multiple_of(2) { "holds" } else { "violated" };
            assert!(row.verdict == truth || (row.verdict == "unreached" && !self.ended.contains(&number)), "{row:?}");
            assert!(row.verdict != truth || settled.insert(number), "{row:?} is there twice");
        }
        (settled, output.status.code())
    }

    fn assert_nothing_lost(&self) -> BTreeSet<u32> {
        let (settled, status) = self.settled();
        assert!(settled.is_superset(&self.ended), "lost {:?}", Vec::from_iter(self.ended.difference(&settled)));
        assert_ne!(status, Some(2), "{}", self.sandbox.transcript("check"));
        settled
    }
}

#[test]
fn no_kill_loses_a_run_that_had_ended() {
    let mut trial = Trial::new(1);
    trial.record(200, true);
    for round in 0..24 {
        match round % 3 {
            0 => trial.kill(&["pack"]),
            1 => trial.kill(&["check"]),
            _ => {
                let doomed = trial.ended.pop_first().unwrap();
                trial.kill(&["prune", "--label", &doomed.to_string()]);
                trial.assert_nothing_lost();
                trial.sandbox.succeed(&format!("prune --label {doomed}"));
                assert!(!trial.settled().0.contains(&doomed));
            }
        }
        trial.assert_nothing_lost();
    }
    let before = trial.assert_nothing_lost();
    trial.sandbox.succeed("pack");
    assert_eq!(trial.assert_nothing_lost(), before);
}

#[test]
fn damage_is_named_and_costs_only_the_runs_that_it_touches() {
    let mut trial = Trial::new(2);
    trial.record(12, false);
    trial.sandbox.succeed("pack");
    trial.record(6, false);
    let files = trial.sandbox.shell("find .retrocheck -name '*.run' -o -name '*.pack' | sort");
    let files = Vec::from_iter(files.lines());
    for round in 0..30 {
        let name = files[if round % 2 == 0 { 0 } else { trial.random.usize(..files.len()) }];
        let (path, original) = (trial.sandbox.path(name), fs::read(trial.sandbox.path(name)).unwrap());
        let (mut bytes, at) = (original.clone(), trial.random.usize(16..original.len()));
        let truncates = round % 5 == 0;
        if truncates {
            bytes.truncate(at)
        } else {
            bytes[at] ^= 1 << trial.random.u8(..8)
        }
        fs::write(&path, bytes).unwrap();
        let (settled, _) = trial.settled();
        if settled != trial.ended {
            assert!(String::from_utf8_lossy(&trial.sandbox.retrocheck("check").stderr).contains(name), "round {round}");
            assert!(truncates || settled.len() + 1 == trial.ended.len(), "round {round}");
        }
        fs::write(path, original).unwrap();
    }
    trial.assert_nothing_lost();
}
