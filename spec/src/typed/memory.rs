//! The operands of memory predicates, of `assigns`, and of calls.

use std::ops::Range;

use super::{Expr, Scalar, Variable};

/// Bytes in a row. `a + (i .. j)` starts at `a + i` and has `(j - i + 1) * sizeof *a` of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    /// A pointer.
    pub start: Box<Expr>,
    /// An integer. The extent is empty if it is 0 or less.
    pub bytes: Box<Expr>,
}

/// What an `assigns` clause names: one extent for each value of the variables. `rows[0 .. n].total` has one variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// Outermost first, each with its least and greatest value.
    pub each: Vec<(Variable, Expr, Expr)>,
    pub extent: Extent,
    /// For a bit-field: which bits of the extent, counted from its start.
    pub bits: Option<Range<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Requirement {
    /// `\valid_read`: inside the live object that the pointer was made from.
    Readable,
    /// `\valid`: the same, and that object is not a constant.
    Writable,
    /// `\initialized`: readable, and every byte was written. Padding counts, so a struct is asked about by member.
    Initialised,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointerFact {
    /// `\freeable`, a boolean.
    Freeable,
    /// `\base_addr`, a pointer.
    Base,
    /// `\offset`, in bytes.
    Offset,
    /// `\block_length`, in bytes. Fails for a null or dangling pointer.
    BlockLength,
}

/// The type of an argument or result of a C function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passed {
    /// Not a bit-field.
    Scalar(Scalar),
    /// A struct or union of this size. The expression is its address.
    Record { bytes: u64 },
}

impl Region {
    pub(super) fn operands(&self) -> impl Iterator<Item = &Expr> {
        self.each.iter().flat_map(|(_, low, high)| [low, high]).chain([&*self.extent.start, &*self.extent.bytes])
    }
}
