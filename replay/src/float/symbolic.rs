//! Comparing unknown bit patterns as floats, with bit-vector terms alone.

use retrocheck_program::source::FloatFormat;
use retrocheck_solver::{Comparison, Operator, Solver, Term};

use super::UNORDERED;

struct Parts {
    is_nan: Term,
    /// A signed integer that is ordered as the float is, and the same for both zeros.
    rank: Term,
}

fn parts(solver: &mut Solver, format: FloatFormat, bits: Term) -> Parts {
    let width = format.bits();
    let negative = solver.extract(bits, width - 1, 1);
    let mut magnitude = solver.extract(bits, 0, width - 1);
    let infinity = solver.constant(width - 1, format.infinity());
    let mut is_nan = solver.compare(Comparison::Ugt, magnitude, infinity);
    if format == FloatFormat::Extended {
        // x87 stores the bit before the point. It rejects a number that should have it and lacks it, and reads one
        // that has it with exponent 0 as if the exponent were 1.
        let (exponent, unit, zero) =
            (solver.extract(bits, 64, 15), solver.extract(bits, 63, 1), solver.constant(15, 0));
        let (has_exponent, lacks_unit) = (solver.compare(Comparison::Ne, exponent, zero), solver.not(unit));
        let is_rejected = solver.and(has_exponent, lacks_unit);
        is_nan = solver.or(is_nan, is_rejected);
        let (least, significand) = (solver.zero_extend(unit, 15), solver.extract(bits, 0, 64));
        let exponent = solver.choose(has_exponent, exponent, least);
        magnitude = solver.concat(exponent, significand);
    }
    let (size, zero) = (solver.zero_extend(magnitude, width), solver.constant(width, 0));
    let negated = solver.binary(Operator::Sub, zero, size);
    Parts { is_nan, rank: solver.choose(negative, negated, size) }
}

pub fn compare(solver: &mut Solver, format: FloatFormat, predicate: u8, a: Term, b: Term) -> Term {
    use Comparison::*;
    let (a, b) = (parts(solver, format, a), parts(solver, format, b));
    let unordered = solver.or(a.is_nan, b.is_nan);
    let ordered = order(solver, [Eq, Sgt, Sge, Slt, Sle, Ne], predicate, a.rank, b.rank);
    if predicate & UNORDERED != 0 {
        return solver.or(unordered, ordered);
    }
    let comparable = solver.not(unordered);
    solver.and(comparable, ordered)
}

/// As [`compare`], where a subnormal operand may or may not count as zero.
pub fn compare_flushing(solver: &mut Solver, format: FloatFormat, predicate: u8, a: Term, b: Term) -> Term {
    let width = format.bits();
    let [a, b] = [a, b].map(|bits| {
        let (magnitude, least) =
            (solver.extract(bits, 0, width - 1), solver.constant(width - 1, format.least_normal()));
        let (is_small, is_chosen) = (solver.compare(Comparison::Ult, magnitude, least), solver.unknown(1));
        let (is_flushed, zero) = (solver.and(is_small, is_chosen), solver.constant(width, 0));
        solver.choose(is_flushed, zero, bits)
    });
    compare(solver, format, predicate, a, b)
}

/// A predicate on integers, given the comparisons that stand for predicates 1 to 6.
pub fn order(solver: &mut Solver, comparisons: [Comparison; 6], predicate: u8, a: Term, b: Term) -> Term {
    match predicate & !UNORDERED {
        0 => Term::FALSE,
        7 => Term::TRUE,
        some => solver.compare(comparisons[usize::from(some) - 1], a, b),
    }
}
