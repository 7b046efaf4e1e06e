//! Comparing compiled replay with the interpreter.

use crate::support::Row;

/// Compiled replay must give the interpreter's verdicts, and stop where it does for the same reasons. Only the solver's
/// time, which may run out in one and not in the other, can part them.
pub fn same_rows(interpreted: &[Row], compiled: &[Row]) -> anyhow::Result<()> {
    let is_timed = |row: &Row| row.reason.as_ref().is_some_and(|reason| reason.contains("solver"));
    let [ours, theirs] = [interpreted, compiled].map(|rows| {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|&row| (&row.assertion, &row.label, row.seq, &row.verdict, &row.reason));
        rows
    });
    let differs =
        |(a, b): &(&&Row, &&Row)| (&a.verdict, &a.reason) != (&b.verdict, &b.reason) && !is_timed(a) && !is_timed(b);
    let difference = ours.iter().zip(&theirs).find(differs);
    anyhow::ensure!(ours.len() == theirs.len() && difference.is_none(), "compiled replay differs: {difference:?}");
    Ok(())
}
