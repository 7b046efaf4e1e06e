//! CSV: a row for each assertion and run or, with `--show`, for each failing visit.

use std::io::{self, Write};

use super::jsonl::{Row, rows};
use crate::missing::Total;
use crate::results::{Results, ShownVisit, Violation};
use crate::terminal::escape;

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

pub fn write(out: &mut dyn Write, results: &Results, listed: &[Vec<Violation>]) -> io::Result<()> {
    let records = rows(results, listed).flat_map(|row| {
        let visits = row.visits.iter().map(Some).chain(row.visits.is_empty().then_some(None));
        Vec::from_iter(visits.map(|visit| record(&row, visit)))
    });
    write_records(out, COLUMNS, records)
}

pub fn write_records<const N: usize>(
    out: &mut dyn Write,
    columns: [&str; N],
    records: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
    writer.write_record(columns).map_err(plain)?;
    for record in records {
        writer.write_record(record.iter().map(|cell| inert(cell))).map_err(plain)?;
    }
    writer.flush()
}

/// Keeps the kind, by which a closed pipe is known.
fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn record(row: &Row, visit: Option<&ShownVisit>) -> [String; COLUMNS.len()] {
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

/// The columns `missing`, `missing_uncounted` and `missing_causes`.
pub fn missing_cells(total: Option<&Total>) -> [String; 3] {
    [
        total.map_or(0, |total| total.runs).to_string(),
        total.is_some_and(|total| total.uncounted).to_string(),
        total.map(|total| total.causes.join(" ")).unwrap_or_default(),
    ]
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. Where the comma is a decimal
/// point, it starts a cell at each semicolon too.
fn inert(cell: &str) -> String {
    let guard = |piece: &str| match piece.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
        true => format!("'{piece}"),
        false => piece.to_owned(),
    };
    escape(cell).split_inclusive(';').map(guard).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_starts_a_formula() {
        assert_eq!(["=1+1", " @x", "a;-2", "\t=1", "a-b"].map(inert), ["'=1+1", "' @x", "a;'-2", "\\t=1", "a-b"]);
    }
}
