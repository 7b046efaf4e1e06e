//! Each operation against the processor's own: on known operands, and on unknown ones that the path pins afterwards.

use fastrand::Rng;
use retrocheck_program::ir::{FloatOperator, FloatUnary, IntOperator, Numeric};
use retrocheck_program::source::FloatFormat;
use retrocheck_program::source::FloatFormat::*;
use retrocheck_solver::{Answer, Comparison, Solver};

use super::tests::{number, pinned_later, with_state};
use crate::float::operation::{Operation, width};
use crate::float::{EQUAL, GREATER, LESS, UNORDERED, compare, known};
use crate::state::State;
use crate::value::Value;

const FORMATS: [FloatFormat; 5] = [Half, Single, Double, Extended, Quad];
const OPERATORS: [FloatOperator; 5] =
    [FloatOperator::Add, FloatOperator::Sub, FloatOperator::Mul, FloatOperator::Div, FloatOperator::Rem];
type Plain = fn(f64) -> f64;
const ROUNDINGS: [(FloatUnary, Plain); 6] = [
    (FloatUnary::SquareRoot, f64::sqrt),
    (FloatUnary::Floor, f64::floor),
    (FloatUnary::Ceiling, f64::ceil),
    (FloatUnary::Truncate, f64::trunc),
    (FloatUnary::RoundHalfAway, f64::round),
    (FloatUnary::RoundHalfEven, f64::round_ties_even),
];

fn double(random: &mut Rng) -> f64 {
    let edges =
        [0.0, 0.5, 1.0, 2.5, 0.1, 100.0, f64::INFINITY, f64::NAN, f64::MAX, 5e-324, 2f64.powi(63), 2f64.powi(31)];
    let size = match random.u8(..4) {
        0 => edges[random.usize(..edges.len())],
        1 => f64::from(random.u16(..1000)) / 4.0,
        2 => random.f64() * 2f64.powi(random.i32(-30..70)),
        _ => f64::from_bits(random.u64(..)),
    };
    if random.bool() { size } else { -size }
}

fn in_format(number: f64, format: FloatFormat) -> u128 {
    known::convert(number.to_bits().into(), Numeric::Float(Double), Numeric::Float(format)).unwrap()
}

#[test]
fn known_operands_give_what_the_processor_gives() {
    let random = &mut Rng::with_seed(1);
    with_state(|state| {
        for _ in 0..5000 {
            let (a, b) = (double(random), double(random));
            let [left, right] = [a, b].map(|it| Value::known(it.to_bits()));
            let bits = |result: f64| (!result.is_nan()).then_some(result.to_bits());
            for (operator, result) in OPERATORS.into_iter().zip([a + b, a - b, a * b, a / b, a % b]) {
                assert_eq!(state.float_binary(operator, left, right, Double).as_known(), bits(result), "{a} {b}");
            }
            for (operator, plain) in ROUNDINGS {
                assert_eq!(state.float_unary(operator, left, Double).as_known(), bits(plain(a)), "{operator:?} {a}");
            }
            let fits = |low: f64, end: f64| a.trunc() >= low && a < end;
            let results = [
                (Numeric::Signed(32), fits(-(2f64.powi(31)), 2f64.powi(31)).then_some(a as i32 as u32 as u64)),
                (Numeric::Signed(64), fits(-(2f64.powi(63)), 2f64.powi(63)).then_some(a as i64 as u64)),
                (Numeric::Unsigned(8), fits(0.0, 256.0).then_some(a as u64)),
                (Numeric::Unsigned(64), fits(0.0, 2f64.powi(64)).then_some(a as u64)),
                (Numeric::Float(Single), (!a.is_nan()).then_some((a as f32).to_bits().into())),
            ];
            for (new, result) in results {
                assert_eq!(state.convert(left, Numeric::Float(Double), new).as_known(), result, "{a} as {new:?}");
            }
            let whole = number(random, 128);
            let wide = state.bits(whole, 128);
            for (old, result) in [(Numeric::Unsigned(128), whole as f64), (Numeric::Signed(128), whole as i128 as f64)]
            {
                assert_eq!(state.convert(wide, old, Numeric::Float(Double)).as_known(), bits(result), "{whole}");
            }
        }
    });
}

/// Quad has more than twice the precision of double, so rounding through it changes nothing.
#[test]
fn software_arithmetic_agrees_with_the_processor() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..3000 {
        let (a, b) = (double(random), double(random));
        for (operator, plain) in OPERATORS.into_iter().zip([a + b, a - b, a * b, a / b, a % b]) {
            let result = known::binary(operator, in_format(a, Quad), in_format(b, Quad), Quad);
            let result = known::convert(result, Numeric::Float(Quad), Numeric::Float(Double)).unwrap();
            let result = f64::from_bits(result as u64);
            assert!(result.to_bits() == plain.to_bits() || (result.is_nan() && plain.is_nan()), "{a} {operator:?} {b}");
        }
    }
}

#[test]
fn comparisons_of_unknown_floats_agree_with_the_processor() {
    let random = &mut Rng::with_seed(3);
    for _ in 0..1500 {
        let (a, predicate) = (double(random), random.u8(..16));
        let b = if random.u8(..4) == 0 { a } else { double(random) };
        let format = [Double, Extended, Quad][random.usize(..3)];
        let outcome = [(a == b, EQUAL), (a > b, GREATER), (a < b, LESS), (true, UNORDERED)].into_iter().find(|it| it.0);
        let operands = [a, b].map(|it| (in_format(it, format), format.bits()));
        let result =
            pinned_later(random, operands, |state, [a, b]| state.float_compare(predicate, a, b, format).unwrap());
        assert_eq!(result, Some((outcome.unwrap().1 & predicate != 0).into()), "{a} {predicate} {b} in {format:?}");
    }
}

/// Converts a value to a float and takes it through some random operations with constants.
fn chain(state: &mut State, mut random: Rng, mut value: Value, old: Numeric) -> (Value, FloatFormat) {
    let mut format = FORMATS[random.usize(..5)];
    if old != Numeric::Float(format) {
        value = state.convert(value, old, Numeric::Float(format));
    }
    for _ in 0..random.u8(..4) {
        let (operator, other) = (OPERATORS[random.usize(..5)], FORMATS[random.usize(..5)]);
        let constant = state.bits(in_format(double(&mut random), format), format.bits());
        value = match random.u8(..6) {
            3 => {
                let sign = state.bits(1 << (format.bits() - 1), format.bits());
                state.binary(IntOperator::Xor, value, sign, format.bits() as u8)
            }
            0 => state.float_unary(ROUNDINGS[random.usize(..6)].0, value, format),
            1 if other != format => {
                state.convert(value, Numeric::Float(std::mem::replace(&mut format, other)), Numeric::Float(other))
            }
            2 => state.float_binary(operator, constant, value, format),
            _ => state.float_binary(operator, value, constant, format),
        };
    }
    (value, format)
}

fn any_value(random: &mut Rng, numeric: Numeric) -> u128 {
    match numeric {
        Numeric::Float(format) => in_format(double(random), format),
        integer => number(random, width(integer)),
    }
}

#[test]
fn a_comparison_through_operations_says_the_truth_about_their_operand() {
    let random = &mut Rng::with_seed(4);
    let integers = [8, 32, 64, 128].into_iter().flat_map(|width| [Numeric::Signed(width), Numeric::Unsigned(width)]);
    let types: Vec<Numeric> = integers.chain(FORMATS.map(Numeric::Float)).collect();
    let mut settled = 0;
    for round in 0..3000 {
        let (old, steps, predicate) = (types[random.usize(..types.len())], random.fork(), random.u8(..16));
        let bits = any_value(random, old);
        // The limit is mostly what a neighbour gives, where a bisection that is off by one would show.
        let neighbour = if random.u8(..4) == 0 { any_value(random, old) } else { bits ^ random.u128(..4) };
        let [result, limit] = [bits, neighbour].map(|bits| {
            with_state(|state| {
                let value = state.bits(bits, width(old));
                let (value, format) = chain(state, steps.clone(), value, old);
                Some((state.known_bits(value)?, format))
            })
        });
        let Some((limit, format)) = limit else { continue };
        let is_mirrored = random.bool();
        let answer = pinned_later(random, [(bits, width(old))], |state, [value]| {
            let (value, limit) = (chain(state, steps.clone(), value, old).0, state.bits(limit, format.bits()));
            let (left, right) = if is_mirrored { (limit, value) } else { (value, limit) };
            state.float_compare(predicate, left, right, format).unwrap()
        });
        // A result that known operands leave open is a NaN, or a root that replay does not compute.
        let result = result.map_or(format.quiet_nan(), |(bits, _)| bits);
        let (left, right) = if is_mirrored { (limit, result) } else { (result, limit) };
        if let Some(answer) = answer {
            assert_eq!(answer == 1, known::outcome(left, right, format) & predicate != 0, "round {round}");
            settled += 1;
        }
    }
    assert!(settled > 1500, "only {settled} were settled");
}

#[test]
fn two_conversions_are_compared_by_their_operands_only_if_they_are_exact() {
    let follows = |bits: u8| {
        let mut solver = Solver::new();
        let [a, b] = [(); 2].map(|()| solver.unknown(bits.into()));
        let [x, y] = [a, b].map(|it| Operation::FromSigned.apply(&mut solver, 64, &[it]));
        let (equal, differ) = (compare(&mut solver, Double, EQUAL, x, y), solver.compare(Comparison::Ne, a, b));
        solver.assume(equal).unwrap();
        solver.any(&[differ])
    };
    assert_eq!([32, 54, 55, 64].map(follows), [Answer::Never, Answer::Never, Answer::Sometimes, Answer::Sometimes]);
}
