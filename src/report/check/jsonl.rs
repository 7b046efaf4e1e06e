//! JSON Lines: an object for each assertion and run.

use std::borrow::Cow;
use std::io::{self, Write};

use jiff::Timestamp;
use retrocheck_batch::results::CheckResults;
use retrocheck_batch::selection::Shard;
use retrocheck_batch::store::MissingTotal;
use retrocheck_explain::{ShownVisit, Violation};
use retrocheck_monitor::Verdict;
use retrocheck_traces::RunId;
use serde::{Deserialize, Serialize};

use super::shards::ShardEnd;
use super::warnings::Warning;
use crate::report::output::jsonl::write_line;
use crate::report::output::omissions::sampling_rate;

/// One assertion in one run. `merge` reads these back.
#[derive(Serialize, Deserialize)]
pub struct VerdictRow<'a> {
    pub assertion: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub tags: Cow<'a, [String]>,
    pub file: Cow<'a, str>,
    pub line: u32,
    pub run: RunId,
    pub label: Cow<'a, str>,
    pub seq: u64,
    pub verdict: Verdict,
    pub complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Cow<'a, str>>,
    pub started: Timestamp,
    pub build: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_in: Option<u64>,
    /// The same in every row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Cow<'a, MissingTotal>>,
    /// The values that the trace forces, for a violating run that is listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Cow<'a, [String]>>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub visits: Cow<'a, [ShownVisit]>,
    /// Only the first row of a report has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,

    // Only a shard has the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none", rename = "course")]
    pub branch_set: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub false_premises: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<Cow<'a, ShardEnd>>,
}

impl<'a> VerdictRow<'a> {
    pub fn of(results: &'a CheckResults, listed: &'a [Vec<Violation>], assertion: usize, run: usize) -> Self {
        let violation = listed[assertion].binary_search_by_key(&run, |violation| violation.run);
        let violation = violation.ok().map(|index| &listed[assertion][index]);
        let (answer, run) = (&results.runs[run].answers[assertion], &results.runs[run]);
        let (assertion, build) = (&results.assertions[assertion], &results.builds[run.build]);
        Self {
            assertion: assertion.name.as_str().into(),
            tags: assertion.tags().into(),
            file: assertion.file.to_string_lossy(),
            line: assertion.line,
            run: run.id,
            label: (*run.label).into(),
            seq: run.seq,
            verdict: answer.verdict,
            complete: run.complete,
            reason: answer.reason.as_deref().map(Into::into),
            started: Timestamp::try_from(run.started).unwrap_or(Timestamp::MAX),
            build: build.id.as_str().into(),
            commit: build.commit.as_deref().map(Into::into),
            one_in: sampling_rate(run.one_in),
            missing: results.missing.total().map(Cow::Borrowed),
            shard: None,
            inputs: None,
            values: violation.map(|violation| violation.values[..].into()),
            visits: violation.map_or(&[][..], |violation| &violation.visits).into(),
            warnings: Vec::new(),
            branch_set: None,
            false_premises: None,
            end: None,
        }
    }
}

pub fn write(out: &mut dyn Write, results: &CheckResults, listed: &[Vec<Violation>]) -> io::Result<()> {
    rows(results, listed).try_for_each(|row| write_line(out, &row))
}

pub fn rows<'a>(results: &'a CheckResults, listed: &'a [Vec<Violation>]) -> impl Iterator<Item = VerdictRow<'a>> {
    let mut warnings = Warning::all(results);
    cells(results).map(move |(assertion, run)| VerdictRow {
        warnings: std::mem::take(&mut warnings),
        ..VerdictRow::of(results, listed, assertion, run)
    })
}

/// Each pair of an assertion and a run, in the order of the rows.
pub fn cells(results: &CheckResults) -> impl Iterator<Item = (usize, usize)> {
    (0..results.assertions.len()).flat_map(|assertion| (0..results.runs.len()).map(move |run| (assertion, run)))
}
