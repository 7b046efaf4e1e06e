//! Mathematical integers and exact reals, known or not.
//!
//! An operation is exact for every execution that fits the path, or gives a [`Limit`](super::Limit). Division by
//! zero and a shift by a negative amount give an arbitrary value: the caller fails the visit in those cases.

mod enclosure;
mod float;
mod integer;
mod real;
mod relation;
mod scaled;
mod symbolic;
#[cfg(test)]
mod tests;

pub(super) use enclosure::Enclosure;
pub(super) use float::{Exact, describe as describe_float};
pub(super) use integer::apply_small;
pub use integer::{Integer, Layout};
pub(super) use real::Real;
pub(super) use relation::Relation;
pub(super) use symbolic::Bounds;
