//! CSV that a spreadsheet opens safely.

use std::io::{self, Write};

use retrocheck_batch::store::MissingTotal;
use retrocheck_batch::wording::escape;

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

/// Unwraps an I/O error, so that a closed pipe is still recognised by its kind.
fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// The columns `missing`, `missing_uncounted` and `missing_causes`.
pub fn missing_cells(total: Option<&MissingTotal>) -> [String; 3] {
    [
        total.map_or(0, |total| total.runs).to_string(),
        total.is_some_and(|total| total.uncounted).to_string(),
        total.map(|total| total.causes.join(" ")).unwrap_or_default(),
    ]
}

/// Puts an apostrophe before a cell that a spreadsheet would run as a formula. The same goes after each semicolon,
/// which separates cells where the comma is a decimal point.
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
