//! Checks all assertions on a run together.

use retrocheck_program::{Build, ProgramError};
use retrocheck_solver::Solver;
use retrocheck_spec::Bound;
use retrocheck_traces::{RunKind, Trace};

use super::ledger::{Ledger, Sharing};
use super::limits::{Limit, UNCERTAIN_STEPS};
use super::monitor::Monitor;
use super::plan::{Assertion, Plan};
use super::story::Journal;
use super::watcher::Watcher;
use super::{Finding, Verdict};
use crate::machine::{self, Image, Outcome};
use crate::reason::Reason;

/// A build with the assertions that are bound to it. Threads share one, and each needs a stack of 512 MiB.
pub struct Checker {
    pub(super) image: Image,
    pub(super) plan: Plan,
}

/// What a replay is to give beside verdicts.
pub(super) enum Purpose<'a> {
    Verdicts,
    /// [`Finding::forced`].
    Facts,
    Story(Box<Journal<'a>>),
}

impl<'a> Purpose<'a> {
    pub fn journal(&mut self) -> Option<&mut Journal<'a>> {
        if let Self::Story(journal) = self { Some(journal) } else { None }
    }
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
        Self::with_plan(build, Plan::new(build, bound))
    }

    pub(super) fn with_plan(build: &Build, plan: Plan) -> Result<Self, ProgramError> {
        Ok(Self::with_image(Image::load(build, &plan.watches)?, plan))
    }

    pub(super) fn with_image(image: Image, mut plan: Plan) -> Self {
        plan.blind = image.blind_watches().collect();
        Self { image, plan }
    }

    /// One finding for each assertion, in order. `explain` fills in [`Finding::forced`], at some cost in time.
    pub fn check(&self, worker: &mut Worker, trace: Trace, explain: bool) -> Vec<Finding> {
        self.check_for(&mut worker.solver, &trace, &mut if explain { Purpose::Facts } else { Purpose::Verdicts })
    }

    pub(super) fn check_for<'a>(
        &'a self,
        solver: &mut Solver,
        trace: &Trace,
        purpose: &mut Purpose<'a>,
    ) -> Vec<Finding> {
        let findings = self.findings(solver, trace, purpose);
        // A path that no execution fits proves nothing, whichever assertion brought that to light.
        findings.unwrap_or_else(|reason| vec![Finding::unknown(reason); self.plan.assertions.len()])
    }

    /// A quantifier is unrolled at its visit, but only the rest of the run may say how far it has to go. Where it
    /// stopped too early, the run is replayed once more.
    fn findings<'a>(
        &'a self,
        solver: &mut Solver,
        trace: &Trace,
        purpose: &mut Purpose<'a>,
    ) -> Result<Vec<Finding>, Reason> {
        let mut reaches = vec![Some(UNCERTAIN_STEPS); self.plan.assertions.len()];
        let mut findings = vec![Finding::of(Verdict::Unknown); reaches.len()];
        let mut sharing = Sharing::new(&self.plan, trace.unrecorded_activity);
        for is_first in [true, false] {
            let (monitors, outcome) = self.replay(solver, trace, &reaches, &mut sharing, purpose)?;
            for (index, monitor) in monitors.into_iter().enumerate() {
                let Some(monitor) = monitor else { continue };
                let seen = monitor.conclude(solver)?;
                let stopped_early = is_first && matches!(seen.reason, Some(Reason::Limit(Limit::Range)));
                reaches[index] = stopped_early.then(|| monitor.sufficient_reach(solver)).flatten();
                let assertion = &self.plan.assertions[index];
                findings[index] = assertion.qualify(seen, &outcome);
                if let Some(journal) = purpose.journal() {
                    let gap = monitor.spent().map(Reason::Limit).or_else(|| assertion.doubt(&outcome));
                    journal.conclude(index, gap, &outcome, solver);
                }
            }
            if reaches.iter().all(Option::is_none) {
                break;
            }
        }
        Ok(findings)
    }

    /// Evaluates the assertions that have a reach.
    fn replay<'a>(
        &'a self,
        solver: &mut Solver,
        trace: &Trace,
        reaches: &[Option<u32>],
        sharing: &mut Sharing,
        purpose: &mut Purpose<'a>,
    ) -> Result<(Vec<Option<Monitor<'a>>>, Outcome), Reason> {
        let is_call = trace.kind == RunKind::Call;
        let (mut monitors, modals, outcome) = loop {
            solver.reset();
            purpose.journal().into_iter().for_each(Journal::restart);
            let mut watcher = Watcher::new(Ledger::new(&self.plan, sharing.clone(), is_call), reaches, purpose);
            let outcome = machine::replay(&self.image, trace.clone(), solver, &mut watcher);
            outcome.contradiction.clone().map_or(Ok(()), Err)?;
            sharing.clone_from(&watcher.context.ledger.sharing);
            if !sharing.learn(&self.plan, &outcome) {
                break (watcher.monitors, watcher.modals, outcome);
            }
        };
        for ((assertion, modal), monitor) in self.plan.assertions.iter().zip(modals).zip(&mut monitors) {
            if let (Some(modal), Some(monitor)) = (modal, monitor) {
                let has_gaps = assertion.doubt(&outcome).is_some() || (trace.unrecorded_activity && !is_call);
                monitor.add_formula(modal, has_gaps, solver);
            }
        }
        Ok((monitors, outcome))
    }
}

impl Assertion {
    /// Why there may be visits that were not seen.
    fn doubt(&self, outcome: &Outcome) -> Option<Reason> {
        let missed = || self.watches.iter().find_map(|&watch| outcome.missed(watch)).cloned();
        self.doubt.clone().map(Reason::Binding).or_else(missed)
    }

    /// Visits that were not seen may have failed, so only a violation stands beside them.
    fn qualify(&self, seen: Finding, outcome: &Outcome) -> Finding {
        if seen.verdict == Verdict::Violated { seen } else { self.doubt(outcome).map_or(seen, Finding::unknown) }
    }
}
