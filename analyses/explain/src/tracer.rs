//! Replays a run with no assertions, and shows each location that it passes to a visitor.

use retrocheck_program::{Build, ProgramError};
use retrocheck_replay::state::MAX_TERMS;
use retrocheck_replay::{Image, Observer, ReplayReport, State, StateView, replay};
use retrocheck_solver::Solver;
use retrocheck_traces::{StreamKind, Trace};

use crate::call_stack::CallStack;
use crate::source_map::SourceMap;

/// The budget of terms for a visitor that reads no values. Following the path needs no terms, and with this many most
/// small runs lose nothing.
const MAX_TERMS_WITHOUT_VALUES: usize = 1 << 14;

/// A build, loaded with every location watched.
pub struct Tracer<'a> {
    pub map: SourceMap<'a>,
    image: Image,
}

/// Collects something from one replay.
pub trait Visitor {
    /// Whether it reads variables, for which replay needs its full budget of terms.
    const NEEDS_VALUES: bool = false;
    /// Whether it asks which bytes the program has written, which replay otherwise does not track.
    const TRACKS_INITIALISATION: bool = false;

    /// The innermost call has come to a location. `previous` is where that call was before, or `None` if it is new.
    fn visit(&mut self, stack: &CallStack, previous: Option<usize>, view: &mut StateView<'_, '_>);

    /// Ends the replay early once it is true.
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
        // A visitor cannot start again, as a check does when the mode changes late.
        let float_modes = if self.image.sets_float_mode() { u8::MAX } else { 0 };
        replay(&self.image, Trace { float_modes, ..trace.clone() }, solver, &mut adapter)
    }
}

/// Makes a visitor into an observer of replay, and keeps the call stack for it.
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

    fn switch_stack(&mut self, next: usize) {
        self.stack.switch_thread(next);
    }

    fn visit(&mut self, location: usize, view: &mut StateView<'_, '_>) {
        let previous = self.stack.advance(location, view.depth());
        self.visitor.visit(&self.stack, previous, view);
    }

    fn has_seen_enough(&self) -> bool {
        self.visitor.has_seen_enough()
    }
}
