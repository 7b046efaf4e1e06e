//! What a register holds.

use retrocheck_solver::Term;

/// Names one of the objects in memory. The number of a dead object is reused once nothing points to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

/// A number, or an object's address plus a number. The number is known or is a term.
///
/// An integer that was cast from a pointer keeps its object. Numbers of more than 64 bits are always terms, and
/// narrower ones have their upper bits clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// The number or the offset, if that is known.
    pub bits: u64,
    /// The provenance in the low half, or 0 for a plain number. The term in the high half, or 0 where `bits` is the
    /// number. Packed so, a value is two words and is passed in the processor's registers.
    origin: u64,
}

const OBJECT_HALF: u64 = u32::MAX as u64;

impl Value {
    /// Any number, or a pointer to anything that has escaped. Each use of it is a new unknown.
    pub const ANY: Self = Self { bits: 0, origin: !OBJECT_HALF };
    /// As `ANY`, in a variable that was never assigned.
    pub const UNSET: Self = Self { bits: 1, ..Self::ANY };
    pub const NULL: Self = Self::known(0);
    pub(crate) const ORIGIN_OFFSET: usize = std::mem::offset_of!(Self, origin);

    /// The object and the term in one word, as compiled code holds them.
    pub(crate) fn origin(self) -> u64 {
        self.origin
    }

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

    /// Adds to a number or an offset, if that is known.
    #[inline(always)]
    pub fn moved_exactly(self, bytes: u64) -> Option<Self> {
        (self.raw_term() == 0).then_some(Self { bits: self.bits.wrapping_add(bytes), ..self })
    }
}

/// The low `width` bits, for widths from 1 to 64.
#[inline(always)]
pub fn mask(width: u8) -> u64 {
    u64::MAX.wrapping_shr(64u32.wrapping_sub(width.into()))
}

#[inline(always)]
pub fn sign_extend(bits: u64, width: u8) -> i64 {
    let unused = 64u32.wrapping_sub(width.into());
    (bits.wrapping_shl(unused) as i64).wrapping_shr(unused)
}
