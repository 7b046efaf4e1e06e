//! Which named conditions and ghost variables several threads or handlers use.
//!
//! Their uses have an order only among threads that replay together, and there only in segments that do not overlap.
//! Any other sharing shows afterwards. The run is then replayed again, with those unknown.

use retrocheck_replay::ReplayReport;
use retrocheck_replay::memory::Segment;
use retrocheck_spec::typed::{ConditionId, GhostId};

use crate::plan::{WatchPlan, Watched};

#[derive(Clone, Copy)]
pub enum HistoryVariable {
    Condition(ConditionId),
    Ghost(GhostId),
}

#[derive(Clone, Copy, Default)]
struct StreamUsage {
    /// Whether this replay treats it as shared, and so as unknown.
    is_shared: bool,
    is_written: bool,
    /// The latest stream that used it, counted from 1.
    user: u32,
    has_other_users: bool,
    uses: Reach,
    writes: Reach,
}

/// How long the segments last that have done something.
#[derive(Clone, Copy, Default)]
struct Reach {
    latest: Segment,
    /// The last end among those before it.
    earlier_end: u64,
}

impl Reach {
    fn add(&mut self, segment: Segment) {
        if self.latest != segment {
            *self = Self { latest: segment, earlier_end: self.earlier_end.max(self.latest.end) };
        }
    }

    /// Whether any other overlaps a segment, which began after them all.
    fn overlaps(self, segment: Segment) -> bool {
        self.earlier_end > segment.start || self.latest != segment && self.latest.end > segment.start
    }
}

#[derive(Clone)]
pub(crate) struct Sharing {
    conditions: Vec<StreamUsage>,
    ghosts: Vec<StreamUsage>,
    stream: u32,
    pub segment: Segment,
    /// Whether threads have replayed together.
    has_threads: bool,
    /// Whether the current stream is that of signal handlers.
    pub is_in_handler: bool,
}

impl Sharing {
    /// `has_unrecorded_streams` says that instrumented code also ran outside the trace's streams.
    pub fn new(plan: &WatchPlan, has_unrecorded_streams: bool) -> Self {
        let usage = |is_shared| StreamUsage { is_shared, ..StreamUsage::default() };
        Self {
            conditions: vec![usage(has_unrecorded_streams); plan.conditions.len()],
            ghosts: plan.ghosts.iter().map(|ghost| usage(has_unrecorded_streams && ghost.owner.is_none())).collect(),
            stream: 0,
            segment: Segment::default(),
            has_threads: false,
            is_in_handler: false,
        }
    }

    pub(super) fn begin_stream(&mut self) {
        (self.stream, self.segment) = (self.stream + 1, Segment::default());
    }

    pub fn switch(&mut self, segment: Segment) {
        (self.segment, self.has_threads) = (segment, true);
    }

    fn usage(&mut self, variable: HistoryVariable) -> &mut StreamUsage {
        let usage = match variable {
            HistoryVariable::Condition(id) => &mut self.conditions[id.0 as usize],
            HistoryVariable::Ghost(id) => &mut self.ghosts[id.0 as usize],
        };
        usage.has_other_users |= ![0, self.stream].contains(&std::mem::replace(&mut usage.user, self.stream));
        usage.has_other_users |= usage.writes.overlaps(self.segment);
        usage.uses.add(self.segment);
        usage
    }

    /// Notes a read, and returns whether the variable is shared.
    pub(super) fn read(&mut self, variable: HistoryVariable) -> bool {
        self.usage(variable).is_shared
    }

    pub(super) fn write(&mut self, variable: HistoryVariable) {
        let segment = self.segment;
        let usage = self.usage(variable);
        usage.is_written = true;
        usage.has_other_users |= usage.uses.overlaps(segment);
        usage.writes.add(segment);
    }

    /// Prepares for another replay. Returns true if the last one treated a shared variable as private, and must be
    /// redone.
    pub fn learn(&mut self, plan: &WatchPlan, outcome: &ReplayReport) -> bool {
        let has_other_streams = std::mem::take(&mut self.stream) > 1 || self.has_threads || outcome.has_gaps;
        let is_lost =
            |watched: &Watched| has_other_streams && watched.watches.iter().any(|&it| outcome.missed(it).is_some());
        let ghosts_are_lost = is_lost(&plan.ghost_watches);
        let conditions = self.conditions.iter_mut().zip(plan.conditions.iter().map(is_lost));
        let mut was_wrong = false;
        for (usage, is_lost) in conditions.chain(self.ghosts.iter_mut().map(|usage| (usage, ghosts_are_lost))) {
            let is_shared = (usage.is_written && usage.has_other_users) || (is_lost && usage.user != 0);
            was_wrong |= is_shared && !usage.is_shared;
            *usage = StreamUsage { is_shared: is_shared || usage.is_shared, ..StreamUsage::default() };
        }
        was_wrong
    }
}
