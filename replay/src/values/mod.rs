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
    /// The object in the low half, or 0 for a plain number. The term in the high half, or 0 where `bits` is the number.
    /// As two words, a value travels in the processor's registers.
    origin: u64,
}

const OBJECT_HALF: u64 = u32::MAX as u64;

impl Value {
    /// Any number, or a pointer to anything that has escaped. Each use of it is a new unknown.
    pub const ANY: Self = Self { bits: 0, origin: !OBJECT_HALF };
    /// As `ANY`, in a variable that was never assigned.
    pub const UNSET: Self = Self { bits: 1, ..Self::ANY };
    pub const NULL: Self = Self::known(0);

    #[inline(always)]
    pub const fn known(bits: u64) -> Self {
        Self { bits, origin: 0 }
    }

    pub fn of(term: Term) -> Self {
        Self { bits: 0, origin: u64::from(term.raw()) << 32 }
    }

    #[inline(always)]
    pub fn pointer(object: ObjectId, offset: u64) -> Self {
        Self { bits: offset, origin: object.0.into() }
    }

    #[inline(always)]
    pub fn as_known(self) -> Option<u64> {
        (self.origin == 0).then_some(self.bits)
    }

    /// The object and offset of a pointer whose offset is known.
    #[inline(always)]
    pub fn as_exact(self) -> Option<(ObjectId, u64)> {
        (1..=OBJECT_HALF).contains(&self.origin).then_some((ObjectId(self.origin as u32), self.bits))
    }

    #[inline(always)]
    pub fn object(self) -> Option<ObjectId> {
        (self.origin & OBJECT_HALF != 0).then_some(ObjectId(self.origin as u32))
    }

    /// The number without the object.
    #[inline(always)]
    pub fn offset(self) -> Self {
        Self { origin: self.origin & !OBJECT_HALF, ..self }
    }

    /// This number as an offset into an object.
    pub fn within(self, object: ObjectId) -> Self {
        Self { origin: self.offset().origin | u64::from(object.0), ..self }
    }

    #[inline(always)]
    fn raw_term(self) -> u32 {
        (self.origin >> 32) as u32
    }

    /// The term that stands for the number, if there is one.
    pub fn symbol(self) -> Option<Term> {
        (self.raw_term() != 0 && !self.is_any()).then(|| Term::from_raw(self.raw_term()))
    }

    pub fn is_any(self) -> bool {
        self.raw_term() == u32::MAX
    }

    /// Moves a value whose number is known.
    #[inline(always)]
    pub fn moved_exactly(self, bytes: u64) -> Option<Self> {
        (self.raw_term() == 0).then_some(Self { bits: self.bits.wrapping_add(bytes), ..self })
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
        let Some(number) = value.symbol().map(|term| self.value(term)) else { return value };
        value.object().map_or(number, |object| number.within(object))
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
            _ if value.object().is_some() => None,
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
