//! For the terminal. The survivors come first, so that the totals are what stays on the screen.

use std::io::{self, Write};

use retrocheck_batch::wording::escape;

use super::{MutationReport, diff_lines, title};
use crate::report::output::table::TextTable;

impl MutationReport<'_> {
    pub(super) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (mutant, result) in self.survivors() {
            writeln!(out, "{}: {}", escape(&title(mutant)), escape(&self.outcome(result)))?;
            writeln!(out, "{}\n", diff_lines(mutant).join("\n"))?;
        }
        let mut table = TextTable::default();
        self.catches().into_iter().for_each(|row| table.push(row));
        table.write(out, "")?;
        self.smallest_set().iter().try_for_each(|line| writeln!(out, "\n{}", escape(line)))?;
        writeln!(out, "\n{}", self.totals().join("\n"))
    }
}
