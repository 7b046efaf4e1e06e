//! The crate through its public API, on small C files that libclang reads.

mod changes;
mod edits;
mod expressions;
mod identity;
mod limits;
mod names;
mod places;
mod printer;
mod project;
mod reading;
