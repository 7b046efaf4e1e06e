//! Boolean terms. Constants never reach the solver, which keeps concrete visits fast.

use retrocheck_solver::{Solver, Term};

pub(super) fn constant(truth: bool) -> Term {
    if truth { Term::TRUE } else { Term::FALSE }
}

/// The condition's value, if the path so far fixes it.
#[inline]
pub(super) fn known(solver: &Solver, condition: Term) -> Option<bool> {
    if condition == Term::TRUE || condition == Term::FALSE {
        return Some(condition == Term::TRUE);
    }
    solver.value(condition).map(|bit| bit != 0)
}

#[inline]
pub(super) fn not(solver: &mut Solver, condition: Term) -> Term {
    match known(solver, condition) {
        Some(truth) => constant(!truth),
        None => solver.not(condition),
    }
}

#[inline]
pub(super) fn and(solver: &mut Solver, a: Term, b: Term) -> Term {
    match (known(solver, a), known(solver, b)) {
        (Some(a), Some(b)) => constant(a && b),
        (Some(false), _) | (_, Some(false)) => Term::FALSE,
        (Some(true), _) => b,
        (_, Some(true)) => a,
        _ => solver.and(a, b),
    }
}

#[inline]
pub(super) fn or(solver: &mut Solver, a: Term, b: Term) -> Term {
    match (known(solver, a), known(solver, b)) {
        (Some(a), Some(b)) => constant(a || b),
        (Some(true), _) | (_, Some(true)) => Term::TRUE,
        (Some(false), _) => b,
        (_, Some(false)) => a,
        _ => solver.or(a, b),
    }
}

pub(super) fn and_not(solver: &mut Solver, a: Term, b: Term) -> Term {
    let not_b = not(solver, b);
    and(solver, a, not_b)
}

pub(super) fn choose(solver: &mut Solver, condition: Term, then: Term, otherwise: Term) -> Term {
    let (then, otherwise) = (and(solver, condition, then), and_not(solver, otherwise, condition));
    or(solver, then, otherwise)
}
