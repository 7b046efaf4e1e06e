//! From LLVM bitcode to a recording plan and retrocheck's own IR. It is the only crate that links LLVM.
//!
//! [`plan`] decides what the program will write to its trace at each instruction of a unit's unoptimised bitcode. The
//! recorder instruments that bitcode by the plan, and [`lower`] turns the same bitcode, by the same plan, into the code
//! that is archived and replayed. That is what keeps the two in step.
//!
//! - A plan names instructions by position, so it is good only for the bitcode that it was drawn up for.
//! - Lowering sees one unit. Whatever depends on the link, the watched places or the library table is left open in its
//!   output, for `retrocheck_program::link` to settle.
//! - An instruction that replay has no model for becomes an op at which replay stops, never a guess.
//! - Checking a store needs this crate only to migrate the units of [`version1`].

pub mod assembly;
pub mod dead_ends;
pub mod intrinsics;
pub mod library_calls;
pub mod lifetimes;
pub mod llvm;
mod lower;
pub mod plan;
pub mod uses;
pub mod version1;

pub use lower::{PlanMismatch, lower};
