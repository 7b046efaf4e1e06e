//! The JSON Lines of one shard: ordinary rows, with what `merge` needs to join them and to know that it has them all.

use std::borrow::Cow;
use std::io::{self, Write};

use retrocheck_batch::interrupt;
use retrocheck_batch::results::CheckResults;
use retrocheck_batch::selection::Shard;
use retrocheck_batch::store::{MissingRuns, Problems};
use retrocheck_explain::{Coverage, OpenRun, Violation};
use retrocheck_spec::{Assertion, Diagnostic};
use serde::{Deserialize, Serialize};

use super::jsonl::{VerdictRow, cells};
use crate::report::output::jsonl::write_line;

/// What a shard's last line says of all of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ShardEnd {
    /// A hash of the annotated files and of the options that choose runs, which all shards of a check have in common.
    pub question: String,
    pub assertions: Vec<ShardAssertion>,
    pub runs: usize,
    pub errors: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<SourceWarning>,
    /// The missing runs of all shards, since such a run has no id by which to assign it to one.
    #[serde(default)]
    pub missing: MissingRuns,
    /// Whether a signal kept some runs from being checked, so that the shard is worth checking again.
    #[serde(default)]
    interrupted: bool,
    #[serde(default, rename = "survey")]
    pub coverage: Coverage,
    /// The first open runs of the whole check are among those of its shards.
    #[serde(default)]
    pub open: Vec<OpenRun>,
}

impl ShardEnd {
    pub fn new(
        question: String,
        results: &CheckResults,
        open: Vec<OpenRun>,
        coverage: Coverage,
        problems: &Problems,
    ) -> Self {
        Self {
            question,
            assertions: results.assertions.iter().map(Into::into).collect(),
            runs: results.runs.len(),
            errors: problems.texts(),
            warnings: results.warnings.iter().map(Into::into).collect(),
            missing: results.missing.clone(),
            interrupted: interrupt::is_requested(),
            coverage,
            open,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ShardAssertion {
    name: String,
    labels: Vec<String>,
    file: String,
    line: u32,
    text: String,
}

impl From<&Assertion> for ShardAssertion {
    fn from(assertion: &Assertion) -> Self {
        let Assertion { name, labels, file, line, text } = assertion.clone();
        Self { name, labels, file: file.to_string_lossy().into_owned(), line, text }
    }
}

impl From<ShardAssertion> for Assertion {
    fn from(ShardAssertion { name, labels, file, line, text }: ShardAssertion) -> Self {
        Self { name, labels, file: file.into(), line, text }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SourceWarning {
    file: String,
    offset: usize,
    line: Option<u32>,
    summary: String,
    rendered: String,
}

impl From<&Diagnostic> for SourceWarning {
    fn from(diagnostic: &Diagnostic) -> Self {
        let Diagnostic { file, offset, line, summary, rendered } = diagnostic.clone();
        Self { file: file.to_string_lossy().into_owned(), offset, line, summary, rendered }
    }
}

impl From<SourceWarning> for Diagnostic {
    fn from(SourceWarning { file, offset, line, summary, rendered }: SourceWarning) -> Self {
        Self { file: file.into(), offset, line, summary, rendered }
    }
}

/// The only line of a shard that has no run.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmptyShard {
    pub shard: Shard,
    pub end: ShardEnd,
}

pub fn write(
    out: &mut dyn Write,
    results: &CheckResults,
    listed: &[Vec<Violation>],
    shard: Shard,
    end: ShardEnd,
) -> io::Result<()> {
    if results.runs.is_empty() {
        return write_line(out, &EmptyShard { shard, end });
    }
    let last = (results.assertions.len() - 1, results.runs.len() - 1);
    cells(results).try_for_each(|(assertion, run)| {
        let mut row = VerdictRow::of(results, listed, assertion, run);
        row.shard = Some(shard);
        row.inputs = Some(results.builds[results.runs[run].build].has_inputs);
        row.branch_set = end.coverage.set_of(run).filter(|_| assertion == 0);
        row.false_premises = Some(results.runs[run].answers[assertion].false_premises).filter(|&bits| bits != 0);
        row.end = ((assertion, run) == last).then_some(Cow::Borrowed(&end));
        write_line(out, &row)
    })
}
