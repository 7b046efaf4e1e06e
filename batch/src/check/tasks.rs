//! Runs an analysis's own task on traces, in the batch's workers.

use std::hash::Hash;

use anyhow::Result;
use retrocheck_replay::Worker;
use retrocheck_traces::{Stream, Trace};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Batch;
use super::builds::{BoundBuild, blame_build};
use super::families;
use crate::pool::{self, TaskFailure, WorkerState, guarded};

/// One distinct trace, as a task sees it in a worker. `T` is what the task makes of a build to replay it.
pub struct TraceTask<'t, 'w, 'a, T> {
    /// An index into [`Batch::builds`].
    pub build: usize,
    trace: Result<Trace, TaskFailure>,
    bound: &'a Result<BoundBuild<'a>, TaskFailure>,
    state: &'t mut WorkerState<'w, T>,
}

impl<'a, T> TraceTask<'_, '_, 'a, T> {
    pub fn trace(&self) -> Result<Trace, TaskFailure> {
        self.trace.clone()
    }

    /// Calls `replay` with what `load` makes of the trace's build. A worker loads once for all its traces of one build,
    /// and that time counts toward no budget.
    pub fn replay<R>(
        self,
        load: impl FnOnce(&'a BoundBuild<'a>) -> Result<T>,
        replay: impl FnOnce(&T, &mut Worker) -> R,
    ) -> Result<R, TaskFailure> {
        let bound = self.bound.as_ref().map_err(TaskFailure::clone)?;
        let load = || blame_build(bound.first_run, || load(bound));
        self.state.replay(self.build, load, |loaded, worker| Ok(replay(loaded, worker)))
    }
}

impl Batch<'_> {
    /// Calls `work` in a worker for each of these indices into [`Self::traces`], and gives the results in their order.
    ///
    /// Give them in rising order, since a worker keeps only its latest build loaded.
    pub fn map_traces<'s, T, R: Serialize + DeserializeOwned>(
        &'s self,
        activity: &'static str,
        traces: &[usize],
        work: impl Fn(TraceTask<'_, '_, 's, T>) -> Result<R, TaskFailure> + Sync,
    ) -> Vec<Result<R, TaskFailure>> {
        let (all, builds, store) = (self.traces(), self.builds(), &*self.stored.store);
        pool::map(self.options, activity, traces.len(), |task, state| {
            let distinct = &all[traces[task]];
            let trace = guarded(|| Ok(store.trace(distinct.run)?)).map_err(TaskFailure::from);
            work(TraceTask { build: distinct.build, trace, bound: &builds[distinct.build], state })
        })
    }

    /// As [`Self::map_traces`], but results are kept in the cache under `name`, so they must depend on nothing but the
    /// trace and its build. Gives each result with its trace, and leaves out those that fail. A trace of more than
    /// `max_bytes` is not replayed.
    pub fn map_traces_cached<'s, T, R: Clone + Eq + Hash + Serialize + DeserializeOwned>(
        &'s self,
        name: &str,
        activity: &'static str,
        traces: &[usize],
        max_bytes: Option<u64>,
        work: impl Fn(TraceTask<'_, '_, 's, T>) -> Result<R, TaskFailure> + Sync,
    ) -> Vec<(usize, R)> {
        let all = self.traces();
        let is_same_build = |a: usize, b: usize| all[a].build == all[b].build;
        let file_of = |trace: usize| self.cache.as_ref().map(|it| (it, it.task_key(&all[trace].run.modules, name)));
        let (mut found, mut left) = (Vec::new(), Vec::new());
        for of_build in traces.chunk_by(|&a, &b| is_same_build(a, b)) {
            let kept = file_of(of_build[0]).map(|(cache, key)| cache.read::<R>(key)).unwrap_or_default();
            let known: FxHashMap<u128, &R> =
                kept.iter().flat_map(|(result, traces)| traces.iter().map(move |&trace| (trace, result))).collect();
            for &trace in of_build {
                match all[trace].fingerprint.and_then(|fingerprint| known.get(&fingerprint)) {
                    Some(&result) => found.push((trace, result.clone())),
                    None => left.push(trace),
                }
            }
        }

        let store = &*self.stored.store;
        let bytes = |trace: Trace| trace.streams.iter().map(Stream::remaining).sum::<u64>();
        left.retain(|&trace| max_bytes.is_none_or(|max| store.trace(all[trace].run).is_ok_and(|it| bytes(it) <= max)));
        let (tasks, builds) = (Vec::from_iter(left.iter().map(|&it| (all[it].build, all[it].run))), self.builds());
        let results = families::map(self.options, activity, (store, &tasks), |task, trace, state| {
            let build = tasks[task].0;
            work(TraceTask { build, trace: Ok(trace), bound: &builds[build], state })
        });
        let fresh = Vec::from_iter(left.iter().zip(results).filter_map(|(&trace, result)| Some((trace, result.ok()?))));
        for of_build in fresh.chunk_by(|a, b| is_same_build(a.0, b.0)) {
            let Some((cache, key)) = file_of(of_build[0].0) else { break };
            let mut fingerprints = FxHashMap::<&R, Vec<u128>>::default();
            for (trace, result) in of_build {
                fingerprints.entry(result).or_default().extend(all[*trace].fingerprint);
            }
            cache.add(key, &Vec::from_iter(fingerprints));
        }
        found.extend(fresh);
        found.sort_unstable_by_key(|&(trace, _)| trace);
        found
    }
}
