//! `retrocheck merge`: one report from the shards of a check.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retrocheck_replay::Verdict;

use crate::joining::{Joined, Joiner};
use crate::report::ReportOptions;
use crate::results::{Results, Violation};
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// What each `check --shard K/N --format jsonl` printed; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    options.report.destination.check_output()?;
    let mut joiner = Joiner::default();
    for path in &options.files {
        if path == Path::new("-") {
            joiner.read("standard input", io::stdin().lock())?;
        } else {
            let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            joiner.read(&path.display().to_string(), BufReader::new(file))?;
        }
    }
    let Joined { assertions, builds, runs, mut values, missing, survey, warnings, problems } = joiner.finish()?;
    terminal::diagnostics(&warnings);
    let results = Results { assertions: &assertions, builds, runs, missing: missing.into(), survey, warnings };
    let shows = values.values().any(|(_, visits)| !visits.is_empty());
    let list = |assertion| {
        let violation = |run: usize| {
            let (values, visits) = values.remove(&(assertion, results.runs[run].id)).unwrap_or_default();
            Violation { run, values, visits }
        };
        let violating = results.runs_with(assertion, Verdict::Violated);
        violating.take(options.report.listed_runs(false, shows)).map(violation).collect()
    };
    options.report.write(&results, &Vec::from_iter((0..assertions.len()).map(list)), &problems)?;
    Ok(if problems.report() { Status::Error } else { options.report.status(&results) })
}
