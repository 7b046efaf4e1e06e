//! Which branches the runs took, in terms that hold across builds and shards.

pub mod correlations;
mod run_coverage;
mod sampling;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::sampling::{CoverageScope, measure_coverage, path_keys};
use crate::source_map::{Direction, TakenBranch};

/// Branch coverage, run by run. Branches and sets of them are interned, since many runs take the same ones.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Coverage {
    pub branches: Vec<TakenBranch>,
    /// The distinct sets of branches that runs took, each as rising indices into `branches`.
    #[serde(rename = "courses")]
    branch_sets: Vec<Vec<u32>>,
    /// For each run of the results, the index of its branch set, or `None` if it was not replayed. A shard writes these
    /// in its rows.
    #[serde(skip)]
    pub set_of_run: Vec<Option<u32>>,
    /// Finds a branch by its file, function, code, repeat and direction. The line number is left out, since it moves.
    #[serde(skip)]
    branch_numbers: FxHashMap<(String, String, String, u32, Direction), u32>,
    #[serde(skip)]
    set_numbers: FxHashMap<Vec<u32>, u32>,
}

impl Coverage {
    /// Gives the branch's index, which is the same in builds that have its code on another line.
    pub fn add_branch(&mut self, branch: TakenBranch) -> u32 {
        let TakenBranch { line, direction, repeat, .. } = branch.clone();
        let code = if direction == Direction::Called { String::new() } else { line.code };
        let number =
            *self.branch_numbers.entry((line.file, line.function, code, repeat, direction)).or_insert_with(|| {
                self.branches.push(branch.clone());
                self.branches.len() as u32 - 1
            });
        // Of two versions the greater is kept, so that the order of builds and shards does not matter.
        let kept = &mut self.branches[number as usize];
        *kept = TakenBranch { is_annotated: kept.is_annotated || branch.is_annotated, ..branch.max(kept.clone()) };
        number
    }

    pub fn add_branch_set(&mut self, mut branches: Vec<u32>) -> u32 {
        branches.sort_unstable();
        branches.dedup();
        *self.set_numbers.entry(branches).or_insert_with_key(|branches| {
            self.branch_sets.push(branches.clone());
            self.branch_sets.len() as u32 - 1
        })
    }

    /// Adds another shard's coverage, and gives the new index of each of its branch sets. `None` if it is malformed.
    pub fn merge(&mut self, other: Self) -> Option<Vec<u32>> {
        let numbers = Vec::from_iter(other.branches.into_iter().map(|branch| self.add_branch(branch)));
        let renumber = |set: &Vec<u32>| {
            let branches = set.iter().map(|&branch| numbers.get(branch as usize).copied());
            Some(self.add_branch_set(branches.collect::<Option<_>>()?))
        };
        other.branch_sets.iter().map(renumber).collect()
    }

    /// The index of the set of branches that a run took.
    pub fn set_of(&self, run: usize) -> Option<u32> {
        *self.set_of_run.get(run)?
    }

    /// How many of these runs were replayed, and how many of those took each branch.
    pub fn count(&self, runs: impl Iterator<Item = usize>) -> (usize, Vec<usize>) {
        let mut of_set = vec![0; self.branch_sets.len()];
        runs.filter_map(|run| self.set_of(run)).for_each(|set| of_set[set as usize] += 1);
        let mut of_branch = vec![0; self.branches.len()];
        for (set, runs) in self.branch_sets.iter().zip(&of_set).filter(|(_, runs)| **runs > 0) {
            set.iter().for_each(|&branch| of_branch[branch as usize] += runs);
        }
        (of_set.iter().sum(), of_branch)
    }
}
