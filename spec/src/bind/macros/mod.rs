//! Expands the macros in an annotation with the definitions that the build had at that place.

mod directives;
pub mod expansions;
mod preprocessor;
pub mod texts;
