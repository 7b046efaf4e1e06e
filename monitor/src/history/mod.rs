//! What annotations remember along one stream: calls with their saved states, named conditions and ghost variables.

mod ghosts;
mod sharing;

use retrocheck_program::source::PlaceId;
use retrocheck_replay::memory::Snapshot;
use retrocheck_replay::{Activation, ObjectId, StateView};
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::{ConditionId, Function, GhostId, Point};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::sharing::HistoryVariable;
use super::limits::Limit;
use super::logic;
use super::plan::{Arrival, WatchPlan};

pub(super) use self::sharing::Sharing;

pub(super) struct History<'a> {
    pub plan: &'a WatchPlan,
    pub sharing: Sharing,
    /// Whether the run is a single recorded call, so that what came before it is unknown.
    pub lacks_past: bool,
    /// Whether global ghost variables start with unknown values, instead of running their initialisers.
    pub has_any_ghosts: bool,
    /// Whether anything but an initialiser has used a global ghost variable.
    pub has_used_ghosts: bool,
    /// Whether the run has passed an `assert` that the build left out, and that would have changed memory.
    pub has_lost_effect: bool,
    /// The active calls of the functions in [`WatchPlan::followed`], outermost first.
    calls: Vec<ActiveCall>,
    call_counts: FxHashMap<Function, u32>,
    /// The number of the call stack that is running, and the same two for each thread or coroutine that is not.
    pub stack: usize,
    parked: FxHashMap<usize, (Vec<ActiveCall>, FxHashMap<Function, u32>)>,
    /// The latest visit of each named condition. `None` before the first.
    conditions: Vec<Option<Latest>>,
    ghosts: ghosts::Ghosts,
}

struct ActiveCall {
    activation: Activation,
    function: Function,
    saved: SmallVec<[(Point, Snapshot); 2]>,
    /// The loops in progress that have reached their heads.
    loops: SmallVec<[PlaceId; 2]>,
    ghosts: Vec<(GhostId, ObjectId)>,
}

/// What is known of a named condition's latest visit.
#[derive(Clone, Copy)]
pub(super) enum Latest {
    /// Where it was true, where that is approximate, and the limit that made it so.
    Seen {
        truth: Term,
        inexact: Term,
        limit: Option<Limit>,
    },
    Unseen(Limit),
}

impl Latest {
    pub fn exactly(truth: Term) -> Self {
        Self::Seen { truth, inexact: Term::FALSE, limit: None }
    }
}

impl<'a> History<'a> {
    pub fn new(plan: &'a WatchPlan, sharing: Sharing, lacks_past: bool) -> Self {
        let (calls, call_counts, conditions, ghosts) = Default::default();
        Self {
            plan,
            sharing,
            lacks_past,
            has_any_ghosts: lacks_past,
            has_used_ghosts: false,
            has_lost_effect: false,
            calls,
            call_counts,
            stack: 0,
            parked: FxHashMap::default(),
            conditions,
            ghosts,
        }
    }

    pub fn begin_stream(&mut self) {
        (self.calls, self.call_counts, self.stack, self.parked, self.ghosts) = Default::default();
        self.conditions = vec![None; self.plan.conditions.len()];
        self.sharing.begin_stream();
    }

    pub fn switch_stack(&mut self, next: usize) {
        let (calls, counts) = (std::mem::take(&mut self.calls), std::mem::take(&mut self.call_counts));
        let left = std::mem::replace(&mut self.stack, next);
        self.parked.extend((!calls.is_empty()).then_some((left, (calls, counts))));
        (self.calls, self.call_counts) = self.parked.remove(&next).unwrap_or_default();
    }

    /// Pops the calls that ended without returning, as by `longjmp`.
    #[inline]
    pub fn catch_up(&mut self, view: &mut StateView<'_, '_>) {
        while self.calls.last().is_some_and(|call| !view.is_under_way(call.activation)) {
            self.pop(view);
        }
    }

    pub fn enter(&mut self, function: Function, view: &mut StateView<'_, '_>) {
        self.exit(view);
        *self.call_counts.entry(function).or_default() += 1;
        let (saved, loops, ghosts) = Default::default();
        self.calls.push(ActiveCall { activation: view.call(), function, saved, loops, ghosts });
    }

    pub fn exit(&mut self, view: &mut StateView<'_, '_>) {
        if self.current(view).is_some() {
            self.pop(view);
        }
    }

    fn pop(&mut self, view: &mut StateView<'_, '_>) {
        let Some(call) = self.calls.pop() else { return };
        self.call_counts.entry(call.function).and_modify(|count| *count -= 1);
        call.saved.into_iter().rev().for_each(|(_, snapshot)| view.state.memory.discard(snapshot));
        call.ghosts.into_iter().for_each(|(_, object)| view.state.memory.release(object));
    }

    fn current(&mut self, view: &StateView<'_, '_>) -> Option<&mut ActiveCall> {
        self.calls.last_mut().filter(|call| call.activation == view.call())
    }

    pub fn save(&mut self, point: Point, journal: bool, view: &mut StateView<'_, '_>) {
        self.discard(point, view);
        if let Some(call) = self.current(view) {
            call.saved.push((point, view.save(journal)));
        }
    }

    pub fn discard(&mut self, point: Point, view: &mut StateView<'_, '_>) {
        if let Some(call) = self.current(view)
            && let Some(position) = call.saved.iter().position(|&(saved, _)| saved == point)
        {
            view.state.memory.discard(call.saved.remove(position).1);
        }
    }

    /// The state at the latest visit of a point in the current call.
    #[inline]
    pub fn saved(&mut self, point: Point, view: &StateView<'_, '_>) -> Option<Snapshot> {
        self.current(view)?.saved.iter().find(|&&(saved, _)| saved == point).map(|&(_, snapshot)| snapshot)
    }

    pub fn set_arrived(&mut self, place: PlaceId, has_arrived: bool, view: &StateView<'_, '_>) {
        if let Some(call) = self.current(view) {
            call.loops.retain(|other| *other != place);
            call.loops.extend(has_arrived.then_some(place));
        }
    }

    pub fn is(&mut self, arrival: Arrival, view: &StateView<'_, '_>) -> bool {
        let (Arrival::First(place) | Arrival::Later(place)) = arrival;
        self.current(view).is_some_and(|call| call.loops.contains(&place) == (arrival == Arrival::Later(place)))
    }

    /// Whether one of the functions is on the call stack. `Ok(None)` if that depends on callers that were not seen.
    pub fn is_inside(&self, functions: &[Function]) -> Result<Option<bool>, Limit> {
        if functions.iter().any(|function| self.call_counts.get(function).is_some_and(|&count| count > 0)) {
            return Ok(Some(true));
        }
        let is_seen = |function| {
            self.plan.followed.get(function).is_some_and(|watch| !self.plan.unrecorded_watches.contains(watch))
        };
        match functions.iter().all(is_seen) {
            true => Ok((!self.lacks_past && !self.sharing.is_in_handler).then_some(false)),
            false => Err(Limit::Unmarked),
        }
    }

    pub fn note(&mut self, condition: ConditionId, latest: Latest) {
        self.sharing.write(HistoryVariable::Condition(condition));
        self.conditions[condition.0 as usize] = Some(latest);
    }

    pub fn latest(&mut self, condition: ConditionId, solver: &mut Solver) -> Latest {
        if !self.plan.sees_all(&self.plan.conditions[condition.0 as usize]) {
            return Latest::Unseen(Limit::Unmarked);
        }
        if self.sharing.read(HistoryVariable::Condition(condition)) {
            return Latest::exactly(solver.unknown(1));
        }
        let before_any = || Latest::exactly(if self.lacks_past { solver.unknown(1) } else { logic::constant(false) });
        *self.conditions[condition.0 as usize].get_or_insert_with(before_any)
    }
}
