//! The forms of rule that are tried on a function's sampled calls. Each module's `rules` gives those that the sample
//! supports. They are only guesses, so a template may be as loose as it likes: each is later checked on every run.

pub mod arrays;
pub mod conditional;
pub mod linear;
pub mod scalars;
