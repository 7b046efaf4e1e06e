//! Replays traces in the pool, so that forked runs share the replay of their past.
//!
//! Such runs make one job, with [one trace](Trace::of_family). Its worker replays the past, and forks where a run does.

use std::ops::Range;

use anyhow::Context;
use retrocheck_traces::{Kinship, Run, Store, Trace, parallel};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::options::BatchOptions;
use crate::pool::{self, Done, TaskFailure, WorkerState, guarded};

/// A worker with this many runs to fork for starts Z3 first, so that they do not each pay for that.
const RUNS_WORTH_Z3: usize = 8;

/// As [`pool::run`], with a task for each run. Each comes with a key, and keys must rise.
///
/// `work` may be called once for several tasks that have the same key, with the number of the first. So its result must
/// depend on nothing but that key and what it reads of the trace's streams.
pub fn replay<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    activity: &'static str,
    (store, tasks): (&Store, &[(usize, &Run)]),
    work: impl Fn(usize, Trace, &mut WorkerState<T>) -> Result<R, TaskFailure> + Sync,
    mut collect: impl FnMut(Vec<Done<R>>),
) {
    let (order, jobs) = plan(store, tasks, options);
    let do_job = |job: Range<usize>, state: &mut WorkerState<T>| {
        let read = |&task: &usize| store.trace(tasks[task].1);
        let trace = guarded(|| match &order[job.clone()] {
            [only] => Ok(read(only)?),
            all => state.prepare(|| family_trace(all.iter().map(read).collect::<Result<_, _>>()?, job.start, state)),
        })?;
        work(order[job.start], trace, state)
    };
    pool::run(options, activity, jobs, do_job, |done| {
        collect(done.into_iter().map(|(position, result)| (order[position], result)).collect());
    });
}

/// As [`replay`], but gives the results in the order of their tasks.
pub fn map<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    activity: &'static str,
    runs: (&Store, &[(usize, &Run)]),
    work: impl Fn(usize, Trace, &mut WorkerState<T>) -> Result<R, TaskFailure> + Sync,
) -> Vec<Result<R, TaskFailure>> {
    let mut done = Vec::new();
    replay(options, activity, runs, work, |more| done.extend(more));
    pool::in_order(done)
}

/// `first` is the pool's number for the first of the traces.
fn family_trace<T>(traces: Vec<Trace>, first: usize, state: &WorkerState<T>) -> anyhow::Result<Trace> {
    if traces.len() >= RUNS_WORTH_Z3 {
        retrocheck_solver::start_z3();
    }
    let (forker, tasks) = (state.forker(), move |members: Range<usize>| first + members.start..first + members.end);
    let split = Box::new(move |leaving, rest| forker.fork(tasks(leaving), tasks(rest)));
    Trace::of_family(traces, split).context("a forked run has changed since it was listed")
}

/// The tasks in the order in which they are to be done, and the positions there of each job's.
fn plan(store: &Store, tasks: &[(usize, &Run)], options: &BatchOptions) -> (Vec<usize>, Vec<Range<usize>>) {
    let forked = Vec::from_iter((0..tasks.len()).filter(|&task| tasks[task].1.is_forked()));
    let kinship = |&task: &usize| Some((tasks[task].0, store.kinship(tasks[task].1)?, task));
    let mut kin: Vec<(usize, Kinship, usize)> = parallel::map(&forked, options.jobs, kinship).flatten().collect();
    kin.sort_unstable();

    let (mut jobs, mut is_planned) = (Vec::<Vec<usize>>::new(), vec![false; tasks.len()]);
    for family in kin.chunk_by(|a, b| a.0 == b.0 && a.1.shared_bytes(&b.1) > 0) {
        let members = Vec::from_iter(family.iter().map(|&(.., task)| task));
        members.iter().for_each(|&task| is_planned[task] = true);
        jobs.extend(shares(&members, |task| tasks[task].1.stored_bytes, options.jobs.get()));
    }
    let alone = Vec::from_iter((0..tasks.len()).filter(|&task| !is_planned[task]));
    let mut jobs = Vec::from_iter(jobs.iter().map(Vec::as_slice).chain(alone.chunks(1)));
    jobs.sort_by_key(|job| tasks[job[0]].0);
    let ranges = jobs.iter().scan(0, |end, job| {
        *end += job.len();
        Some(*end - job.len()..*end)
    });
    (jobs.concat(), ranges.collect())
}

/// Cuts a family into about equal shares, at most one for each worker. Each replays the past again, but on a core of its own.
fn shares(members: &[usize], size: impl Fn(usize) -> u64, workers: usize) -> Vec<Vec<usize>> {
    let share = members.iter().map(|&task| size(task)).sum::<u64>() / workers as u64 + 1;
    let (mut shares, mut before) = (vec![Vec::new(); workers], 0);
    for &task in members {
        shares[((before + size(task) / 2) / share) as usize].push(task);
        before += size(task);
    }
    shares.retain(|share| !share.is_empty());
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_runs_get_workers_of_their_own() {
        assert_eq!(shares(&[0, 1, 2, 3], |_| 10, 2), [[0, 1], [2, 3]]);
        assert_eq!(shares(&[0, 1, 2, 3], |task| if task == 0 { 900 } else { 10 }, 2), [&[0][..], &[1, 2, 3]]);
        assert_eq!(shares(&[0, 1], |_| 10, 64), [[0], [1]]);
    }
}
