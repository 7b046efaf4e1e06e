//! Finds each clause's *targets* in one build: the units, functions and places at which it is type-checked.
//!
//! [`targets::Locator`] does this and caches what it learns. Each module adds its methods for one question.

mod changed_macros;
pub mod definitions;
mod functions;
mod labels;
pub mod names;
pub mod owning_units;
pub mod places;
mod reach;
pub mod targets;
pub mod unrecorded;
mod unseen_macros;
mod versions;
