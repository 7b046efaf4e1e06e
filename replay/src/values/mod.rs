//! What a register holds, and arithmetic on it.

mod bits;
mod compute;
mod integers;
mod pointers;
#[cfg(test)]
pub(crate) mod tests;

use retrocheck_solver::Term;

pub(crate) use integers::{known_binary, known_compare, mask, sign_extend};

use crate::memory::{Memory, ObjectId};

/// Replay makes no more terms than this in a run, which bounds its memory.
pub(crate) const MOST_TERMS: usize = 12_000_000;

/// A number, or an object's address plus a number. The number is known or is a term.
///
/// An integer that was cast from a pointer keeps its object. Numbers of more than 64 bits are always terms, and
/// narrower ones have their upper bits clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub bits: u64,
    /// 0 for a plain number.
    object: u32,
    /// 0 where `bits` is the number.
    term: u32,
}

impl Value {
    /// Any number, or a pointer to anything that has escaped. Each use of it is a new unknown.
    pub const ANY: Self = Self { bits: 0, object: 0, term: u32::MAX };
    /// As `ANY`, in a variable that was never assigned.
    pub const UNSET: Self = Self { bits: 1, ..Self::ANY };
    pub const NULL: Self = Self::known(0);

    #[inline(always)]
    pub const fn known(bits: u64) -> Self {
        Self { bits, object: 0, term: 0 }
    }

    pub fn of(term: Term) -> Self {
        Self { bits: 0, object: 0, term: term.raw() }
    }

    #[inline(always)]
    pub fn pointer(object: ObjectId, offset: u64) -> Self {
        Self { bits: offset, object: object.0, term: 0 }
    }

    #[inline(always)]
    pub fn as_known(self) -> Option<u64> {
        (self.object | self.term == 0).then_some(self.bits)
    }

    /// The object and offset of a pointer whose offset is known.
    #[inline(always)]
    pub fn as_exact(self) -> Option<(ObjectId, u64)> {
        (self.object != 0 && self.term == 0).then_some((ObjectId(self.object), self.bits))
    }

    #[inline(always)]
    pub fn object(self) -> Option<ObjectId> {
        (self.object != 0).then_some(ObjectId(self.object))
    }

    /// The number without the object.
    #[inline(always)]
    pub fn offset(self) -> Self {
        Self { object: 0, ..self }
    }

    /// This number as an offset into an object.
    pub fn within(self, object: ObjectId) -> Self {
        Self { object: object.0, ..self }
    }

    /// The term that stands for the number, if there is one.
    pub fn symbol(self) -> Option<Term> {
        (self.term != 0 && self.term != u32::MAX).then(|| Term::from_raw(self.term))
    }

    pub fn is_any(self) -> bool {
        self.term == u32::MAX
    }

    /// Moves a value whose number is known.
    #[inline(always)]
    pub fn moved_exactly(self, bytes: u64) -> Option<Self> {
        (self.term == 0).then_some(Self { bits: self.bits.wrapping_add(bytes), ..self })
    }
}

/// Between values and terms.
impl Memory<'_> {
    pub fn is_spent(&self) -> bool {
        self.solver.term_count() > self.most_terms
    }

    /// A term's value, known if the path has pinned it.
    pub fn value(&self, term: Term) -> Value {
        match self.solver.value(term) {
            Some(bits) if self.solver.width(term) <= 64 => Value::known(bits as u64),
            _ => Value::of(term),
        }
    }

    /// Makes a value's number known if the path has pinned it since.
    #[inline]
    pub fn settle(&self, value: Value) -> Value {
        value.symbol().map_or(value, |term| Value { object: value.object, ..self.value(term) })
    }

    pub fn bits(&mut self, bits: u128, width: u32) -> Value {
        match width {
            ..=64 => Value::known(bits as u64),
            _ if self.is_spent() => Value::ANY,
            _ => Value::of(self.solver.constant(width, bits)),
        }
    }

    /// The bits of a plain number of any width, if they are known.
    pub fn known_bits(&self, value: Value) -> Option<u128> {
        match value.symbol() {
            _ if value.object != 0 => None,
            Some(term) => self.solver.value(term),
            None => value.as_known().map(u128::from),
        }
    }

    pub fn unknown(&mut self, width: u32) -> Value {
        if self.is_spent() { Value::ANY } else { Value::of(self.solver.unknown(width)) }
    }

    /// A value as a number, for a use that cannot turn it back into a pointer.
    pub fn term(&mut self, value: Value, width: u32) -> Term {
        let number = match value.symbol() {
            Some(term) => term,
            None if value.is_any() => self.solver.unknown(width),
            None => self.solver.constant(width, value.bits.into()),
        };
        let Some(object) = value.object() else { return number };
        let address = self.address(object);
        self.solver.binary(retrocheck_solver::Operator::Add, address, number)
    }

    /// A value as a plain number. Replay then loses sight of a pointer, so its object escapes.
    pub fn number(&mut self, value: Value) -> Value {
        let Some(object) = value.object() else { return self.settle(value) };
        self.escape(object);
        if let (Some(address), Some(offset)) = (self.known_address(object), value.offset().as_known()) {
            return Value::known(address.wrapping_add(offset));
        }
        if self.is_spent() {
            return Value::ANY;
        }
        let term = self.term(value, 64);
        self.note_number_of(term, value);
        self.value(term)
    }

    /// Builds a term from plain numbers, unless the run has no terms left.
    pub fn derive<const N: usize>(
        &mut self,
        operands: [(Value, u32); N],
        build: impl FnOnce(&mut retrocheck_solver::Solver, [Term; N]) -> Term,
    ) -> Value {
        let operands = operands.map(|(value, width)| (self.number(value), width));
        if self.is_spent() {
            return Value::ANY;
        }
        let terms = operands.map(|(value, width)| self.term(value, width));
        let term = build(self.solver, terms);
        self.value(term)
    }

    /// Adds to the path that a one-bit value is `truth`.
    pub fn assume(&mut self, condition: Value, truth: bool) -> Result<(), crate::reason::Stop> {
        match (condition.as_known(), condition.symbol()) {
            (Some(bit), _) if (bit != 0) != truth => Err(crate::reason::Stop::Contradiction),
            (_, Some(term)) if !self.is_spent() => {
                let fact = if truth { term } else { self.solver.not(term) };
                Ok(self.solver.assume(fact)?)
            }
            _ => Ok(()),
        }
    }
}
