//! Bit-vector terms, a run's path condition over them, and queries about all values that satisfy it. It knows nothing
//! of C. Operations are total, as in SMT-LIB, and width 1 is a boolean.
//!
//! # Model
//!
//! A run's terms are one hash-consed graph, and each has a range in an interval domain. An assumption narrows ranges,
//! and is propagated to operands as far as it will go. A compound term whose range says more than its operands' ranges
//! do is a *constraint*. The *path condition* ("the path") is exactly this: each unknown and each constraint lies in
//! its range. A term is *pinned* if its range has one value.
//!
//! A query is answered by constraint slicing: it is split into independent components, which share no unknown. Each
//! slice is copied into a scratch graph, which simplifies it under all that is known by then. It then goes to a cache,
//! to the cheap procedures of `presolve`, and last to Z3 in `smt`.
//!
//! # Invariants
//!
//! - A term's range follows from the constraints at or below it and the ranges of the unknowns below it. So a pinned
//!   operand may be read as a constant, as long as no constraint is used to simplify itself.
//! - A simplified term equals the one asked for wherever the path holds. The path only grows until a reset.
//! - `Never` and `Always` rest on a proof from all or part of the path. Leaving out a constraint can only give
//!   `Sometimes`.
//! - No recursion follows the depth of a term without a small bound.
//!
//! Operands of the wrong width are a fault of the caller, and panic.

mod contradiction;
mod decide;
mod graph;
mod implications;
mod operator;
mod presolve;
mod range;
mod simplify;
mod smt;
mod solver;
#[cfg(test)]
mod tests;

pub use contradiction::Contradiction;
pub use decide::{Answer, Limits};
pub use graph::{TableId, Term};
pub use implications::Implications;
pub use operator::{Comparison, Operator};
pub use smt::start_z3;
pub use solver::Solver;

/// The most bits that a term may have.
pub const MAX_WIDTH: u32 = 1024;

/// Term numbers stay below this. A caller must watch `Solver::term_count` and stop well short of it.
pub const MAX_TERMS: usize = 1 << 28;
