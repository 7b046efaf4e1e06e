//! One run: values, memory, library models, and monitors that give verdicts.
//!
//! The machine follows the one path that a trace spells out and never forks. At each op, the values that it holds
//! and the conditions that it has assumed describe a set of executions, and **the real one is always in that set**.
//! So whatever replay cannot work out becomes an unknown, and it may forget a value or a condition at any time; it
//! never picks a value, and never assumes that two pointers differ unless it saw both objects made.
//!
//! Monitors watch from the side. They may read the state and make terms, but add nothing to the path.

mod budget;
mod float;
mod machine;
mod memory;
mod models;
mod monitors;
mod reason;
mod values;
mod verify;

pub use monitors::story;

/// Runs a function on all inputs of some shape. This alone forks, and has no trace.
pub mod exploring {
    pub use crate::machine::roaming::{Cell, Choices, Content, Ending, Input, InputObject, Meeting, Owner, Side};
    pub use crate::monitors::{Explorer, Journey};
}

pub use monitors::{Checker, Fact, Finding, Knowledge, Limit, Verdict, Worker};
pub use reason::{Loss, MemoryError, Reason};
pub use retrocheck_solver::Limits as SolverLimits;
pub use verify::{Verification, Verifier};
