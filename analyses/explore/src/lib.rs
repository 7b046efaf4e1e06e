//! Tests a function on every input up to a size, by symbolic execution.
//!
//! `exploration` drives the steps. A `harness` that calls the `target` function is compiled in a `build_folder`.
//! `inputs` gives the `shapes` of an input: the ways to size and link its objects. The values in them stay symbolic,
//! and execution forks on them. The `scheduler` shares the paths out among the workers, and adds them up in a
//! `summary`.
//!
//! Invariants: a failure counts as `violated` only once a test that shows it has been compiled, run and checked; and an
//! assertion holds only if no input within the bound was left out.

mod arrays;
mod build_folder;
mod executor;
mod exploration;
mod explorer;
mod harness;
mod inputs;
mod layout;
mod scheduler;
mod shapes;
mod summary;
mod target;

pub use self::build_folder::BuildFolder;
pub use self::exploration::{AssertionResult, Counterexample, Exploration, explore};
