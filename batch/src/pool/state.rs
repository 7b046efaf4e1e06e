//! What a worker keeps from one task to the next.

use retrocheck_replay::Worker;
use retrocheck_solver::Limits as SolverLimits;

use super::failure::TaskFailure;
use super::fork::Forker;
use super::guard::guarded;
use super::queue::WorkerSlot;

/// A worker's solver, and the build that it loaded last, as a `T` that is ready for replay.
pub struct WorkerState<'a, T> {
    slot: &'a WorkerSlot,
    forker: Forker,
    limits: SolverLimits,
    worker: Option<Worker>,
    /// The latest key and what was loaded for it. Tasks come build by build, so older ones are not worth their memory.
    loaded: Option<(usize, Result<T, TaskFailure>)>,
}

impl<'a, T> WorkerState<'a, T> {
    pub(super) fn new(slot: &'a WorkerSlot, forker: Forker, limits: SolverLimits) -> Self {
        Self { slot, forker, limits, worker: None, loaded: None }
    }

    pub(crate) fn forker(&self) -> Forker {
        self.forker.clone()
    }

    /// Runs `work`, which serves many tasks, on no task's clock.
    pub(crate) fn prepare<R>(&self, work: impl FnOnce() -> R) -> R {
        self.slot.prepare(work)
    }

    /// Calls `replay` with what `load` gives, which is reused while `key` stays the same. A panic fails only this task,
    /// and the solver that saw it is thrown away.
    pub fn replay<R>(
        &mut self,
        key: usize,
        load: impl FnOnce() -> Result<T, TaskFailure>,
        replay: impl FnOnce(&T, &mut Worker) -> anyhow::Result<R>,
    ) -> Result<R, TaskFailure> {
        self.loaded.take_if(|(loaded, _)| *loaded != key);
        let (_, build) = self.loaded.get_or_insert_with(|| (key, self.slot.prepare(load)));
        let build = build.as_ref().map_err(TaskFailure::clone)?;
        Ok(guarded(|| {
            let mut worker = self.worker.take().unwrap_or_else(|| Worker::with_limits(self.limits));
            let outcome = replay(build, &mut worker);
            self.worker = Some(worker);
            outcome
        })?)
    }
}
