//! Tail calls, which must not grow the stack where they do not in the plain build.
//!
//! A call can become a jump only if recording has nothing left to do after it. [`chains`] sees to it that no path id is
//! written there, which is enough for the optimiser to make a loop of a function that calls itself. After the
//! optimiser, [`jumps`] turns the remaining calls into jumps whenever the recorder's own work after them would be
//! idle. The trace is the same either way, so replay keeps every frame and knows nothing of this.
//!
//! `musttail` calls have to be jumps at every level of optimisation, and [`forced`] handles those.

pub mod chains;
pub mod forced;
pub mod jumps;

/// The attribute of a tail call that may be a link in an endless chain of them.
pub const CHAINED: &str = "retrocheck-chained";
