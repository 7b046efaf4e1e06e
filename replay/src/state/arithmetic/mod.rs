//! Arithmetic on values. It is exact on known operands, builds a term on unknown ones, and keeps a pointer's provenance
//! wherever the result still points into the same object.

mod bits;
#[cfg(test)]
mod float_tests;
mod floats;
mod integers;
mod pointers;
mod terms;
#[cfg(test)]
pub(super) mod tests;

pub(crate) use self::integers::{known_binary, known_compare};
pub(crate) use self::pointers::MAX_OFFSET;
