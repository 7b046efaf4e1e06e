//! Arithmetic and comparisons that keep track of a pointer's object.

use retrocheck_program::ir::IntOperator;
use retrocheck_solver::Comparison;

use crate::memory::NULL_PAGE;
use crate::state::State;
use crate::value::Value;

/// Adding less than this to a real address cannot wrap around to null.
pub(crate) const MAX_OFFSET: u64 = 1 << 46;

impl State<'_> {
    /// `base + index * scale` as C's pointer arithmetic, which stays with its object.
    pub fn offset(&mut self, base: Value, index: Value, scale: u64) -> Value {
        let index = self.simplify(index);
        // `(char *)0 + (uintptr_t)p` is an old way to cast.
        if base == Value::NULL && scale == 1 {
            return index;
        }
        // A known address stays a number, since it may be the end of one object and the start of the next.
        let is_address = self.simplify(base).as_known().is_some() && self.memory.known_number(index).is_some();
        let (base, index) =
            (if is_address { self.simplify(base) } else { self.with_provenance(base) }, self.number(index));
        if scale == 1
            && let Some(moved) = self.follow_move(base, index)
        {
            return moved;
        }
        let step = self.binary(IntOperator::Mul, index, Value::known(scale), 64);
        let moved = self.binary(IntOperator::Add, base.offset(), step, 64);
        self.note_stride(base.offset(), index, scale, moved);
        base.object().map_or(moved, |object| moved.within(object))
    }

    /// Moves a pointer by a known number of bytes.
    pub fn displace(&mut self, base: Value, bytes: u64) -> Value {
        base.moved_exactly(bytes).unwrap_or_else(|| self.offset(base, Value::known(bytes), 1))
    }

    /// Integer arithmetic on an address, where the result needs no knowledge of the address itself.
    pub(super) fn pointer_arithmetic(&mut self, operator: IntOperator, left: Value, right: Value) -> Option<Value> {
        use IntOperator::*;
        let object = match (left.object(), right.object()) {
            (None, None) => return None,
            (Some(a), Some(b)) if a == b && operator == Sub => {
                return Some(self.binary(Sub, left.offset(), right.offset(), 64));
            }
            (Some(_), Some(_)) if operator == Sub => return self.distance_moved(right, left),
            (Some(_), None)
                if operator == Add
                    && let Some(moved) = self.follow_move(left, right) =>
            {
                return Some(moved);
            }
            (None, Some(_)) if matches!(operator, Add | And | Or | Xor) => {
                return self.pointer_arithmetic(operator, right, left);
            }
            (Some(object), None) => object,
            _ => return None,
        };
        let (alignment, size) = self.memory.layout(object);
        let low_bits = alignment - 1;
        let stays_with_object = match (operator, right.as_known()) {
            (And, Some(mask)) if mask <= low_bits => return Some(self.binary(And, left.offset(), right, 64)),
            (URem, Some(by)) if by.is_power_of_two() && by <= alignment => {
                return Some(self.binary(URem, left.offset(), right, 64));
            }
            (And, Some(mask)) => !mask <= low_bits,
            (Or | Xor, Some(bits)) => bits <= low_bits,
            (Add | Sub, _) => true,
            _ => false,
        };
        if !stays_with_object {
            return None;
        }
        // Unlike a pointer, an integer may be moved from one object to another.
        let moved = self.binary(operator, left.offset(), right, 64);
        let furthest = self.bounds(moved).1;
        size.is_none_or(|size| furthest <= size).then(|| moved.within(object))
    }

    /// Whether two pointers with known offsets, or one and null, are equal, in the commonest cases.
    #[inline(always)]
    pub(crate) fn fast_pointer_equality(&self, left: Value, right: Value) -> Option<bool> {
        let (object, offset) = left.as_exact()?;
        match right.as_exact() {
            Some((other, other_offset)) => (other == object).then_some(other_offset == offset),
            None => (right == Value::NULL && offset < MAX_OFFSET && self.memory.is_placed(object)).then_some(false),
        }
    }

    /// Compares two values of which one is a pointer, where the addresses themselves do not matter.
    pub(super) fn compare_pointers(&mut self, comparison: Comparison, left: Value, right: Value) -> Option<Value> {
        use Comparison::*;
        let asks_equality = matches!(comparison, Eq | Ne);
        let unequal = Value::known((comparison == Ne).into());
        match (left.object(), right.object()) {
            (Some(a), Some(b)) if a == b => {
                // A pointer just before its array is below the others, and no real object is near the ends of memory.
                let on_offsets = match comparison {
                    _ if asks_equality => comparison,
                    _ if !self.memory.is_placed(a) || !self.is_near(left) || !self.is_near(right) => return None,
                    Ult | Slt => Slt,
                    Ule | Sle => Sle,
                    Ugt | Sgt => Sgt,
                    _ => Sge,
                };
                Some(self.relate(on_offsets, left.offset(), right.offset(), 64))
            }
            (Some(a), Some(b)) => {
                (asks_equality && self.memory.are_apart(a, b) && self.is_inside(left) && self.is_inside(right))
                    .then_some(unequal)
            }
            (Some(object), None) => {
                let is_small = right.as_known().is_some_and(|number| number < NULL_PAGE || number == u64::MAX);
                let stays_close = || self.bounds(left.offset()).1 < MAX_OFFSET;
                (asks_equality && is_small && self.memory.is_placed(object) && stays_close()).then_some(unequal)
            }
            (None, Some(_)) if asks_equality => self.compare_pointers(comparison, right, left),
            (None, _) => None,
        }
    }

    /// Whether adding a pointer's offset to a real address cannot wrap around.
    fn is_near(&self, pointer: Value) -> bool {
        let (low, high) = match (pointer.offset().as_known(), pointer.symbol()) {
            (Some(bits), _) => (i128::from(bits as i64), i128::from(bits as i64)),
            (_, Some(term)) => self.solver.signed_range(term),
            _ => return false,
        };
        low >= -i128::from(NULL_PAGE) && high < 1 << 62
    }

    /// Whether a pointer is certainly at one of its object's bytes. One past the end may be the start of another.
    fn is_inside(&self, pointer: Value) -> bool {
        pointer
            .object()
            .is_some_and(|object| self.bounds(pointer.offset()).1 < self.memory.layout(object).1.unwrap_or(1))
    }
}
