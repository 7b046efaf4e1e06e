//! The time that a worker's solver may take.

use crate::{SolverLimits, Worker};

impl Worker {
    pub fn with_limits(limits: SolverLimits) -> Self {
        let mut worker = Self::new();
        worker.solver.set_limits(limits);
        worker
    }

    /// If this rises during a run, more time may settle what was left `possible` or `unknown`.
    pub fn timeouts(&self) -> u64 {
        self.solver.timeouts()
    }
}
