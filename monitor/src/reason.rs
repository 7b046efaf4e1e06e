//! Why a verdict is `unknown`.

use retrocheck_replay::Interruption;

use crate::Limit;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Reason {
    /// Replay did not see a part of the run in which the assertion may have been visited.
    #[error("{0}")]
    Replay(Interruption),
    #[error("the trace contradicts the program: no execution fits its path")]
    Unsatisfiable,
    #[error("{0}")]
    Limit(Limit),
    /// The solver gave up.
    #[error("{0}")]
    Solver(String),
    /// The annotation has no certain place or meaning in the run's build.
    #[error("{0}")]
    Binding(String),
}
