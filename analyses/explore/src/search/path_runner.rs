//! Runs one path through a function with its assertions, and finds values with which they fail there.

use retrocheck_monitor::{Finding, PathChecker, PathVisits};
use retrocheck_program::ir::FunctionId;
use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::Worker;
use retrocheck_solver::{Answer, Comparison, Solver, Term};
use retrocheck_spec::Bound;

use crate::executor::{self, PathEnd, PathPrefix, SymbolicInput, SymbolicPath};

/// An example's numbers stay within this distance of 0 if they can.
const SMALL: u128 = 100;

pub struct PathRunner {
    checker: PathChecker,
    entry: Option<FunctionId>,
}

pub struct PathResult {
    pub path: SymbolicPath,
    pub ending: PathEnd,
    /// For each assertion, the result of its visits on this path. Empty if the path is impossible or needs a pointer.
    pub findings: Vec<Finding>,
}

impl PathRunner {
    /// `entry` names a function that takes the address of an input's first object, and calls the one to explore.
    pub fn new(build: &Build, bound: Bound, entry: &str, is_precondition: Vec<bool>) -> Result<Self, ProgramError> {
        let checker = PathChecker::new(build, bound, is_precondition)?;
        Ok(Self { entry: checker.image().function_named(entry), checker })
    }

    /// Runs the path that starts with the given prefix, and then takes the first feasible choice at each decision.
    pub fn follow(&self, worker: &mut Worker, input: &SymbolicInput, choices: PathPrefix) -> PathResult {
        let (solver, mut path) = (&mut worker.solver, SymbolicPath::new(choices));
        let (ending, findings) = match self.execute(solver, input, &mut path) {
            None => (PathEnd::Unfollowed("the function was not recorded".to_owned()), Vec::new()),
            Some((ending @ (PathEnd::Impossible | PathEnd::NeedsPointer(_)), ..)) => (ending, Vec::new()),
            Some((ending, visits, _)) => {
                visits.findings(solver).map_or((PathEnd::Impossible, Vec::new()), |it| (ending, it))
            }
        };
        PathResult { path, ending, findings }
    }

    /// A value for each free cell with which the path is taken and the assertion, if one is given, may fail.
    pub fn example(
        &self,
        worker: &mut Worker,
        input: &SymbolicInput,
        choices: PathPrefix,
        failing: Option<usize>,
    ) -> Option<Vec<u128>> {
        let solver = &mut worker.solver;
        let (_, visits, cells) = self.execute(solver, input, &mut SymbolicPath::new(choices))?;
        if let Some(assertion) = failing {
            let fails = visits.failure(assertion, solver)?;
            solver.assume(fails).ok()?;
        }
        cells.into_iter().map(|cell| fix_simplest_value(solver, cell)).collect()
    }

    /// Runs a path, and gives its end, its visits and a term for each free cell. `None` if the entry was not recorded.
    fn execute(
        &self,
        solver: &mut Solver,
        input: &SymbolicInput,
        path: &mut SymbolicPath,
    ) -> Option<(PathEnd, PathVisits<'_>, Vec<Term>)> {
        solver.reset();
        let mut observer = self.checker.observer(input.has_any_globals);
        let (ending, cells) =
            executor::execute((self.checker.image(), self.entry?), input, path, solver, &mut observer);
        path.uses_ghosts = observer.has_used_ghosts();
        path.open_preconditions = std::mem::take(&mut observer.open_preconditions);
        let visits = observer.finish(ending != PathEnd::Normal, solver);
        Some((ending, visits, cells))
    }
}

/// Picks a value that the path allows, the nearest to 0 by preference, and assumes it so that later picks agree.
fn fix_simplest_value(solver: &mut Solver, term: Term) -> Option<u128> {
    let width = solver.width(term);
    let [zero, small, negative] = [0, SMALL, SMALL.wrapping_neg()].map(|value| solver.constant(width, value));
    let preferences = [
        solver.compare(Comparison::Eq, term, zero),
        solver.compare(Comparison::Ule, term, small),
        solver.compare(Comparison::Ule, negative, term),
        solver.compare(Comparison::Ult, zero, term),
    ];
    let preference = preferences
        .into_iter()
        .find(|&preference| matches!(solver.any(&[preference]), Answer::Always | Answer::Sometimes))?;
    solver.assume(preference).ok()?;
    let (mut low, mut high) = solver.unsigned_range(term);
    // Halving finds the value nearest to 0, which for a negative one is the greatest.
    let is_negative = preference == preferences[2];
    while low < high {
        let middle = low + (high - low) / 2;
        let limit = solver.constant(width, middle);
        let nearer = match is_negative {
            true => solver.compare(Comparison::Ult, limit, term),
            false => solver.compare(Comparison::Ule, term, limit),
        };
        let can_be_nearer = matches!(solver.any(&[nearer]), Answer::Always | Answer::Sometimes);
        (low, high) = if can_be_nearer == is_negative { (middle + 1, high) } else { (low, middle) };
    }
    let constant = solver.constant(width, low);
    let equal = solver.compare(Comparison::Eq, term, constant);
    solver.assume(equal).ok().map(|()| low)
}
