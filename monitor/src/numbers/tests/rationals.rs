use num_rational::BigRational;
use num_traits::Zero;
use retrocheck_spec::typed::Operator::{Add, Divide, Multiply, Subtract};

use super::{RELATIONS, Relation, Trial};
use crate::numbers::Real;

fn expression(trial: &mut Trial, depth: u32) -> (Real, BigRational) {
    if depth == 0 && trial.rng.bool() {
        let (integer, value) = trial.integer(&[3, 8, 16]);
        return (integer.into(), value.into());
    }
    if depth == 0 {
        let value = BigRational::new(trial.rng.i32(-20..=20).into(), trial.rng.i32(1..=12).into());
        return (value.clone().into(), value);
    }
    let (a, a_value) = expression(trial, depth - 1);
    let (b, b_value) = expression(trial, 0);
    let (result, value) = match trial.rng.u8(..6) {
        0 => (a.apply(&mut trial.solver, Add, &b), a_value + b_value),
        1 => (a.apply(&mut trial.solver, Subtract, &b), a_value - b_value),
        2 => (a.apply(&mut trial.solver, Multiply, &b), a_value * b_value),
        3 if !b_value.is_zero() => (a.apply(&mut trial.solver, Divide, &b), a_value / b_value),
        4 => {
            let (condition, truth) = trial.condition();
            (Real::choose(&mut trial.solver, condition, &a, &b), if truth { a_value } else { b_value })
        }
        _ => (a.negate(&mut trial.solver), -a_value),
    };
    (result.unwrap(), value)
}

#[test]
fn unknown_integers_mix_exactly_with_rationals() {
    let open = Trial::run(2000, |trial| {
        let depth = trial.rng.u32(..=3);
        let (a, value) = expression(trial, depth);
        let near = &value + BigRational::new(trial.rng.i8(-1..=1).into(), 7.into());
        for (b, b_value) in [(near.clone().into(), near), expression(trial, 1)] {
            let relation = trial.pick(&RELATIONS);
            let terms =
                [a.compare(&mut trial.solver, relation, &b), b.compare(&mut trial.solver, relation.swapped(), &a)];
            for term in terms {
                let expected = relation.accepts(Some(value.cmp(&b_value)));
                trial.claims.push((term.unwrap(), expected, format!("{a:?} {relation:?} {b:?}")));
            }
        }
        let whole = a.truncate(&mut trial.solver).unwrap();
        let same = whole.compare(&mut trial.solver, Relation::EQ, &value.trunc().to_integer().into()).unwrap();
        trial.claims.push((same, true, format!("the integer part of {a:?}")));
    });
    assert!(open > 2000, "only {open} comparisons reached the solver");
}
