//! Which branches a run took, so that runs can be compared.

use std::hash::Hasher;

use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::atlas::{Atlas, Turn};
use super::narrator::{Listener, Narrator};
use super::tracker::Tracker;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Course {
    /// Equal for runs of one build that ran the same statements in the same order.
    pub path: u64,
    /// The branches that it took and the functions that it called, as [`Atlas::legend`] reads them.
    pub marks: Vec<u32>,
}

struct Surveyor {
    path: FxHasher,
    is_marked: Vec<bool>,
}

impl Listener for Surveyor {
    fn hear(&mut self, tracker: &Tracker, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        if view.is_inherited {
            return;
        }
        let spot = tracker.top().spot;
        self.path.write_usize(spot);
        let turn = previous.map_or(Some((spot, Turn::Called)), |previous| tracker.atlas.turn(previous, spot));
        if let Some((spot, turn)) = turn {
            self.is_marked[Atlas::mark(spot, turn)] = true;
        }
    }
}

impl Narrator<'_> {
    /// As far as replay follows the run.
    pub fn course(&self, worker: &mut Worker, trace: &Trace) -> Course {
        let is_marked = vec![false; Atlas::mark(self.atlas.spots.len(), Turn::Called)];
        let mut surveyor = Surveyor { path: FxHasher::default(), is_marked };
        self.tell(&mut worker.solver, trace, &mut surveyor);
        let marks = (0..).zip(surveyor.is_marked).filter(|&(_, is_marked)| is_marked).map(|(mark, _)| mark);
        Course { path: surveyor.path.finish(), marks: marks.collect() }
    }
}
