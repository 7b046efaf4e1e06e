//! What is new in a mutant's verdicts. Its runs have other ids than the original's, so they are matched by label.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Result, ensure};
use retrocheck_monitor::Verdict;
use rustc_hash::FxHashMap;
use serde::Deserialize;

/// The fields that matter here of a row of `check --format jsonl`.
#[derive(Deserialize)]
struct CheckRow {
    assertion: String,
    label: String,
    verdict: Verdict,
}

/// The counts of one check's verdicts, for each assertion.
pub struct VerdictSummary(Vec<AssertionCounts>);

#[derive(Clone, Default)]
struct AssertionCounts {
    /// Every label, with the number of its runs that violate.
    violated: FxHashMap<String, usize>,
    possible: usize,
    unknown: usize,
}

impl AssertionCounts {
    fn violations(&self) -> usize {
        self.violated.values().sum()
    }
}

impl VerdictSummary {
    pub fn none(assertions: usize) -> Self {
        Self(vec![AssertionCounts::default(); assertions])
    }

    /// From the JSON Lines of a check.
    pub fn read(path: &Path, assertions: usize) -> Result<Self> {
        let (mut all, mut name) = (Vec::new(), String::new());
        for row in serde_json::Deserializer::from_reader(BufReader::new(File::open(path)?)).into_iter::<CheckRow>() {
            let row = row?;
            if row.assertion != name {
                name = row.assertion;
                all.push(AssertionCounts::default());
            }
            let Some(counts) = all.last_mut() else { continue };
            let is = |verdict| usize::from(row.verdict == verdict);
            *counts.violated.entry(row.label).or_default() += is(Verdict::Violated);
            counts.possible += is(Verdict::Possible);
            counts.unknown += is(Verdict::Unknown);
        }
        ensure!(all.len() == assertions, "the copy has other assertions");
        Ok(Self(all))
    }

    /// How many runs violate an assertion, and in how many it is `possible` or `unknown`.
    pub fn violated_and_unresolved(&self, assertion: usize) -> (usize, usize) {
        let counts = &self.0[assertion];
        (counts.violations(), counts.possible + counts.unknown)
    }

    /// For each assertion, the worst of `violated`, `possible` and `unknown` that more runs have than in the original.
    pub fn since(&self, original: &Self) -> Vec<Option<Verdict>> {
        let new_verdicts = |(new, old): (&AssertionCounts, &AssertionCounts)| {
            let has_risen = |(label, count)| old.violated.get(label).is_some_and(|before| count > before);
            // Labels may differ from one time to the next, so a new one shows nothing by itself.
            if new.violations() > old.violations() || new.violated.iter().any(has_risen) {
                Some(Verdict::Violated)
            } else if new.possible > old.possible {
                Some(Verdict::Possible)
            } else {
                (new.unknown > old.unknown).then_some(Verdict::Unknown)
            }
        };
        self.0.iter().zip(&original.0).map(new_verdicts).collect()
    }
}
