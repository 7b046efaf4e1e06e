//! `retrocheck merge`: one report from the shards of a check.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retrocheck_batch::results::CheckResults;
use retrocheck_explain::Violation;
use retrocheck_monitor::Verdict;

use crate::report::check::ReportArgs;
use crate::report::check::merge::{Merged, ShardMerger};
use crate::status::Status;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// What each `check --shard K/N --format jsonl` printed; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    options.report.destination.check_output()?;
    let mut merger = ShardMerger::default();
    for path in &options.files {
        if path == Path::new("-") {
            merger.read("standard input", io::stdin().lock())?;
        } else {
            let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            merger.read(&path.display().to_string(), BufReader::new(file))?;
        }
    }
    let Merged { assertions, builds, runs, mut values, missing, open, coverage, warnings, problems } =
        merger.finish()?;
    terminal::diagnostics(&warnings);
    let results = CheckResults { assertions: &assertions, builds, runs, missing: missing.into(), warnings };
    let shows = values.values().any(|(_, visits)| !visits.is_empty());
    let list = |assertion| {
        let violation = |run: usize| {
            let (values, visits) = values.remove(&(assertion, results.runs[run].id)).unwrap_or_default();
            Violation { run, values, visits }
        };
        let violating = results.runs_with(assertion, Verdict::Violated);
        violating.take(options.report.listed_runs(false, shows)).map(violation).collect()
    };
    options.report.write(&results, &Vec::from_iter((0..assertions.len()).map(list)), &open, &coverage, &problems)?;
    Ok(if terminal::problems(&problems) { Status::Error } else { options.report.status(&results) })
}
