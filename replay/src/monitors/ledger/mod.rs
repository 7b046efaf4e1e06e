//! What annotations remember along one stream: calls with their saved states, named conditions and ghost variables.

mod ghosts;
mod sharing;

use retrocheck_program::source::PlaceId;
use retrocheck_solver::{Solver, Term};
use retrocheck_spec::typed::{ConditionId, Function, GhostId, Point};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::sharing::Sharing;
use self::sharing::Variable;
use super::limits::Limit;
use super::logic;
use super::plan::{Arrival, Plan};
use crate::machine::{Activation, Scene};
use crate::memory::{Moment, ObjectId};

pub(super) struct Ledger<'a> {
    pub plan: &'a Plan,
    pub sharing: Sharing,
    /// Whether the run is one call, whose past is unknown.
    pub lacks_past: bool,
    /// Whether the ghost variables that no call owns begin with unknown values, and not their first.
    pub has_any_ghosts: bool,
    /// Whether anything but their initialisers has used one of those.
    pub has_used_ghosts: bool,
    /// Whether the run has passed an `assert` that the build left out, and that would have changed memory.
    pub has_lost_effect: bool,
    /// The calls under way of the functions that the plan follows, outermost first.
    calls: Vec<Call>,
    call_counts: FxHashMap<Function, u32>,
    /// `None` before the first visit.
    conditions: Vec<Option<Latest>>,
    ghosts: ghosts::Ghosts,
}

struct Call {
    activation: Activation,
    function: Function,
    saved: SmallVec<[(Point, Moment); 2]>,
    /// The loops under way that have reached their heads.
    loops: SmallVec<[PlaceId; 2]>,
    ghosts: Vec<(GhostId, ObjectId)>,
}

/// What is known of a named condition's latest visit.
#[derive(Clone, Copy)]
pub(super) enum Latest {
    /// Where it was true, where that rests on a limit, and the limit.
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

impl<'a> Ledger<'a> {
    pub fn new(plan: &'a Plan, sharing: Sharing, lacks_past: bool) -> Self {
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
            conditions,
            ghosts,
        }
    }

    pub fn begin_stream(&mut self) {
        (self.calls, self.call_counts, self.ghosts) = Default::default();
        self.conditions = vec![None; self.plan.conditions.len()];
        self.sharing.begin_stream();
    }

    /// Ends the calls that a jump has left since the last visit.
    #[inline]
    pub fn catch_up(&mut self, scene: &mut Scene<'_, '_>) {
        while self.calls.last().is_some_and(|call| !scene.is_under_way(call.activation)) {
            self.pop(scene);
        }
    }

    pub fn enter(&mut self, function: Function, scene: &mut Scene<'_, '_>) {
        self.exit(scene);
        *self.call_counts.entry(function).or_default() += 1;
        let (saved, loops, ghosts) = Default::default();
        self.calls.push(Call { activation: scene.call(), function, saved, loops, ghosts });
    }

    pub fn exit(&mut self, scene: &mut Scene<'_, '_>) {
        if self.current(scene).is_some() {
            self.pop(scene);
        }
    }

    fn pop(&mut self, scene: &mut Scene<'_, '_>) {
        let Some(call) = self.calls.pop() else { return };
        self.call_counts.entry(call.function).and_modify(|count| *count -= 1);
        call.saved.into_iter().rev().for_each(|(_, moment)| scene.memory.discard(moment));
        call.ghosts.into_iter().for_each(|(_, object)| scene.memory.release(object));
    }

    fn current(&mut self, scene: &Scene<'_, '_>) -> Option<&mut Call> {
        self.calls.last_mut().filter(|call| call.activation == scene.call())
    }

    pub fn save(&mut self, point: Point, journal: bool, scene: &mut Scene<'_, '_>) {
        self.discard(point, scene);
        if let Some(call) = self.current(scene) {
            call.saved.push((point, scene.save(journal)));
        }
    }

    pub fn discard(&mut self, point: Point, scene: &mut Scene<'_, '_>) {
        if let Some(call) = self.current(scene)
            && let Some(position) = call.saved.iter().position(|&(saved, _)| saved == point)
        {
            scene.memory.discard(call.saved.remove(position).1);
        }
    }

    /// The state at the latest visit of a point in the call at hand.
    #[inline]
    pub fn saved(&mut self, point: Point, scene: &Scene<'_, '_>) -> Option<Moment> {
        self.current(scene)?.saved.iter().find(|&&(saved, _)| saved == point).map(|&(_, moment)| moment)
    }

    pub fn set_arrived(&mut self, place: PlaceId, has_arrived: bool, scene: &Scene<'_, '_>) {
        if let Some(call) = self.current(scene) {
            call.loops.retain(|other| *other != place);
            call.loops.extend(has_arrived.then_some(place));
        }
    }

    pub fn is(&mut self, arrival: Arrival, scene: &Scene<'_, '_>) -> bool {
        let (Arrival::First(place) | Arrival::Later(place)) = arrival;
        self.current(scene).is_some_and(|call| call.loops.contains(&place) == (arrival == Arrival::Later(place)))
    }

    /// `Ok(None)` where the answer lies in the run's unknown past.
    pub fn is_inside(&self, functions: &[Function]) -> Result<Option<bool>, Limit> {
        if functions.iter().any(|function| self.call_counts.get(function).is_some_and(|&count| count > 0)) {
            return Ok(Some(true));
        }
        let is_seen = |function| self.plan.followed.get(function).is_some_and(|watch| !self.plan.blind.contains(watch));
        match functions.iter().all(is_seen) {
            true => Ok((!self.lacks_past && !self.sharing.is_in_handler).then_some(false)),
            false => Err(Limit::Unmarked),
        }
    }

    pub fn note(&mut self, condition: ConditionId, latest: Latest) {
        self.sharing.write(Variable::Condition(condition));
        self.conditions[condition.0 as usize] = Some(latest);
    }

    pub fn latest(&mut self, condition: ConditionId, solver: &mut Solver) -> Latest {
        if !self.plan.sees_all(&self.plan.conditions[condition.0 as usize]) {
            return Latest::Unseen(Limit::Unmarked);
        }
        if self.sharing.read(Variable::Condition(condition)) {
            return Latest::exactly(solver.unknown(1));
        }
        let before_any = || Latest::exactly(if self.lacks_past { solver.unknown(1) } else { logic::constant(false) });
        *self.conditions[condition.0 as usize].get_or_insert_with(before_any)
    }
}
