//! CSV: a row for each assertion and run or, with `--show`, for each failing visit.

use std::io::{self, Write};

use retrocheck_batch::results::CheckResults;
use retrocheck_explain::{ShownVisit, Violation};

use super::jsonl::{VerdictRow, rows};
use crate::report::output::csv::{missing_cells, write_records};

const COLUMNS: [&str; 22] = [
    "assertion",
    "file",
    "line",
    "run",
    "label",
    "seq",
    "verdict",
    "complete",
    "reason",
    "started",
    "build",
    "commit",
    "tags",
    "values",
    "visit",
    "certain",
    "shown",
    "one_in",
    "missing",
    "missing_uncounted",
    "missing_causes",
    "warnings",
];

pub fn write(out: &mut dyn Write, results: &CheckResults, listed: &[Vec<Violation>]) -> io::Result<()> {
    let records = rows(results, listed).flat_map(|row| {
        let visits = row.visits.iter().map(Some).chain(row.visits.is_empty().then_some(None));
        Vec::from_iter(visits.map(|visit| record(&row, visit)))
    });
    write_records(out, COLUMNS, records)
}

fn record(row: &VerdictRow, visit: Option<&ShownVisit>) -> [String; COLUMNS.len()] {
    let values = visit.map_or(row.values.as_deref().unwrap_or_default(), |visit| &visit.values);
    let of_visit = |cell: fn(&ShownVisit) -> String| visit.map(cell).unwrap_or_default();
    let [missing, uncounted, causes] = missing_cells(row.missing.as_deref());
    [
        row.assertion.to_string(),
        row.file.to_string(),
        row.line.to_string(),
        row.run.to_string(),
        row.label.to_string(),
        row.seq.to_string(),
        row.verdict.to_string(),
        row.complete.to_string(),
        row.reason.as_deref().unwrap_or_default().to_owned(),
        row.started.to_string(),
        row.build.to_string(),
        row.commit.as_deref().unwrap_or_default().to_owned(),
        row.tags.join(" "),
        values.join(", "),
        of_visit(|visit| visit.visit.to_string()),
        of_visit(|visit| visit.certain.to_string()),
        of_visit(|visit| visit.shown.join(", ")),
        row.one_in.unwrap_or(1).to_string(),
        missing,
        uncounted,
        causes,
        Vec::from_iter(row.warnings.iter().map(ToString::to_string)).join(" | "),
    ]
}
