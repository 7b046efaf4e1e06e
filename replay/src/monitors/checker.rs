//! Checks all assertions on a run together.

use retrocheck_program::{Build, ProgramError};
use retrocheck_solver::Solver;
use retrocheck_spec::Bound;
use retrocheck_spec::typed::{Expr, Point};
use retrocheck_traces::Trace;
use rustc_hash::FxHashMap;

use super::evaluate::Scratch;
use super::limits::{Limit, UNCERTAIN_STEPS};
use super::monitor::Monitor;
use super::{Finding, Verdict};
use crate::machine::{self, Image, Observer, Outcome, Scene};
use crate::reason::Reason;

/// A build with the assertions that are bound to it. Threads share one.
pub struct Checker {
    image: Image,
    assertions: Vec<Assertion>,
    /// For each watch, what stands at its place.
    watches: Vec<Vec<Check>>,
}

struct Assertion {
    watches: Vec<usize>,
    doubt: Option<String>,
}

struct Check {
    assertion: usize,
    condition: Expr,
}

/// What a thread keeps from one run to the next.
pub struct Worker {
    pub(crate) solver: Solver,
}

impl Worker {
    pub fn new() -> Self {
        Self { solver: Solver::new() }
    }
}

impl Default for Worker {
    fn default() -> Self {
        Self::new()
    }
}

impl Checker {
    pub fn new(build: &Build, bound: Bound) -> Result<Self, ProgramError> {
        let (mut places, mut watch_at) = (Vec::new(), FxHashMap::default());
        let (mut assertions, mut watches) = (Vec::new(), Vec::new());
        for (index, binding) in bound.bindings.into_iter().enumerate() {
            let mut assertion = Assertion { watches: Vec::new(), doubt: binding.doubt };
            for site in binding.sites {
                let (Point::Place(place), None) = (site.point, &site.guard) else {
                    assertion.doubt = Some("replay cannot evaluate this kind of annotation".into());
                    continue;
                };
                let watch = *watch_at.entry((site.unit, place)).or_insert_with(|| {
                    places.push((site.unit, place));
                    watches.push(Vec::new());
                    places.len() - 1
                });
                watches[watch].push(Check { assertion: index, condition: site.condition });
                assertion.watches.push(watch);
            }
            assertions.push(assertion);
        }
        Ok(Self { image: Image::load(build, &places)?, assertions, watches })
    }

    /// One finding for each assertion, in order. `explain` fills in [`Finding::forced`], at some cost in time.
    pub fn check(&self, worker: &mut Worker, trace: Trace, explain: bool) -> Vec<Finding> {
        // A path that no execution fits proves nothing, whichever assertion brought that to light.
        self.findings(&mut worker.solver, trace, explain)
            .unwrap_or_else(|reason| vec![Finding::unknown(reason); self.assertions.len()])
    }

    /// A quantifier is unrolled at its visit, but only the rest of the run may say how far it has to go. Where it
    /// stopped too early, the run is replayed once more.
    fn findings(&self, solver: &mut Solver, trace: Trace, explain: bool) -> Result<Vec<Finding>, Reason> {
        let mut monitors: Vec<_> = self.assertions.iter().map(|_| Some(Monitor::new(UNCERTAIN_STEPS))).collect();
        let outcome = self.replay(solver, trace.clone(), &mut monitors, explain)?;
        let mut findings = Vec::new();
        for (assertion, slot) in self.assertions.iter().zip(&mut monitors) {
            let Some(monitor) = slot.take() else { continue };
            let seen = monitor.conclude(solver)?;
            if matches!(seen.reason, Some(Reason::Limit(Limit::Range))) {
                *slot = monitor.sufficient_reach(solver).map(Monitor::new);
            }
            findings.push(assertion.qualify(seen, &outcome));
        }
        if monitors.iter().any(Option::is_some) {
            let outcome = self.replay(solver, trace, &mut monitors, explain)?;
            for ((assertion, monitor), finding) in self.assertions.iter().zip(&monitors).zip(&mut findings) {
                if let Some(monitor) = monitor {
                    *finding = assertion.qualify(monitor.conclude(solver)?, &outcome);
                }
            }
        }
        Ok(findings)
    }

    /// Evaluates the assertions that have a monitor.
    fn replay<'a>(
        &'a self,
        solver: &mut Solver,
        trace: Trace,
        monitors: &mut [Option<Monitor<'a>>],
        explain: bool,
    ) -> Result<Outcome, Reason> {
        solver.reset();
        let mut watcher = Watcher { watches: &self.watches, monitors, scratch: Scratch::new(explain) };
        let outcome = machine::replay(&self.image, trace, solver, &mut watcher);
        outcome.contradiction.clone().map_or(Ok(outcome), Err)
    }
}

impl Assertion {
    /// Visits that were not seen may have failed, so only a violation stands beside them.
    fn qualify(&self, seen: Finding, outcome: &Outcome) -> Finding {
        if seen.verdict == Verdict::Violated {
            return seen;
        }
        let missed = || self.watches.iter().find_map(|&watch| outcome.missed(watch)).cloned();
        self.doubt.clone().map(Reason::Binding).or_else(missed).map_or(seen, Finding::unknown)
    }
}

struct Watcher<'a, 'run> {
    watches: &'a [Vec<Check>],
    monitors: &'run mut [Option<Monitor<'a>>],
    scratch: Scratch<'a>,
}

impl Observer for Watcher<'_, '_> {
    fn visit(&mut self, watch: usize, scene: &mut Scene<'_, '_>) {
        for check in &self.watches[watch] {
            if let Some(monitor) = &mut self.monitors[check.assertion] {
                monitor.visit(&check.condition, scene, &mut self.scratch);
            }
        }
    }
}
