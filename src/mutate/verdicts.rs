//! What is new in a mutant's verdicts. Its runs have other ids than the original's, so they are matched by label.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Result, ensure};
use retrocheck_replay::Verdict;
use rustc_hash::FxHashMap;

use crate::report::jsonl::Row;

pub struct Verdicts(Vec<Counts>);

#[derive(Clone, Default)]
struct Counts {
    /// Every label, with the number of its runs that violate.
    violated: FxHashMap<String, usize>,
    possible: usize,
    unknown: usize,
}

impl Counts {
    fn violations(&self) -> usize {
        self.violated.values().sum()
    }
}

impl Verdicts {
    pub fn none(assertions: usize) -> Self {
        Self(vec![Counts::default(); assertions])
    }

    /// From the JSON Lines of a check.
    pub fn read(path: &Path, assertions: usize) -> Result<Self> {
        let (mut all, mut name) = (Vec::new(), String::new());
        for row in serde_json::Deserializer::from_reader(BufReader::new(File::open(path)?)).into_iter::<Row>() {
            let row = row?;
            if row.assertion != name {
                name = row.assertion.into_owned();
                all.push(Counts::default());
            }
            let Some(counts) = all.last_mut() else { continue };
            let is = |verdict| usize::from(row.verdict == verdict);
            *counts.violated.entry(row.label.into_owned()).or_default() += is(Verdict::Violated);
            counts.possible += is(Verdict::Possible);
            counts.unknown += is(Verdict::Unknown);
        }
        ensure!(all.len() == assertions, "the copy has other assertions");
        Ok(Self(all))
    }

    /// The runs that violate an assertion, and those that leave it open.
    pub fn doubts(&self, assertion: usize) -> (usize, usize) {
        let counts = &self.0[assertion];
        (counts.violations(), counts.possible + counts.unknown)
    }

    /// For each assertion, the worst of `violated`, `possible` and `unknown` that more runs have than in the original.
    pub fn since(&self, original: &Self) -> Vec<Option<Verdict>> {
        let news = |(new, old): (&Counts, &Counts)| {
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
        self.0.iter().zip(&original.0).map(news).collect()
    }
}
