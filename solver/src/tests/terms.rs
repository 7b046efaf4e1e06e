//! Simplification and ranges.

use super::program::{COMPARISONS, OPERATORS, Program, edgy};
use super::seeds;
use crate::graph::Node;
use crate::operator::signed;
use crate::presolve::Problem;
use crate::presolve::evaluate::ModelEvaluator;
use crate::{Answer, Comparison, Operator, Solver, Term};

/// Each term has its plain value and lies in its range in the worlds that fit the path, and the constraints admit no
/// others.
fn check(program: &Program<'_>, seed: u64) {
    let (solver, graph) = (&*program.solver, program.solver.graph());
    let mut problem = Problem::new(graph, Term::TRUE, true, Term::TRUE);
    problem.terms = (1..graph.len() as u32).map(Term::from_raw).collect();
    let unknowns: Vec<_> = program.values.iter().take_while(|value| graph.node(value.term) == Node::Unknown).collect();
    problem.demands.extend(unknowns.iter().map(|unknown| (unknown.term, graph.range(unknown.term))));
    let mut evaluator = ModelEvaluator::new(&problem);
    for world in 0..unknowns[0].plain.len() {
        unknowns.iter().for_each(|unknown| evaluator.set(unknown.term, unknown.plain[world]));
        let fits = evaluator.check().is_some();
        assert_eq!(fits, program.alive.contains(&world), "seed {seed}: the path");
        for value in program.values.iter().filter(|_| fits) {
            let (plain, node) = (value.plain[world], graph.node(value.term));
            assert_eq!(evaluator.get(value.term), plain, "seed {seed}: the value of {node:?}");
            let ((umin, umax), (smin, smax)) = (solver.unsigned_range(value.term), solver.signed_range(value.term));
            let within = (umin..=umax).contains(&plain) && (smin..=smax).contains(&signed(value.width, plain));
            assert!(within, "seed {seed}: the range of {node:?}");
        }
    }
}

#[test]
fn narrow_terms_agree_with_plain_evaluation() {
    let mut solver = Solver::new();
    for seed in seeds(3000) {
        let mut program = Program::exhaustive(&mut solver, seed, &[4, 3], &[1, 2, 3, 4, 4, 6, 8]);
        program.run(20);
        check(&program, seed);
    }
}

#[test]
fn wide_terms_agree_with_plain_evaluation() {
    let mut solver = Solver::new();
    for seed in seeds(6000) {
        let mut program = Program::sampled(&mut solver, seed, &[1, 8, 9, 16, 32, 33, 64, 65, 127, 128]);
        program.run(20);
        check(&program, seed);
    }
}

/// Past 128 bits nothing folds, so this holds our arithmetic against Z3's.
#[test]
fn operations_on_constants_agree_with_z3() {
    let (mut solver, mut rng) = (Solver::new(), fastrand::Rng::with_seed(1));
    for round in 0..24 {
        let width = [3, 8, 64, 128][round % 4];
        let (a, b) = (edgy(&mut rng, width), if round < 8 { 0 } else { edgy(&mut rng, width) });
        solver.reset();
        let [x, y] = [a, b].map(|value| {
            let (padding, value) = (solver.constant(130, 1), solver.constant(width, value));
            let wide = solver.concat(padding, value);
            let zero = solver.constant(130 + width, 0);
            let hidden = solver.binary(Operator::Add, wide, zero);
            solver.extract(hidden, 0, width)
        });
        for operator in OPERATORS {
            let result = solver.binary(operator, x, y);
            assert_eq!(solver.forced(result), Some(operator.apply(width, a, b)), "{a} {operator:?} {b}, {width} bits");
        }
        for comparison in COMPARISONS {
            let result = solver.compare(comparison, x, y);
            assert_eq!(solver.forced(result), Some(comparison.holds(width, a, b).into()));
        }
    }
}

fn against(solver: &mut Solver, comparison: Comparison, term: Term, constant: i128) -> Term {
    let constant = solver.constant(solver.width(term), constant as u128);
    solver.compare(comparison, term, constant)
}

#[test]
fn bytes_of_a_value_join_into_the_same_term() {
    let mut solver = Solver::new();
    let (whole, short, page) = (solver.unknown(64), solver.unknown(16), solver.unknown(60));
    let (small, zeros) = (solver.unknown_between(64, 0, 1000), solver.constant(4, 0));
    let extended = [solver.zero_extend(short, 64), solver.sign_extend(short, 64)];
    for term in [whole, small, solver.concat(page, zeros), extended[0], extended[1]] {
        let bytes: Vec<Term> = (0..8).map(|at| solver.extract(term, at * 8, 8)).collect();
        assert_eq!(bytes.iter().copied().reduce(|low, high| solver.concat(high, low)), Some(term));
        assert_eq!(bytes.iter().copied().rev().reduce(|high, low| solver.concat(high, low)), Some(term));
    }
}

#[test]
fn round_trips_cancel() {
    let mut solver = Solver::new();
    let (flag, x) = (solver.unknown(1), solver.unknown(32));
    let [zero, one, five] = [0, 1, 5].map(|value| solver.constant(32, value));
    let number = solver.choose(flag, one, zero);
    assert_eq!(against(&mut solver, Comparison::Ne, number, 0), flag);
    let sum = solver.binary(Operator::Add, x, five);
    assert_eq!(solver.binary(Operator::Sub, sum, x), five);
    assert_eq!(solver.binary(Operator::Sub, sum, five), x);
    let wide = solver.sign_extend(x, 256);
    assert_eq!(against(&mut solver, Comparison::Slt, wide, 5), against(&mut solver, Comparison::Slt, x, 5));
}

#[test]
fn an_aligned_address_has_known_low_bits() {
    let mut solver = Solver::new();
    let (page, zeros) = (solver.unknown(60), solver.constant(4, 0));
    let [offset, seven] = [21, 7].map(|value| solver.constant(64, value));
    let base = solver.concat(page, zeros);
    let address = solver.binary(Operator::Add, base, offset);
    let misalignment = solver.binary(Operator::And, address, seven);
    assert_eq!(solver.value(misalignment), Some(5));
}

#[test]
fn bounds_pin_a_value_and_older_terms_over_it() {
    let mut solver = Solver::new();
    let (byte, one) = (solver.unknown(8), solver.constant(32, 1));
    let wide = solver.zero_extend(byte, 32);
    let next = solver.binary(Operator::Add, wide, one);
    for (comparison, term, bound) in [(Comparison::Slt, wide, 5), (Comparison::Sge, next, 5)] {
        let condition = against(&mut solver, comparison, term, bound);
        solver.assume(condition).unwrap();
    }
    assert_eq!([byte, wide, next].map(|term| solver.value(term)), [Some(4), Some(4), Some(5)]);
    assert!(solver.graph().constraints().is_empty());
}

#[test]
fn a_test_of_a_table_entry_narrows_the_index() {
    let mut solver = Solver::new();
    let classes: Vec<u64> =
        (0..=255u8).map(|byte| u64::from(byte.is_ascii_digit()) << 11 | u64::from(byte & 3)).collect();
    let (table, byte, digit) = (solver.table(16, &classes), solver.unknown(8), solver.constant(32, 1 << 11));
    let index = solver.zero_extend(byte, 64);
    let entry = solver.lookup(table, index);
    let entry = solver.zero_extend(entry, 32);
    let bit = solver.binary(Operator::And, entry, digit);
    let condition = against(&mut solver, Comparison::Ne, bit, 0);
    solver.assume(condition).unwrap();
    assert_eq!(solver.unsigned_range(byte), (48, 57));
}

#[test]
fn an_index_past_the_end_gives_any_value() {
    let mut solver = Solver::new();
    let (table, index) = (solver.table(8, &[1, 2]), solver.unknown(8));
    let entry = solver.lookup(table, index);
    let odd = against(&mut solver, Comparison::Eq, entry, 77);
    assert_eq!(solver.any(&[odd]), Answer::Sometimes);
    let inside = against(&mut solver, Comparison::Ult, index, 2);
    solver.assume(inside).unwrap();
    assert_eq!(solver.any(&[odd]), Answer::Never);
}

#[test]
fn an_opaque_result_depends_on_function_and_arguments_alone() {
    let mut solver = Solver::new();
    let (x, y) = (solver.unknown(64), solver.unknown(64));
    let result = solver.opaque(1, 64, &[x, y]);
    assert_eq!(solver.opaque(1, 64, &[x, y]), result);
    assert_eq!((solver.origin(result), solver.origin(x)), (Some((1, &[x, y][..])), None));
    assert_ne!(solver.opaque(1, 64, &[y, x]), result);
    assert_ne!(solver.opaque(2, 64, &[x, y]), result);
}
