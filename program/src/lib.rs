//! An archived build as compact IR, with C types, scopes, places and path numbering.

mod build;
pub mod source;

pub use build::{Build, Level, Unit, UnitId};
