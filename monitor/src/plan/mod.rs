//! What to watch in a build, and what to do at each watch.

mod builder;
pub mod points;
mod premises;

use retrocheck_program::source::{LocalId, PlaceId};
use retrocheck_program::{Build, UnitId, Watch};
use retrocheck_spec::typed::{ConditionId, Definition, Function, Point};
use retrocheck_spec::{Block, Bound, Ghost, GhostCode, Site};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::premises::MAX_PREMISES;

#[derive(Default)]
pub(super) struct WatchPlan {
    pub watches: Vec<(UnitId, Watch)>,
    /// The actions at each watch, in order.
    pub actions: Vec<Vec<WatchAction>>,
    pub assertions: Vec<WatchedAssertion>,
    pub sites: Vec<Site>,
    /// For each site, the sites of its premises, for the vacuity check.
    pub premises: Vec<Vec<Site>>,
    pub definitions: Vec<Definition>,
    pub ghosts: Vec<Ghost>,
    pub ghost_code: Vec<GhostCode>,
    /// The watches of each named condition.
    pub conditions: Vec<Watched>,
    /// The watches of all ghost code.
    pub ghost_watches: Watched,
    /// The functions whose calls the history tracks, each with the watch of its entry.
    pub followed: FxHashMap<Function, usize>,
    /// The scope of each `assigns` clause, by the point that it compares with.
    pub assigns_scopes: FxHashMap<(UnitId, Point), AssignsScope>,
    /// The watches in functions that run unrecorded.
    pub unrecorded_watches: FxHashSet<usize>,
    /// The functions that annotations call and that no unit's source defines.
    pub foreign_callees: FxHashSet<String>,
    pub asks_initialisation: bool,
}

/// The watches at which a named condition, or ghost code, is evaluated.
#[derive(Default)]
pub(super) struct Watched {
    pub watches: Vec<usize>,
    /// Whether a watch is missing, because the build has not marked its point.
    pub is_partial: bool,
}

#[derive(Default)]
pub(super) struct WatchedAssertion {
    pub watches: Vec<usize>,
    pub unresolved: Option<String>,
    /// For `with`: the formula, operands first.
    pub formula: Vec<FormulaNode>,
}

/// A node of a `with` formula. Operands are indexes into the formula's nodes.
pub(super) enum FormulaNode {
    Visits {
        if_unvisited: bool,
    },
    Not(usize),
    All(Vec<usize>),
    Any(Vec<usize>),
    /// The nodes from `first` to `operand` are inside it.
    Modal {
        is_every: bool,
        blocks: Vec<Block>,
        first: usize,
        operand: usize,
    },
}

/// The part of a call's own memory that an `assigns` clause covers.
pub(super) struct AssignsScope {
    pub locals: Vec<LocalId>,
    /// The size of the function's result, if that is a struct.
    pub result_bytes: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct WatchAction {
    pub only: Option<Arrival>,
    pub action: Action,
}

/// Restricts an action to the first, or to each later, arrival at the head of the loop that follows a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Arrival {
    First(PlaceId),
    Later(PlaceId),
}

/// A `site` is an index into [`WatchPlan::sites`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Action {
    Enter(Function),
    Exit,
    Save {
        unit: UnitId,
        point: Point,
    },
    Discard(Point),
    /// The head of a loop has been reached.
    Arrive(PlaceId),
    /// The loop is not in progress.
    Reset(PlaceId),
    Check {
        assertion: usize,
        site: usize,
    },
    Note {
        condition: ConditionId,
        site: usize,
    },
    RunGhost(usize),
    /// A visit of a name in an assertion's formula.
    Tally {
        assertion: usize,
        node: usize,
        site: usize,
    },
    Begin {
        assertion: usize,
        block: Block,
    },
    /// The current call has left the block, if it was in it.
    Leave {
        assertion: usize,
        block: Block,
    },
}

impl WatchPlan {
    pub fn new(build: &Build, bound: Bound) -> Self {
        builder::plan(build, bound)
    }

    /// Whether replay sees every visit.
    pub fn sees_all(&self, watched: &Watched) -> bool {
        !watched.is_partial && !watched.watches.iter().any(|watch| self.unrecorded_watches.contains(watch))
    }
}
