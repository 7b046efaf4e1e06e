//! Which named conditions and ghost variables several threads or handlers use.
//!
//! Streams are replayed one by one, so that shows only afterwards. The run is then replayed again, with those unknown.

use retrocheck_replay::ReplayReport;
use retrocheck_spec::typed::{ConditionId, GhostId};

use crate::plan::{Plan, Watched};

#[derive(Clone, Copy)]
pub enum Variable {
    Condition(ConditionId),
    Ghost(GhostId),
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Whether this replay takes it as unknown.
    is_shared: bool,
    is_written: bool,
    /// The latest stream that used it, counted from 1.
    user: u32,
    has_other_users: bool,
}

#[derive(Clone)]
pub(crate) struct Sharing {
    conditions: Vec<Usage>,
    ghosts: Vec<Usage>,
    stream: u32,
    /// Whether the stream at hand is that of signal handlers.
    pub is_in_handler: bool,
}

impl Sharing {
    /// With `has_unseen_company`, recorded code ran that has no stream.
    pub fn new(plan: &Plan, has_unseen_company: bool) -> Self {
        let usage = |is_shared| Usage { is_shared, ..Usage::default() };
        Self {
            conditions: vec![usage(has_unseen_company); plan.conditions.len()],
            ghosts: plan.ghosts.iter().map(|ghost| usage(has_unseen_company && ghost.owner.is_none())).collect(),
            stream: 0,
            is_in_handler: false,
        }
    }

    pub(super) fn begin_stream(&mut self) {
        self.stream += 1;
    }

    fn usage(&mut self, variable: Variable) -> &mut Usage {
        let usage = match variable {
            Variable::Condition(id) => &mut self.conditions[id.0 as usize],
            Variable::Ghost(id) => &mut self.ghosts[id.0 as usize],
        };
        usage.has_other_users |= ![0, self.stream].contains(&std::mem::replace(&mut usage.user, self.stream));
        usage
    }

    /// Says whether it is shared.
    pub(super) fn read(&mut self, variable: Variable) -> bool {
        self.usage(variable).is_shared
    }

    pub(super) fn write(&mut self, variable: Variable) {
        self.usage(variable).is_written = true;
    }

    /// Gets ready for another replay, and says whether the last one took something for its own that was not.
    pub fn learn(&mut self, plan: &Plan, outcome: &ReplayReport) -> bool {
        let has_company = std::mem::take(&mut self.stream) > 1;
        let is_lost = |watched: &Watched| has_company && watched.watches.iter().any(|&it| outcome.missed(it).is_some());
        let ghosts_are_lost = is_lost(&plan.ghost_watches);
        let conditions = self.conditions.iter_mut().zip(plan.conditions.iter().map(is_lost));
        let mut was_wrong = false;
        for (usage, is_lost) in conditions.chain(self.ghosts.iter_mut().map(|usage| (usage, ghosts_are_lost))) {
            let is_shared = (usage.is_written && usage.has_other_users) || (is_lost && usage.user != 0);
            was_wrong |= is_shared && !usage.is_shared;
            *usage = Usage { is_shared: is_shared || usage.is_shared, ..Usage::default() };
        }
        was_wrong
    }
}
