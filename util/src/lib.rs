//! Plumbing that several crates need, so that each job is done in one way. It knows nothing of runs or annotations.

pub mod child;
pub mod clang;
pub mod paths;
pub mod size;
pub mod text;
