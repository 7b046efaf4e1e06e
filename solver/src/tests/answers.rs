//! `any`, `forced` and each presolver behind them, against brute force.

use std::time::Duration;

use super::program::{COMPARISONS, Program, Value, edgy};
use super::seeds;
use crate::decide::Sizes;
use crate::presolve::evaluate::ModelEvaluator;
use crate::presolve::{Problem, Search, order, sums, trial};
use crate::{Answer, Comparison, Limits, Operator, Solver, smt};

const WIDTHS: [u32; 7] = [1, 3, 4, 4, 6, 8, 16];

fn expected(program: &Program<'_>, conditions: &[Value]) -> Answer {
    let holds = |&&world: &&usize| conditions.iter().any(|condition| condition.plain[world] == 1);
    match program.alive.iter().filter(holds).count() {
        0 => Answer::Never,
        count if count == program.alive.len() => Answer::Always,
        _ => Answer::Sometimes,
    }
}

fn check_any(program: &mut Program<'_>, conditions: &[Value], seed: u64) {
    let terms: Vec<_> = conditions.iter().map(|condition| condition.term).collect();
    assert_eq!(program.solver.any(&terms), expected(program, conditions), "seed {seed}");
}

#[test]
fn any_and_forced_are_exact() {
    let mut solver = Solver::new();
    for seed in seeds(1200) {
        let unknowns: &[u32] = [&[4, 4][..], &[3, 3, 2, 1], &[8], &[4, 4, 3]][seed as usize % 4];
        let mut program = Program::exhaustive(&mut solver, seed, unknowns, &WIDTHS);
        for _ in 0..4 {
            program.run(5);
            let conditions: Vec<Value> = (0..program.rng.u8(1..4)).map(|_| program.condition()).collect();
            check_any(&mut program, &conditions, seed);
            let value = program.pick();
            let only =
                program.alive.iter().all(|&world| value.plain[world] == value.plain[0]).then_some(value.plain[0]);
            assert_eq!(program.solver.forced(value.term), only, "seed {seed}");
        }
    }
}

/// With tiny sizes, small programs take the ways that are meant for medium and huge components.
#[test]
fn answers_from_parts_of_a_component_are_never_wrong() {
    let mut solver = Solver::new();
    for seed in seeds(1000) {
        let fits_whole = seed % 2 == 0;
        solver.set_sizes(Sizes { closest: 2, close: 4, small: 6, medium: if fits_whole { 1000 } else { 10 } });
        let mut program = Program::exhaustive(&mut solver, seed, &[4, 4, 2], &WIDTHS);
        for _ in 0..4 {
            program.run(6);
            let conditions: Vec<Value> = (0..program.rng.u8(1..4)).map(|_| program.condition()).collect();
            let answer = program.solver.any(&conditions.iter().map(|condition| condition.term).collect::<Vec<_>>());
            if fits_whole || answer != Answer::Sometimes {
                assert_eq!(answer, expected(&program, &conditions), "seed {seed}");
            }
            let value = program.pick();
            if let Some(only) = program.solver.forced(value.term) {
                assert!(program.alive.iter().all(|&world| value.plain[world] == only), "seed {seed}");
            }
        }
    }
}

#[test]
fn each_reasoner_is_right_when_it_answers() {
    let mut solver = Solver::new();
    let mut answered = [0; 6];
    for seed in seeds(250) {
        let mut program =
            Program::exhaustive(&mut solver, seed, &[4, 4], &[1, 3, 4, 4, 6, 8, 64, 128][..6 + seed as usize % 3]);
        program.run(8);
        let (goal, subject) = (program.condition(), program.pick());
        for truth in [false, true] {
            let fitting = program.alive.iter().filter(|&&world| goal.plain[world] == u128::from(truth));
            let allowed: Vec<u128> = fitting.map(|&world| subject.plain[world]).collect();
            let problem = Problem::new(program.solver.graph(), goal.term, truth, subject.term);
            let cheap = [order::search, trial::every_value, trial::likely_values, sums::search]
                .map(|search| search(&problem, &mut ModelEvaluator::new(&problem)));
            let z3 =
                smt::search_each_way(&problem, Duration::from_millis(200)).map(|found| found.unwrap_or(Search::Open));
            for (reasoner, outcome) in cheap.into_iter().chain(z3).enumerate() {
                match outcome {
                    Search::Found(value) => assert!(allowed.contains(&value), "seed {seed}, reasoner {reasoner}"),
                    Search::Impossible => assert!(allowed.is_empty(), "seed {seed}, reasoner {reasoner}"),
                    Search::Open => continue,
                }
                answered[reasoner] += 1;
            }
        }
    }
    assert!(answered.iter().all(|&count| count > 0), "{answered:?}");
}

fn order_formula(program: &mut Program<'_>, comparisons: &[Comparison], depth: u32) -> Value {
    if depth > 0 && program.rng.bool() {
        let (a, b) = (order_formula(program, comparisons, depth - 1), order_formula(program, comparisons, depth - 1));
        let operator = if program.rng.bool() { Operator::And } else { Operator::Or };
        let both = program.binary(operator, &a, &b);
        return if program.rng.bool() { program.not(&both) } else { both };
    }
    let [a, mut b] = [(); 2].map(|()| program.values[program.rng.usize(..4)].clone());
    if program.rng.u8(..4) == 0 {
        let constant = edgy(&mut program.rng, 3);
        b = program.constant(3, constant);
    }
    let comparison = comparisons[program.rng.usize(..comparisons.len())];
    program.compare(comparison, &a, &b)
}

#[test]
fn order_of_one_signedness_is_decided_by_the_order_reasoner() {
    let mut solver = Solver::new();
    for seed in seeds(400) {
        let orders = if seed % 2 == 0 { &COMPARISONS[2..6] } else { &COMPARISONS[6..] };
        let comparisons = [&COMPARISONS[..2], orders].concat();
        let mut program = Program::exhaustive(&mut solver, seed, &[3; 4], &[3]);
        for _ in 0..program.rng.u8(..8) {
            let condition = order_formula(&mut program, &comparisons, 1);
            program.branch(&condition);
        }
        let goal = [order_formula(&mut program, &comparisons, 3)];
        let possible = [true, false].map(|truth| {
            let problem = Problem::new(program.solver.graph(), goal[0].term, truth, goal[0].term);
            let outcome = order::search(&problem, &mut ModelEvaluator::new(&problem));
            assert_ne!(outcome, Search::Open, "seed {seed}");
            outcome != Search::Impossible
        });
        let answer = expected(&program, &goal);
        assert_eq!(possible, [answer != Answer::Never, answer != Answer::Always], "seed {seed}");
        check_any(&mut program, &goal, seed);
    }
    assert_eq!(solver.z3_calls(), 0);
}

fn random_sum(program: &mut Program<'_>, width: u32) -> Value {
    let start = edgy(&mut program.rng, 4);
    let mut sum = program.constant(width, start);
    for _ in 0..program.rng.u8(1..4) {
        let part = if program.rng.bool() { program.condition() } else { program.pick() };
        let mut part = program.resize(&part, width);
        if program.rng.u8(..3) == 0 {
            let factor = program.rng.i128(-3..4);
            let factor = program.constant(width, factor as u128);
            part = program.binary(Operator::Mul, &part, &factor);
        }
        let operator = if program.rng.u8(..3) == 0 { Operator::Sub } else { Operator::Add };
        sum = program.binary(operator, &sum, &part);
    }
    sum
}

#[test]
fn comparisons_of_sums_are_ruled_out_only_where_they_cannot_hold() {
    let (mut solver, mut ruled_out) = (Solver::new(), 0);
    for seed in seeds(10_000) {
        let mut program = Program::exhaustive(&mut solver, seed, &[3, 3], &WIDTHS);
        program.run(2);
        let width = [4, 6, 8, 128][seed as usize % 4];
        let (a, b) = (random_sum(&mut program, width), random_sum(&mut program, width));
        let goal = program.compare(COMPARISONS[seed as usize / 4 % 10], &a, &b);
        for truth in [false, true] {
            let problem = Problem::new(program.solver.graph(), goal.term, truth, goal.term);
            if sums::search(&problem, &mut ModelEvaluator::new(&problem)) == Search::Impossible {
                assert!(program.alive.iter().all(|&world| goal.plain[world] != u128::from(truth)), "seed {seed}");
                ruled_out += 1;
            }
        }
    }
    assert!(ruled_out > 100, "{ruled_out}");
}

#[test]
fn a_component_that_cannot_hold_is_a_contradiction() {
    let mut solver = Solver::new();
    let [a, b, c, d] = [(); 4].map(|()| solver.unknown(32));
    for (small, large) in [(a, b), (b, c), (c, a)] {
        let less = solver.compare(Comparison::Slt, small, large);
        solver.assume(less).unwrap();
    }
    let question = solver.compare(Comparison::Slt, a, d);
    assert_eq!(solver.any(&[question]), Answer::Contradiction);
}

#[test]
fn widened_arithmetic_is_exact() {
    for width in [64, 128, 200] {
        let mut solver = Solver::new();
        let x = solver.unknown(32);
        let wide = solver.sign_extend(x, width);
        let [zero, one, two, seven, hundred] = [0, 1, 2, 7, 100].map(|value| solver.constant(width, value));
        let product = solver.binary(Operator::Mul, wide, hundred);
        let scaled = solver.binary(Operator::SDiv, product, seven);
        let shrinks = solver.compare(Comparison::Slt, scaled, wide);
        let negative = solver.compare(Comparison::Slt, wide, zero);
        let differ = solver.compare(Comparison::Ne, shrinks, negative);
        assert_eq!(solver.any(&[differ]), Answer::Never);
        let parity = solver.binary(Operator::SRem, product, two);
        let odd = solver.compare(Comparison::Eq, parity, one);
        assert_eq!(solver.any(&[odd]), Answer::Never);
        assert_eq!(solver.any(&[shrinks]), Answer::Sometimes);
    }
}

#[test]
fn running_out_of_time_is_undecided() {
    let mut solver = Solver::new();
    let [x, y] = [(); 2].map(|()| solver.unknown_between(128, 2, u64::MAX.into()));
    let product = solver.binary(Operator::Mul, x, y);
    let semiprime = solver.constant(128, ((1 << 61) - 1) * 18_446_744_073_709_551_557);
    let factors = solver.compare(Comparison::Eq, product, semiprime);
    solver.set_limits(Limits { query: Duration::from_millis(20), ..Limits::default() });
    assert_eq!(solver.any(&[factors]), Answer::Undecided("the solver found no answer in 0.02 s".into()));
    solver.set_limits(Limits { run: Duration::ZERO, ..Limits::default() });
    assert_eq!(solver.any(&[factors]), Answer::Undecided("the solver used up its share of this run's time".into()));
}
