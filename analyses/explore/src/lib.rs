//! Tests a function on every input up to a size, by bounded symbolic execution.
//!
//! `exploration` drives the steps:
//! 1. A `harness` that calls the `target` function is compiled, so that there is a build to execute.
//! 2. `inputs` enumerates *shapes*: the ways to size and link an input's objects. Pointers are initialised lazily, and
//!    all other values stay symbolic.
//! 3. The `executor` runs one path on one shape. It is a machine of replay's interpreter that has no trace, and so
//!    forks at each decision that the path condition leaves open.
//! 4. The `search` runs all paths on all cores, and adds up their results.
//! 5. For a path that may fail, the solver picks values, and the `harness` turns them into a C test, which is run.
//!
//! Whatever is left out on the way, such as a kind of input or the rest of a path, is noted as a *gap*.
//!
//! Invariants: a failure counts as `violated` only once a test that shows it has been compiled, run and checked; and an
//! assertion holds only if there is no gap and no path has a fault.

mod executor;
mod exploration;
mod harness;
mod inputs;
mod search;
mod target;

pub use self::exploration::{AssertionResult, Counterexample, Exploration, explore};
pub use self::harness::BuildFolder;
