//! One module for each format of report.

mod destination;
pub mod explanation;
pub mod exploration;
mod history;
mod html;
pub mod jsonl;
mod junit;
pub mod mutation;
pub mod omissions;
pub mod passage;
pub mod runs;
mod sarif;
pub mod shards;
mod spreadsheet;
pub mod suggestions;
pub mod table;
pub mod tally;
mod text;
mod traits;
pub mod verification;
mod warnings;

use anyhow::Result;
use retrocheck_replay::Verdict;

pub use self::destination::{Destination, ReportFormat};
use self::omissions::Omissions;
use self::warnings::Warning;
use crate::batch::Extent;
use crate::results::{Results, Violation};
use crate::store::Problems;
use crate::{Status, terminal};

/// How many of an assertion's violating runs are listed with their values, without `--all`.
const LISTED_RUNS: usize = 20;
const LISTED_IN_HTML: usize = 1000;

/// Of a list that is not of verdicts.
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
    #[command(flatten)]
    pub destination: Destination,

    /// List every violating run and every build, and compare the branches of all runs and not of a sample
    #[arg(long)]
    all: bool,

    /// Exit with status 1 on these verdicts too
    #[arg(long, value_enum, value_name = "VERDICT", value_delimiter = ',')]
    fail_on: Vec<Inconclusive>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Inconclusive {
    Possible,
    Unknown,
    Unreached,
}

impl From<Destination> for ReportOptions {
    fn from(destination: Destination) -> Self {
        Self { destination, all: false, fail_on: Vec::new() }
    }
}

impl ReportOptions {
    /// How many of each assertion's violating runs get their values. It `shows` if there is a `--show`.
    pub fn listed_runs(&self, is_shard: bool, shows: bool) -> usize {
        match self.destination.format() {
            ReportFormat::Jsonl | ReportFormat::Sarif if shows => usize::MAX,
            ReportFormat::Jsonl if !is_shard => 0,
            ReportFormat::Csv => usize::MAX,
            _ if self.all => usize::MAX,
            ReportFormat::Html => LISTED_IN_HTML,
            ReportFormat::Text | ReportFormat::Junit | ReportFormat::Jsonl | ReportFormat::Sarif => LISTED_RUNS,
        }
    }

    /// Which runs' branches the report needs. A shard cannot know what `merge` will be asked for.
    pub fn survey(&self, is_shard: bool) -> Extent {
        match self.destination.format() {
            ReportFormat::Html => Extent::All,
            ReportFormat::Text if self.all => Extent::Contrasts { is_sampled: false },
            ReportFormat::Text => Extent::Contrasts { is_sampled: true },
            _ if is_shard && self.all => Extent::All,
            _ if is_shard => Extent::Sample,
            _ => Extent::Nothing,
        }
    }

    /// `listed` has, for each assertion, its first [`Self::listed_runs`] violating runs.
    pub fn write(&self, results: &Results, listed: &[Vec<Violation>], problems: &Problems) -> Result<()> {
        let (errors, omissions) = (problems.texts(), Omissions::of_results(results));
        self.destination.warn_of(&omissions);
        // Standard error already has the other warnings.
        let is_elsewhere = self.destination.needs_warnings();
        Warning::of_premises(results).filter(|_| is_elsewhere).for_each(|it| terminal::message("warning", it));
        self.destination.send(|out| match self.destination.format() {
            ReportFormat::Text => {
                text::write(out, results, listed, &omissions, self.all)?;
                if is_elsewhere { text::write_warnings(out, results) } else { Ok(()) }
            }
            ReportFormat::Jsonl => jsonl::write(out, results, listed),
            ReportFormat::Html => html::write(out, results, listed, &errors, &omissions),
            ReportFormat::Sarif => sarif::write(out, results, listed, &errors, &omissions),
            ReportFormat::Junit => junit::write(out, results, listed, &errors, &omissions, &self.failing()),
            ReportFormat::Csv => spreadsheet::write(out, results, listed),
        })
    }

    pub fn status(&self, results: &Results) -> Status {
        results.status(&self.failing())
    }

    fn failing(&self) -> Vec<Verdict> {
        let named = self.fail_on.iter().map(|verdict| match verdict {
            Inconclusive::Possible => Verdict::Possible,
            Inconclusive::Unknown => Verdict::Unknown,
            Inconclusive::Unreached => Verdict::Unreached,
        });
        named.chain([Verdict::Violated]).collect()
    }
}
