//! Erasing a run also erases it as the past of the children that it forked, and of theirs.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::RunId;
use crate::listing::StoreScan;

/// Who forked whom. A run that was pruned and is only a past keeps its id here.
pub struct FamilyTree {
    children: FxHashMap<RunId, Vec<RunId>>,
    parents: FxHashMap<RunId, Vec<RunId>>,
}

impl FamilyTree {
    pub fn of(scan: &StoreScan) -> Self {
        let mut tree = Self { children: FxHashMap::default(), parents: FxHashMap::default() };
        for copy in scan.found.iter().map(|found| &found.copy) {
            for (key, inheritance) in &copy.continuations {
                let (parent, child) = (inheritance.key.run_in(inheritance.process), key.run_in(copy.origin));
                tree.children.entry(parent).or_default().push(child);
                tree.parents.entry(child).or_default().push(parent);
            }
        }
        tree
    }

    pub fn descendants(&self, runs: &FxHashSet<RunId>) -> FxHashSet<RunId> {
        reachable(&self.children, runs)
    }

    pub fn ancestors(&self, runs: &FxHashSet<RunId>) -> FxHashSet<RunId> {
        reachable(&self.parents, runs)
    }
}

fn reachable(edges: &FxHashMap<RunId, Vec<RunId>>, from: &FxHashSet<RunId>) -> FxHashSet<RunId> {
    let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(from.iter().copied()));
    while let Some(run) = pending.pop() {
        pending.extend(edges.get(&run).into_iter().flatten().filter(|&&next| reached.insert(next)));
    }
    reached
}
