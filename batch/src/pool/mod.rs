//! Does tasks in worker processes, each within its budget of time and memory.
//!
//! A worker is a fork of the command, so it has the listing and the annotations already. It takes tasks from a shared
//! queue and writes each result to a pipe. At every tick the parent collects results, kills a worker whose task is past
//! its budget, and replaces one that died.
//!
//! Invariant: every task gets exactly one result. Each worker starts with a task, which it either finishes or is blamed
//! for, so the pool always makes progress.

mod failure;
mod guard;
mod process;
mod queue;
mod state;

use std::io;
use std::time::{Duration, Instant};

use bincode::config::standard;
use bincode::serde::{decode_from_slice, encode_to_vec};
use nix::poll::poll;
use retrocheck_replay::Worker;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::failure::TaskFailure;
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
    run(options, activity, tasks, work, |done| results.extend(done));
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

/// As [`map`], but hands the results to `collect` as they come in, at every tick.
pub(crate) fn run<T, R: Serialize + DeserializeOwned>(
    options: &BatchOptions,
    activity: &'static str,
    tasks: usize,
    work: impl Fn(usize, &mut WorkerState<T>) -> Result<R, TaskFailure> + Sync,
    mut collect: impl FnMut(Vec<Done<R>>),
) {
    if tasks == 0 {
        return;
    }
    interrupt::catch();
    let slots = options.jobs.get().min(tasks);
    let queue = match TaskQueue::new(slots, tasks) {
        Ok(queue) => queue,
        Err(error) => return collect((0..tasks).map(|task| (task, Err(cannot_start(error.into())))).collect()),
    };
    let serve = |slot: usize, mut sender: ResultSender| {
        let slot = queue.slot(slot);
        let (mut state, mut next) = (WorkerState::new(slot, options.solver_limits()), slot.task());
        while let Some(task) = next {
            let done: Done<R> = (task, work(task, &mut state));
            sender.send(&encode_to_vec(done, standard()).map_err(io::Error::other)?)?;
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
    (0..tasks).for_each(|task| pool.completions.enter(task, Err(TaskFailure::Interrupted)));
    collect(pool.completions.fresh);
}

struct Pool<'a, R> {
    options: &'a BatchOptions,
    queue: &'a TaskQueue,
    /// The worker in each slot of the queue, if one is running.
    handles: Vec<Option<WorkerHandle>>,
    /// Tasks that were taken from the queue but not done, and need a new worker.
    returned: Vec<usize>,
    completions: Completions<R>,
}

/// A worker as its parent sees it.
struct WorkerHandle {
    process: WorkerProcess,
    first_task: usize,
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
            let Some(task) = self.returned.pop().or_else(|| self.queue.claim(self.queue.slot(slot))) else { return };
            self.queue.slot(slot).assign(task);
            match WorkerProcess::start(|sender| serve(slot, sender)) {
                Ok(process) => {
                    self.handles[slot] =
                        Some(WorkerHandle { process, first_task: task, task: None, spent: Duration::ZERO });
                }
                Err(_) if self.handles.iter().any(Option::is_some) => return self.returned.push(task),
                Err(error) => self.completions.enter(task, Err(cannot_start(error))),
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
        let task = slot.task();
        if std::mem::replace(&mut handle.task, task) != task {
            handle.spent = Duration::ZERO;
        } else if !slot.is_preparing() {
            handle.spent += tick;
        }
        let excess = match is_alive {
            true if handle.spent > self.options.timeout => Some(TaskFailure::Time(self.options.timeout)),
            true if handle.process.bytes() > self.options.max_memory => {
                Some(TaskFailure::Memory(self.options.max_memory))
            }
            true => return,
            false => None,
        };

        let ending = handle.process.end();
        self.completions.receive(&mut handle.process);
        if let Some(last) = slot.task().filter(|&last| !self.completions.is_done[last]) {
            match excess {
                None => self.completions.enter(last, Err(TaskFailure::Crash(ending))),
                // The worker has just moved on to this task, so the excess was the last one's.
                Some(_) if Some(last) != task => self.returned.push(last),
                // Earlier tasks may have left that memory behind, so this one is retried in a fresh worker.
                Some(TaskFailure::Memory(_)) if last != handle.first_task => self.returned.push(last),
                Some(excess) => self.completions.enter(last, Err(excess)),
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
