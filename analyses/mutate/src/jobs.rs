//! Shares the mutants out among threads, each with its own copy of the project.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::Result;

use crate::mutants::Mutant;
use crate::results::MutantResult;
use crate::runner::MutantRunner;
use crate::setup::MutationSetup;

/// Gives one result for each mutant, in order. This thread uses `first`, and each other job makes its own runner.
pub fn try_all(setup: &MutationSetup, first: &MutantRunner, mutants: &[Mutant]) -> Result<Vec<MutantResult>> {
    let (next, jobs) = (AtomicUsize::new(0), setup.options.jobs.get());
    let progress = setup.options.feedback.progress("trying mutants", mutants.len());
    let stop_the_others = |_: &anyhow::Error| next.store(mutants.len(), Ordering::Relaxed);
    let work = |runner: &MutantRunner| {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let turns =
            turns.map_while(|index| Some((index, mutants.get(index)?))).inspect(|(index, _)| progress(index + 1));
        turns.map(|(index, mutant)| Ok((index, runner.try_mutant(mutant)?))).collect::<Result<Vec<_>>>()
    };
    let mut results = thread::scope(|scope| {
        let other = || MutantRunner::new(setup).and_then(|runner| work(&runner)).inspect_err(stop_the_others);
        let others = Vec::from_iter((1..jobs.min(mutants.len())).map(|_| scope.spawn(other)));
        let mut results = work(first).inspect_err(stop_the_others)?;
        for other in others {
            results.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
        anyhow::Ok(results)
    })?;
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
