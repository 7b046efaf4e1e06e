//! One module a subcommand.

pub mod cc;
pub mod check;
pub mod completions;
pub mod explore;
pub mod header;
pub mod lint;
pub mod manual;
pub mod merge;
pub mod mutate;
pub mod pack;
pub mod prune;
pub mod review;
pub mod runs;
pub mod show;
pub mod strip;
pub mod suggest;
mod upkeep;
pub mod verify;
pub mod view;
