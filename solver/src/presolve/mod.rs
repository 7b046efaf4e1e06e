//! Incomplete decision procedures that are cheaper than Z3. Each may give up, and any model that one finds is checked
//! by evaluation.

pub(crate) mod bounds;
pub(crate) mod evaluate;
pub(crate) mod order;
mod problem;
pub(crate) mod sums;
pub(crate) mod trial;
mod univariate;

use self::evaluate::ModelEvaluator;
pub(crate) use self::problem::{Problem, Search};

/// Tries each presolver in turn.
pub(crate) fn search(problem: &Problem<'_>) -> Search {
    let mut evaluator = ModelEvaluator::new(problem);
    order::search(problem, &mut evaluator)
        .or(|| trial::every_value(problem, &mut evaluator))
        .or(|| trial::likely_values(problem, &mut evaluator))
        .or(|| sums::search(problem, &mut evaluator))
}
