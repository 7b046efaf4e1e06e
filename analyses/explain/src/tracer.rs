//! Replays a run with every spot watched and no assertion.

use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::state::MAX_TERMS;
use retrocheck_replay::{Image, Observer, ReplayReport, State, StateView, replay};
use retrocheck_solver::Solver;
use retrocheck_traces::{StreamKind, Trace};

use crate::call_stack::CallStack;
use crate::source_map::SourceMap;

/// Enough for the path, which needs no terms, and for most small runs to lose nothing.
const MAX_TERMS_WITHOUT_VALUES: usize = 1 << 14;

pub struct Tracer<'a> {
    pub map: SourceMap<'a>,
    image: Image,
}

pub trait Visitor {
    const NEEDS_VALUES: bool = false;
    const TRACKS_INITIALISATION: bool = false;

    /// The tracker's innermost call has come to a spot, from `previous` unless the call is new.
    fn visit(&mut self, stack: &CallStack, previous: Option<usize>, view: &mut StateView<'_, '_>);

    fn has_seen_enough(&self) -> bool {
        false
    }
}

impl<'a> Tracer<'a> {
    pub fn new(build: &'a Build) -> Result<Self, ProgramError> {
        let map = SourceMap::new(build);
        Ok(Self { image: Image::load(build, &Vec::from_iter(map.watches()))?, map })
    }

    pub fn replay(&self, solver: &mut Solver, trace: &Trace, visitor: &mut impl Visitor) -> ReplayReport {
        solver.reset();
        let mut adapter = VisitorAdapter { stack: CallStack::new(&self.map), visitor };
        replay(&self.image, trace.clone(), solver, &mut adapter)
    }
}

struct VisitorAdapter<'a, V> {
    stack: CallStack<'a>,
    visitor: &'a mut V,
}

impl<V: Visitor> Observer for VisitorAdapter<'_, V> {
    fn begin(&mut self, _: StreamKind, state: &mut State<'_>) {
        self.stack.begin_stream();
        state.max_terms = if V::NEEDS_VALUES { MAX_TERMS } else { MAX_TERMS_WITHOUT_VALUES };
        if V::TRACKS_INITIALISATION {
            state.memory.track_initialisation();
        }
    }

    fn visit(&mut self, location: usize, view: &mut StateView<'_, '_>) {
        let previous = self.stack.advance(location, view.depth());
        self.visitor.visit(&self.stack, previous, view);
    }

    fn has_seen_enough(&self) -> bool {
        self.visitor.has_seen_enough()
    }
}
