//! What a worker keeps from one task to the next.

use retrocheck_replay::{SolverLimits, Worker};

use super::Failure;
use super::board::Seat;
use crate::batch::guard::guarded;

/// `T` is a build that is ready for replay.
pub struct Desk<'a, T> {
    seat: &'a Seat,
    limits: SolverLimits,
    worker: Option<Worker>,
    /// Tasks come build by build, so only the latest is worth its memory.
    loaded: Option<(usize, Result<T, Failure>)>,
}

impl<'a, T> Desk<'a, T> {
    pub(super) fn new(seat: &'a Seat, limits: SolverLimits) -> Self {
        Self { seat, limits, worker: None, loaded: None }
    }

    /// Calls `load` unless the last task had the same `key`. A solver that saw a panic never meets another run.
    pub fn replay<R>(
        &mut self,
        key: usize,
        load: impl FnOnce() -> Result<T, Failure>,
        replay: impl FnOnce(&T, &mut Worker) -> anyhow::Result<R>,
    ) -> Result<R, Failure> {
        self.loaded.take_if(|(loaded, _)| *loaded != key);
        let (_, build) = self.loaded.get_or_insert_with(|| (key, self.seat.prepare(load)));
        let build = build.as_ref().map_err(Failure::clone)?;
        Ok(guarded(|| {
            let mut worker = self.worker.take().unwrap_or_else(|| Worker::with_limits(self.limits));
            let outcome = replay(build, &mut worker);
            self.worker = Some(worker);
            outcome
        })?)
    }
}
