//! Which branches the runs took, in terms that hold across builds and shards.

use retrocheck_replay::story::{Branch, Turn};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub branches: Vec<Branch>,
    /// Each is a set of indices into `branches`, in rising order.
    pub courses: Vec<Vec<u32>>,
    #[serde(skip)]
    branch_numbers: FxHashMap<(String, String, String, u32, Turn), u32>,
    #[serde(skip)]
    course_numbers: FxHashMap<Vec<u32>, u32>,
}

impl Survey {
    /// A branch stays the same when its line moves.
    pub fn add_branch(&mut self, branch: Branch) -> u32 {
        let Branch { line, turn, repeat, .. } = branch.clone();
        let code = if turn == Turn::Called { String::new() } else { line.code };
        let number = *self.branch_numbers.entry((line.file, line.function, code, repeat, turn)).or_insert_with(|| {
            self.branches.push(branch.clone());
            self.branches.len() as u32 - 1
        });
        // The same one is kept in whatever order they come.
        let kept = &mut self.branches[number as usize];
        *kept = Branch { is_annotated: kept.is_annotated || branch.is_annotated, ..branch.max(kept.clone()) };
        number
    }

    pub fn add_course(&mut self, mut branches: Vec<u32>) -> u32 {
        branches.sort_unstable();
        branches.dedup();
        *self.course_numbers.entry(branches).or_insert_with_key(|branches| {
            self.courses.push(branches.clone());
            self.courses.len() as u32 - 1
        })
    }

    /// Gives the number here of each of the other's courses. `None` if one names a branch that the other lacks.
    pub fn absorb(&mut self, other: Self) -> Option<Vec<u32>> {
        let numbers = Vec::from_iter(other.branches.into_iter().map(|branch| self.add_branch(branch)));
        let renumber = |course: &Vec<u32>| {
            let branches = course.iter().map(|&branch| numbers.get(branch as usize).copied());
            Some(self.add_course(branches.collect::<Option<_>>()?))
        };
        other.courses.iter().map(renumber).collect()
    }

    /// How many of these runs have a course, and how many of those took each branch.
    pub fn count(&self, courses: impl Iterator<Item = Option<u32>>) -> (usize, Vec<usize>) {
        let mut of_course = vec![0; self.courses.len()];
        courses.flatten().for_each(|course| of_course[course as usize] += 1);
        let mut of_branch = vec![0; self.branches.len()];
        for (course, runs) in self.courses.iter().zip(&of_course).filter(|(_, runs)| **runs > 0) {
            course.iter().for_each(|&branch| of_branch[branch as usize] += runs);
        }
        (of_course.iter().sum(), of_branch)
    }
}
