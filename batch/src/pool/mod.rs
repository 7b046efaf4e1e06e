//! Does tasks in worker processes, each within its budget of time and memory.
//!
//! A worker is a fork of the command, so it has the listing and the annotations already. It takes tasks from a shared
//! queue and writes each result to a pipe. At every tick the parent collects results, kills a worker whose task is past
//! its budget, and replaces one that died.
//!
//! Tasks come in *jobs*, which mostly have just one. A worker that has several may `fork` for some of them, and its copy
//! then has the budgets.
//!
//! Invariant: every task gets exactly one result. Each worker starts with a task, which it either finishes or is blamed
//! for, so the pool always makes progress.

mod failure;
mod fork;
mod guard;
mod process;
mod queue;
mod state;

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bincode::config::standard;
use bincode::serde::decode_from_slice;
use nix::poll::poll;
use nix::sys::signal::{Signal, kill};
use retrocheck_replay::Worker;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::failure::TaskFailure;
use self::fork::Forker;
pub(crate) use self::guard::guarded;
use self::process::{ResultSender, WorkerProcess};
use self::queue::TaskQueue;
pub use self::state::WorkerState;
use crate::interrupt;
use crate::options::BatchOptions;

const TICK_MILLISECONDS: u8 = 10;
/// A longer gap between two ticks means that the command was suspended, which is no task's fault.
const MAX_TICK: Duration = Duration::from_millis(250);

/// A task's number, and what became of it.
pub(crate) type Done<R> = (usize, Result<R, TaskFailure>);

/// Calls `work` in a worker for each task number below `tasks`, and gives the results in that order.
pub fn map<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    activity: &'static str,
    tasks: usize,
    work: impl Fn(usize, &mut WorkerState<T>) -> Result<R, TaskFailure> + Sync,
) -> Vec<Result<R, TaskFailure>> {
    let mut results = Vec::with_capacity(tasks);
    let jobs = (0..tasks).map(|task| task..task + 1).collect();
    run(options, activity, jobs, |job, state| work(job.start, state), |done| results.extend(done));
    in_order(results)
}

pub(crate) fn in_order<R>(mut results: Vec<Done<R>>) -> Vec<Result<R, TaskFailure>> {
    results.sort_unstable_by_key(|&(task, _)| task);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does a single replay in a worker, so that it has the budgets of a check.
pub fn once<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    load: impl Fn() -> Result<T, TaskFailure> + Sync,
    replay: impl Fn(&T, &mut Worker) -> anyhow::Result<R> + Sync,
) -> Result<R, TaskFailure> {
    map(options, "replaying the run", 1, |_, state| state.replay(0, &load, &replay)).remove(0)
}

/// As [`map`], but hands the results to `collect` as they come in, at every tick. `jobs` has the numbers of each job's
/// tasks, which run on from 0. What `work` gives is the result of all of them that it has not forked for.
pub(crate) fn run<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    activity: &'static str,
    jobs: Vec<Range<usize>>,
    work: impl Fn(Range<usize>, &mut WorkerState<T>) -> Result<R, TaskFailure> + Sync,
    mut collect: impl FnMut(Vec<Done<R>>),
) {
    let tasks = jobs.last().map_or(0, |job| job.end);
    if tasks == 0 {
        return;
    }
    interrupt::catch();
    let slots = options.jobs.get().min(jobs.len());
    let queue = match TaskQueue::new(slots, jobs) {
        Ok(queue) => Arc::new(queue),
        Err(error) => return collect((0..tasks).map(|task| (task, Err(cannot_start(error.into())))).collect()),
    };
    let serve = |slot: usize, sender: ResultSender| {
        let (forker, slot) = (Forker { queue: queue.clone(), slot, sender: sender.clone() }, queue.slot(slot));
        let (mut state, mut next) = (WorkerState::new(slot, forker, options.solver_limits()), slot.tasks());
        while let Some(job) = next {
            let result = work(job, &mut state);
            let sent = sender.send(slot.tasks().unwrap_or_default(), &result);
            if slot.copy().is_some() {
                process::exit(sent);
            }
            sent?;
            next = queue.claim(slot);
        }
        // The process is about to end, which frees its memory faster than dropping would.
        std::mem::forget(state);
        Ok(())
    };
    let mut pool = Pool {
        options,
        queue: &queue,
        handles: (0..slots).map(|_| None).collect(),
        returned: Vec::new(),
        completions: Completions { is_done: vec![false; tasks], left: tasks, fresh: Vec::new() },
    };

    let (progress, mut last_tick) = (options.feedback.progress(activity, tasks), Instant::now());
    while pool.completions.left > 0 && !interrupt::is_requested() {
        pool.spawn_workers(&serve);
        pool.wait();
        let tick = std::mem::replace(&mut last_tick, Instant::now()).elapsed().min(MAX_TICK);
        (0..slots).for_each(|slot| pool.supervise(slot, tick));
        progress(tasks - pool.completions.left);
        collect(std::mem::take(&mut pool.completions.fresh));
    }
    for handle in pool.handles.iter_mut().flatten() {
        handle.process.end();
        pool.completions.receive(&mut handle.process);
    }
    pool.completions.fail(0..tasks, &TaskFailure::Interrupted);
    collect(pool.completions.fresh);
}

struct Pool<'a, R> {
    options: &'a BatchOptions,
    queue: &'a TaskQueue,
    /// The worker in each slot of the queue, if one is running.
    handles: Vec<Option<WorkerHandle>>,
    /// Tasks that were taken from the queue but not done, and need a new worker.
    returned: Vec<Range<usize>>,
    completions: Completions<R>,
}

/// A worker as its parent sees it.
struct WorkerHandle {
    process: WorkerProcess,
    first_job: Range<usize>,
    /// The task that it had at the last tick.
    task: Option<usize>,
    /// The time that this task has taken, apart from loading its build.
    spent: Duration,
}

impl<R: DeserializeOwned> Pool<'_, R> {
    /// Starts a worker for each empty slot while there are tasks.
    fn spawn_workers(&mut self, serve: &(impl Fn(usize, ResultSender) -> io::Result<()> + Sync)) {
        for slot in 0..self.handles.len() {
            if self.handles[slot].is_some() {
                continue;
            }
            let Some(job) = self.returned.pop().or_else(|| self.queue.claim(self.queue.slot(slot))) else { return };
            self.queue.slot(slot).assign(job.clone());
            self.queue.slot(slot).set_copy(None);
            match WorkerProcess::start(|sender| serve(slot, sender)) {
                Ok(process) => {
                    self.handles[slot] =
                        Some(WorkerHandle { process, first_job: job, task: None, spent: Duration::ZERO });
                }
                Err(_) if self.handles.iter().any(Option::is_some) => return self.returned.push(job),
                Err(error) => self.completions.fail(job, &cannot_start(error)),
            }
        }
    }

    /// Sleeps until the next tick, the end of a worker, or a signal.
    fn wait(&self) {
        let mut events: Vec<_> = self.handles.iter().flatten().map(|handle| handle.process.end_event()).collect();
        if !events.is_empty() {
            let _ = poll(&mut events, TICK_MILLISECONDS);
        }
    }

    /// Collects a worker's results. If it is dead or over a budget, ends it and fails or retries its task.
    fn supervise(&mut self, index: usize, tick: Duration) {
        let (slot, Some(handle)) = (self.queue.slot(index), &mut self.handles[index]) else { return };
        let is_alive = self.completions.receive(&mut handle.process);
        // In this order, the copy is not one for later tasks.
        let (copy, tasks) = (slot.copy(), slot.tasks());
        let task = tasks.as_ref().map(|tasks| tasks.start);
        if std::mem::replace(&mut handle.task, task) != task {
            handle.spent = Duration::ZERO;
        } else if !slot.is_preparing() {
            handle.spent += tick;
        }
        let excess = match is_alive {
            true if handle.spent > self.options.timeout => Some(TaskFailure::Time(self.options.timeout)),
            true if handle.process.bytes(copy) > self.options.max_memory => {
                Some(TaskFailure::Memory(self.options.max_memory))
            }
            true => return,
            false => None,
        };
        // Earlier jobs may have left that memory behind, so this one is retried in a fresh worker.
        let is_retried =
            matches!(excess, Some(TaskFailure::Memory(_))) && task.is_none_or(|task| !handle.first_job.contains(&task));
        if let (Some(excess), Some(copy), Some(tasks), false) = (&excess, copy, tasks, is_retried) {
            // The worker goes on with the rest of its job.
            self.completions.fail(tasks, excess);
            handle.spent = Duration::ZERO;
            let _ = kill(copy, Signal::SIGKILL);
            return;
        }

        let ending = handle.process.end();
        self.completions.receive(&mut handle.process);
        let rest = slot.tasks().map(|tasks| self.queue.rest_of_job(tasks.start)).unwrap_or_default();
        if let Some(first) = rest.clone().find(|&task| !self.completions.is_done[task]) {
            match excess {
                None => self.completions.fail(first..rest.end, &TaskFailure::Crash(ending)),
                // If the worker has just moved on to this task, the excess was the last one's.
                Some(_) if is_retried || Some(first) != task => self.returned.push(first..rest.end),
                Some(excess) => self.completions.fail(first..rest.end, &excess),
            }
        }
        self.handles[index] = None;
    }
}

/// Which tasks have their result.
struct Completions<R> {
    is_done: Vec<bool>,
    left: usize,
    /// The results that the caller has not been given yet.
    fresh: Vec<Done<R>>,
}

impl<R: DeserializeOwned> Completions<R> {
    /// Notes a task's result, unless it already has one.
    fn enter(&mut self, task: usize, result: Result<R, TaskFailure>) {
        if self.is_done.get_mut(task).is_some_and(|is_done| !std::mem::replace(is_done, true)) {
            self.left -= 1;
            self.fresh.push((task, result));
        }
    }

    fn fail(&mut self, tasks: Range<usize>, failure: &TaskFailure) {
        tasks.for_each(|task| self.enter(task, Err(failure.clone())));
    }

    /// Enters the results that a worker has sent, and tells whether its pipe is still open.
    fn receive(&mut self, process: &mut WorkerProcess) -> bool {
        process.receive(|message| {
            let ((task, result), _) = decode_from_slice(message, standard()).expect("this same program encoded it");
            self.enter(task, result);
        })
    }
}

fn cannot_start(error: io::Error) -> TaskFailure {
    TaskFailure::Error(format!("cannot start a process to replay runs: {error}"))
}
