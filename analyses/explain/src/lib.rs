//! What runs did, in terms of their source, and why they have their verdicts.
//!
//! - `run` answers questions about one run, for `show`, `view` and `review`.
//! - `violations` finds the values with which the listed runs of a report fail.
//! - `sampling` replays runs to learn their branch `coverage`, and `correlations` says from it what the violating runs
//!   have in common.
//!
//! Each is one more replay, in the workers of a batch and under its budgets.
//!
//! Invariant: nothing here changes a verdict, and every value that is reported is true of the real run unless it is
//! called an example.

pub mod correlations;
mod coverage;
mod run;
mod sampling;
pub mod story;
mod violations;

pub use self::coverage::Coverage;
pub use self::run::{ExplainedAssertion, explain_run, narrate};
pub use self::sampling::{CoverageScope, measure_coverage, path_keys};
pub use self::violations::{ShownVisit, Violation, list_violations};
