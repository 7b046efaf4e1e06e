//! Replays many runs with no assertions.

use std::sync::Arc;

use retrocheck_replay::Verifier;

use super::builds::{blame_build, read_build};
use super::distinct::{DistinctTrace, DistinctTraces};
use super::families;
use crate::options::BatchOptions;
use crate::pool::{TaskFailure, WorkerState};
use crate::results::{Replayed, VerifiedRun};
use crate::store::StoredRuns;

/// Replays each run to see whether it is intact. Damage and a spent budget are only that run's result, and any other
/// error is also added to the problems.
pub fn verify<'a>(stored: &'a StoredRuns, options: &BatchOptions) -> Vec<VerifiedRun<'a>> {
    let (distinct, StoredRuns { store, runs, problems, .. }) = (DistinctTraces::find(stored, options), stored);
    let work = |task: usize, trace, state: &mut WorkerState<Verifier>| {
        let DistinctTrace { run, build, .. } = distinct.traces[task];
        let _span = tracing::debug_span!("run", id = %run.id).entered();
        let load = || read_build(store, run).and_then(|build| blame_build(run, || Ok(Verifier::new(&build)?)));
        state.replay(build, load, |verifier, worker| Ok(Replayed::from(verifier.verify(worker, trace))))
    };
    let give_up = |failure: TaskFailure| {
        if !matches!(failure, TaskFailure::Damage(_)) {
            failure.report(problems);
        }
        Arc::from(failure.to_string())
    };

    let tasks = Vec::from_iter(distinct.traces.iter().map(|trace| (trace.build, trace.run)));
    let replays = families::map(options, "replaying runs", (store, &tasks), work);
    let replays = Vec::from_iter(replays.into_iter().map(|replay| replay.map(Arc::new).map_err(give_up)));
    runs.iter().zip(distinct.of_run).map(|(run, trace)| VerifiedRun { run, replay: replays[trace].clone() }).collect()
}
