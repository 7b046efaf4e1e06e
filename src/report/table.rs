//! Aligned columns of text that users wrote.

use std::io::{self, Write};

use crate::terminal::escape;

/// One long label must not push every row's later columns off the screen.
const MAX_ALIGNED_WIDTH: usize = 48;

#[derive(Default)]
pub struct Table<const COLUMNS: usize> {
    rows: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn push(&mut self, row: [String; COLUMNS]) {
        self.rows.push(row.map(|cell| escape(&cell).into_owned()));
    }

    pub fn write(&self, out: &mut dyn Write, indent: &str) -> io::Result<()> {
        self.lines().try_for_each(|line| writeln!(out, "{indent}{line}"))
    }

    /// One for each row. A column that is empty throughout takes no room.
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
