//! Each operation against Rust's own: on known operands, and on unknown ones that the path pins afterwards.

use std::cell::RefCell;

use fastrand::Rng;
use retrocheck_program::ir::{Comparison, IntOperator, IntUnary, Program};
use retrocheck_solver::Solver;

use crate::memory::{HandlerWrites, Past};
use crate::state::{State, known_compare};
use crate::value::Value;

const WIDTHS: [u8; 10] = [1, 7, 8, 16, 32, 33, 64, 65, 100, 128];

pub fn with_state<T>(work: impl FnOnce(&mut State) -> T) -> T {
    thread_local!(static SOLVER: RefCell<Solver> = RefCell::default());
    SOLVER.with_borrow_mut(|solver| {
        solver.reset();
        work(&mut State::new(&Program::default(), solver, Past::None, &HandlerWrites::default()))
    })
}

/// The one result that the path allows, where each operand is at random known from the start or only afterwards.
pub fn pinned_later<const N: usize>(
    random: &mut Rng,
    operands: [(u128, u32); N],
    compute: impl FnOnce(&mut State, [Value; N]) -> Value,
) -> Option<u128> {
    with_state(|state| {
        let values = operands
            .map(|(bits, width)| if random.u8(..3) == 0 { state.bits(bits, width) } else { state.unknown(width) });
        let result = compute(state, values);
        for (value, (bits, width)) in values.into_iter().zip(operands) {
            state.assume_equal(value, bits, width).expect("the real values fit the path");
        }
        state.known_bits(result).or_else(|| state.solver.forced(result.symbol()?))
    })
}

/// Mostly at or near an edge of the type.
pub fn number(random: &mut Rng, width: u32) -> u128 {
    let edge = [0, 1 << (width - 1), width.into(), random.u128(..) >> random.u32(..128), random.u128(..)];
    cut(edge[random.usize(..edge.len())].wrapping_add_signed(random.i128(-1..=1)), width)
}

fn cut(bits: u128, width: u32) -> u128 {
    bits & (u128::MAX >> (128 - width))
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// Runs a check on random operands of each width.
fn on_operands(seed: u64, mut check: impl FnMut(&mut Rng, u128, u128, u8)) {
    let random = &mut Rng::with_seed(seed);
    for width in WIDTHS.into_iter().cycle().take(500) {
        let (a, b) = (number(random, width.into()), number(random, width.into()));
        check(random, a, b, width);
    }
}

#[test]
fn arithmetic_is_exact_where_it_is_defined_and_open_elsewhere() {
    use IntOperator::*;
    on_operands(1, |random, a, b, narrow| {
        let width = u32::from(narrow);
        let (x, y) = (signed(a, width), signed(b, width));
        let (divides, shifts) = (y != 0 && (y != -1 || a != 1 << (width - 1)), b < width.into());
        let results = [
            (Add, Some(a.wrapping_add(b))),
            (Sub, Some(a.wrapping_sub(b))),
            (Mul, Some(a.wrapping_mul(b))),
            (UDiv, a.checked_div(b)),
            (URem, a.checked_rem(b)),
            (SDiv, divides.then(|| (x / y) as u128)),
            (SRem, divides.then(|| (x % y) as u128)),
            (And, Some(a & b)),
            (Or, Some(a | b)),
            (Xor, Some(a ^ b)),
            (Shl, shifts.then(|| a << b)),
            (LShr, shifts.then(|| a >> b)),
            (AShr, shifts.then(|| (x >> b) as u128)),
        ];
        for (operator, plain) in results {
            let result = pinned_later(random, [(a, width), (b, width)], |it, [a, b]| it.binary(operator, a, b, narrow));
            assert_eq!(result, plain.map(|bits| cut(bits, width)), "{a} {operator:?} {b} in {width} bits");
        }
    });
}

#[test]
fn comparisons_are_exact() {
    use Comparison::*;
    on_operands(2, |random, a, b, narrow| {
        let width = u32::from(narrow);
        let (x, y) = (signed(a, width), signed(b, width));
        let results = [a == b, a != b, a < b, a <= b, a > b, a >= b, x < y, x <= y, x > y, x >= y];
        for (comparison, plain) in [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge].into_iter().zip(results) {
            let operands = [(a, width), (b, width)];
            let result = pinned_later(random, operands, |it, [a, b]| it.compare(comparison, a, b, narrow));
            assert_eq!(result, Some(plain.into()), "{a} {comparison:?} {b} in {width} bits");
            if width <= 64 {
                assert_eq!(known_compare(comparison, a as u64, b as u64, narrow), plain, "{a} {comparison:?} {b}");
            }
        }
    });
}

#[test]
fn resizing_and_choosing_are_exact() {
    on_operands(3, |random, a, b, old| {
        let (width, new, flag) = (u32::from(old), WIDTHS[random.usize(..WIDTHS.len())], random.bool());
        let resized = pinned_later(random, [(a, width)], |it, [a]| it.resize(a, old, new, flag));
        let plain = if flag { signed(a, width) as u128 } else { a };
        assert_eq!(resized, Some(cut(plain, new.into())), "{a} from {old} to {new} bits");
        let operands = [(flag.into(), 1), (a, width), (b, width)];
        let chosen = pinned_later(random, operands, |it, [flag, a, b]| it.select(flag, a, b, old));
        assert_eq!(chosen, Some(if flag { a } else { b }));
    });
}

#[test]
fn counting_and_reordering_bits_are_exact() {
    on_operands(4, |random, a, _, narrow| {
        let width = u32::from(narrow);
        let bits = || (0..width).map(|index| a >> index & 1);
        let bytes = || (0..width / 8).map(|index| a >> (8 * index) & 255);
        let results = [
            (IntUnary::CountOnes, Some(bits().sum())),
            (IntUnary::LeadingZeros, Some(bits().rev().take_while(|&bit| bit == 0).count() as u128)),
            (IntUnary::TrailingZeros, Some(bits().take_while(|&bit| bit == 0).count() as u128)),
            (IntUnary::ReverseBits, bits().reduce(|high, low| high << 1 | low)),
            (IntUnary::SwapBytes, bytes().reduce(|high, low| high << 8 | low).filter(|_| width % 16 == 0)),
        ];
        for (operator, plain) in results.into_iter().filter(|(_, plain)| plain.is_some()) {
            let result = pinned_later(random, [(a, width)], |it, [a]| it.unary(operator, a, narrow));
            assert_eq!(result, plain, "{operator:?} of {a:#x} in {width} bits");
        }
    });
}
