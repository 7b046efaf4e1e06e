//! One module a subcommand.

pub mod cc;
#[cfg(any())] // PENDING: delete these lines when replay exports Checker
pub mod check;
pub mod header;
pub mod runs;
