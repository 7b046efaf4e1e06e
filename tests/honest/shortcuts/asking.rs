//! One recorded run of `main.c`, and the commands that say something of it.

use std::collections::BTreeMap;
use std::process::Output;

use anyhow::{Result, ensure};
use fastrand::Rng;
use regex::Regex;

use crate::campaign::{Tally, tested_retrocheck};
use crate::support::{Sandbox, parse_rows};

#[derive(Clone, Debug)]
pub struct Answer {
    pub verdict: String,
    pub reason: String,
}

/// By the names of assertions.
pub type Verdicts = BTreeMap<String, Answer>;

pub struct Asker<'a> {
    sandbox: &'a Sandbox,
    pub printed: String,
}

impl<'a> Asker<'a> {
    pub fn record(sandbox: &'a Sandbox, source: &str, arguments: &[String], random: &mut Rng) -> Result<Self> {
        let level = if random.u8(..3) == 0 { "inputs" } else { "path" };
        let build = format!("cc -w --record={level} -O{} main.c -o main", random.u8(..3));
        sandbox.write("command", format!("retrocheck {build}\n./main {}\n", arguments.join(" ")));
        let asker = Self { sandbox, printed: String::new() };
        asker.write(source);
        let built = asker.retrocheck(&build)?;
        ensure!(built.status.success(), "cannot build: {}", String::from_utf8_lossy(&built.stderr));
        let run = sandbox.command(sandbox.path("main")).args(arguments).env("RETROCHECK_LABEL", "only").output()?;
        ensure!(run.status.success(), "the program ended with {}", run.status);
        Ok(Self { printed: String::from_utf8(run.stdout)?, ..asker })
    }

    pub fn write(&self, source: &str) {
        self.sandbox.write("main.c", source);
    }

    fn retrocheck(&self, arguments: &str) -> Result<Output> {
        let output = self.sandbox.command(tested_retrocheck()).args(arguments.split_whitespace()).output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(
            matches!(output.status.code(), Some(0 | 1 | 3)),
            "`{arguments}` ended with {}\n{errors}",
            output.status
        );
        Ok(output)
    }

    pub fn check(&self, options: &str) -> Result<Verdicts> {
        let rows = parse_rows(&self.retrocheck(&format!("check main.c --format jsonl {options}"))?.stdout)?.into_iter();
        Ok(rows
            .map(|it| (it.assertion, Answer { verdict: it.verdict, reason: it.reason.unwrap_or_default() }))
            .collect())
    }

    pub fn show(&self) -> Result<Verdicts> {
        let text = String::from_utf8(self.retrocheck("show only main.c")?.stdout)?;
        let line = Regex::new(r"(?m-u)^(\w+) +main\.c:\d+ +(\w+)([ -~]*)")?;
        let lines = line.captures_iter(&text);
        Ok(lines.map(|it| (it[1].to_owned(), Answer { verdict: it[2].to_owned(), reason: it[3].to_owned() })).collect())
    }

    pub fn replays_to_the_end(&self) -> Result<bool> {
        Ok(self.retrocheck("verify")?.status.success())
    }
}

/// Demands the same verdicts of both, except where the solver ran out of time.
pub fn agree(way: &str, expected: &Verdicts, actual: &Verdicts, tally: &mut Tally) -> Result<()> {
    ensure!(expected.keys().eq(actual.keys()), "{way}, there are verdicts for {:?}", actual.keys());
    let mut faults = Vec::new();
    for ((name, expected), actual) in expected.iter().zip(actual.values()) {
        if [expected, actual].iter().any(|it| it.reason.contains("solver")) {
            tally.add("out of time");
        } else if expected.verdict == actual.verdict {
            tally.add(&actual.verdict);
        } else {
            faults.push(format!("{name} is {expected:?}, but {way} {actual:?}"));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}
