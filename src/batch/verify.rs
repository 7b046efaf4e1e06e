//! Replays many runs with no assertions.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::Result;
use retrocheck_replay::{Verification, Verifier};
use retrocheck_traces::{Run, Store};

use super::builds::{blame, group_by_build, read_build};
use super::guard::guarded;
use super::pool::{Pool, with_worker};
use super::twins::Twins;
use crate::results::{Replay, VerifiedRun};
use crate::store::{Problems, is_damage};
use crate::terminal;

/// Damage belongs to the run that has it. Any other error is also added to the problems.
pub fn verify<'a>(
    store: &Store,
    runs: &'a [Run],
    problems: &Problems,
    jobs: Option<NonZeroUsize>,
) -> Result<Vec<VerifiedRun<'a>>> {
    let give_up = |error: &anyhow::Error, reason: String| {
        if !error.downcast_ref().is_some_and(is_damage) {
            problems.add(&reason);
        }
        Arc::<str>::from(reason)
    };
    let describe = |error: anyhow::Error| give_up(&error, terminal::describe(&error));

    let pool = Pool::new(jobs, runs.len())?;
    let (first_runs, build_of_run) = group_by_build(runs);
    let verifiers = pool.map("loading builds", first_runs, |run| {
        guarded(|| Ok(Verifier::new(&read_build(store, run)?)?)).map_err(|error| give_up(&error, blame(run, &error)))
    });

    let twins = Twins::new();
    let replay = |run: &Run, build: usize| -> Replay {
        let _span = tracing::debug_span!("run", id = run.id).entered();
        let verifier = verifiers[build].as_ref().map_err(Arc::clone)?;
        let trace = guarded(|| Ok(store.trace(run)?)).map_err(describe)?;
        twins.share(build, trace, |trace| {
            with_worker(|worker| verifier.verify(worker, trace)).map(Arc::<Verification>::new).map_err(describe)
        })
    };
    let runs = runs.iter().zip(build_of_run).collect();
    Ok(pool.map("replaying runs", runs, |(run, build)| VerifiedRun { run, replay: replay(run, build) }))
}
