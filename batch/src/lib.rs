//! Many runs at once: which are chosen, their builds, today's sources, the workers that replay them, and the results.
//!
//! A check goes through the modules in this order:
//!
//! 1. [`sources`] reads today's annotations.
//! 2. [`store`] lists the runs, and keeps those of the [`selection`].
//! 3. [`Batch::prepare`] groups the runs by build and trace, and binds the annotations to each build.
//! 4. [`Batch::check`] takes what it can from the cache, and has the rest replayed by a [`pool`] of processes.
//! 5. [`results`] is plain data, which reports read.
//!
//! The analyses run their own work in the same workers, under the same budgets: [`Batch::map_traces`] for anything that
//! replays a trace, [`Batch::details`] for more about a verdict, and [`pool::map`] for tasks that have no trace.
//!
//! Invariants:
//!
//! - Every chosen run gets a verdict for every assertion. Whatever goes wrong with one run or one build makes only its
//!   own verdicts `unknown` and, unless it is a spent budget, is added to the [`store::Problems`].
//! - The cache only saves time: with or without it, the verdicts are the same.
//! - Nothing here prints. What cannot wait for the result goes to a [`Feedback`].
//! - Workers are forks, so no thread may be running when a pool starts.

mod archives;
mod cache;
mod check;
pub mod child;
mod feedback;
pub mod interrupt;
mod options;
pub mod pool;
pub mod results;
pub mod selection;
pub mod sources;
pub mod store;
pub mod wording;

pub use self::archives::commit_of;
pub use self::check::{Batch, BoundBuild, DistinctTrace, TraceEvaluator, TraceTask, blame_build, read_build, verify};
pub use self::feedback::{Feedback, ProgressSink, Severity};
pub use self::options::{BatchOptions, CacheMode};
