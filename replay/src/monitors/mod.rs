//! Monitors watch one replay and give each assertion its verdict.
//!
//! A visit evaluates to a boolean term, `fails`, which is true in just those executions where the assertion is false
//! or undefined there. A monitor keeps the distinct terms, and when the whole path is known it asks the solver about
//! their disjunction. Three invariants make the answer sound:
//!
//! - Nothing here adds to the path, but for the `explorer`, which has no run to speak of.
//! - What cannot be evaluated exactly becomes a fresh unknown, so the real execution is always among those considered.
//! - Each visit also says in which executions it needed such an unknown. `possible` rests only on the others.
//!
//! The `plan` says what happens at each watch, the `watcher` does it, and the `ledger` keeps what later visits need.
//! The `story` tells people what a run did, and why it has its verdict.

mod aside;
mod checker;
mod concrete;
mod evaluate;
mod explain;
mod explorer;
mod ledger;
mod limits;
mod logic;
mod modal;
mod monitor;
mod numbers;
mod plan;
mod premises;
mod sample;
pub mod story;
mod verdict;
mod watcher;

pub use checker::{Checker, Worker};
pub use explorer::{Explorer, Journey};
pub use limits::Limit;
pub use verdict::{Fact, Finding, Knowledge, Verdict};
