//! What a report did not see: runs that could not be stored, and runs that sampling passed over.

use std::io::{self, Write};

use retrocheck_batch::results::CheckResults;
use retrocheck_batch::store::{MissingRuns, StoredRuns};
use retrocheck_batch::wording::{counted, number};

use super::destination::ListFormat;
use crate::terminal;

pub const HOW_TO_FORGET: &str = "once the cause is mended, `retrocheck prune --missing` forgets the missing runs";

/// A sentence about each kind of omission that there is.
pub struct Omissions {
    pub missing: Option<String>,
    pub sample: Option<String>,
}

impl Omissions {
    pub fn of_results(results: &CheckResults) -> Self {
        Self::new(&results.missing, results.runs.iter().map(|run| run.one_in))
    }

    pub fn of_store(stored: &StoredRuns) -> Self {
        Self::new(&stored.missing, stored.runs.iter().map(|run| run.one_in))
    }

    /// `rates` has the `one_in` of each run.
    fn new(missing: &MissingRuns, rates: impl ExactSizeIterator<Item = u64>) -> Self {
        Self { missing: missing.describe(), sample: describe_sample(rates) }
    }

    pub fn lines(&self) -> Vec<&str> {
        let missing = self.missing.iter().flat_map(|missing| [missing, HOW_TO_FORGET]);
        missing.chain(self.sample.as_deref()).collect()
    }

    /// As part of a report in text, with `prefix` before each line.
    pub fn write(&self, out: &mut dyn Write, prefix: &str) -> io::Result<()> {
        self.lines().iter().try_for_each(|line| writeln!(out, "{prefix}{line}"))
    }

    /// Writes them into a list in text, or to standard error if the list is for programs.
    pub fn tell(&self, out: &mut dyn Write, format: ListFormat) -> io::Result<()> {
        match format {
            ListFormat::Text => self.write(out, "")?,
            ListFormat::Jsonl => self.warn(),
        }
        Ok(())
    }

    /// On standard error, for whoever does not read the report itself.
    pub fn warn(&self) {
        if let Some(missing) = &self.missing {
            terminal::message("warning", missing);
            terminal::message("help", HOW_TO_FORGET);
        }
        self.sample.iter().for_each(|sample| terminal::message("note", sample));
    }
}

/// The `one_in` field of a row, which a run that was not sampled does not have.
pub fn sampling_rate(one_in: u64) -> Option<u64> {
    (one_in > 1).then_some(one_in)
}

fn describe_sample(rates: impl ExactSizeIterator<Item = u64>) -> Option<String> {
    let runs = rates.len();
    let rates = Vec::from_iter(rates.filter_map(sampling_rate));
    let [lowest, highest] = [rates.iter().min()?, rates.iter().max()?].map(|&rate| number(rate as usize).to_string());
    let rate = if lowest == highest { lowest } else { format!("{lowest} to {highest}") };
    let (sampled, runs) = (number(rates.len()), counted(runs, "run"));
    Some(format!("this is a sample: RETROCHECK_SAMPLE kept one run in {rate}, which gave {sampled} of the {runs} here"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_told_with_its_rates_and_its_share() {
        let told = |rates: &[u64]| describe_sample(rates.iter().copied());
        assert_eq!((told(&[]), told(&[1, 1])), (None, None));
        assert_eq!(
            told(&[1000, 1000]).unwrap(),
            "this is a sample: RETROCHECK_SAMPLE kept one run in 1,000, which gave 2 of the 2 runs here"
        );
        assert_eq!(
            told(&[100, 1, 10]).unwrap(),
            "this is a sample: RETROCHECK_SAMPLE kept one run in 10 to 100, which gave 2 of the 3 runs here"
        );
    }
}
