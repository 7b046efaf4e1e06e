//! `retrocheck cc` under the build systems, flags, sources and processes that real projects have.

mod cxx;
mod daemons;
mod flags;
mod hosts;
mod interposition;
mod labels;
mod libraries;
mod names;
mod namesakes;
mod optimiser;
mod precompiled;
mod processes;
mod project;
mod sources;
#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../support/mod.rs"]
mod support;
mod systems;
mod tail_calls;
