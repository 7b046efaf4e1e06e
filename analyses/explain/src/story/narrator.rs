//! Replays a run with every spot watched and no assertion.

use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::state::MAX_TERMS;
use retrocheck_replay::{Image, Observer, ReplayReport, State, StateView, replay};
use retrocheck_solver::Solver;
use retrocheck_traces::{StreamKind, Trace};

use super::atlas::Atlas;
use super::tracker::Tracker;

/// Enough for the path, which needs no terms, and for most small runs to lose nothing.
const TERMS_FOR_THE_PATH: usize = 1 << 14;

pub struct Narrator<'a> {
    pub atlas: Atlas<'a>,
    image: Image,
}

pub(super) trait Listener {
    const NEEDS_VALUES: bool = false;
    const ASKS_WHAT_IS_WRITTEN: bool = false;

    /// The tracker's innermost call has come to a spot, from `previous` unless the call is new.
    fn hear(&mut self, tracker: &Tracker, previous: Option<usize>, view: &mut StateView<'_, '_>);

    fn has_heard_enough(&self) -> bool {
        false
    }
}

impl<'a> Narrator<'a> {
    pub fn new(build: &'a Build) -> Result<Self, ProgramError> {
        let atlas = Atlas::new(build);
        Ok(Self { image: Image::load(build, &Vec::from_iter(atlas.watches()))?, atlas })
    }

    pub(super) fn tell(&self, solver: &mut Solver, trace: &Trace, listener: &mut impl Listener) -> ReplayReport {
        solver.reset();
        let mut audience = Audience { tracker: Tracker::new(&self.atlas), listener };
        replay(&self.image, trace.clone(), solver, &mut audience)
    }
}

struct Audience<'a, L> {
    tracker: Tracker<'a>,
    listener: &'a mut L,
}

impl<L: Listener> Observer for Audience<'_, L> {
    fn begin(&mut self, _: StreamKind, state: &mut State<'_>) {
        self.tracker.begin_stream();
        state.max_terms = if L::NEEDS_VALUES { MAX_TERMS } else { TERMS_FOR_THE_PATH };
        if L::ASKS_WHAT_IS_WRITTEN {
            state.memory.track_initialisation();
        }
    }

    fn visit(&mut self, spot: usize, view: &mut StateView<'_, '_>) {
        let previous = self.tracker.advance(spot, view.depth());
        self.listener.hear(&self.tracker, previous, view);
    }

    fn has_seen_enough(&self) -> bool {
        self.listener.has_heard_enough()
    }
}
