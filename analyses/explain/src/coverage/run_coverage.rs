//! The branches that one run took, and a hash of its path, by which runs can be compared.

use std::hash::Hasher;

use retrocheck_replay::{StateView, Worker};
use retrocheck_traces::Trace;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use crate::call_stack::CallStack;
use crate::source_map::{Direction, SourceMap};
use crate::tracer::{Tracer, Visitor};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunCoverage {
    /// Equal for runs of one build that ran the same statements in the same order.
    pub path: u64,
    /// The branches that it took and the functions that it called. [`SourceMap::branch_decoder`] says what each is.
    pub branch_ids: Vec<u32>,
}

struct CoverageVisitor {
    path: FxHasher,
    is_taken: Vec<bool>,
}

impl Visitor for CoverageVisitor {
    fn visit(&mut self, stack: &CallStack, previous: Option<usize>, view: &mut StateView<'_, '_>) {
        if view.is_inherited {
            return;
        }
        let location = stack.top().location;
        self.path.write_usize(location);
        let direction =
            previous.map_or(Some((location, Direction::Called)), |previous| stack.map.direction(previous, location));
        if let Some((location, direction)) = direction {
            self.is_taken[SourceMap::branch_id(location, direction)] = true;
        }
    }
}

impl Tracer<'_> {
    /// Covers the run as far as replay can follow it.
    pub fn run_coverage(&self, worker: &mut Worker, trace: &Trace) -> RunCoverage {
        let is_taken = vec![false; SourceMap::branch_id(self.map.locations.len(), Direction::Called)];
        let mut visitor = CoverageVisitor { path: FxHasher::default(), is_taken };
        self.replay(&mut worker.solver, trace, &mut visitor);
        let branch_ids = (0..).zip(visitor.is_taken).filter(|&(_, is_taken)| is_taken).map(|(branch_id, _)| branch_id);
        RunCoverage { path: visitor.path.finish(), branch_ids: branch_ids.collect() }
    }
}
