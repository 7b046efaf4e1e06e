//! What `explore` prints.

use std::io::{self, Write};
use std::path::PathBuf;

use retrocheck_batch::wording::{counted, escape};
use retrocheck_explore::{AssertionResult, Exploration};
use retrocheck_monitor::Verdict;

use crate::report::output::table::TextTable;

/// `tests` has, for each assertion, the file of its failure.
pub fn write(out: &mut dyn Write, title: &str, exploration: &Exploration, tests: &[Option<PathBuf>]) -> io::Result<()> {
    let Exploration { assertions, outcomes, inputs, paths, gaps, .. } = exploration;
    let extent = if gaps.is_empty() { "the bound was exhausted" } else { "the bound was not exhausted" };
    writeln!(out, "{}: {} covered, and {extent}", escape(title), counted(*paths as usize, "path"))?;
    inputs.iter().try_for_each(|input| writeln!(out, "  {}", escape(input)))?;
    gaps.iter().try_for_each(|gap| writeln!(out, "  left out: {}", escape(gap)))?;
    writeln!(out)?;

    // Most of a file's assertions are about other functions.
    let visited = Vec::from_iter((0..assertions.len()).filter(|&index| outcomes[index].paths > 0));
    let mut table = TextTable::default();
    for &index in &visited {
        let (assertion, AssertionResult { answer, paths, .. }) = (&assertions[index], &outcomes[index]);
        let verdict = match (answer.verdict, &answer.reason) {
            (Verdict::Holds, _) => format!("holds on {}", counted(*paths as usize, "path")),
            (Verdict::Possible, _) => "possible: it may fail, but no test confirmed that".to_owned(),
            (verdict, Some(reason)) => format!("{verdict}: {reason}"),
            (verdict, None) => verdict.to_string(),
        };
        table.push([assertion.name.clone(), format!("{}:{}", assertion.file.display(), assertion.line), verdict]);
    }
    for (line, &index) in table.lines().zip(&visited) {
        writeln!(out, "{line}")?;
        let (Some(failure), Some(test)) = (&outcomes[index].failure, &tests[index]) else { continue };
        failure.statements.iter().try_for_each(|statement| writeln!(out, "    {}", escape(statement)))?;
        if !failure.values.is_empty() {
            writeln!(out, "  {}", escape(&failure.values.join(", ")))?;
        }
        writeln!(out, "  confirmed by {}", escape(&test.to_string_lossy()))?;
        if assertions[index].name.ends_with(".no_crash") {
            writeln!(out, "  If no caller may pass that, say so, as in `requires \\valid(a + (0 .. n - 1));`")?;
        }
    }
    match assertions.len() - visited.len() {
        0 => Ok(()),
        others => writeln!(out, "{} assumed, or on no path", counted(others, "assertion")),
    }
}
