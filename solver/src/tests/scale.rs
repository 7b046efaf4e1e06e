//! Large paths and questions. These count calls of Z3 rather than time.

use std::time::Duration;

use crate::{Answer, Comparison, Limits, Operator, Solver, Term};

fn patient_solver() -> Solver {
    let mut solver = Solver::new();
    solver.set_limits(Limits { query: Duration::from_secs(600), run: Duration::MAX, verdicts: Duration::MAX });
    solver
}

/// Compares two elements as a run with these values would, and assumes the outcome.
fn less(solver: &mut Solver, a: (Term, u32), b: (Term, u32)) -> bool {
    let taken = solver.compare(if a.1 < b.1 { Comparison::Slt } else { Comparison::Sge }, a.0, b.0);
    solver.assume(taken).unwrap();
    a.1 < b.1
}

#[test]
fn a_maximum_that_skips_elements_needs_no_z3() {
    let (mut solver, mut rng) = (patient_solver(), fastrand::Rng::with_seed(1));
    let mut seen = [0; 3];
    for _ in 0..10_000 {
        solver.reset();
        let elements: Vec<(Term, u32)> =
            (0..rng.usize(8..=24)).map(|_| (solver.unknown(32), rng.u32(..1000))).collect();
        let (mut best, mut at) = (elements[0], 0);
        while at < elements.len() {
            if less(&mut solver, best, elements[at]) {
                best = elements[at];
                at += 1;
            }
            at += 1;
        }
        let beaten: Vec<Term> = elements.iter().map(|other| solver.compare(Comparison::Slt, best.0, other.0)).collect();
        for pair in elements.windows(2) {
            less(&mut solver, pair[0], pair[1]);
        }
        let was_beaten = elements.iter().any(|other| best.1 < other.1);
        match solver.any(&beaten) {
            Answer::Never if !was_beaten => seen[0] += 1,
            Answer::Always if was_beaten => seen[1] += 1,
            Answer::Sometimes => seen[2] += 1,
            wrong => panic!("{wrong:?} for {elements:?}"),
        }
    }
    assert!(seen.iter().all(|&count| count > 0), "{seen:?}");
    assert_eq!(solver.z3_calls(), 0);
}

#[test]
fn a_sort_is_shown_sorted_at_any_size() {
    for count in [50, 1000, 20_000] {
        let (mut solver, mut rng) = (patient_solver(), fastrand::Rng::with_seed(2));
        let mut sorted: Vec<(Term, u32)> = Vec::new();
        for _ in 0..count {
            let element = (solver.unknown(32), rng.u32(..));
            let at = sorted.partition_point(|&other| less(&mut solver, other, element));
            sorted.insert(at, element);
        }
        let mut falls: Vec<Term> =
            sorted.windows(2).map(|pair| solver.compare(Comparison::Sgt, pair[0].0, pair[1].0)).collect();
        assert_eq!(solver.any(&falls), Answer::Never);
        falls.push(solver.compare(Comparison::Sle, sorted[7].0, sorted[9].0));
        assert_eq!(solver.any(&falls), Answer::Always);
        assert_eq!(solver.z3_calls(), 0);
    }
}

#[test]
fn a_pivot_with_many_facts_does_not_hide_the_one_that_matters() {
    let mut solver = patient_solver();
    let elements: Vec<(Term, u32)> = (0..40_000).map(|value| (solver.unknown(32), value)).collect();
    let [low, middle, high] = [elements[0], elements[1], elements[2]];
    for &other in &elements[1..] {
        less(&mut solver, if other == high { middle } else { low }, other);
    }
    for (other, neighbour) in [(low, middle), (middle, high)] {
        let falls = solver.compare(Comparison::Sgt, other.0, neighbour.0);
        assert_eq!(solver.any(&[falls]), Answer::Never);
    }
}

#[test]
fn a_very_deep_term_is_no_trouble() {
    let mut solver = patient_solver();
    let (mut hash, factor) = (solver.unknown(32), solver.constant(32, 31));
    let mut all = Term::TRUE;
    for _ in 0..250_000 {
        let byte = solver.unknown(8);
        let (wide, scaled) = (solver.zero_extend(byte, 32), solver.binary(Operator::Mul, hash, factor));
        hash = solver.binary(Operator::Add, scaled, wide);
        let differs = solver.compare(Comparison::Ne, wide, factor);
        all = solver.and(all, differs);
    }
    solver.assume(all).unwrap();
    let small = solver.compare(Comparison::Ult, hash, factor);
    assert_eq!(solver.any(&[small]), Answer::Sometimes);
    assert_eq!(solver.forced(hash), None);
}

#[test]
fn a_long_chain_of_pins_is_followed() {
    let mut solver = patient_solver();
    let (first, factor) = (solver.unknown(32), solver.constant(32, 33));
    let (mut hash, mut plain) = (first, 33u32);
    for _ in 0..100_000 {
        let scaled = solver.binary(Operator::Mul, hash, factor);
        (hash, plain) = (solver.binary(Operator::Xor, scaled, first), plain.wrapping_mul(33) ^ 33);
    }
    let pin = solver.compare(Comparison::Eq, first, factor);
    solver.assume(pin).unwrap();
    assert_eq!(solver.forced(hash), Some(plain.into()));
}

/// `x + y / 3 < x / 2`, which is never true, as no presolver can see.
fn hard(solver: &mut Solver, top: u128) -> Term {
    let [x, y] = [(); 2].map(|()| solver.unknown_between(32, 0, top));
    let [two, three] = [2, 3].map(|value| solver.constant(32, value));
    let (half, third) = (solver.binary(Operator::UDiv, x, two), solver.binary(Operator::UDiv, y, three));
    let sum = solver.binary(Operator::Add, x, third);
    solver.compare(Comparison::Ult, sum, half)
}

#[test]
fn components_of_one_shape_share_an_answer_across_runs() {
    let mut solver = patient_solver();
    for _ in 0..2 {
        solver.reset();
        let conditions: Vec<Term> = (0..50_000).map(|_| hard(&mut solver, 1000)).collect();
        assert_eq!(solver.any(&conditions), Answer::Never);
        assert_eq!(solver.z3_calls(), 1);
    }
}

#[test]
fn hard_components_of_many_shapes_share_calls_of_z3() {
    let mut solver = patient_solver();
    let mut conditions: Vec<Term> = (0..1000).map(|extra| hard(&mut solver, 1000 + extra)).collect();
    assert_eq!(solver.any(&conditions), Answer::Never);
    assert!(solver.z3_calls() < 30, "{}", solver.z3_calls());
    let last = hard(&mut solver, 5000);
    conditions.push(solver.not(last));
    assert_eq!(solver.any(&conditions), Answer::Always);
}

#[test]
fn a_count_of_choices_is_bounded_by_its_parts() {
    let mut solver = patient_solver();
    let [zero, one, letter, space] = [0, 1, 97, 32].map(|value| solver.constant(64, value));
    let (mut letters, mut others) = (zero, zero);
    for _ in 0..2000 {
        let byte = solver.unknown(8);
        let wide = solver.zero_extend(byte, 64);
        for (count, comparison, bound) in
            [(&mut letters, Comparison::Uge, letter), (&mut others, Comparison::Ugt, space)]
        {
            let counts = solver.compare(comparison, wide, bound);
            let step = solver.choose(counts, one, zero);
            *count = solver.binary(Operator::Add, *count, step);
        }
    }
    let more = solver.compare(Comparison::Sgt, letters, others);
    assert_eq!(solver.any(&[more]), Answer::Never);
    assert_eq!(solver.z3_calls(), 0);
}
