//! One module for each format of report.

mod history;
pub mod jsonl;
pub mod runs;
pub mod shards;
mod table;
mod tally;
mod text;
pub mod verification;

use anyhow::Result;
use retrocheck_replay::Verdict;

use crate::results::{Results, Violation};
use crate::{Status, terminal};

/// How many violating runs the text report lists for an assertion, without `--all`.
const LISTED_RUNS: usize = 20;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// JSON Lines, for programs
    Jsonl,
}

/// What `check` and `merge` make of their verdicts.
#[derive(clap::Args)]
pub struct ReportOptions {
    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,

    /// List every violating run and every build in the text report, and not just the first 20 runs
    #[arg(long)]
    all: bool,

    /// Exit with status 1 on these verdicts too
    #[arg(long, value_enum, value_name = "VERDICT", value_delimiter = ',')]
    fail_on: Vec<Undecided>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Undecided {
    Possible,
    Unknown,
}

impl ReportOptions {
    /// How many of each assertion's violating runs are shown with their values.
    pub fn listed_runs(&self) -> usize {
        if self.all { usize::MAX } else { LISTED_RUNS }
    }

    /// `list` gives so many violating runs for each assertion, if the format needs them.
    pub fn write(&self, results: &Results, list: impl FnOnce(usize) -> Vec<Vec<Violation>>) -> Result<()> {
        match self.format {
            Format::Text => {
                let listed = list(self.listed_runs());
                terminal::to_stdout(|out| text::write(out, results, &listed, self.all))
            }
            Format::Jsonl => terminal::to_stdout(|out| jsonl::write(out, results)),
        }
    }

    pub fn status(&self, results: &Results) -> Status {
        let undecided = self.fail_on.iter().map(|undecided| match undecided {
            Undecided::Possible => Verdict::Possible,
            Undecided::Unknown => Verdict::Unknown,
        });
        let failing = Vec::from_iter(undecided.chain([Verdict::Violated]));
        if results.has_any(&failing) { Status::Failure } else { Status::Success }
    }
}
