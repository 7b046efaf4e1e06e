//! How many runs are replayed at once, and what each may cost.

use std::num::NonZeroUsize;
use std::time::Duration;

use retrocheck_solver::Limits as SolverLimits;

use crate::feedback::Feedback;

/// The solver's limits under [`BatchOptions::is_hasty`].
const HASTY: SolverLimits =
    SolverLimits { run: Duration::from_secs(3), query: Duration::from_millis(100), verdicts: Duration::from_secs(3) };

#[derive(Clone, Copy)]
pub struct BatchOptions {
    /// How many runs are replayed at once.
    pub jobs: NonZeroUsize,
    /// For the replay of one run.
    pub timeout: Duration,
    /// In bytes, for the replay of one run.
    pub max_memory: u64,
    /// Cuts the solver's time short, for guessed assertions: one that is hard to prove is not worth the wait.
    pub is_hasty: bool,
    pub cache: CacheMode,
    pub feedback: &'static dyn Feedback,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CacheMode {
    Off,
    /// Leaves the store just as it is.
    ReadOnly,
    ReadWrite,
}

impl BatchOptions {
    /// The budgets as command-line options, for a `check` in another process.
    pub fn arguments(&self) -> [String; 2] {
        [format!("--timeout={}", self.timeout.as_secs_f64()), format!("--max-memory={}K", self.max_memory >> 10)]
    }

    pub(crate) fn solver_limits(&self) -> SolverLimits {
        let limits = solver_limits(self.timeout);
        let hasty = SolverLimits {
            run: limits.run.min(HASTY.run),
            query: limits.query.min(HASTY.query),
            verdicts: limits.verdicts.min(HASTY.verdicts),
        };
        if self.is_hasty { hasty } else { limits }
    }
}

/// The solver's share of a run's time: for one assertion at most a third, so that the run ends in time,
/// and down to a fifteenth of a long time, since a query that can be answered at all seldom takes long.
fn solver_limits(timeout: Duration) -> SolverLimits {
    let run = SolverLimits::default().run.clamp(timeout / 15, timeout / 3);
    let whole_milliseconds = |time: Duration| Duration::from_millis(time.as_millis().max(1) as u64);
    SolverLimits {
        run: whole_milliseconds(run),
        query: whole_milliseconds(run / 5),
        verdicts: (run * 3).min(timeout / 2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_solver_has_a_share_of_the_time() {
        let run = |seconds| solver_limits(Duration::from_secs(seconds)).run.as_secs();
        assert_eq!([3, 60, 300, 3000].map(run), [1, 20, 20, 200]);
        assert_eq!(solver_limits(Duration::from_secs(300)), SolverLimits::default());
    }
}
