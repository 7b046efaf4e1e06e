//! Finds a minimal set of decisions that make a visit fail, much like an unsatisfiable core.
//!
//! A trial replays the run along its path, but adds only chosen decisions to the path condition. If the visit still
//! fails for certain, those are enough. Dropping constraints is sound, so that is a proof.

use std::time::{Duration, Instant};

use retrocheck_monitor::Verdict;
use retrocheck_replay::State;
use retrocheck_solver::Solver;
use retrocheck_traces::Trace;
use rustc_hash::{FxHashMap, FxHashSet};

use super::detail::Decision;
use super::explainer::{Explainer, FailedVisit};
use super::inspector::InspectionTask;
use crate::call_stack::{CallStack, Moment};

/// After this long, no trial is begun.
const TIME_LIMIT: Duration = Duration::from_secs(8);
/// A larger core would explain little, so the search gives up.
const MAX_DECISIONS: usize = 12;
/// How many decisions before the visit are considered, and how many after it.
const MAX_CANDIDATES: usize = 1 << 16;

pub(super) struct CoreTrial {
    assertion: usize,
    /// The visit that must fail. `None` if it is enough that any does.
    visit: Option<u64>,
    /// The steps whose decisions are added to the path condition.
    heeded: FxHashSet<Moment>,
    /// Whether this is the first trial, which goes on past the visit to list the steps that decide something.
    finds_candidates: bool,
    progress: TrialProgress,
}

#[derive(Default)]
struct TrialProgress {
    has_visited: bool,
    /// The heeded steps that are not over yet.
    left: FxHashSet<Moment>,
    /// The step whose code is running.
    running: Option<DecidingStep>,
    /// [`State::open_decisions`] at the previous location. A change means that the running step decided something.
    open_decisions: u64,
    /// The steps that decided on values which the path had not settled, in order.
    candidates: Vec<DecidingStep>,
    /// The index of each candidate whose call has not come to its next location yet.
    unfinished: FxHashMap<Moment, usize>,
    /// How many of the candidates come before the visit.
    before_visit: usize,
}

#[derive(Clone, Copy)]
struct DecidingStep {
    moment: Moment,
    location: usize,
    round: Option<u64>,
    /// The location that it led to.
    next: Option<usize>,
}

impl CoreTrial {
    pub fn restart(&mut self) {
        self.progress = TrialProgress { left: self.heeded.clone(), ..TrialProgress::default() };
    }

    pub fn begin_stream(&mut self, state: &mut State<'_>) {
        (self.progress.running, self.progress.open_decisions, state.heeds_decisions) = (None, 0, false);
    }

    pub fn wants(&mut self, assertion: usize, visit: u64) -> bool {
        let is_wanted = assertion == self.assertion && self.visit.is_none_or(|wanted| wanted == visit);
        if is_wanted && !std::mem::replace(&mut self.progress.has_visited, true) {
            self.progress.before_visit = self.progress.candidates.len();
        }
        is_wanted
    }

    /// Whether the rest of the run cannot change the trial's result.
    pub fn is_over(&self) -> bool {
        let TrialProgress { has_visited, left, candidates, before_visit, .. } = &self.progress;
        let has_all =
            if self.finds_candidates { candidates.len() - before_visit >= MAX_CANDIDATES } else { left.is_empty() };
        *has_visited && self.visit.is_some() && has_all
    }

    /// Called at each location, once the stack has advanced. `has_moved_on` is false at the start of a call.
    pub fn pass(&mut self, stack: &CallStack, has_moved_on: bool, state: &mut State<'_>) {
        let progress = &mut self.progress;
        let has_decided = std::mem::replace(&mut progress.open_decisions, state.open_decisions) != state.open_decisions;
        if let Some(running) = progress.running.filter(|_| has_decided && self.finds_candidates) {
            progress.unfinished.entry(running.moment).or_insert_with(|| {
                progress.candidates.push(running);
                progress.candidates.len() - 1
            });
        }
        if has_moved_on {
            let top = stack.top();
            let ended = Moment { step: top.moment.step - 1, ..top.moment };
            progress.left.remove(&ended);
            if let Some(index) = progress.unfinished.remove(&ended) {
                progress.candidates[index].next = Some(top.location);
            }
        }
        progress.running = stack.running().map(|frame| DecidingStep {
            moment: frame.moment,
            location: frame.location,
            round: frame.rounds.last().map(|round| round.number.max(1)),
            next: None,
        });
        state.heeds_decisions = progress.running.is_some_and(|running| self.heeded.contains(&running.moment));
    }
}

impl Explainer<'_> {
    /// Empty if the values alone make the visit fail. If `failure` is not certain, the core is one under which some
    /// visit of the assertion fails. `None` if no small core was found in time.
    pub(super) fn minimal_core(
        &self,
        solver: &mut Solver,
        trace: &Trace,
        assertion: usize,
        failure: &FailedVisit,
    ) -> Option<Vec<Decision>> {
        let (deadline, visit) = (Instant::now() + TIME_LIMIT, failure.is_certain.then_some(failure.number));
        let mut attempt = |heeded: FxHashSet<Moment>, finds_candidates| {
            let trial = CoreTrial { assertion, visit, heeded, finds_candidates, progress: TrialProgress::default() };
            let (findings, inspector) = self.replay(solver, trace, InspectionTask::Try(trial.into()));
            let InspectionTask::Try(trial) = inspector.task else { unreachable!("an inspector keeps its task") };
            (findings[assertion].verdict == Verdict::Violated, trial.progress)
        };
        let (needs_none, TrialProgress { candidates, before_visit, .. }) = attempt(FxHashSet::default(), true);
        if needs_none {
            return Some(Vec::new());
        }
        let mut nearest = Vec::from_iter(before_visit.saturating_sub(MAX_CANDIDATES)..candidates.len());
        // Prefers decisions near the visit, and those before it, which a reader more readily takes as its cause.
        nearest.sort_by_key(
            |&index| if index < before_visit { before_visit - index } else { 4 * (index - before_visit) + 4 },
        );
        let mut chosen = minimal_subset(&nearest, |chosen| {
            let heeded = chosen.iter().map(|&index| candidates[index].moment).collect();
            (Instant::now() < deadline).then(|| attempt(heeded, false).0)
        })?;
        chosen.sort_unstable();
        let decision =
            |DecidingStep { location, round, next, .. }| Decision { round, ..Decision::new(&self.map, location, next) };
        Some(chosen.into_iter().map(|index| decision(candidates[index])).collect())
    }
}

/// A subset that `suffices` and has no needless member, with early candidates preferred. The empty set must not
/// suffice. Gives `None` if there is no small one, or once `suffices` does.
fn minimal_subset(mut candidates: &[usize], mut suffices: impl FnMut(&[usize]) -> Option<bool>) -> Option<Vec<usize>> {
    let mut needed = Vec::new();
    while needed.len() < MAX_DECISIONS {
        // Finds the shortest prefix of the candidates that suffices together with `needed`. Its last is then needed
        // too.
        let mut completes = |count: usize| suffices(&[&needed, &candidates[..count]].concat());
        let (mut too_few, mut enough) = (0, candidates.len().min(1));
        while !completes(enough)? {
            (enough < candidates.len()).then_some(())?;
            (too_few, enough) = (enough, candidates.len().min(enough * 4));
        }
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            if completes(middle)? { enough = middle } else { too_few = middle }
        }
        let (last, earlier) = candidates[..enough].split_last()?;
        needed.push(*last);
        candidates = earlier;
        if suffices(&needed)? {
            return Some(needed);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_needed_is_kept() {
        let all = Vec::from_iter(0..1000);
        let has = |wanted: &'static [usize]| move |set: &[usize]| Some(wanted.iter().all(|it| set.contains(it)));
        assert_eq!(minimal_subset(&all, has(&[0, 17, 999])), Some(vec![999, 17, 0]));
        assert_eq!(minimal_subset(&all, has(&[1000])), None);
        assert_eq!(minimal_subset(&all, |set| Some(set.contains(&900) || set.contains(&3))), Some(vec![3]));
        assert_eq!(minimal_subset(&all, |set| Some(set.len() > MAX_DECISIONS)), None);
    }
}
