//! The search through all paths of all inputs.
//!
//! The `scheduler` keeps the paths that are waiting, each as a shape and a path prefix, and shares them out among the
//! workers. There a `path_runner` executes one with the assertions, and the results add up in a `summary`.

mod path_runner;
mod scheduler;
mod summary;

pub use self::scheduler::Scheduler;
pub use self::summary::PathSummary;
