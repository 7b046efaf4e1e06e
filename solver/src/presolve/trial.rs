//! Searches for a model by evaluation: exhaustively where there are few values, and otherwise by guessing.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::evaluate::ModelEvaluator;
use super::univariate::UnivariateParts;
use super::{Problem, Search};
use crate::graph::Term;
use crate::operator::mask;
use crate::range::Range;

/// Trying every value may take this many steps, which is about what one call of Z3 costs.
const MAX_STEPS: u128 = 40_000;
/// This many values, those of one byte, are always worth enumerating.
pub(super) const MAX_ENUMERATED_VALUES: u128 = 256;
const MAX_ROUNDS: u32 = 24;
/// How many values an unknown gets in one round to meet the demands on it alone.
const MAX_TRIES: u32 = 64;

pub(crate) fn every_value(problem: &Problem<'_>, evaluator: &mut ModelEvaluator<'_>) -> Search {
    let allowed = MAX_ENUMERATED_VALUES.max(MAX_STEPS / problem.terms.len() as u128);
    let mut choices = Vec::new();
    let mut combinations: u128 = 1;
    for &unknown in &evaluator.unknowns {
        let range = problem.graph.range(unknown);
        combinations = combinations.saturating_mul(range.count());
        if combinations > allowed {
            return Search::Open;
        }
        choices.push((unknown, range));
    }
    if !evaluator.usable {
        return Search::Open;
    }
    let choices: Vec<(Term, Vec<u128>)> =
        choices.into_iter().map(|(unknown, range)| (unknown, range.members().collect())).collect();
    for mut combination in 0..combinations as usize {
        for (unknown, values) in &choices {
            evaluator.set(*unknown, values[combination % values.len()]);
            combination /= values.len();
        }
        if let Some(value) = evaluator.check() {
            return Search::Found(value);
        }
    }
    Search::Impossible
}

/// Values at which programs tend to change their behaviour. The sequence is the same each time.
struct Guesses {
    constants: Vec<u128>,
    drawn: u64,
}

impl Guesses {
    fn random(&mut self) -> u128 {
        self.drawn += 1;
        FxBuildHasher.hash_one(FxBuildHasher.hash_one(self.drawn)).into()
    }

    /// The first rounds put all unknowns at the same end, which is where sums take their extremes.
    fn next(&mut self, range: &Range, round: u32, tries: u32) -> u128 {
        let step = u128::from(tries);
        let kind = if round < 4 { round.into() } else { self.random() % 10 };
        let value = match kind {
            0 => range.umin.wrapping_add(step),
            1 => (range.smax as u128).wrapping_sub(step),
            2 => (range.smin as u128).wrapping_add(step),
            3 => range.umax.wrapping_sub(step),
            4 | 5 if !self.constants.is_empty() => {
                let which = self.random() as usize % self.constants.len();
                self.constants[which].wrapping_add(self.random() % 3).wrapping_sub(1)
            }
            6 => range.umin.wrapping_add(self.random() % 16),
            _ => range.umin + self.random() % (range.umax - range.umin).saturating_add(1),
        };
        value & mask(range.width)
    }
}

/// Tries likely values. It can find a model, but never shows that there is none.
pub(crate) fn likely_values(problem: &Problem<'_>, evaluator: &mut ModelEvaluator<'_>) -> Search {
    if !evaluator.usable {
        return Search::Open;
    }
    let univariate = UnivariateParts::new(problem);
    let constants = problem.terms.iter().filter_map(|&term| problem.graph.value(term)).collect();
    let mut guesses = Guesses { constants, drawn: 0 };
    for round in 0..MAX_ROUNDS {
        let all_placed = univariate.parts.iter().all(|(&unknown, part)| {
            let range = problem.graph.range(unknown);
            (0..MAX_TRIES).any(|tries| part.admits(evaluator, unknown, guesses.next(&range, round, tries)))
        });
        if all_placed && let Some(value) = evaluator.check() {
            return Search::Found(value);
        }
    }
    Search::Open
}
