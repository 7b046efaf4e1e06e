//! Why a run has its verdicts: each visit that fails, and one of them in detail.
//!
//! The `explainer` checks the run several times, with the `inspector` looking on: once to list the failing visits, once
//! for the `detail` of one, and once for each trial in the search for its `minimal_core`. `violations` gives a report
//! the values with which its listed runs fail, and `open_runs` those that leave others open.

mod detail;
mod explainer;
mod inspector;
mod minimal_core;
mod open_runs;
mod violations;

pub use self::detail::{Decision, Examples, FailureDetail, Subexpression};
pub use self::explainer::{Explainer, Explanation, ExplanationDepth, FailedVisit};
pub use self::open_runs::{OpenRun, list_open_runs};
pub use self::violations::{ShownVisit, Violation, list_violations};
