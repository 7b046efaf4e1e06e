//! Each test builds terms over unknowns, pins the unknowns afterwards, and compares with plain evaluation.

mod enclosures;
mod floats;
mod integers;
mod rationals;

use fastrand::Rng;
use num_bigint::BigInt;
use retrocheck_solver::{Answer, Comparison, Solver, Term};

use super::{Integer, Layout, Relation};

const RELATIONS: [Relation; 6] = [Relation::EQ, Relation::NE, Relation::LT, Relation::LE, Relation::GT, Relation::GE];

struct Trial {
    rng: Rng,
    solver: Solver,
    /// Unknowns, and the values that they will turn out to have.
    secrets: Vec<(Term, u128)>,
    /// Conditions, what they must come to, and what to say if they do not.
    claims: Vec<(Term, bool, String)>,
}

impl Trial {
    /// Gives the number of claims that only pinning the unknowns settled.
    fn run(rounds: u64, mut build: impl FnMut(&mut Self)) -> usize {
        let mut trial = Self { rng: Rng::new(), solver: Solver::new(), secrets: Vec::new(), claims: Vec::new() };
        let mut open = 0;
        for seed in 0..rounds {
            trial.rng.seed(seed);
            trial.solver.reset();
            build(&mut trial);
            open += trial.claims.iter().filter(|(term, ..)| trial.solver.value(*term).is_none()).count();
            for (term, value) in std::mem::take(&mut trial.secrets) {
                trial.assume(Comparison::Eq, term, value);
            }
            for (term, expected, context) in std::mem::take(&mut trial.claims) {
                let expected = if expected { Answer::Always } else { Answer::Never };
                assert_eq!(trial.solver.any(&[term]), expected, "seed {seed}: {context}");
            }
        }
        open
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn assume(&mut self, comparison: Comparison, term: Term, value: u128) {
        let value = self.solver.constant(self.solver.width(term), value);
        let condition = self.solver.compare(comparison, term, value);
        self.solver.assume(condition).expect("the secret values fit the path");
    }

    fn secret(&mut self, width: u32, bits: u128) -> Term {
        let term = self.solver.unknown(width);
        self.secrets.push((term, bits));
        term
    }

    fn condition(&mut self) -> (Term, bool) {
        let truth = self.rng.bool();
        (self.secret(1, truth.into()), truth)
    }

    /// Bits that favour the edges of both signed and unsigned ranges.
    fn bits(&mut self, width: u32) -> u128 {
        let with_provenance = [0, 0, 1 << (width - 1), self.rng.u128(..), self.rng.u128(..300)];
        self.pick(&with_provenance).wrapping_add_signed(self.rng.i128(-3..=3)) & u128::MAX >> (128 - width)
    }

    /// A known integer, or an unknown one of which the path may give bounds.
    fn integer(&mut self, widths: &[u32]) -> (Integer, BigInt) {
        let layout = Layout { width: self.pick(widths), signed: self.rng.bool() };
        let bits = self.bits(layout.width);
        let known = Integer::from_bits(bits, layout);
        let value = known.known().unwrap();
        if self.rng.u8(..4) == 0 {
            return (known, value);
        }
        let term = self.secret(layout.width, bits);
        for _ in 0..self.rng.u8(..3) {
            let comparison = self.pick(&[Comparison::Sle, Comparison::Sge, Comparison::Ule, Comparison::Uge]);
            let bound = self.bits(layout.width);
            if comparison.holds(layout.width, bits, bound) {
                self.assume(comparison, term, bound);
            }
        }
        (Integer::from_term(&mut self.solver, term, layout.signed), value)
    }
}
