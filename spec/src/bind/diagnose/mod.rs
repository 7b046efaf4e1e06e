//! The errors and warnings that take all builds to see.

pub mod absences;
pub mod mistakes;
