//! Builds a specification from real runs, a step at a time.
//!
//! `progress` picks the next run that no assertion covers. A person judges it, and `steps` writes down what is right in
//! it and why, or that it is wrong. The terminal and the viewer's page take the same steps.
//!
//! Invariants: all that a review knows is in the source, as comments, so it can stop anywhere; and an annotation is
//! written only after it has been checked on all runs.

mod clause;
mod progress;
mod review;
mod steps;

pub use self::clause::is_name;
pub use self::progress::{NextRun, ReviewProgress, WrongRun};
pub use self::review::{InsertionPoint, Review, RunName};
pub use self::steps::{CheckedAssertion, ReviewStep};
