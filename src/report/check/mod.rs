//! The report of verdicts, with a module for each format, and the shards that `merge` joins into one.

mod history;
mod html;
mod jsonl;
mod junit;
pub mod merge;
mod sarif;
pub mod shards;
mod spreadsheet;
mod text;
mod warnings;

use anyhow::Result;
use retrocheck_batch::results::CheckResults;
use retrocheck_batch::store::Problems;
use retrocheck_explain::{Coverage, CoverageScope, OpenRun, Violation};
use retrocheck_monitor::Verdict;

use self::warnings::Warning;
use crate::report::output::destination::{ReportDestination, ReportFormat};
use crate::report::output::omissions::Omissions;
use crate::status::Status;
use crate::terminal;

/// How many of an assertion's violating runs are listed with their values, without `--all`.
const LISTED_RUNS: usize = 20;
const LISTED_IN_HTML: usize = 1000;

/// What `check` and `merge` make of their verdicts.
#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub destination: ReportDestination,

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

impl From<ReportDestination> for ReportArgs {
    fn from(destination: ReportDestination) -> Self {
        Self { destination, all: false, fail_on: Vec::new() }
    }
}

impl ReportArgs {
    /// How many of each assertion's violating runs get their values. `shows` says whether there is a `--show`.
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
    pub fn coverage_scope(&self, is_shard: bool) -> CoverageScope {
        match self.destination.format() {
            ReportFormat::Html => CoverageScope::All,
            ReportFormat::Text if self.all => CoverageScope::Contrasts { is_sampled: false },
            ReportFormat::Text => CoverageScope::Contrasts { is_sampled: true },
            _ if is_shard && self.all => CoverageScope::All,
            _ if is_shard => CoverageScope::Sample,
            _ => CoverageScope::Nothing,
        }
    }

    /// `listed` has, for each assertion, its first [`Self::listed_runs`] violating runs. `open` may be empty.
    pub fn write(
        &self,
        results: &CheckResults,
        listed: &[Vec<Violation>],
        open: &[OpenRun],
        coverage: &Coverage,
        problems: &Problems,
    ) -> Result<()> {
        let (errors, omissions) = (problems.texts(), Omissions::of_results(results));
        self.destination.warn_of(&omissions);
        // Standard error already has the other warnings.
        let is_elsewhere = self.destination.needs_warnings();
        Warning::of_premises(results).filter(|_| is_elsewhere).for_each(|it| terminal::message("warning", it));
        self.destination.send(|out| match self.destination.format() {
            ReportFormat::Text => {
                text::write(out, results, listed, open, coverage, &omissions, self.all)?;
                if is_elsewhere { text::write_warnings(out, results) } else { Ok(()) }
            }
            ReportFormat::Jsonl => jsonl::write(out, results, listed),
            ReportFormat::Html => html::write(out, results, listed, coverage, &errors, &omissions),
            ReportFormat::Sarif => sarif::write(out, results, listed, &errors, &omissions),
            ReportFormat::Junit => junit::write(out, results, listed, &errors, &omissions, &self.failing()),
            ReportFormat::Csv => spreadsheet::write(out, results, listed),
        })
    }

    pub fn status(&self, results: &CheckResults) -> Status {
        Status::of(results, &self.failing())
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
