//! Which files and functions of a build correspond to today's, judged by name, path, token similarity and git.
//!
//! A function is ruled out only on evidence, since its assertions are then `unreached`. Otherwise it is unresolved.

pub mod counterparts;
pub mod evidence;
mod extractions;
mod git;
mod likeness;
pub mod programs;
pub mod renamings;
pub mod revision;
