//! Checks all assertions on a run in one replay.

use retrocheck_program::{Build, ProgramError};
use retrocheck_solver::Solver;
use retrocheck_spec::Bound;
use retrocheck_spec::typed::Expr;
use retrocheck_traces::Trace;
use rustc_hash::FxHashMap;

use super::evaluate::Scratch;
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
                let watch = *watch_at.entry((site.unit, site.place)).or_insert_with(|| {
                    places.push((site.unit, site.place));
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
        let solver = &mut worker.solver;
        solver.reset();
        let monitors = self.assertions.iter().map(|_| Monitor::default()).collect();
        let mut watcher = Watcher { watches: &self.watches, monitors, scratch: Scratch::new(explain) };
        let outcome = machine::replay(&self.image, trace, solver, &mut watcher);
        let findings = match &outcome.contradiction {
            Some(reason) => Err(reason.clone()),
            None => (self.assertions.iter().zip(&watcher.monitors))
                .map(|(assertion, monitor)| Ok(assertion.qualify(monitor.conclude(solver)?, &outcome)))
                .collect(),
        };
        // A path that no execution fits proves nothing, whichever assertion brought that to light.
        findings.unwrap_or_else(|reason| vec![Finding::unknown(reason); self.assertions.len()])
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

struct Watcher<'a> {
    watches: &'a [Vec<Check>],
    monitors: Vec<Monitor<'a>>,
    scratch: Scratch<'a>,
}

impl Observer for Watcher<'_> {
    fn visit(&mut self, watch: usize, scene: &mut Scene<'_, '_>) {
        for check in &self.watches[watch] {
            self.monitors[check.assertion].visit(&check.condition, scene, &mut self.scratch);
        }
    }
}
