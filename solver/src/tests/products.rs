//! Products of unknowns, which are proved in linear arithmetic or as bits.

use std::time::Duration;

use crate::presolve::{Problem, Search};
use crate::{Comparison, Operator, Solver, Term, smt};

fn as_integers(solver: &Solver, goal: Term) -> Option<Search> {
    smt::as_integers(&Problem::new(solver.graph(), goal, true, Term::TRUE), Duration::from_secs(600))
}

#[test]
fn a_cell_of_a_grid_is_inside_it() {
    let mut solver = Solver::new();
    let [row, column, width, height] = [(); 4].map(|()| solver.unknown_between(64, 0, 1 << 30));
    let start = solver.binary(Operator::Mul, row, width);
    let (cell, size) = (solver.binary(Operator::Add, start, column), solver.binary(Operator::Mul, width, height));
    let (has_row, is_outside) =
        (solver.compare(Comparison::Ult, row, height), solver.compare(Comparison::Uge, cell, size));
    let fails = solver.and(has_row, is_outside);
    for (comparison, expected) in [(Comparison::Ult, Search::Impossible), (Comparison::Ule, Search::Found(1))] {
        let has_column = solver.compare(comparison, column, width);
        let goal = solver.and(has_column, fails);
        assert_eq!(as_integers(&solver, goal), Some(expected));
    }
}

#[test]
fn no_proof_rests_on_non_linear_arithmetic() {
    let mut solver = Solver::new();
    let (side, area) = (solver.unknown_between(16, 0, 100), solver.constant(16, 1000));
    let square = solver.binary(Operator::Mul, side, side);
    let goal = solver.compare(Comparison::Eq, square, area);
    assert_eq!(as_integers(&solver, goal), None);
    let problem = Problem::new(solver.graph(), goal, true, Term::TRUE);
    assert_eq!(smt::search(&problem, Duration::from_secs(600)), Search::Impossible);
}

#[test]
fn what_is_said_of_products_is_true() {
    for seed in 0..150 {
        let (mut solver, mut random) = (Solver::new(), fastrand::Rng::with_seed(seed));
        let factors = [(); 3].map(|()| {
            let (unknown, shift, value) = (solver.unknown_between(32, 0, 9), random.i32(-9..3), random.i32(0..=9));
            let constant = solver.constant(32, (shift as u32).into());
            (solver.binary(Operator::Add, unknown, constant), value + shift)
        });
        let mut goal = Term::TRUE;
        for _ in 0..3 {
            let [(a, left), (b, right)] = [(); 2].map(|()| factors[random.usize(..3)]);
            let (product, value) = (solver.binary(Operator::Mul, a, b), ((left * right) as u32).into());
            let value = solver.constant(32, value);
            let is_right = solver.compare(Comparison::Eq, product, value);
            goal = solver.and(goal, is_right);
        }
        assert_ne!(as_integers(&solver, goal), Some(Search::Impossible), "seed {seed}");
    }
}
