//! Checks assertions along one path of a symbolic execution, whose inputs are symbolic and not recorded.

use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::{Image, Observer, State, StateView};
use retrocheck_solver::{Answer, Solver, Term};
use retrocheck_spec::Bound;
use retrocheck_spec::typed::Point;
use retrocheck_traces::StreamKind;

use super::history::{History, Sharing};
use super::limits::MAX_FIRST_UNROLL;
use super::monitor::Monitor;
use super::plan::{Action, WatchPlan};
use super::watcher::Watcher;
use super::{Checker, Finding, Reason, Verdict, evaluate, logic};

/// The function under test is called by an entry function, so its outermost call is the second.
const OUTERMOST_DEPTH: usize = 2;

pub struct PathChecker {
    checker: Checker,
    /// For each assertion, whether it is a `requires` of the function under test.
    is_precondition: Vec<bool>,
}

impl PathChecker {
    pub fn new(build: &Build, bound: Bound, is_precondition: Vec<bool>) -> Result<Self, ProgramError> {
        let plan = WatchPlan::new(build, bound);
        Ok(Self {
            checker: Checker::with_image(Image::load_for_exploring(build, &plan.watches)?, plan),
            is_precondition,
        })
    }

    pub fn image(&self) -> &Image {
        &self.checker.image
    }

    /// The observer of one path. With `has_any_ghosts`, ghost variables begin with unknown values.
    pub fn observer(&self, has_any_ghosts: bool) -> PathObserver<'_> {
        let plan = &self.checker.plan;
        let (history, unroll_bounds) =
            (History::new(plan, Sharing::new(plan, false), false), vec![Some(MAX_FIRST_UNROLL); plan.assertions.len()]);
        let mut watcher = Watcher::new(history, &unroll_bounds, false, None);
        // This makes `requires is_list(p)` exclude cyclic lists, on which it would never end.
        watcher.context.fails_cycles = true;
        watcher.context.history.has_any_ghosts = has_any_ghosts;
        PathObserver { checker: self, watcher, has_assumed: false, is_valid: true, open_preconditions: Vec::new() }
    }
}

/// Monitors one path, and assumes the outermost call's `requires`. Only here does an annotation constrain the path.
pub struct PathObserver<'a> {
    checker: &'a PathChecker,
    watcher: Watcher<'a, 'a>,
    has_assumed: bool,
    is_valid: bool,
    /// Those that could not be evaluated exactly, and so may have let in inputs that they forbid.
    pub open_preconditions: Vec<usize>,
}

impl Observer for PathObserver<'_> {
    fn begin(&mut self, kind: StreamKind, state: &mut State<'_>) {
        self.watcher.begin(kind, state);
    }

    fn visit(&mut self, watch: usize, view: &mut StateView<'_, '_>) {
        let is_start = !self.has_assumed && view.depth() == OUTERMOST_DEPTH;
        let PathChecker { checker: Checker { plan, .. }, is_precondition } = self.checker;
        // Each is assumed in its turn, since ghost code may follow at the same watch.
        for planned in self.watcher.arrive(watch, view) {
            let is_assumed = |assertion: usize, site: usize| {
                is_start && is_precondition[assertion] && matches!(plan.sites[site].point, Point::Entry(_))
            };
            let (assertion, site) = match planned.action {
                _ if !self.is_valid => break,
                Action::Check { assertion, site } if is_assumed(assertion, site) => (assertion, &plan.sites[site]),
                _ => {
                    self.watcher.take(planned, view);
                    continue;
                }
            };
            self.has_assumed = true;
            view.state.required.is_in_precondition = true;
            let visit = evaluate::visit(site, MAX_FIRST_UNROLL, view, &mut self.watcher.context);
            view.state.required.is_in_precondition = false;
            // A precondition that cannot be evaluated is not assumed, which admits more inputs.
            if !visit.as_ref().is_ok_and(|visit| visit.inexact == Term::FALSE) {
                self.open_preconditions.push(assertion);
            }
            if let Ok(visit) = visit {
                let holds = logic::not(view.solver(), visit.fails);
                self.is_valid = is_feasible(view.solver(), holds) && view.solver().assume(holds).is_ok();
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

impl<'a> PathObserver<'a> {
    /// Whether an annotation used a ghost variable that outlives the call.
    pub fn has_used_ghosts(&self) -> bool {
        self.watcher.context.history.has_used_ghosts
    }

    /// Ends the path. It `is_cut_short` unless the function returned or the program exited.
    pub fn finish(self, is_cut_short: bool, solver: &mut Solver) -> PathVisits<'a> {
        let (plan, Watcher { monitors, modals, .. }) = (&self.checker.checker.plan, self.watcher);
        let mut monitors = Vec::from_iter(monitors.into_iter().flatten());
        for ((modal, monitor), assertion) in modals.into_iter().zip(&mut monitors).zip(&plan.assertions) {
            if let Some(modal) = modal {
                monitor.add_formula(modal, assertion.unresolved.is_some() || is_cut_short, solver);
            }
        }
        PathVisits { plan, monitors }
    }
}

/// The visits of each assertion along a path that has ended.
pub struct PathVisits<'a> {
    plan: &'a WatchPlan,
    monitors: Vec<Monitor<'a>>,
}

impl PathVisits<'_> {
    /// One finding for each assertion. `None` if the path is infeasible.
    pub fn findings(&self, solver: &mut Solver) -> Option<Vec<Finding>> {
        let findings = self.monitors.iter().zip(&self.plan.assertions).map(|(monitor, assertion)| {
            let seen = monitor.conclude(solver).ok()?;
            let unresolved =
                assertion.unresolved.clone().filter(|_| matches!(seen.verdict, Verdict::Holds | Verdict::Unreached));
            Some(unresolved.map_or(seen, |unresolved| Finding::unknown(Reason::Binding(unresolved))))
        });
        findings.collect()
    }

    /// The condition under which some visit of an assertion fails.
    pub fn failure(&self, assertion: usize, solver: &mut Solver) -> Option<Term> {
        Some(self.monitors.get(assertion)?.failure(solver))
    }
}
