//! An archived build as compact IR, with C types, scopes, places and path numbering.
//!
//! A [`Unit`] is what the archive keeps of one translation unit: its unoptimised bitcode, its [`source`] model and
//! its recording [`plan`]. The recorder instruments that bitcode by the plan, and [`lower`] turns the same bitcode,
//! by the same plan, into the flat [`ir`] that replay runs. That is what keeps the two in step. Units are durable;
//! the flat IR is made afresh for each check and may change freely.

mod assembly;
mod build;
pub mod dead_ends;
pub mod intrinsics;
pub mod ir;
pub mod library;
pub mod lifetimes;
pub mod llvm;
mod lower;
pub mod plan;
mod rivals;
pub mod source;
pub mod usage;

pub use build::{Build, Level, Linked, ProgramError, Unit, UnitId};
pub use lower::{Watch, lower};
