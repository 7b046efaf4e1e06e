//! Integer arithmetic, comparisons and conversions.

use retrocheck_program::ir::{Comparison, IntOperator};
use retrocheck_solver::{self as solver, Operator, Solver, Term};

use crate::state::State;
use crate::stop::Stop;
use crate::value::{Value, mask, sign_extend};

/// An operation on known operands of up to 64 bits. `None` where C leaves the result undefined.
#[inline(always)]
pub fn known_binary(operator: IntOperator, a: u64, b: u64, width: u8) -> Option<u64> {
    let signed = || {
        let (a, b) = (sign_extend(a, width), sign_extend(b, width));
        (b != 0 && (b != -1 || a != sign_extend(1 << (width - 1), width))).then_some((a, b))
    };
    let shift = || (b < width.into()).then_some(b);
    let result = match operator {
        IntOperator::Add => a.wrapping_add(b),
        IntOperator::Sub => a.wrapping_sub(b),
        IntOperator::Mul => a.wrapping_mul(b),
        IntOperator::UDiv => a.checked_div(b)?,
        IntOperator::URem => a.checked_rem(b)?,
        IntOperator::SDiv => signed().map(|(a, b)| a / b)? as u64,
        IntOperator::SRem => signed().map(|(a, b)| a % b)? as u64,
        IntOperator::And => a & b,
        IntOperator::Or => a | b,
        IntOperator::Xor => a ^ b,
        IntOperator::Shl => a << shift()?,
        IntOperator::LShr => a >> shift()?,
        IntOperator::AShr => (sign_extend(a, width) >> shift()?) as u64,
    };
    Some(result & mask(width))
}

#[inline(always)]
pub fn known_compare(comparison: Comparison, a: u64, b: u64, width: u8) -> bool {
    use Comparison::*;
    // These matches become tables of numbers, which cost less than a jump for each comparison.
    let [less, equal, greater] = [1, 2, 4];
    let true_outcomes: u8 = match comparison {
        Eq => equal,
        Ne => less | greater,
        Ult | Slt => less,
        Ule | Sle => less | equal,
        Ugt | Sgt => greater,
        Uge | Sge => greater | equal,
    };
    let sign = u64::from(matches!(comparison, Slt | Sle | Sgt | Sge)).wrapping_shl(u32::from(width).wrapping_sub(1));
    let (a, b) = (a ^ sign, b ^ sign);
    true_outcomes >> (u8::from(a >= b) + u8::from(a > b)) & 1 != 0
}

/// Maps the variants of one enum to their namesakes in another.
macro_rules! namesake {
    ($value:expr, $from:ident => $to:ty: $($variant:ident)*) => {
        match $value { $($from::$variant => <$to>::$variant,)* }
    };
}

impl State<'_> {
    pub fn binary(&mut self, operator: IntOperator, left: Value, right: Value, width: u8) -> Value {
        let (left, right) = (self.simplify(left), self.simplify(right));
        if let Some(pointer) = self.pointer_arithmetic(operator, left, right) {
            return pointer;
        }
        let (left, right) = (self.number(left), self.number(right));
        if let (Some(a), Some(b), ..=64) = (left.as_known(), right.as_known(), width) {
            return known_binary(operator, a, b, width).map_or_else(|| self.unknown(width.into()), Value::known);
        }
        let operator =
            namesake!(operator, IntOperator => Operator: Add Sub Mul UDiv SDiv URem SRem And Or Xor Shl LShr AShr);
        self.derive([(left, width.into()), (right, width.into())], |solver, [a, b]| {
            let result = solver.binary(operator, a, b);
            match left_open(solver, operator, a, b) {
                Term::FALSE => result,
                open => {
                    let anything = solver.unknown(width.into());
                    solver.choose(open, anything, result)
                }
            }
        })
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value, width: u8) -> Value {
        let comparison = namesake!(comparison, Comparison => solver::Comparison: Eq Ne Ult Ule Ugt Uge Slt Sle Sgt Sge);
        self.relate(comparison, left, right, width.into())
    }

    /// As [`Self::compare`], with the solver's comparisons and any width.
    pub fn relate(&mut self, comparison: solver::Comparison, left: Value, right: Value, width: u32) -> Value {
        let (left, right) = (self.simplify(left), self.simplify(right));
        if let (Some(a), Some(b)) = (left.as_known(), right.as_known()) {
            return Value::known(comparison.holds(width, a.into(), b.into()).into());
        }
        if let Some(answer) = self.compare_pointers(comparison, left, right) {
            if self.aliasing.is_tracked() {
                let (pointer, other) = if left.object().is_some() { (left, right) } else { (right, left) };
                self.note_unequal(pointer, other);
            }
            return answer;
        }
        if let (Some(a), Some(b)) = (self.memory.known_number(left), self.memory.known_number(right)) {
            return Value::known(comparison.holds(width, a.into(), b.into()).into());
        }
        if self.is_out_of_terms() {
            return Value::ANY;
        }
        let (a, b) = (self.term(left, width), self.term(right, width));
        let answer = self.solver.compare(comparison, a, b);
        self.value(answer)
    }

    /// Adds to the path that a value has these bits.
    pub fn assume_equal(&mut self, value: Value, bits: u128, width: u32) -> Result<(), Stop> {
        let known = self.bits(bits, width);
        let equal = self.relate(solver::Comparison::Eq, value, known, width);
        self.assume(equal, true)
    }

    #[inline]
    pub fn resize(&mut self, value: Value, old: u8, new: u8, signed: bool) -> Value {
        if old == new {
            return value;
        }
        let value = self.number(value);
        if let (Some(bits), ..=64) = (value.as_known(), new) {
            return Value::known(if signed { sign_extend(bits, old) as u64 } else { bits } & mask(new));
        }
        self.derive([(value, old.into())], |solver, [term]| match (new < old, signed) {
            (true, _) => solver.extract(term, 0, new.into()),
            (false, true) => solver.sign_extend(term, new.into()),
            (false, false) => solver.zero_extend(term, new.into()),
        })
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value, width: u8) -> Value {
        match self.simplify(condition).as_known() {
            Some(0) => if_false,
            Some(_) => if_true,
            None if if_true == if_false => if_true,
            None => {
                if self.memory.temporaries.in_assertion {
                    let mut objects = [if_true, if_false].into_iter().filter_map(Value::object);
                    self.memory.temporaries.has_lost_pointer |= objects.any(|id| self.memory.is_placed(id));
                }
                let operands = [(condition, 1), (if_true, width.into()), (if_false, width.into())];
                self.derive(operands, |solver, [condition, a, b]| solver.choose(condition, a, b))
            }
        }
    }
}

/// The condition under which the processor traps or the optimiser may give any result.
fn left_open(solver: &mut Solver, operator: Operator, a: Term, b: Term) -> Term {
    let width = solver.width(a);
    let mut test = |comparison, term, bits| {
        let bits = solver.constant(width, bits);
        solver.compare(comparison, term, bits)
    };
    let open = match operator {
        Operator::Shl | Operator::LShr | Operator::AShr => test(solver::Comparison::Uge, b, width.into()),
        Operator::UDiv | Operator::URem => test(solver::Comparison::Eq, b, 0),
        Operator::SDiv | Operator::SRem => {
            let [by_zero, by_minus_one, of_least] = [(b, 0), (b, u128::MAX >> (128 - width)), (a, 1 << (width - 1))]
                .map(|(term, bits)| test(solver::Comparison::Eq, term, bits));
            let overflows = solver.and(by_minus_one, of_least);
            solver.or(by_zero, overflows)
        }
        _ => Term::FALSE,
    };
    if solver.value(open) == Some(0) { Term::FALSE } else { open }
}
