//! Unknown bytes that get their terms only when they are read, so that a megabyte of input costs nothing until then.

use retrocheck_solver::{Solver, Term};
use rustc_hash::FxHashMap;

/// Names an unbounded array of unknown bytes, indexed by offset in the object. Copies of its bytes stay equal to the
/// originals. The low bit of the number says that no byte is NUL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolicArray(pub(crate) u32);

impl SymbolicArray {
    /// Bytes that were never written. A copy of one is not tied to its original.
    pub const UNINITIALISED: Self = Self(2);
    /// Bytes that were written with something that replay did not keep. A copy of one is not tied to its original
    /// either.
    pub const ANONYMOUS: Self = Self(4);
    /// Bytes that another thread may be writing. Each read of one is a new unknown, and so is each read of a copy of one,
    /// since the optimiser may read the original again in its place.
    pub const CONTENDED: Self = Self(6);
    pub(super) const FIRST: u32 = 8;
    /// A number must fit in a cell's tag.
    const LIMIT: u32 = 1 << 30;

    /// Whether it has an identity, so that two reads of one index give the same term.
    pub(crate) fn is_tracked(self) -> bool {
        self.0 >= Self::FIRST
    }

    /// How many were made before it, if it is tracked.
    pub(super) fn index(self) -> usize {
        (self.0 - Self::FIRST) as usize / 2
    }

    /// Whether none of the bytes is NUL.
    pub(crate) fn is_text(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The symbolic arrays of one memory.
#[derive(Default)]
pub struct SymbolicArrays {
    /// For each array: whether it or its original may have a byte in `read`. Most have none.
    may_have_terms: Vec<bool>,
    /// For a copy: the original, and what to add to an offset to get the original's.
    copies: FxHashMap<SymbolicArray, (SymbolicArray, u64)>,
    /// For each array and index that has been read: its term, and which byte of the term it is.
    read: FxHashMap<(SymbolicArray, u64), (Term, u8)>,
}

impl SymbolicArrays {
    pub fn fresh(&mut self, is_text: bool) -> SymbolicArray {
        let number = SymbolicArray::FIRST + self.count() as u32 * 2;
        if number >= SymbolicArray::LIMIT {
            return SymbolicArray::ANONYMOUS;
        }
        self.may_have_terms.push(false);
        SymbolicArray(number + u32::from(is_text))
    }

    pub(super) fn count(&self) -> usize {
        self.may_have_terms.len()
    }

    pub(super) fn origin(&self, array: SymbolicArray) -> (SymbolicArray, u64) {
        self.copies.get(&array).copied().unwrap_or((array, 0))
    }

    /// An array whose byte `i` is byte `i + distance` of this one, for a copy to another offset.
    pub fn moved(&mut self, array: SymbolicArray, distance: u64) -> SymbolicArray {
        if !array.is_tracked() || distance == 0 {
            return array;
        }
        let ((original, shift), copy) = (self.origin(array), self.fresh(array.is_text()));
        if copy.is_tracked() {
            self.may_have_terms[copy.index()] = true;
            self.copies.insert(copy, (original, shift.wrapping_add(distance)));
        }
        copy
    }

    /// Makes a term stand for the byte at `offset` in the array and its copies, unless one does already.
    pub fn define(&mut self, array: SymbolicArray, offset: u64, byte: Term) {
        let (original, shift) = self.origin(array);
        self.may_have_terms[original.index()] = true;
        self.read.entry((original, offset.wrapping_add(shift))).or_insert((byte, 0));
    }

    /// Whether a term stands for that byte.
    pub fn is_defined(&self, array: SymbolicArray, offset: u64) -> bool {
        self.may_have_terms(array) && {
            let (original, shift) = self.origin(array);
            self.read.contains_key(&(original, offset.wrapping_add(shift)))
        }
    }

    #[inline]
    pub fn may_have_terms(&self, array: SymbolicArray) -> bool {
        array.is_tracked() && self.may_have_terms[array.index()]
    }

    /// The term for the byte at `offset`, and which byte of it that is. A new term covers up to `wanted` bytes, so
    /// that an `int` is one unknown and not four.
    pub fn resolve(&mut self, solver: &mut Solver, array: SymbolicArray, offset: u64, wanted: u8) -> (Term, u8) {
        if !array.is_tracked() {
            return (solver.unknown(u32::from(wanted) * 8), 0);
        }
        let (original, shift) = self.origin(array);
        let key = |position: u8| (original, offset.wrapping_add(shift).wrapping_add(position.into()));
        if let Some(&known) = self.read.get(&key(0)) {
            return known;
        }
        let bytes = if array.is_text() {
            1
        } else {
            (1..wanted).find(|&it| self.read.contains_key(&key(it))).unwrap_or(wanted)
        };
        let term =
            if array.is_text() { solver.unknown_between(8, 1, 255) } else { solver.unknown(u32::from(bytes) * 8) };
        self.may_have_terms[original.index()] = true;
        self.read.extend((0..bytes).map(|position| (key(position), (term, position))));
        (term, 0)
    }
}
