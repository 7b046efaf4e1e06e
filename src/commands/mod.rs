//! One module a subcommand.

pub mod cc;
pub mod check;
pub mod header;
pub mod lint;
pub mod runs;
pub mod verify;
