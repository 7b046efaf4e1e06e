use num_bigint::BigInt;
use num_rational::BigRational;
use retrocheck_program::source::FloatFormat;
use retrocheck_program::source::FloatFormat::*;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::Operator;
use rustc_apfloat::{Float, FloatConvert, ieee};

use super::{Integer, RELATIONS, Relation, Trial};
use crate::Limit;
use crate::numbers::Real;
use crate::numbers::float::{Exact, decode, round};

const FORMATS: [FloatFormat; 5] = [Half, Single, Double, Extended, Quad];

/// By an implementation that is not ours.
fn converted(format: FloatFormat, value: ieee::Quad) -> (u128, ieee::Quad) {
    fn through<T: FloatConvert<ieee::Quad>>(value: ieee::Quad) -> (u128, ieee::Quad)
    where
        ieee::Quad: FloatConvert<T>,
    {
        let narrow: T = value.convert(&mut false).value;
        (narrow.to_bits(), narrow.convert(&mut false).value)
    }
    match format {
        Half => through::<ieee::Half>(value),
        Single => through::<ieee::Single>(value),
        Double => through::<ieee::Double>(value),
        Extended => through::<ieee::X87DoubleExtended>(value),
        Quad => (value.to_bits(), value),
    }
}

/// Often near where some format's subnormals or infinities begin, and often a tie when rounded.
fn quad(trial: &mut Trial) -> ieee::Quad {
    let edge = trial.pick(&[0, 0, 15, -14, -24, 127, -126, -149, 1023, -1022, -1074, 16383, -16383]);
    let exponent = (16383 + edge + trial.rng.i128(-3..=3)).clamp(0, 0x7fff) as u128;
    let any_length = trial.rng.u32(..=112);
    let dropped = 112 - trial.pick(&[0, 1, 11, 24, 53, 64, any_length]);
    let fractions = [trial.rng.u128(..), u128::MAX];
    let fraction = trial.pick(&fractions) >> 16 >> dropped << dropped;
    ieee::Quad::from_bits(u128::from(trial.rng.bool()) << 127 | exponent << 112 | fraction)
}

fn unknown_float(trial: &mut Trial, near: ieee::Quad) -> (Real, ieee::Quad) {
    let format = trial.pick(&FORMATS);
    let (bits, value) = converted(format, near);
    let term = trial.secret(format.bits(), bits);
    let real = Real::from_term(&trial.solver, format, term);
    if trial.rng.u8(..4) == 0 { (real.negate(&mut trial.solver).unwrap(), -value) } else { (real, value) }
}

#[test]
fn decoding_is_exact() {
    let tenth = BigRational::new(3602879701896397_u64.into(), BigInt::from(1) << 55);
    assert_eq!(decode(Double, 0.1_f64.to_bits().into()), Exact::Finite(tenth));
    assert_eq!(decode(Single, 1), Exact::Finite(BigRational::new(1.into(), BigInt::from(1) << 149)));
    assert_eq!(decode(Half, 0xfbff), Exact::Finite(BigInt::from(-65504).into()));
    assert_eq!(decode(Extended, 0x4000_c000_0000_0000_0000), Exact::Finite(BigInt::from(3).into()));
    assert_eq!(decode(Extended, 0x4000_4000_0000_0000_0000), Exact::Nan);
}

#[test]
fn rounding_agrees_with_apfloat() {
    Trial::run(3000, |trial| {
        let (value, format) = (quad(trial), trial.pick(&FORMATS));
        let (expected, back) = converted(format, value);
        let rounded = round(format, &decode(Quad, value.to_bits()));
        assert_eq!(decode(format, rounded), decode(Quad, back.to_bits()), "{value:?} to {format:?}");
        assert!(rounded == expected || value.is_nan() || value.is_zero(), "{value:?} to {format:?}");
    });
}

#[test]
fn quotients_round_as_the_hardware_does() {
    Trial::run(2000, |trial| {
        let (a, b) = (trial.rng.i32(..), trial.rng.i32(1..));
        let rounded = round(Double, &Exact::Finite(BigRational::new(a.into(), b.into())));
        assert_eq!(rounded, (f64::from(a) / f64::from(b)).to_bits().into(), "{a} / {b}");
    });
}

#[test]
fn unknown_floats_compare_exactly() {
    let open = Trial::run(1500, |trial| {
        let (first, second) = (quad(trial), quad(trial));
        let (a, a_value) = unknown_float(trial, first);
        let near = trial.pick(&[first, a_value, second, ieee::Quad::ZERO]);
        let (condition, truth) = trial.condition();
        let (known, (unknown, value)) = (Real::from_bits(Quad, near.to_bits()), unknown_float(trial, near));
        let chosen = Real::choose(&mut trial.solver, condition, &known, &unknown).unwrap();
        for (b, b_value) in [(known, near), (unknown, value), (chosen, if truth { near } else { value })] {
            let relation = trial.pick(&RELATIONS);
            let term = b.compare(&mut trial.solver, relation, &a).unwrap();
            let context = format!("{b_value:?} in {b:?} {relation:?} {a_value:?} in {a:?}");
            trial.claims.push((term, relation.accepts(b_value.partial_cmp(&a_value)), context));
        }
    });
    assert!(open > 3000, "only {open} comparisons reached the solver");
}

#[test]
fn a_scaled_float_compares_exactly_with_an_unknown_integer() {
    let open = Trial::run(600, |trial| {
        let (integer, value) = trial.integer(&[8, 32, 64]);
        let factor = BigRational::new(trial.pick(&[1, -1, 3, 100, -64]).into(), trial.pick(&[1, 1, 2, 10]).into());
        let offset = BigRational::new(trial.pick(&[0, 0, 1, -7]).into(), 2.into());
        let equal = round(Quad, &Exact::Finite((BigRational::from(value.clone()) - &offset) / &factor));
        let near = [ieee::Quad::from_bits(equal), ieee::Quad::from_bits(equal), quad(trial)];
        let near = trial.pick(&near);
        let (float, float_value) = unknown_float(trial, near);
        let relation = trial.pick(&RELATIONS);
        let known = (Real::from_bits(Quad, float_value.to_bits()), Integer::from(value.clone()));
        let [term, expected] = [(float, integer), known].map(|(float, integer)| {
            let solver = &mut trial.solver;
            let product = Real::from(factor.clone()).apply(solver, Operator::Multiply, &float).unwrap();
            let rest = Real::from(integer).apply(solver, Operator::Subtract, &product).unwrap();
            rest.compare(solver, relation, &offset.clone().into()).unwrap()
        });
        let context = format!("{value} - {factor} * {float_value:?} {relation:?} {offset}");
        trial.claims.push((term, expected == Term::TRUE, context));
    });
    assert!(open > 400, "only {open} comparisons reached the solver");
}

#[test]
fn odd_x87_patterns_mean_the_same_known_or_not() {
    Trial::run(300, |trial| {
        let bits = trial.pick(&[0, 1, 0x3fff, 0x7fff, 0x8000]) << 64 | trial.bits(64);
        let term = trial.secret(80, bits);
        let (known, unknown) = (Real::from_bits(Extended, bits), Real::from_term(&trial.solver, Extended, term));
        let exact = decode(Extended, bits);
        let wide = trial.secret(128, round(Quad, &exact));
        for other in [known, Real::from_term(&trial.solver, Quad, wide)] {
            let same = unknown.compare(&mut trial.solver, Relation::EQ, &other).unwrap();
            trial.claims.push((same, exact != Exact::Nan, format!("{bits:#x} and {other:?}")));
        }
    });
}

#[test]
fn infinities_and_nan_follow_ieee() {
    let mut solver = Solver::new();
    let double = |value: f64| Real::from_bits(Double, value.to_bits().into());
    let (infinity, nan) = (double(f64::INFINITY), double(f64::NAN));
    for relation in RELATIONS {
        assert_eq!(nan.compare(&mut solver, relation, &nan) == Ok(Term::TRUE), relation == Relation::NE);
    }
    let difference = infinity.apply(&mut solver, Operator::Subtract, &infinity).unwrap();
    assert_eq!(difference.compare(&mut solver, Relation::NE, &difference), Ok(Term::TRUE));
    let product = infinity.apply(&mut solver, Operator::Multiply, &double(-0.5)).unwrap();
    assert_eq!(product.compare(&mut solver, Relation::LT, &double(f64::MIN)), Ok(Term::TRUE));
    assert_eq!(infinity.truncate(&mut solver).err(), Some(Limit::NotFinite));
}

#[test]
fn casts_of_unknowns_are_exact_or_refused() {
    let mut solver = Solver::new();
    let term = solver.unknown(32);
    let integer = Real::from(Integer::from_term(&mut solver, term, true));
    assert!(integer.round(Double).is_ok());
    assert_eq!(integer.round(Single).err(), Some(Limit::Rounding));
    let float = Real::from_term(&solver, Single, term);
    assert!(float.round(Double).is_ok());
    assert_eq!(float.round(Half).err(), Some(Limit::Rounding));
    assert_eq!(float.apply(&mut solver, Operator::Multiply, &integer).err(), Some(Limit::FloatArithmetic));
}
