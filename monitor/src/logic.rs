//! Boolean connectives that fold constants before they reach the solver, which keeps visits with known values fast.

use retrocheck_solver::{Solver, Term};

pub fn constant(truth: bool) -> Term {
    if truth { Term::TRUE } else { Term::FALSE }
}

/// The condition's value, if the path so far fixes it.
#[inline]
pub fn known(solver: &Solver, condition: Term) -> Option<bool> {
    if condition == Term::TRUE || condition == Term::FALSE {
        return Some(condition == Term::TRUE);
    }
    solver.value(condition).map(|bit| bit != 0)
}

#[inline]
pub fn not(solver: &mut Solver, condition: Term) -> Term {
    match known(solver, condition) {
        Some(truth) => constant(!truth),
        None => solver.not(condition),
    }
}

#[inline]
pub fn and(solver: &mut Solver, a: Term, b: Term) -> Term {
    match (known(solver, a), known(solver, b)) {
        (Some(a), Some(b)) => constant(a && b),
        (Some(false), _) | (_, Some(false)) => Term::FALSE,
        (Some(true), _) => b,
        (_, Some(true)) => a,
        _ => solver.and(a, b),
    }
}

#[inline]
pub fn or(solver: &mut Solver, a: Term, b: Term) -> Term {
    match (known(solver, a), known(solver, b)) {
        (Some(a), Some(b)) => constant(a || b),
        (Some(true), _) | (_, Some(true)) => Term::TRUE,
        (Some(false), _) => b,
        (_, Some(false)) => a,
        _ => solver.or(a, b),
    }
}

pub fn and_not(solver: &mut Solver, a: Term, b: Term) -> Term {
    let not_b = not(solver, b);
    and(solver, a, not_b)
}

pub fn choose(solver: &mut Solver, condition: Term, then: Term, otherwise: Term) -> Term {
    let (then, otherwise) = (and(solver, condition, then), and_not(solver, otherwise, condition));
    or(solver, then, otherwise)
}
