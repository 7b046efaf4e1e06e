//! Provenance: objects' addresses as numbers, and numbers as pointers.

use retrocheck_program::ir::IntOperator;
use retrocheck_solver::{Comparison, Term};

use super::State;
use crate::memory::{Kind, NULL_PAGE};
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

/// Linux gives a process no address from here on unless it asks for one.
const ADDRESS_BITS: u32 = 47;

impl State<'_> {
    /// An object's address: an aligned unknown, unless the trace has given it.
    pub fn address(&mut self, id: ObjectId) -> Term {
        let object = &mut self.memory.objects[id.0 as usize];
        if let Some(address) = object.known_address {
            return self.solver.constant(64, address.into());
        }
        let address = *object.address.get_or_insert_with(|| {
            if object.may_be_absent {
                return self.solver.unknown(64);
            }
            let zeros = object.alignment.trailing_zeros();
            let least = u128::from(NULL_PAGE >> zeros).max(1);
            let high = self.solver.unknown_between(64 - zeros, least, (1 << (ADDRESS_BITS - zeros)) - 1);
            if zeros == 0 {
                return high;
            }
            let low = self.solver.constant(zeros, 0);
            self.solver.concat(high, low)
        });
        self.memory.journal_address(self.solver, address);
        address
    }

    /// Remembers that a term is a pointer's number, in case the program turns it back.
    pub(crate) fn note_number_of(&mut self, term: Term, pointer: Value) {
        self.provenance.entry(term).or_insert(pointer);
    }

    /// Null, or else a pointer that gets its object back once the path has shown that it is not null.
    pub(crate) fn unless_null(&mut self, is_null: Value, pointer: Value) -> Value {
        let address = self.select(is_null, Value::NULL, pointer, 64);
        if let (Some(term), None) = (address.symbol(), address.object()) {
            self.nullable.insert(term, pointer);
        }
        address
    }

    /// An unknown for `to - from`, if `from` points into a freed block. After `realloc`, programs add that to their
    /// pointers into the old block, and [`Self::follow_move`] then gives the sum the new block's provenance.
    pub fn distance_moved(&mut self, from: Value, to: Value) -> Option<Value> {
        from.object().filter(|&old| !self.memory.object(old).alive)?;
        self.memory.escape_pointer(to);
        let distance = self.unknown(64);
        self.moves.insert(distance.symbol()?, (from, to));
        Some(distance)
    }

    /// `pointer + distance`, if that is a [`Self::distance_moved`] from the pointer's object.
    pub(crate) fn follow_move(&mut self, pointer: Value, distance: Value) -> Option<Value> {
        let &(from, to) = self.moves.get(&distance.symbol()?).filter(|(from, _)| from.object() == pointer.object())?;
        let inside = self.binary(IntOperator::Sub, pointer.offset(), from.offset(), 64);
        Some(self.offset(to, inside, 1))
    }

    /// Takes from the trace what a value really was, and gives the most that is then known of it.
    pub fn learn(&mut self, value: Value, bits: u128, width: u32) -> Result<Value, Stop> {
        let Some((id, offset)) = self.simplify(value).as_exact().filter(|&(id, _)| self.memory.is_placed(id)) else {
            self.assume_equal(value, bits, width)?;
            return Ok(if value.object().is_some_and(|id| self.memory.is_placed(id)) {
                value
            } else {
                self.bits(bits, width)
            });
        };
        let (address, object) = ((bits as u64).wrapping_sub(offset), self.memory.object(id));
        match (object.known_address, object.address) {
            (Some(known), _) if known != address => self.tolerate(Stop::Contradiction)?,
            (Some(_), _) => {}
            (None, term) => {
                self.memory.locate(id, address);
                term.map_or(Ok(()), |term| self.assume_equal(Value::of(term), address.into(), 64))?;
            }
        }
        Ok(Value::pointer(id, offset))
    }

    /// Turns a number into a pointer: to the object that it came from if replay knows that, and otherwise to a wildcard
    /// object. Only a number near null, or [`Value::ANY`], stays without an object.
    pub fn with_provenance(&mut self, address: Value) -> Value {
        let mut address = self.simplify(address);
        if let Some(id) = address.object() {
            match self.wildcard_address(id).zip(address.offset().as_known()) {
                Some((start, offset)) if start.wrapping_add(offset) >= NULL_PAGE => {
                    address = Value::known(start.wrapping_add(offset));
                }
                _ => return address,
            }
        }
        if let Some(term) = address.symbol() {
            let not_null =
                self.nullable.get(&term).filter(|pointer| pointer.object().is_some() && self.bounds(address).0 > 0);
            if let Some(&pointer) = not_null.or_else(|| self.provenance.get(&term)) {
                return pointer;
            }
            let id = self.memory.allocate(Kind::Wildcard, None, 1);
            self.memory.object_mut(id).address = Some(term);
            if self.memory.temporaries.has_lost_pointer {
                // It may lie in an object that has not escaped, whose writes would not make replay forget it.
                // An access may also leave that object, or come after its end.
                let object = self.memory.object_mut(id);
                (object.unstable, object.maybe_out_of_scope) = (true, true);
            } else {
                self.provenance.insert(term, Value::pointer(id, 0));
            }
            return Value::pointer(id, 0);
        }
        let Some(number) = address.as_known().filter(|&number| number >= NULL_PAGE) else { return address };
        self.memory.pointer_at(number)
    }

    /// The address of an object that only stands for what lies there, if that has become known.
    fn wildcard_address(&self, id: ObjectId) -> Option<u64> {
        let object = Some(self.memory.object(id)).filter(|it| matches!(it.kind, Kind::Wildcard | Kind::Library))?;
        let term = object.address.filter(|_| object.kind == Kind::Wildcard && !object.freed_unless_null);
        self.memory.absolute_start(id).or_else(|| Some(self.solver.value(term?)? as u64))
    }

    /// Whether an object's address is null, as that of a wildcard object or a weak symbol may be.
    pub(super) fn is_null(&mut self, id: ObjectId) -> Value {
        if self.memory.is_placed(id) || id == self.memory.absolute_memory() {
            return Value::known(0);
        }
        self.relate(Comparison::Eq, Value::pointer(id, 0), Value::NULL, 64)
    }
}
