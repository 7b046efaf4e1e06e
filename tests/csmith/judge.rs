//! Judging the verdicts of one seed.

use crate::campaign::Tally;
use crate::trial::{LEVELS, TrialResult};

pub fn judge(seed: u64, outcome: TrialResult, tally: &mut Tally) -> Result<(), String> {
    let TrialResult::Checked { has_input, claims, rows } = outcome else {
        tally.add("skipped");
        return Ok(());
    };
    tally.add("programs");
    if has_input {
        tally.add("programs with input");
    }
    let mut faults = Vec::new();
    for (level, rows) in LEVELS.into_iter().zip(rows) {
        for (claim, row) in claims.iter().zip(rows) {
            let subject = format!("{} at `{level}`", row.assertion);
            tally.add(format!("{level}: assertions"));
            if row.verdict == claim.truth {
                tally.add(format!("{level}: settled"));
            } else if row.verdict == "possible" || row.verdict == "unknown" {
                let why = row.reason.map_or(row.verdict, |reason| format!("unknown: {reason}"));
                // A true trace of a sound program has neither, so either shows a fault in replay.
                if why.contains("contradicts") || why.contains("memory error") {
                    faults.push(format!("{subject}: {why}"));
                } else if level == "inputs" || why != "possible" {
                    println!("seed {seed}: {subject}: {why}");
                }
                tally.add(format!("{level}: {why}"));
            } else {
                faults.push(format!("{subject}: WRONG: {}, not {}", row.verdict, claim.truth));
            }
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
}
