//! Numbering the paths through each acyclic region, with further cuts where there are too many.

use retrocheck_traces::protocol::LONG_ID;
use rustc_hash::FxHashSet;

use super::PlanStep;
use super::blocks::{PathBlock, components, is_loop, reachable};
use super::loops::cut_loops;

/// Each iteration of a loop adds the number of its ways out to the id, which should mostly stay within a byte.
const MAX_LOOP_EXITS: u32 = 6;
/// For the same reason, the paths that go round no loop leave half of the byte to one that does.
const MAX_PATHS_BESIDE_LOOP: u32 = 128;

/// How many paths lead from the start of a block to the end of its region.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct PathCount {
    /// Whether there is no bound on their ids, since a loop without a cut lies ahead.
    endless: bool,
    /// How many paths there are that repeat no loop.
    count: u32,
}

/// Gives the cuts and decisions of the blocks that can run, in order. `own_steps` are those of each block's sites.
pub fn number(
    mut blocks: Vec<PathBlock>,
    mut own_steps: impl FnMut(&PathBlock) -> Vec<(u32, PlanStep)>,
) -> Vec<(u32, PlanStep)> {
    let order = reachable(&blocks);
    cut_loops(&mut blocks, &order);
    let mut numbering = Numbering { ids: vec![PathCount::default(); blocks.len()], blocks };
    let components = numbering.count_all(&order);
    let (arrivals, iterations) = (numbering.arrivals(&components), numbering.iteration_starts(&components));

    let mut steps = Vec::new();
    for &index in &order {
        let block = &numbering.blocks[index];
        if block.cut {
            let writes = block.always_writes || arrivals[index].is_some();
            steps.push((block.first, PlanStep::Cut { writes, long: arrivals[index] == Some(true) }));
        } else if iterations.contains(&index) {
            steps.push((block.first, PlanStep::Iteration));
        }
        steps.extend(own_steps(block));
        if block.decides {
            steps.push((block.last, PlanStep::Decide(numbering.starts(block))));
        }
    }
    steps.sort_by_key(|&(position, _)| position);
    steps
}

struct Numbering {
    blocks: Vec<PathBlock>,
    ids: Vec<PathCount>,
}

impl Numbering {
    /// A cut made for one block lowers the count of others that lead to it, so this goes on until none is added.
    fn count_all(&mut self, order: &[usize]) -> Vec<Vec<usize>> {
        let cuts = |blocks: &[PathBlock]| blocks.iter().filter(|block| block.cut).count();
        loop {
            let (components, cuts_before) = (components(&self.blocks, order), cuts(&self.blocks));
            for component in &components {
                if is_loop(&self.blocks, component) {
                    self.count_loop(component)
                } else {
                    self.count_block(component[0])
                }
            }
            if cuts(&self.blocks) == cuts_before {
                return components;
            }
        }
    }

    fn entering(&self, index: usize) -> PathCount {
        if self.blocks[index].cut { PathCount { endless: false, count: 1 } } else { self.ids[index] }
    }

    /// The choices of a branch that follows from constants may share ids, since replay knows which is taken.
    fn total(&self, choices: &[usize], decides: bool) -> PathCount {
        let counts = choices.iter().map(|&next| self.entering(next).count);
        let count = if decides { counts.sum() } else { counts.max().unwrap_or(1) };
        PathCount { endless: choices.iter().any(|&next| self.entering(next).endless), count }
    }

    /// Cuts before the choices with most ids until the rest fit.
    fn make_room(&mut self, mut choices: Vec<usize>, fits: impl Fn(&Self) -> bool) {
        choices.sort_by_key(|&next| self.entering(next).count);
        while !fits(self)
            && let Some(next) = choices.pop().filter(|&next| self.entering(next).count > 1)
        {
            self.blocks[next].cut = true;
        }
    }

    fn count_block(&mut self, index: usize) {
        let PathBlock { next, decides, .. } = self.blocks[index].clone();
        if decides {
            let endless: Vec<usize> = next.iter().copied().filter(|&next| self.entering(next).endless).collect();
            endless.into_iter().skip(1).for_each(|next| self.blocks[next].cut = true);
            self.make_room(next.clone(), |numbering| {
                let total = numbering.total(&next, true);
                total.count <= if total.endless { MAX_PATHS_BESIDE_LOOP } else { LONG_ID.into() }
            });
        }
        self.ids[index] = self.total(&next, decides);
    }

    fn count_loop(&mut self, component: &[usize]) {
        let members: FxHashSet<usize> = component.iter().copied().collect();
        let exits = |decides: bool| -> Vec<usize> {
            let blocks = component.iter().map(|&index| &self.blocks[index]).filter(|block| block.decides == decides);
            blocks.flat_map(|block| &block.next).copied().filter(|next| !members.contains(next)).collect()
        };
        let (decided, certain) = (exits(true), exits(false));
        for &next in &decided {
            self.blocks[next].cut |= self.ids[next].endless;
        }
        self.make_room(decided.clone(), |numbering| numbering.total(&decided, true).count <= MAX_LOOP_EXITS);
        let (iteration, rest) = (self.total(&decided, true), self.total(&certain, false));
        let ids = PathCount { endless: iteration.count > 0 || rest.endless, count: iteration.count + rest.count };
        component.iter().for_each(|&index| self.ids[index] = ids);
    }

    /// What each choice adds to the id. An endless one comes last.
    fn starts(&self, block: &PathBlock) -> Vec<u8> {
        let mut endless_last: Vec<usize> = (0..block.next.len()).collect();
        endless_last.sort_by_key(|&choice| self.entering(block.next[choice]).endless);
        let (mut starts, mut sum) = (vec![0; block.next.len()], 0);
        for choice in endless_last {
            starts[choice] = sum as u8;
            sum += self.entering(block.next[choice]).count;
        }
        starts
    }

    /// For each block that starts with a cut: `None` if no decision can come before it in its region, and otherwise
    /// whether the id can be longer than a byte there.
    fn arrivals(&self, components: &[Vec<usize>]) -> Vec<Option<bool>> {
        let (mut carried, mut arrivals) = (vec![None; self.blocks.len()], vec![None; self.blocks.len()]);
        for component in components.iter().rev() {
            let own = |&index: &usize| {
                let block = &self.blocks[index];
                carried[index].max(block.decides.then(|| is_loop(&self.blocks, component)))
            };
            let leaving = component.iter().filter_map(own).max();
            for &index in component {
                let block = &self.blocks[index];
                for &next in &block.next {
                    // Beside an endless choice, the others stay within a byte, but what follows it may not.
                    let is_long = block.decides && self.entering(next).endless;
                    let slot = &mut (if self.blocks[next].cut { &mut arrivals } else { &mut carried })[next];
                    *slot = leaving.map(|long| long || is_long).max(*slot);
                }
            }
        }
        arrivals
    }

    /// One block on each cycle that has neither a cut nor a decision, for [`PlanStep::Iteration`].
    fn iteration_starts(&self, components: &[Vec<usize>]) -> FxHashSet<usize> {
        let mut starts = FxHashSet::default();
        for component in components {
            let undecided: Vec<usize> =
                component.iter().copied().filter(|&index| !self.blocks[index].decides).collect();
            for cycle in
                super::blocks::components(&self.blocks, &undecided).iter().filter(|it| is_loop(&self.blocks, it))
            {
                let mut passed = FxHashSet::default();
                for &index in cycle {
                    passed.insert(index);
                    starts.extend(self.blocks[index].next.iter().filter(|next| passed.contains(*next)));
                }
            }
        }
        starts
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashMap;

    use super::*;

    fn random_blocks(random: &mut fastrand::Rng) -> Vec<PathBlock> {
        let count = random.usize(2..40);
        let block = |index: usize| {
            let choices = [1, 1, 2, 2, 2, 5][random.usize(..6)];
            let mut target = |_| match random.u8(..5) {
                0 => random.usize(1..count),
                _ => (index + random.usize(1..4)).min(count - 1),
            };
            let next: Vec<usize> = (0..choices).map(&mut target).collect();
            let (first, cut) = (index as u32, index == count - 1 || random.u8(..12) == 0);
            let (decides, unlikely) = (choices > 1 && random.u8(..4) > 0, random.bool().then_some(next[0]));
            PathBlock { first, last: first, cut, next, decides, unlikely, ..PathBlock::default() }
        };
        (0..count).map(block).collect()
    }

    #[test]
    fn the_ids_of_a_walk_give_its_decisions_back() {
        for seed in 0..3000 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let blocks = random_blocks(random);
            let mut steps = FxHashMap::<usize, Vec<PlanStep>>::default();
            for (position, step) in number(blocks.clone(), |_| Vec::new()) {
                steps.entry(position as usize).or_default().push(step);
            }
            let (mut at, mut id, mut decisions) = (0, 0, Vec::<(&[u8], usize)>::new());
            for _ in 0..2000 {
                let choice = random.usize(..blocks[at].next.len());
                for step in steps.get(&at).into_iter().flatten() {
                    match step {
                        PlanStep::Cut { writes, long } => {
                            assert!(*writes || decisions.is_empty(), "seed {seed}");
                            assert!(*long || id < u64::from(LONG_ID), "seed {seed}");
                            for (starts, choice) in decisions.drain(..) {
                                let found = (0..starts.len()).filter(|&it| u64::from(starts[it]) <= id);
                                assert_eq!(found.max_by_key(|&it| starts[it]), Some(choice), "seed {seed}");
                                id -= u64::from(starts[choice]);
                            }
                        }
                        PlanStep::Decide(starts) => {
                            id += u64::from(starts[choice]);
                            decisions.push((starts, choice));
                        }
                        _ => {}
                    }
                }
                at = blocks[at].next[choice];
            }
        }
    }
}
