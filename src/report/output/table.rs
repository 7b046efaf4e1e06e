//! Aligned columns of text that users wrote.

use std::io::{self, Write};

use retrocheck_batch::wording::{escape, number};
use retrocheck_explain::ShownVisit;

/// One long label must not push every row's later columns off the screen.
const MAX_ALIGNED_WIDTH: usize = 48;

#[derive(Default)]
pub struct TextTable<const COLUMNS: usize> {
    rows: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> TextTable<COLUMNS> {
    pub fn push(&mut self, row: [String; COLUMNS]) {
        self.rows.push(row.map(|cell| escape(&cell).into_owned()));
    }

    pub fn write(&self, out: &mut dyn Write, indent: &str) -> io::Result<()> {
        self.lines().try_for_each(|line| writeln!(out, "{indent}{line}"))
    }

    /// The rows as aligned lines. A column that is empty throughout takes no room.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            let widest = self.rows.iter().map(|row| row[column].chars().count()).max();
            widest.unwrap_or(0).min(MAX_ALIGNED_WIDTH)
        });
        self.rows.iter().map(move |row| {
            let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
            let line: String = cells.map(|(cell, width)| format!("{cell:width$}  ")).collect();
            line.trim_end().to_owned()
        })
    }
}

/// The row of a failing visit, in each table that lists them.
pub fn visit_cells(ShownVisit { visit, certain, shown, values }: &ShownVisit) -> [String; 4] {
    let caveat = if *certain { "" } else { "may fail" };
    [format!("visit {}", number(*visit as usize)), caveat.to_owned(), shown.join(", "), values.join(", ")]
}
