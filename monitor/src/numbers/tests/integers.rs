use num_bigint::BigInt;
use num_integer::Integer as _;
use num_traits::{ToPrimitive, Zero};
use retrocheck_solver::{Comparison, Solver};
use retrocheck_spec::typed::Operator;
use retrocheck_spec::typed::Operator::*;

use super::{Integer, Layout, RELATIONS, Relation, Trial};
use crate::Limit;

const OPERATORS: [Operator; 10] =
    [Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight];

fn plain(operator: Operator, a: &BigInt, b: &BigInt) -> Option<BigInt> {
    let power = || b.to_u8().map(|amount| BigInt::from(2).pow(amount.into()));
    Some(match operator {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide | Remainder if b.is_zero() => return None,
        Divide => a / b,
        Remainder => a % b,
        BitAnd => a & b,
        BitOr => a | b,
        BitXor => a ^ b,
        ShiftLeft => a * power()?,
        ShiftRight => a.div_floor(&power()?),
    })
}

fn expression(trial: &mut Trial, depth: u32) -> (Integer, BigInt) {
    if depth == 0 {
        return trial.integer(&[1, 3, 8, 8, 8, 16, 16, 32, 32, 32, 64, 128]);
    }
    let (a, a_value) = expression(trial, depth - 1);
    let other_depth = trial.rng.u32(..depth);
    let (b, b_value) = expression(trial, other_depth);
    let result = match trial.rng.u8(..8) {
        0 => {
            let layout = Layout { width: trial.pick(&[8, 32, 64, 128]), signed: trial.rng.bool() };
            let modulus = BigInt::from(1) << layout.width;
            let shift = if layout.signed { &modulus / 2 } else { BigInt::ZERO };
            Some((a.wrap(&mut trial.solver, layout), (&a_value + &shift).mod_floor(&modulus) - shift))
        }
        1 => {
            let (condition, truth) = trial.condition();
            let chosen = Integer::choose(&mut trial.solver, condition, &a, &b).ok();
            chosen.zip(Some(if truth { a_value.clone() } else { b_value }))
        }
        _ => {
            let operator = trial.pick(&OPERATORS);
            let b = if operator == ShiftLeft { b.trusted_up_to(&trial.solver, 255) } else { b };
            a.apply(&mut trial.solver, operator, &b).ok().zip(plain(operator, &a_value, &b_value))
        }
    };
    result.unwrap_or((a, a_value))
}

#[test]
fn expressions_agree_with_plain_evaluation() {
    let open = Trial::run(1000, |trial| {
        let depth = trial.rng.u32(..=2);
        let (a, value) = expression(trial, depth);
        let bounds = a.bounds();
        assert!(bounds.low <= value && value <= bounds.high, "{value} is outside {a:?}");
        let near = &value + trial.rng.i8(-1..=1);
        let others = [(value.clone().into(), value.clone()), (near.clone().into(), near), expression(trial, 0)];
        for (b, b_value) in others {
            let relation = trial.pick(&RELATIONS);
            let term = a.compare(&mut trial.solver, relation, &b).unwrap();
            trial.claims.push((term, relation.accepts(Some(value.cmp(&b_value))), format!("{a:?} {relation:?} {b:?}")));
        }
    });
    assert!(open > 1000, "only {open} comparisons reached the solver");
}

#[test]
fn two_c_integers_are_compared_as_they_are() {
    for (signed, comparison) in [(true, Comparison::Slt), (false, Comparison::Ult)] {
        let mut solver = Solver::new();
        let terms = [solver.unknown(32), solver.unknown(32)];
        let [a, b] = terms.map(|term| Integer::from_term(&mut solver, term, signed));
        assert_eq!(a.compare(&mut solver, Relation::LT, &b), Ok(solver.compare(comparison, terms[0], terms[1])));
    }
}

#[test]
fn numbers_past_the_limits_are_refused() {
    let mut solver = Solver::new();
    let far = Integer::Small(1 << 100);
    assert_eq!(Integer::ONE.apply(&mut solver, ShiftLeft, &far).err(), Some(Limit::NumberSize));
    let term = solver.unknown(128);
    let unknown = Integer::from_term(&mut solver, term, true);
    let power = (0..8).try_fold(unknown.clone(), |power, _| power.apply(&mut solver, Multiply, &unknown));
    assert_eq!(power.err(), Some(Limit::Width));
}
