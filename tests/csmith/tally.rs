//! Judging verdicts, and counting them over a campaign.

use std::collections::BTreeMap;
use std::fmt;

use crate::trial::{LEVELS, Outcome};

#[derive(Default)]
struct Counts {
    assertions: u64,
    settled: u64,
    wrong: u64,
    /// By verdict and reason.
    open: BTreeMap<String, u64>,
}

#[derive(Default)]
pub struct Tally {
    pub programs: u64,
    pub failed: Vec<u64>,
    with_input: u64,
    skipped: u64,
    levels: [Counts; LEVELS.len()],
}

pub struct Failed;

impl Tally {
    /// Counts one seed, and prints what is amiss with it.
    pub fn add(&mut self, seed: u64, outcome: anyhow::Result<Outcome>) -> Result<(), Failed> {
        let mut faults = Vec::new();
        match outcome {
            Ok(Outcome::Skipped) => {
                self.skipped += 1;
                return Ok(());
            }
            Ok(Outcome::Checked { has_input, claims, rows }) => {
                self.with_input += u64::from(has_input);
                for ((level, counts), rows) in LEVELS.iter().zip(&mut self.levels).zip(rows) {
                    for (claim, row) in claims.iter().zip(rows) {
                        let subject = format!("{} at `{level}`", row.assertion);
                        counts.assertions += 1;
                        if row.verdict == claim.truth {
                            counts.settled += 1;
                        } else if row.verdict == "possible" || row.verdict == "unknown" {
                            let why = row.reason.map_or(row.verdict, |reason| format!("unknown: {reason}"));
                            // A true trace of a sound program has neither, so either shows a fault in replay.
                            if why.contains("contradicts") || why.contains("memory error") {
                                faults.push(format!("{subject}: {why}"));
                            } else if *level == "inputs" || why != "possible" {
                                println!("seed {seed}: {subject}: {why}");
                            }
                            *counts.open.entry(why).or_default() += 1;
                        } else {
                            counts.wrong += 1;
                            faults.push(format!("{subject}: WRONG: {}, not {}", row.verdict, claim.truth));
                        }
                    }
                }
            }
            Err(error) => faults.push(format!("{error:#}")),
        }
        self.programs += 1;
        if faults.is_empty() {
            return Ok(());
        }
        faults.iter().for_each(|fault| println!("seed {seed}: FAULT: {fault}"));
        self.failed.push(seed);
        Err(Failed)
    }

    pub fn settles_nearly_all_at_inputs(&self) -> bool {
        let [_, inputs] = &self.levels;
        inputs.settled * 100 >= inputs.assertions * 99
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { programs, with_input, skipped, failed, .. } = self;
        write!(
            formatter,
            "{programs} programs, {with_input} with input; {} failed; {skipped} more skipped",
            failed.len()
        )?;
        for (level, Counts { assertions, settled, wrong, open }) in LEVELS.iter().zip(&self.levels) {
            write!(
                formatter,
                "\n  {level}: {assertions} assertions, {settled} settled, {wrong} wrong, open: {open:?}"
            )?;
        }
        Ok(())
    }
}
