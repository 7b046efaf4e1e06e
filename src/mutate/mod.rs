//! Measures assertions by the small changes to the code that they catch.
//!
//! Each job has a `bench`: a `scratch` copy of the project, put back to its first build before each mutant. The
//! original's build says which code there is, and `changes` what can be done to it.
//!
//! Invariants: only a `violated` that the original does not have catches a mutant, and nothing is written outside the
//! scratch folder.

mod bench;
mod changes;
mod code;
pub mod cover;
pub mod mutants;
mod scratch;
mod verdicts;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::Result;
use retrocheck_replay::Verdict;
use serde::Serialize;

pub use self::bench::{Bench, Recipe};
pub use self::mutants::Mutant;
use crate::batch;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Caught,
    Survived,
    Crashed,
    TimedOut,
    NotBuilt,
    Unchecked,
}

impl Fate {
    /// One that could not be checked counts against the assertions.
    pub fn is_missed(self) -> bool {
        matches!(self, Self::Survived | Self::Unchecked)
    }
}

pub struct Trial {
    pub fate: Fate,
    /// For each assertion, the worst verdict that is new. Empty unless the mutant was checked.
    pub news: Vec<Option<Verdict>>,
    /// Whether its output or exit status differs from the original's, if that is known.
    pub differs: Option<bool>,
    /// Why it is unchecked.
    pub reason: Option<String>,
}

impl From<Fate> for Trial {
    fn from(fate: Fate) -> Self {
        Self { fate, news: Vec::new(), differs: None, reason: None }
    }
}

impl Trial {
    fn unchecked(reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..Fate::Unchecked.into() }
    }

    fn checked(news: Vec<Option<Verdict>>, differs: Option<bool>) -> Self {
        let fate = if news.contains(&Some(Verdict::Violated)) { Fate::Caught } else { Fate::Survived };
        Self { fate, news, differs, reason: None }
    }

    pub fn assertions_with(&self, verdict: Verdict) -> Vec<usize> {
        (0..self.news.len()).filter(|&assertion| self.news[assertion] == Some(verdict)).collect()
    }
}

/// How many were caught, of those that ran to their end.
pub fn score<'a>(trials: impl Iterator<Item = &'a Trial>) -> (usize, usize) {
    let ended = trials.filter(|trial| trial.fate == Fate::Caught || trial.fate.is_missed());
    ended.fold((0, 0), |(caught, all), trial| (caught + usize::from(trial.fate == Fate::Caught), all + 1))
}

/// One trial for each mutant.
pub fn try_all(recipe: &Recipe, first: &Bench, mutants: &[Mutant], jobs: usize) -> Result<Vec<Trial>> {
    let (next, bar) = (AtomicUsize::new(0), batch::progress_bar("trying mutants", mutants.len()));
    let stop_the_others = |_: &anyhow::Error| next.store(mutants.len(), Ordering::Relaxed);
    let work = |bench: &Bench| {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let turns = turns.map_while(|index| Some((index, mutants.get(index)?))).inspect(|_| bar.inc(1));
        turns.map(|(index, mutant)| Ok((index, bench.try_out(mutant)?))).collect::<Result<Vec<_>>>()
    };
    let mut trials = thread::scope(|scope| {
        let other = || Bench::new(recipe).and_then(|bench| work(&bench)).inspect_err(stop_the_others);
        let others = Vec::from_iter((1..jobs.min(mutants.len())).map(|_| scope.spawn(other)));
        let mut trials = work(first).inspect_err(stop_the_others)?;
        for other in others {
            trials.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
        anyhow::Ok(trials)
    })?;
    trials.sort_by_key(|&(index, _)| index);
    Ok(trials.into_iter().map(|(_, trial)| trial).collect())
}
