//! One path through a function's decisions, and the alternatives that fork off it.
//!
//! No state is copied at a fork. Each alternative is a path prefix, which is run from the start and repeats its choices
//! without the solver.

use std::collections::BTreeSet;

use retrocheck_replay::{State, Stop, Value, mask};
use retrocheck_solver::{Answer, Comparison, Solver, Term};

use super::PossibleAlias;

/// The most forks on one path, since a loop on an unbounded number would fork for ever.
const MAX_FORKS: usize = 256;
/// The most values that are tried for a size or an index that must be concrete.
const MAX_VALUES: usize = 64;

pub type PathPrefix = Vec<PathChoice>;

/// The value that was chosen at a decision for which the solver had to be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct PathChoice {
    /// The decision's number on the path, counting those that needed no solver.
    serial: u64,
    value: u64,
    /// Whether another value was feasible.
    is_fork: bool,
}

#[derive(Default)]
pub struct SymbolicPath {
    /// The prefix that it was given, followed by its own choices.
    pub choices: PathPrefix,
    /// A prefix for each feasible choice that it did not take.
    pub alternatives: Vec<PathPrefix>,
    /// Whether a size or an index had more values than were tried.
    pub is_partial: bool,
    /// What else it does not cover, in words.
    pub gaps: BTreeSet<String>,
    /// The globals that it used and that the program can change.
    pub globals: BTreeSet<String>,
    pub possible_aliases: Vec<PossibleAlias>,
    /// Whether an annotation used a ghost variable that outlives the call.
    pub uses_ghosts: bool,
    /// Whether it assumed that an allocation succeeds.
    pub allocates: bool,
    /// Whether it took a node of the input for a block from `malloc`.
    pub frees_node: bool,
    /// Each `requires` that it could not evaluate exactly.
    pub open_preconditions: Vec<usize>,
    /// How many of `choices` have been used.
    taken: usize,
    serial: u64,
}

impl SymbolicPath {
    pub fn new(choices: PathPrefix) -> Self {
        Self { choices, ..Self::default() }
    }

    /// Chooses the truth of a condition, and assumes it. If the solver cannot tell, both count as feasible.
    pub(super) fn decide(&mut self, state: &mut State, condition: Value) -> Result<bool, Stop> {
        let sides = |solver: &mut Solver, condition| match solver.any(&[condition]) {
            Answer::Always => vec![1],
            Answer::Never => vec![0],
            Answer::Contradiction => vec![],
            Answer::Sometimes | Answer::Undecided(_) => vec![0, 1],
        };
        Ok(self.choose(state, condition, 1, sides)? != 0)
    }

    /// Chooses the least feasible value of a number, and assumes it.
    pub(super) fn pin(&mut self, state: &mut State, number: Value, width: u8) -> Result<u64, Stop> {
        if width > 64 {
            return Err(Stop::unsupported("a size of more than 64 bits"));
        }
        self.choose(state, number, width, |solver, term| {
            let (mut values, (low, high)) = (Vec::new(), solver.unsigned_range(term));
            least_values(solver, term, (low as u64, (high as u64).min(mask(width))), &mut values);
            values
        })
    }

    /// Takes the prefix's value for this decision if it has one, and else forks on the `feasible` values.
    fn choose(
        &mut self,
        state: &mut State,
        value: Value,
        width: u8,
        feasible: impl FnOnce(&mut Solver, Term) -> Vec<u64>,
    ) -> Result<u64, Stop> {
        self.serial += 1;
        let given = self.choices.get(self.taken).filter(|it| it.serial == self.serial).map(|it| it.value);
        self.taken += usize::from(given.is_some());
        let term = match state.simplify(value).as_known() {
            Some(known) => {
                return if given.is_none_or(|it| it == known) { Ok(known) } else { Err(Stop::Contradiction) };
            }
            None => state.term(value, width.into()),
        };
        let chosen = match given {
            Some(given) => given,
            None => self.fork(feasible(state.solver, term))?,
        };
        state.assume_equal(Value::of(term), chosen.into(), width.into())?;
        Ok(chosen)
    }

    /// Chooses the first of the values, and notes an alternative for each other.
    fn fork(&mut self, mut values: Vec<u64>) -> Result<u64, Stop> {
        self.is_partial |= values.len() > MAX_VALUES;
        values.truncate(MAX_VALUES);
        let (&first, others) = values.split_first().ok_or(Stop::Contradiction)?;
        let is_fork = !others.is_empty();
        if is_fork && self.choices.iter().filter(|choice| choice.is_fork).count() >= MAX_FORKS {
            return Err(Stop::unsupported(&format!("a path that forks more than {MAX_FORKS} times")));
        }
        self.choices.insert(self.taken, PathChoice { serial: self.serial, value: first, is_fork });
        for &value in others {
            let mut alternative = self.choices.clone();
            alternative[self.taken].value = value;
            self.alternatives.push(alternative);
        }
        self.taken += 1;
        Ok(first)
    }
}

/// Adds the term's values from `low` to `high` that the path may allow, in rising order. Stops once there are more than
/// [`MAX_VALUES`].
fn least_values(solver: &mut Solver, term: Term, (low, high): (u64, u64), values: &mut Vec<u64>) {
    let [from, to] = [low, high].map(|bound| solver.constant(solver.width(term), bound.into()));
    let (above, below) = (solver.compare(Comparison::Ule, from, term), solver.compare(Comparison::Ule, term, to));
    let is_within = solver.and(above, below);
    if values.len() > MAX_VALUES || matches!(solver.any(&[is_within]), Answer::Never | Answer::Contradiction) {
        return;
    }
    if low == high {
        return values.push(low);
    }
    let middle = low.midpoint(high);
    least_values(solver, term, (low, middle), values);
    least_values(solver, term, (middle + 1, high), values);
}
