//! Replays many runs with no assertions.

use std::sync::Arc;

use retrocheck_replay::Verifier;

use super::BatchOptions;
use super::builds::{of_build, read_build};
use super::pool::{self, Desk, Failure};
use super::twins::{Distinct, Twins};
use crate::results::{Replay, Replayed, VerifiedRun};
use crate::store::Stored;

/// Damage and a spent budget belong to the run that has them. Any other error is also added to the problems.
pub fn verify<'a>(stored: &'a Stored, options: &BatchOptions) -> Vec<VerifiedRun<'a>> {
    let (twins, Stored { store, runs, problems, .. }) = (Twins::find(stored, options), stored);
    let work = |task: usize, desk: &mut Desk<Verifier>| {
        let Distinct { run, build, .. } = twins.traces[task];
        let _span = tracing::debug_span!("run", id = %run.id).entered();
        let load = || read_build(store, run).and_then(|build| of_build(run, || Ok(Verifier::new(&build)?)));
        desk.replay(build, load, |verifier, worker| Ok(Replayed::from(verifier.verify(worker, store.trace(run)?))))
    };
    let give_up = |failure: Failure| {
        if !matches!(failure, Failure::Damage(_)) {
            failure.report(problems);
        }
        Arc::from(failure.to_string())
    };

    let mut replays: Vec<(usize, Replay)> = Vec::with_capacity(twins.traces.len());
    pool::run(options, "replaying runs", twins.traces.len(), work, |done| {
        replays.extend(done.into_iter().map(|(task, replay)| (task, replay.map(Arc::new).map_err(give_up))));
    });
    replays.sort_unstable_by_key(|&(task, _)| task);
    runs.iter().zip(twins.of_run).map(|(run, trace)| VerifiedRun { run, replay: replays[trace].1.clone() }).collect()
}
