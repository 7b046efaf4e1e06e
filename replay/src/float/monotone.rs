//! Comparing the result of float operations by comparing what went into them.
//!
//! Conversions, negation, rounding, and arithmetic with a finite constant keep the order of numbers or reverse it, though they
//! may merge neighbours. They give a NaN only for a NaN. So `cents / 100.0 > 5` is true for one interval of `cents`,
//! whose ends bisection finds exactly, by the same arithmetic that known values get.

use retrocheck_program::ir::{FloatOperator, FloatUnary, Numeric};
use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Comparison, Operator, Solver, Term};

use super::operation::{Operation, format_of_width, width};
use super::{EQUAL, GREATER, LESS, UNORDERED, known, symbolic};

/// How many operations a comparison looks back through.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Convert,
    Negate,
    Round(FloatUnary),
    /// Arithmetic with a constant as the right operand.
    By(FloatOperator, u128),
    SubtractFrom(u128),
}

/// One operation, from a value of type `old` to a float of format `new`.
#[derive(Clone, Copy)]
struct MonotoneOperation {
    change: Change,
    operand: Term,
    old: Numeric,
    new: FloatFormat,
}

impl MonotoneOperation {
    /// The monotone operation that made a term, if one did.
    fn behind(solver: &mut Solver, term: Term) -> Option<Self> {
        Self::opaque(solver, term).or_else(|| {
            // A negation flips the sign bit, and the solver sees through flipping it twice.
            let width = solver.width(term);
            let sign = solver.constant(width, 1 << (width - 1));
            let operand = solver.binary(Operator::Xor, term, sign);
            let new = Self::opaque(solver, operand)?.new;
            Some(Self { change: Change::Negate, operand, old: Numeric::Float(new), new })
        })
    }

    /// As [`Self::behind`], but not for a negation, which is no opaque term.
    fn opaque(solver: &Solver, term: Term) -> Option<Self> {
        let (operation, operands) = Operation::behind(solver, term)?;
        let (new, operand_width) = (format_of_width(solver.width(term))?, solver.width(operands[0]));
        let same = Numeric::Float(new);
        let (change, operand, old) = match operation {
            Operation::FromSigned => (Change::Convert, operands[0], Numeric::Signed(operand_width as u8)),
            Operation::FromUnsigned => (Change::Convert, operands[0], Numeric::Unsigned(operand_width as u8)),
            Operation::Reformat => (Change::Convert, operands[0], Numeric::Float(format_of_width(operand_width)?)),
            Operation::ToSigned | Operation::ToUnsigned | Operation::Unary(FloatUnary::SquareRoot) => return None,
            Operation::Unary(rounding) => (Change::Round(rounding), operands[0], same),
            Operation::Binary(operator) => {
                let (change, operand) = with_constant(solver, operator, operands[0], operands[1], new)?;
                (change, operand, same)
            }
        };
        Some(Self { change, operand, old, new })
    }

    fn apply(self, bits: u128) -> Option<u128> {
        match self.change {
            Change::Convert => known::convert(bits, self.old, Numeric::Float(self.new)),
            Change::Negate => Some(bits ^ 1 << (self.new.bits() - 1)),
            Change::Round(rounding) => known::unary(rounding, bits, self.new),
            Change::By(operator, constant) => Some(known::binary(operator, bits, constant, self.new)),
            Change::SubtractFrom(constant) => Some(known::binary(FloatOperator::Sub, constant, bits, self.new)),
        }
    }

    fn reverses(self) -> bool {
        match self.change {
            Change::By(FloatOperator::Mul | FloatOperator::Div, constant) => constant >> (self.new.bits() - 1) == 1,
            change => matches!(change, Change::Negate | Change::SubtractFrom(_)),
        }
    }

    /// Whether it converts each value that its operand can have without rounding.
    fn is_exact(self, solver: &Solver) -> bool {
        let largest = match self.old {
            _ if self.change != Change::Convert => return false,
            Numeric::Float(old) => return old.bits() < self.new.bits() && old != FloatFormat::Extended,
            Numeric::Unsigned(_) => solver.unsigned_range(self.operand).1,
            Numeric::Signed(_) => {
                let (low, high) = solver.signed_range(self.operand);
                low.unsigned_abs().max(high.unsigned_abs())
            }
        };
        // The significand has one bit more than the lowest bit of the exponent is worth.
        largest <= 2 << self.new.infinity().trailing_zeros()
    }
}

/// An operation as a monotone change of its unknown operand, if the other is a constant that makes it one.
fn with_constant(
    solver: &Solver,
    operator: FloatOperator,
    a: Term,
    b: Term,
    format: FloatFormat,
) -> Option<(Change, Term)> {
    use FloatOperator::{Add, Div, Mul, Sub};
    let (constant, change, operand) = match (operator, solver.value(a), solver.value(b)) {
        (Add | Sub | Mul | Div, _, Some(constant)) => (constant, Change::By(operator, constant), a),
        (Add | Mul, Some(constant), _) => (constant, Change::By(operator, constant), b),
        (Sub, Some(constant), _) => (constant, Change::SubtractFrom(constant), b),
        _ => return None,
    };
    let size = constant & !(1 << (format.bits() - 1));
    let is_finite = known::outcome(size, format.infinity(), format) == LESS;
    (is_finite && (size != 0 || matches!(operator, Add | Sub))).then_some((change, operand))
}

/// Numbers the values of a type in ascending order, for bisection. The two zeros of a float are neighbours.
#[derive(Clone, Copy)]
struct Ranks(Numeric);

impl Ranks {
    fn sign(self) -> u128 {
        1 << (width(self.0) - 1)
    }

    fn last(self) -> u128 {
        match self.0 {
            Numeric::Float(format) => 2 * format.infinity() + 1,
            integer => u128::MAX >> (128 - width(integer)),
        }
    }

    fn bits(self, rank: u128) -> u128 {
        match self.0 {
            Numeric::Unsigned(_) => rank,
            Numeric::Signed(_) => rank ^ self.sign(),
            Numeric::Float(format) if rank <= format.infinity() => self.sign() | (format.infinity() - rank),
            Numeric::Float(format) => rank - format.infinity() - 1,
        }
    }

    /// The first rank from which on the test is true.
    fn first(self, test: impl Fn(u128) -> bool) -> Option<u128> {
        let (mut low, mut high) = (0, self.last());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if test(self.bits(middle)) { (low, middle) } else { (middle + 1, high) };
        }
        test(self.bits(low)).then_some(low)
    }

    /// Whether a term is from rank `start` up to, but not at, rank `end`. `None` lies past the last.
    fn between(self, solver: &mut Solver, term: Term, start: Option<u128>, end: Option<u128>) -> Term {
        let Some(start) = start.filter(|_| start != end) else { return Term::FALSE };
        let mut bound = |predicate, rank| {
            let limit = solver.constant(width(self.0), self.bits(rank));
            compare_as(solver, self.0, predicate, term, limit)
        };
        match end {
            None => bound(GREATER | EQUAL, start),
            Some(end) if start == 0 => bound(LESS, end),
            Some(end) => {
                let (above, below) = (bound(GREATER | EQUAL, start), bound(LESS, end));
                solver.and(above, below)
            }
        }
    }
}

fn compare_as(solver: &mut Solver, numeric: Numeric, predicate: u8, a: Term, b: Term) -> Term {
    use Comparison::*;
    let comparisons = match numeric {
        Numeric::Float(format) => return symbolic::compare(solver, format, predicate, a, b),
        Numeric::Signed(_) => [Eq, Sgt, Sge, Slt, Sle, Ne],
        Numeric::Unsigned(_) => [Eq, Ugt, Uge, Ult, Ule, Ne],
    };
    symbolic::order(solver, comparisons, predicate, a, b)
}

/// The comparison as a condition on earlier values, where that can be said exactly.
pub fn compare(solver: &mut Solver, format: FloatFormat, predicate: u8, a: Term, b: Term) -> Option<Term> {
    match (solver.value(a), solver.value(b)) {
        (_, Some(constant)) => against_constant(solver, format, predicate, a, constant),
        (Some(constant), _) => {
            let mirrored = predicate & (EQUAL | UNORDERED) | (predicate & GREATER) << 1 | (predicate & LESS) >> 1;
            against_constant(solver, format, mirrored, b, constant)
        }
        _ => {
            let (a, b) = (MonotoneOperation::opaque(solver, a)?, MonotoneOperation::opaque(solver, b)?);
            (a.old == b.old && a.is_exact(solver) && b.is_exact(solver))
                .then(|| compare_as(solver, a.old, predicate, a.operand, b.operand))
        }
    }
}

fn against_constant(
    solver: &mut Solver,
    format: FloatFormat,
    predicate: u8,
    term: Term,
    constant: u128,
) -> Option<Term> {
    if predicate & UNORDERED != 0 {
        let opposite = against_constant(solver, format, !predicate & (LESS | EQUAL | GREATER), term, constant)?;
        return Some(solver.not(opposite));
    }
    let last = MonotoneOperation::behind(solver, term);
    let earlier = |step: &MonotoneOperation| {
        if let Numeric::Float(_) = step.old { MonotoneOperation::behind(solver, step.operand) } else { None }
    };
    let mut steps: Vec<MonotoneOperation> = std::iter::successors(last, earlier).take(MAX_STEPS).collect();
    // Not every x87 bit pattern between two numbers is a number.
    while steps.pop_if(|step| step.old == Numeric::Float(FloatFormat::Extended)).is_some() {}
    let first = *steps.last().filter(|_| known::outcome(constant, constant, format) == EQUAL)?;

    let outcome = |bits| {
        let result = steps.iter().rev().try_fold(bits, |bits, step| step.apply(bits));
        known::outcome(result.expect("rounding and converting to a float always give a result"), constant, format)
    };
    let is_reversed = steps.iter().filter(|step| step.reverses()).count() % 2 == 1;
    let (early, late) = if is_reversed { (GREATER, LESS) } else { (LESS, GREATER) };
    let ranks = Ranks(first.old);
    let (equal_from, late_from) =
        (ranks.first(|bits| outcome(bits) != early), ranks.first(|bits| outcome(bits) == late));

    let mut between = |start, end| ranks.between(solver, first.operand, start, end);
    let [with_early, with_equal, with_late] = [early, EQUAL, late].map(|outcome| predicate & outcome != 0);
    if with_equal {
        return Some(between(if with_early { Some(0) } else { equal_from }, if with_late { None } else { late_from }));
    }
    let before = if with_early { between(Some(0), equal_from) } else { Term::FALSE };
    let after = if with_late { between(late_from, None) } else { Term::FALSE };
    Some(solver.or(before, after))
}
