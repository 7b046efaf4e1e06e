//! Checks all assertions on a run together.

use std::time::Duration;

use retrocheck_program::{Build, ProgramError, UnitId, Watch};
use retrocheck_replay::memory::Journal;
use retrocheck_replay::{Image, ReplayReport, Worker, replay};
use retrocheck_solver::Solver;
use retrocheck_spec::Bound;
use retrocheck_traces::{RunKind, Trace};
use rustc_hash::FxHashMap;

use super::history::{History, Sharing};
use super::inspect::Inspector;
use super::limits::{Limit, MAX_FIRST_UNROLL};
use super::monitor::Monitor;
use super::plan::{WatchPlan, WatchedAssertion};
use super::watcher::Watcher;
use super::{Finding, Verdict, shortcuts, time_shares};
use crate::Reason;

/// A build with the assertions that are bound to it. Threads may share one, and each needs a stack of 512 MiB.
pub struct Checker {
    pub(super) image: Image,
    pub(super) plan: WatchPlan,
}

/// What a replay must produce besides verdicts.
enum Purpose<'a, 'i> {
    Verdicts,
    /// The values at a violation, for [`Finding::forced`].
    Facts,
    /// The values that leave a verdict open, for [`Finding::open`].
    Causes(Journal),
    Inspection(&'i mut (dyn Inspector<'a> + 'a)),
}

impl<'a> Purpose<'a, '_> {
    fn inspector(&mut self) -> Option<&mut (dyn Inspector<'a> + 'a)> {
        if let Self::Inspection(inspector) = self { Some(*inspector) } else { None }
    }

    fn journal(&self) -> Option<&Journal> {
        if let Self::Causes(journal) = self { Some(journal) } else { None }
    }
}

impl Checker {
    pub fn new(build: &Build, bound: Bound) -> Result<Self, ProgramError> {
        Ok(Self::watching(build, bound, [])?.0)
    }

    /// Like [`Self::new`], but also watches `places` for an [`Inspector`], and returns the watch number of each.
    pub fn watching(
        build: &Build,
        bound: Bound,
        places: impl IntoIterator<Item = (UnitId, Watch)>,
    ) -> Result<(Self, Vec<usize>), ProgramError> {
        let mut plan = WatchPlan::new(build, bound);
        let planned: FxHashMap<_, usize> = plan.watches.iter().copied().zip(0..).collect();
        let numbers = Vec::from_iter(places.into_iter().map(|place| {
            planned.get(&place).copied().unwrap_or_else(|| {
                plan.watches.push(place);
                plan.watches.len() - 1
            })
        }));
        Ok((Self::with_image(Image::load(build, &plan.watches)?, plan), numbers))
    }

    pub fn assertion_count(&self) -> usize {
        self.plan.assertions.len()
    }

    pub(super) fn with_image(image: Image, mut plan: WatchPlan) -> Self {
        plan.unrecorded_watches = image.blind_watches().collect();
        let shortcuts = shortcuts::of(&plan, &image.program);
        Self { image: image.with_shortcuts(shortcuts), plan }
    }

    /// One finding for each assertion, in order. `wants_facts` fills in [`Finding::forced`], at some cost in time.
    pub fn check(&self, worker: &mut Worker, trace: Trace, wants_facts: bool) -> Vec<Finding> {
        self.check_for(&mut worker.solver, &trace, &mut if wants_facts { Purpose::Facts } else { Purpose::Verdicts })
    }

    /// Like [`Self::check`], but fills in [`Finding::open`], which makes replay slower.
    pub fn check_with_causes(&self, worker: &mut Worker, trace: Trace) -> Vec<Finding> {
        self.check_for(&mut worker.solver, &trace, &mut Purpose::Causes(Journal::new(trace.kind)))
    }

    /// Like [`Self::check`], but reports each visit to `inspector`.
    pub fn inspect<'a>(
        &'a self,
        solver: &mut Solver,
        trace: &Trace,
        inspector: &mut (dyn Inspector<'a> + 'a),
    ) -> Vec<Finding> {
        self.check_for(solver, trace, &mut Purpose::Inspection(inspector))
    }

    fn check_for<'a>(&'a self, solver: &mut Solver, trace: &Trace, purpose: &mut Purpose<'a, '_>) -> Vec<Finding> {
        let findings = self.findings(solver, trace, purpose);
        // An unsatisfiable path condition proves nothing, so all assertions are unknown, whichever one revealed it.
        findings.unwrap_or_else(|reason| vec![Finding::unknown(reason); self.plan.assertions.len()])
    }

    /// A quantifier is unrolled at its visit, but only later decisions may bound its range. If the first unrolling
    /// bound was too small and the complete path condition gives a larger one that suffices, replays once more.
    fn findings<'a>(
        &'a self,
        solver: &mut Solver,
        trace: &Trace,
        purpose: &mut Purpose<'a, '_>,
    ) -> Result<Vec<Finding>, Reason> {
        let mut unroll_bounds = vec![Some(MAX_FIRST_UNROLL); self.plan.assertions.len()];
        let mut findings = vec![Finding::of(Verdict::Unknown); unroll_bounds.len()];
        let mut sharing = Sharing::new(&self.plan, trace.unrecorded_activity);
        for is_first in [true, false] {
            let (monitors, report) = self.replay(solver, trace, &unroll_bounds, &mut sharing, purpose)?;
            let watched = Vec::from_iter((0..monitors.len()).filter(|&index| monitors[index].is_some()));
            time_shares::divide(solver.limits(), watched, |index, share| {
                let Some(monitor) = &monitors[index] else { return Ok(Duration::ZERO) };
                solver.allow(share);
                let seen = monitor.conclude(solver)?;
                let stopped_early = is_first && matches!(seen.reason, Some(Reason::Limit(Limit::Range)));
                unroll_bounds[index] = stopped_early.then(|| monitor.sufficient_unroll_bound(solver)).flatten();
                findings[index] = self.plan.assertions[index].qualify(seen, &report);
                Ok(solver.time_spent())
            })?;
            // No verdict rests on what follows.
            solver.allow(solver.limits().run);
            for (index, monitor) in monitors.into_iter().enumerate() {
                let (Some(monitor), assertion) = (monitor, &self.plan.assertions[index]) else { continue };
                if let (Some(journal), Verdict::Possible) = (purpose.journal(), findings[index].verdict) {
                    findings[index].open = monitor.open_values(solver, journal);
                }
                if let Some(inspector) = purpose.inspector() {
                    let gap = monitor.exceeded_limit().map(Reason::Limit).or_else(|| assertion.why_incomplete(&report));
                    inspector.conclude(index, gap, &report, solver);
                }
            }
            if unroll_bounds.iter().all(Option::is_none) {
                break;
            }
        }
        Ok(findings)
    }

    /// Replays the run with a monitor for each assertion whose unrolling bound is `Some`. Starts again whenever ghost
    /// variables or named conditions turn out to be shared between streams, or the floating-point mode to change.
    fn replay<'a>(
        &'a self,
        solver: &mut Solver,
        trace: &Trace,
        unroll_bounds: &[Option<u32>],
        sharing: &mut Sharing,
        purpose: &mut Purpose<'a, '_>,
    ) -> Result<(Vec<Option<Monitor<'a>>>, ReplayReport), Reason> {
        let (is_call, mut trace) = (trace.kind == RunKind::Call, trace.clone());
        let (mut monitors, modals, report) = loop {
            solver.reset();
            purpose.inspector().into_iter().for_each(Inspector::restart);
            let (history, wants_facts) =
                (History::new(&self.plan, sharing.clone(), is_call), !matches!(purpose, Purpose::Verdicts));
            let journal = purpose.journal().cloned();
            let mut watcher = Watcher::new(history, unroll_bounds, wants_facts, purpose.inspector());
            watcher.journal = journal;
            let report = replay(&self.image, trace.clone(), solver, &mut watcher);
            if report.foretell(&mut trace) {
                continue;
            }
            report.contradiction.clone().map_or(Ok(()), |it| Err(Reason::Replay(it)))?;
            sharing.clone_from(&watcher.context.history.sharing);
            if !sharing.learn(&self.plan, &report) {
                break (watcher.monitors, watcher.modals, report);
            }
        };
        for ((assertion, modal), monitor) in self.plan.assertions.iter().zip(modals).zip(&mut monitors) {
            if let (Some(modal), Some(monitor)) = (modal, monitor) {
                let has_gaps = assertion.why_incomplete(&report).is_some() || (trace.unrecorded_activity && !is_call);
                monitor.add_formula(modal, has_gaps, solver);
            }
        }
        Ok((monitors, report))
    }
}

impl WatchedAssertion {
    /// Why the assertion may have had visits that replay did not see.
    fn why_incomplete(&self, report: &ReplayReport) -> Option<Reason> {
        let missed = || self.watches.iter().find_map(|&watch| report.missed(watch)).cloned().map(Reason::Replay);
        self.unresolved.clone().map(Reason::Binding).or_else(missed)
    }

    /// Turns any verdict but `violated` into `unknown` if visits may have been missed, since those may have failed.
    fn qualify(&self, seen: Finding, report: &ReplayReport) -> Finding {
        // After a gap, it may have been compared with a state that a lost visit would have replaced.
        let may_lack_past = report.has_gaps && self.watches.len() > 1;
        if seen.verdict == Verdict::Violated && !may_lack_past {
            seen
        } else {
            self.why_incomplete(report).map_or(seen, Finding::unknown)
        }
    }
}
