//! What a worker process keeps from one run to the next.

use retrocheck_solver::{Limits, Solver};

/// It holds the solver, since making one costs more than replaying a short run.
#[derive(Default)]
pub struct Worker {
    pub solver: Solver,
}

impl Worker {
    pub fn with_limits(limits: Limits) -> Self {
        let mut worker = Self::default();
        worker.solver.set_limits(limits);
        worker
    }

    /// If this rises during a run, more time may settle what was left `possible` or `unknown`.
    pub fn timeouts(&self) -> u64 {
        self.solver.timeouts()
    }
}
