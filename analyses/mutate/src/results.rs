//! What became of each mutant.

use retrocheck_monitor::Verdict;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MutantFate {
    Caught,
    Survived,
    Crashed,
    TimedOut,
    NotBuilt,
    Unchecked,
}

impl MutantFate {
    /// Whether the assertions failed to catch it. A mutant that could not be checked counts as missed.
    pub fn is_missed(self) -> bool {
        matches!(self, Self::Survived | Self::Unchecked)
    }
}

pub struct MutantResult {
    pub fate: MutantFate,
    /// For each assertion, the worst verdict that is new. Empty unless the mutant was checked.
    pub new_verdicts: Vec<Option<Verdict>>,
    /// Whether its output or exit status differs from the original's, if that is known.
    pub differs: Option<bool>,
    /// Why it is unchecked.
    pub reason: Option<String>,
}

impl From<MutantFate> for MutantResult {
    fn from(fate: MutantFate) -> Self {
        Self { fate, new_verdicts: Vec::new(), differs: None, reason: None }
    }
}

impl MutantResult {
    pub(crate) fn unchecked(reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..MutantFate::Unchecked.into() }
    }

    pub(crate) fn checked(new_verdicts: Vec<Option<Verdict>>, differs: Option<bool>) -> Self {
        let fate =
            if new_verdicts.contains(&Some(Verdict::Violated)) { MutantFate::Caught } else { MutantFate::Survived };
        Self { fate, new_verdicts, differs, reason: None }
    }

    pub fn assertions_with(&self, verdict: Verdict) -> Vec<usize> {
        (0..self.new_verdicts.len()).filter(|&assertion| self.new_verdicts[assertion] == Some(verdict)).collect()
    }
}

/// How many mutants were caught, and how many ran to their end.
pub fn score<'a>(results: impl Iterator<Item = &'a MutantResult>) -> (usize, usize) {
    let ended = results.filter(|result| result.fate == MutantFate::Caught || result.fate.is_missed());
    ended.fold((0, 0), |(caught, all), result| (caught + usize::from(result.fate == MutantFate::Caught), all + 1))
}
