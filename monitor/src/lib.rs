//! Runtime monitoring: evaluates a build's bound assertions during one replay, and gives each its verdict.
//!
//! # Model
//!
//! A trace stands for every execution that satisfies its *path condition*, and the real execution is one of them. Each
//! time that replay reaches an assertion is a *visit*. It evaluates to a boolean term, `fails`, which is true in just
//! those executions where the assertion is false or undefined there. A monitor collects these terms, and asks the
//! solver about their disjunction once the path condition is complete: valid is `violated`, unsatisfiable is `holds`,
//! and anything between is `possible`.
//!
//! # Invariants
//!
//! - Monitoring never adds to the path condition. The exception is [`PathChecker`], which assumes preconditions during
//!   symbolic execution, where there is no recorded run.
//! - What cannot be evaluated exactly is over-approximated by a fresh unknown, so the real execution stays among those
//!   considered.
//! - Each visit says in which executions it was approximated. `possible` rests only on the others.
//! - If an assertion may have had visits that replay did not see, its verdict is `violated` or `unknown`.
//!
//! # Layout
//!
//! [`Checker`] is the entry point. `plan` lists the actions at each watched place, `watcher` performs them, and
//! `history` keeps what later visits refer back to. A visit tries `fast_path`, and otherwise goes to `evaluate`, which
//! computes with `numbers` and runs called C functions in `merging`. `monitor` turns visits into a verdict, `facts`
//! reports the values at a violation, and `causes` those that leave a verdict open.

mod causes;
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
mod shortcuts;
mod time_shares;
mod vacuity;
mod verdict;
mod visit;
mod watcher;

pub use causes::OpenValue;
pub use checker::Checker;
pub use limits::Limit;
pub use path_checker::{PathChecker, PathObserver, PathVisits};
pub use reason::Reason;
pub use verdict::{Fact, Finding, Knowledge, Verdict};
