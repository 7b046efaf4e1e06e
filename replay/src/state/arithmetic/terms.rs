//! Between values and the terms of the solver.

use retrocheck_solver::Term;

use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

impl State<'_> {
    /// Whether the run has used up its budget of terms. From then on, whatever is not known is [`Value::ANY`].
    #[inline]
    pub fn is_out_of_terms(&self) -> bool {
        self.solver.term_count() > self.max_terms
    }

    /// A term as a value, which is known if the path condition allows only one number.
    pub fn value(&self, term: Term) -> Value {
        match self.solver.value(term) {
            Some(bits) if self.solver.width(term) <= 64 => Value::known(bits as u64),
            _ => Value::of(term),
        }
    }

    /// Replaces a value's term by a number, if the path condition now allows only one. It never picks a value.
    #[inline]
    pub fn simplify(&self, value: Value) -> Value {
        let Some(number) = value.symbol().map(|term| self.value(term)) else { return value };
        value.object().map_or(number, |object| number.within(object))
    }

    /// A known number of any width. One of more than 64 bits is a constant term.
    pub fn bits(&mut self, bits: u128, width: u32) -> Value {
        match width {
            ..=64 => Value::known(bits as u64),
            _ if self.is_out_of_terms() => Value::ANY,
            _ => Value::of(self.solver.constant(width, bits)),
        }
    }

    /// The bits of a plain number of any width, if they are known.
    pub(crate) fn known_bits(&self, value: Value) -> Option<u128> {
        match value.symbol() {
            _ if value.object().is_some() => None,
            Some(term) => self.solver.value(term),
            None => value.as_known().map(u128::from),
        }
    }

    /// The least and greatest that a plain number of up to 64 bits can be, as unsigned.
    pub fn bounds(&self, number: Value) -> (u64, u64) {
        match (number.as_known(), number.symbol()) {
            (Some(bits), _) => (bits, bits),
            (_, Some(term)) => {
                let (low, high) = self.solver.unsigned_range(term);
                (low as u64, high as u64)
            }
            _ => (0, u64::MAX),
        }
    }

    pub fn unknown(&mut self, width: u32) -> Value {
        if self.is_out_of_terms() { Value::ANY } else { Value::of(self.solver.unknown(width)) }
    }

    /// A value as a term. A pointer's object does not escape, so the result must never be turned back into a pointer.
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

    /// A value without its provenance. A pointer's object escapes, since the number may be turned back into a pointer.
    pub fn number(&mut self, value: Value) -> Value {
        let Some(object) = value.object() else { return self.simplify(value) };
        self.memory.escape(object);
        if let (Some(address), Some(offset)) = (self.memory.known_address(object), value.offset().as_known()) {
            return Value::known(address.wrapping_add(offset));
        }
        if self.is_out_of_terms() {
            return Value::ANY;
        }
        let term = self.term(value, 64);
        self.note_number_of(term, value);
        self.value(term)
    }

    /// Builds a term from plain numbers, unless the run has no terms left.
    pub(crate) fn derive<const N: usize>(
        &mut self,
        operands: [(Value, u32); N],
        build: impl FnOnce(&mut retrocheck_solver::Solver, [Term; N]) -> Term,
    ) -> Value {
        let operands = operands.map(|(value, width)| (self.number(value), width));
        if self.is_out_of_terms() {
            return Value::ANY;
        }
        let terms = operands.map(|(value, width)| self.term(value, width));
        let term = build(self.solver, terms);
        self.value(term)
    }

    /// Adds to the path that a one-bit value is `truth`.
    pub fn assume(&mut self, condition: Value, truth: bool) -> Result<(), Stop> {
        match (condition.as_known(), condition.symbol()) {
            (Some(bit), _) if (bit != 0) != truth => self.tolerate(Stop::Contradiction),
            (_, Some(term)) if !self.is_out_of_terms() => {
                let fact = if truth { term } else { self.solver.not(term) };
                self.solver.assume(fact).or_else(|contradiction| self.tolerate(contradiction.into()))
            }
            _ => Ok(()),
        }
    }
}
