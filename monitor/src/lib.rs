//! Monitors watch one replay and give each assertion its verdict.
//!
//! A visit evaluates to a boolean term, `fails`, which is true in just those executions where the assertion is false
//! or undefined there. A monitor keeps the distinct terms, and when the whole path is known it asks the solver about
//! their disjunction. Three invariants make the answer sound:
//!
//! - Nothing here adds to the path, but for a [`PathChecker`], which has no run to speak of.
//! - What cannot be evaluated exactly becomes a fresh unknown, so the real execution is always among those considered.
//! - Each visit also says in which executions it needed such an unknown. `possible` rests only on the others.
//!
//! The `plan` says what happens at each watch, the `watcher` does it, and the `history` keeps what later visits need.
//! A call of the program's own functions runs in `merging`.

mod checker;
mod evaluate;
mod facts;
mod fast_path;
mod history;
pub mod inspect;
mod limits;
pub mod logic;
mod merging;
mod modal;
mod monitor;
mod numbers;
mod path_checker;
mod plan;
mod reason;
mod sample;
mod vacuity;
mod verdict;
mod visit;
mod watcher;

pub use checker::Checker;
pub use limits::Limit;
pub use path_checker::{PathChecker, PathObserver, PathVisits};
pub use reason::Reason;
pub use verdict::{Fact, Finding, Knowledge, Verdict};
