//! What each command prints. `output` has what they share, and the rest have one kind of report each.

pub mod call_trace;
pub mod check;
pub mod explanation;
pub mod exploration;
pub mod mutation;
pub mod output;
pub mod runs;
pub mod suggestions;
pub mod verification;
