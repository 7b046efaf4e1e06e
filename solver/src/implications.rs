//! Implication between formulas of linear arithmetic, for `suggest`. It is independent of any run's terms.

use z3::ast::Bool;
use z3::{Params, SatResult};

/// Z3's resource limit. Unlike a time-out it is deterministic, and starts no timer thread before a fork.
const MAX_STEPS: u32 = 2_000_000;

pub struct Implications {
    solver: z3::Solver,
    names: Vec<Bool>,
}

impl Implications {
    /// All in SMT-LIB. `background` declares the variables, and asserts what is always true of them.
    pub fn new<'a>(background: &str, formulas: impl Iterator<Item = &'a str>) -> Self {
        let (mut script, mut names) = (background.to_owned(), Vec::new());
        for (index, formula) in formulas.enumerate() {
            script += &format!("(declare-const formula{index} Bool) (assert (= formula{index} {formula}))\n");
            names.push(Bool::new_const(format!("formula{index}")));
        }
        let (solver, mut params) = (z3::Solver::new(), Params::new());
        params.set_u32("rlimit", MAX_STEPS);
        solver.set_params(&params);
        solver.from_string(script);
        debug_assert!(solver.get_assertions().len() >= names.len(), "Z3 did not read the formulas");
        Self { solver, names }
    }

    /// Whether the formula `goal` provably follows from `premises`, all by their indexes.
    pub fn follows(&self, goal: usize, premises: impl Iterator<Item = usize>) -> bool {
        let assumed = premises.map(|premise| self.names[premise].clone()).chain([self.names[goal].not()]);
        self.solver.check_assumptions(&Vec::from_iter(assumed)) == SatResult::Unsat
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_and_reals_each_keep_their_meaning() {
        let formulas = ["(> x 0)", "(>= x 1)", "(> y 0)", "(>= y 1)", "(>= y x)"];
        let theory = Implications::new("(declare-const x Int) (declare-const y Real)", formulas.into_iter());
        let follows = |goal, premises: &[usize]| theory.follows(goal, premises.iter().copied());
        assert!(follows(1, &[0]) && follows(3, &[0, 4]));
        assert!(!follows(3, &[2]) && !follows(0, &[]));
    }
}
