//! Checks assertions along one route through a function, and finds values with which they fail there.

use retrocheck_program::ir::FunctionId;
use retrocheck_program::{Build, ProgramError};
use retrocheck_solver::{Answer, Comparison, Solver, Term};
use retrocheck_spec::Bound;
use retrocheck_spec::typed::Point;
use retrocheck_traces::StreamKind;

use super::checker::Purpose;
use super::ledger::{Ledger, Sharing};
use super::limits::UNCERTAIN_STEPS;
use super::monitor::Monitor;
use super::plan::{Action, Plan};
use super::watcher::Watcher;
use super::{Checker, Finding, Verdict, Worker, evaluate, logic};
use crate::machine::roaming::{self, Choices, Ending, Input, Route};
use crate::machine::{Image, Observer, Scene};
use crate::memory::Memory;
use crate::reason::Reason;

/// The function that is explored is called by the entry.
const OUTERMOST_DEPTH: usize = 2;
/// An example's numbers stay this near 0 if they can.
const SMALL: u128 = 100;

pub struct Explorer {
    checker: Checker,
    entry: Option<FunctionId>,
    /// For each assertion, whether it is a `requires`.
    is_precondition: Vec<bool>,
}

pub struct Journey {
    pub route: Route,
    pub ending: Ending,
    /// One for each assertion, of the visits up to the ending. Empty if the route is impossible or undecided.
    pub findings: Vec<Finding>,
}

impl Explorer {
    /// `entry` names a function that takes the address of an input's first object, and calls the one to explore.
    pub fn new(build: &Build, bound: Bound, entry: &str, is_precondition: Vec<bool>) -> Result<Self, ProgramError> {
        let plan = Plan::new(build, bound);
        let checker = Checker::with_image(Image::load_for_roaming(build, &plan.watches)?, plan);
        Ok(Self { entry: checker.image.function_named(entry), checker, is_precondition })
    }

    /// Takes the given choices, and then the first of each that is feasible.
    pub fn follow(&self, worker: &mut Worker, input: &Input, choices: Choices) -> Journey {
        let (solver, mut route) = (&mut worker.solver, Route::new(choices));
        let (ending, monitors, _) = self.travel(solver, input, &mut route);
        if matches!(ending, Ending::Impossible | Ending::Undecided(_)) {
            return Journey { route, ending, findings: Vec::new() };
        }
        let findings = monitors.iter().zip(&self.checker.plan.assertions).map(|(monitor, assertion)| {
            let seen = monitor.conclude(solver)?;
            let doubt = assertion.doubt.clone().filter(|_| matches!(seen.verdict, Verdict::Holds | Verdict::Unreached));
            Ok::<_, Reason>(doubt.map_or(seen, |doubt| Finding::unknown(Reason::Binding(doubt))))
        });
        match findings.collect() {
            Ok(findings) => Journey { route, ending, findings },
            Err(_) => Journey { route, ending: Ending::Impossible, findings: Vec::new() },
        }
    }

    /// A value for each free cell with which the route is taken and the assertion, if one is given, may fail.
    pub fn example(
        &self,
        worker: &mut Worker,
        input: &Input,
        choices: Choices,
        failing: Option<usize>,
    ) -> Option<Vec<u128>> {
        let solver = &mut worker.solver;
        let (_, monitors, cells) = self.travel(solver, input, &mut Route::new(choices));
        if let Some(assertion) = failing {
            let fails = monitors.get(assertion)?.failure(solver);
            solver.assume(fails).ok()?;
        }
        cells.into_iter().map(|cell| fix(solver, cell)).collect()
    }

    fn travel(&self, solver: &mut Solver, input: &Input, route: &mut Route) -> (Ending, Vec<Monitor<'_>>, Vec<Term>) {
        let (plan, mut purpose) = (&self.checker.plan, Purpose::Verdicts);
        let Some(entry) = self.entry else {
            return (Ending::Unfollowed("the function was not recorded".to_owned()), Vec::new(), Vec::new());
        };
        solver.reset();
        let (ledger, reaches) =
            (Ledger::new(plan, Sharing::new(plan, false), false), vec![Some(UNCERTAIN_STEPS); plan.assertions.len()]);
        let watcher = Watcher::new(ledger, &reaches, &mut purpose);
        let mut gate = Gate { explorer: self, watcher, has_assumed: false, is_valid: true };
        // So `requires is_list(p)` leaves out the inputs on which it would never end.
        gate.watcher.context.fails_circles = true;
        gate.watcher.context.ledger.has_any_ghosts = input.has_any_globals;
        let (ending, cells) = roaming::roam((&self.checker.image, entry), input, route, solver, &mut gate);
        route.uses_ghosts = gate.watcher.context.ledger.has_used_ghosts;
        let Watcher { monitors, modals, .. } = gate.watcher;
        let mut monitors = Vec::from_iter(monitors.into_iter().flatten());
        for ((modal, monitor), assertion) in modals.into_iter().zip(&mut monitors).zip(&plan.assertions) {
            if let Some(modal) = modal {
                monitor.add_formula(modal, assertion.doubt.is_some() || ending != Ending::Normal, solver);
            }
        }
        (ending, monitors, cells)
    }
}

/// Lets only valid inputs into the outermost call. This is the one place where an annotation adds to the path.
struct Gate<'a, 'j> {
    explorer: &'a Explorer,
    watcher: Watcher<'a, 'j>,
    has_assumed: bool,
    is_valid: bool,
}

impl Observer for Gate<'_, '_> {
    fn begin(&mut self, kind: StreamKind, memory: &mut Memory<'_>) {
        self.watcher.begin(kind, memory);
    }

    fn visit(&mut self, watch: usize, scene: &mut Scene<'_, '_>) {
        let is_start = !self.has_assumed && scene.depth() == OUTERMOST_DEPTH;
        let Explorer { checker: Checker { plan, .. }, is_precondition, .. } = self.explorer;
        // Each is assumed in its turn, since ghost code may follow at the same watch.
        for step in self.watcher.arrive(watch, scene) {
            let is_assumed = |assertion: usize, site: usize| {
                is_start && is_precondition[assertion] && matches!(plan.sites[site].point, Point::Entry(_))
            };
            let site = match step.action {
                _ if !self.is_valid => break,
                Action::Check { assertion, site } if is_assumed(assertion, site) => &plan.sites[site],
                _ => {
                    self.watcher.take(step, scene);
                    continue;
                }
            };
            self.has_assumed = true;
            scene.memory.demands.is_noting = true;
            let visit = evaluate::visit(site, UNCERTAIN_STEPS, scene, &mut self.watcher.context);
            scene.memory.demands.is_noting = false;
            // One that cannot be evaluated lets more inputs in, and a failure among those is not confirmed.
            if let Ok(visit) = visit {
                let holds = logic::not(scene.solver(), visit.fails);
                self.is_valid = is_feasible(scene.solver(), holds) && scene.solver().assume(holds).is_ok();
            }
        }
    }

    fn has_seen_enough(&self) -> bool {
        !self.is_valid
    }
}

fn is_feasible(solver: &mut Solver, condition: Term) -> bool {
    !matches!(solver.any(&[condition]), Answer::Never | Answer::Contradiction)
}

/// Gives a term the plainest value that the path allows, and keeps it there.
fn fix(solver: &mut Solver, term: Term) -> Option<u128> {
    let width = solver.width(term);
    let [zero, small, negative] = [0, SMALL, SMALL.wrapping_neg()].map(|value| solver.constant(width, value));
    let wishes = [
        solver.compare(Comparison::Eq, term, zero),
        solver.compare(Comparison::Ule, term, small),
        solver.compare(Comparison::Ule, negative, term),
        solver.compare(Comparison::Ult, zero, term),
    ];
    let wish = wishes.into_iter().find(|&wish| matches!(solver.any(&[wish]), Answer::Always | Answer::Sometimes))?;
    solver.assume(wish).ok()?;
    let (mut low, mut high) = solver.unsigned_range(term);
    // Halving finds the value nearest to 0, which for a negative one is the greatest.
    let is_negative = wish == wishes[2];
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
