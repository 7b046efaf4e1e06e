//! Mutation testing: measures assertions by the small changes to the code that they catch.
//!
//! Each job has a `runner` with a `scratch` copy of the project, which is put back to its first build before each
//! mutant. The original's build says which code there is, and `changes` what can be done to it.
//!
//! Invariants: only a `violated` that the original does not have catches a mutant, and nothing is written outside the
//! scratch folder.

mod changes;
pub mod cover;
mod jobs;
pub mod mutants;
mod results;
mod runner;
mod scratch;
mod setup;
mod tokens;
mod verdicts;

pub use self::jobs::try_all;
pub use self::mutants::Mutant;
pub use self::results::{MutantFate, MutantResult, score};
pub use self::runner::MutantRunner;
pub use self::setup::{MutationSetup, ProjectCommands};
pub use self::verdicts::VerdictSummary;
