//! Finds the place in an old version of a function that corresponds to a gap in today's.
//!
//! A *gap* is the position between two tokens. [`follow`] aligns the two bodies statement by statement. The other
//! modules each detect a kind of edit after which other executions reach the same text, and the gap then has no match.

mod align;
mod cases;
mod exits;
pub mod follow;
mod heads;
pub mod rearrangements;
mod splits;
