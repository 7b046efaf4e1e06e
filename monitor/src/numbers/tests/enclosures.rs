use num_rational::BigRational;
use retrocheck_program::source::FloatFormat::{Double, Extended, Single};
use retrocheck_solver::Term;
use retrocheck_spec::typed::Operator::{Add, Divide, Multiply, Subtract};

use super::{Relation, Trial};
use crate::numbers::{Enclosure, Real};

/// Few distinct leaves, so that many comparisons are ties or near ones.
fn number(trial: &mut Trial, depth: u32) -> Option<(Enclosure, Real)> {
    Some(match trial.rng.u32(..if depth == 0 { 2 } else { 6 }) {
        0 => {
            let bits = trial.pick(&[0.0_f64, -0.0, 0.1, 0.3, 1.0, -3.0, 0.5, 5e-324, 1e-200, f64::MAX]).to_bits();
            (Enclosure::of_bits(Double, bits)?, Real::from_bits(Double, bits.into()))
        }
        1 => {
            let numerator = trial.pick(&[0, 1, -3, 3, 1 << 53, (1 << 53) + 1, -i128::MAX]);
            let denominator = trial.pick(&[1, 1, 2, 3, 10, 1 << 60]);
            let exact = BigRational::new(numerator.into(), denominator.into());
            (Enclosure::of_ratio(numerator, denominator)?, exact.into())
        }
        2 => {
            let ((enclosure, exact), format) = (number(trial, depth - 1)?, trial.pick(&[Single, Double, Extended]));
            (enclosure.round(format)?, exact.round(format).unwrap())
        }
        _ => {
            let (a, b) = (number(trial, depth - 1)?, number(trial, depth - 1)?);
            let operator = trial.pick(&[Add, Subtract, Multiply, Divide]);
            (a.0.apply(operator, b.0)?, a.1.apply(&mut trial.solver, operator, &b.1).unwrap())
        }
    })
}

#[test]
fn enclosures_agree_with_exact_reals_wherever_they_answer() {
    let mut answers = 0;
    Trial::run(4000, |trial| {
        let (Some(a), Some(b)) = (number(trial, 2), number(trial, 1)) else { return };
        if let Some(whole) = a.0.truncate() {
            assert_eq!(a.1.truncate(&mut trial.solver).unwrap().known(), Some(whole.into()), "{a:?}");
        }
        let Some(order) = a.0.order(b.0) else { return };
        answers += 1;
        for relation in [Relation::LT, Relation::EQ] {
            let exact = a.1.compare(&mut trial.solver, relation, &b.1) == Ok(Term::TRUE);
            assert_eq!(relation.accepts(Some(order)), exact, "{a:?} {relation:?} {b:?}");
        }
    });
    assert!(answers > 2000, "only {answers} comparisons were answered");
}
