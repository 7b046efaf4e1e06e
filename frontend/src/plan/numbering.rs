//! Numbering the paths through each stretch, with further cuts where there are too many.

use retrocheck_traces::protocol::LONG_ID;
use rustc_hash::FxHashSet;

use super::Step;
use super::loops::cut_loops;
use super::pieces::{Piece, groups, is_loop, reachable};

/// Each lap of a loop adds the number of its ways out to the id, which should mostly stay within a byte.
const MOST_WAYS_OUT: u32 = 6;
/// For the same reason, the paths that go round no loop leave half of the byte to one that does.
const MOST_PATHS_BESIDE_LOOP: u32 = 128;

/// The ids that lead from the start of a piece to the end of its stretch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Ids {
    /// Whether they go on without end, since a loop adds to them.
    endless: bool,
    /// How many there are, before any lap.
    count: u32,
}

/// Gives the cuts and decisions of the pieces that can run, in order. `own_steps` are those of each piece's sites.
pub fn number(mut pieces: Vec<Piece>, mut own_steps: impl FnMut(&Piece) -> Vec<(u32, Step)>) -> Vec<(u32, Step)> {
    let order = reachable(&pieces);
    cut_loops(&mut pieces, &order);
    let mut numbering = Numbering { ids: vec![Ids::default(); pieces.len()], pieces };
    let groups = numbering.count_all(&order);
    let (arrivals, laps) = (numbering.arrivals(&groups), numbering.lap_starts(&groups));

    let mut steps = Vec::new();
    for &index in &order {
        let piece = &numbering.pieces[index];
        if piece.cut {
            let writes = piece.always_writes || arrivals[index].is_some();
            steps.push((piece.first, Step::Cut { writes, long: arrivals[index] == Some(true) }));
        } else if laps.contains(&index) {
            steps.push((piece.first, Step::Lap));
        }
        steps.extend(own_steps(piece));
        if piece.decides {
            steps.push((piece.last, Step::Decide(numbering.starts(piece))));
        }
    }
    steps.sort_by_key(|&(position, _)| position);
    steps
}

struct Numbering {
    pieces: Vec<Piece>,
    ids: Vec<Ids>,
}

impl Numbering {
    /// A cut made for one piece lowers the count of others that lead to it, so this goes on until none is added.
    fn count_all(&mut self, order: &[usize]) -> Vec<Vec<usize>> {
        let cuts = |pieces: &[Piece]| pieces.iter().filter(|piece| piece.cut).count();
        loop {
            let (groups, cuts_before) = (groups(&self.pieces, order), cuts(&self.pieces));
            for group in &groups {
                if is_loop(&self.pieces, group) { self.count_loop(group) } else { self.count_piece(group[0]) }
            }
            if cuts(&self.pieces) == cuts_before {
                return groups;
            }
        }
    }

    fn entering(&self, index: usize) -> Ids {
        if self.pieces[index].cut { Ids { endless: false, count: 1 } } else { self.ids[index] }
    }

    /// The choices of a branch that follows from constants may share ids, since replay knows which is taken.
    fn total(&self, choices: &[usize], decides: bool) -> Ids {
        let counts = choices.iter().map(|&next| self.entering(next).count);
        let count = if decides { counts.sum() } else { counts.max().unwrap_or(1) };
        Ids { endless: choices.iter().any(|&next| self.entering(next).endless), count }
    }

    /// Cuts before the choices with most ids until the rest fit.
    fn make_room(&mut self, mut choices: Vec<usize>, fits: impl Fn(&Self) -> bool) {
        choices.sort_by_key(|&next| self.entering(next).count);
        while !fits(self)
            && let Some(next) = choices.pop().filter(|&next| self.entering(next).count > 1)
        {
            self.pieces[next].cut = true;
        }
    }

    fn count_piece(&mut self, index: usize) {
        let Piece { next, decides, .. } = self.pieces[index].clone();
        if decides {
            let endless: Vec<usize> = next.iter().copied().filter(|&next| self.entering(next).endless).collect();
            endless.into_iter().skip(1).for_each(|next| self.pieces[next].cut = true);
            self.make_room(next.clone(), |numbering| {
                let total = numbering.total(&next, true);
                total.count <= if total.endless { MOST_PATHS_BESIDE_LOOP } else { LONG_ID.into() }
            });
        }
        self.ids[index] = self.total(&next, decides);
    }

    fn count_loop(&mut self, group: &[usize]) {
        let members: FxHashSet<usize> = group.iter().copied().collect();
        let ways_out = |decides: bool| -> Vec<usize> {
            let pieces = group.iter().map(|&index| &self.pieces[index]).filter(|piece| piece.decides == decides);
            pieces.flat_map(|piece| &piece.next).copied().filter(|next| !members.contains(next)).collect()
        };
        let (decided, certain) = (ways_out(true), ways_out(false));
        for &next in &decided {
            self.pieces[next].cut |= self.ids[next].endless;
        }
        self.make_room(decided.clone(), |numbering| numbering.total(&decided, true).count <= MOST_WAYS_OUT);
        let (lap, rest) = (self.total(&decided, true), self.total(&certain, false));
        let ids = Ids { endless: lap.count > 0 || rest.endless, count: lap.count + rest.count };
        group.iter().for_each(|&index| self.ids[index] = ids);
    }

    /// What each choice adds to the id. An endless one comes last.
    fn starts(&self, piece: &Piece) -> Vec<u8> {
        let mut endless_last: Vec<usize> = (0..piece.next.len()).collect();
        endless_last.sort_by_key(|&choice| self.entering(piece.next[choice]).endless);
        let (mut starts, mut sum) = (vec![0; piece.next.len()], 0);
        for choice in endless_last {
            starts[choice] = sum as u8;
            sum += self.entering(piece.next[choice]).count;
        }
        starts
    }

    /// For each cut that a decision can come before: whether the id can then be longer than a byte.
    fn arrivals(&self, groups: &[Vec<usize>]) -> Vec<Option<bool>> {
        let (mut carried, mut arrivals) = (vec![None; self.pieces.len()], vec![None; self.pieces.len()]);
        for group in groups.iter().rev() {
            let own = |&index: &usize| {
                let piece = &self.pieces[index];
                carried[index].max(piece.decides.then(|| is_loop(&self.pieces, group)))
            };
            let leaving = group.iter().filter_map(own).max();
            for &index in group {
                let piece = &self.pieces[index];
                for &next in &piece.next {
                    // Beside an endless choice, the others stay within a byte, but what follows it may not.
                    let is_long = piece.decides && self.entering(next).endless;
                    let slot = &mut (if self.pieces[next].cut { &mut arrivals } else { &mut carried })[next];
                    *slot = leaving.map(|long| long || is_long).max(*slot);
                }
            }
        }
        arrivals
    }

    /// A piece on each cycle that neither a cut nor a decision is sure to be on.
    fn lap_starts(&self, groups: &[Vec<usize>]) -> FxHashSet<usize> {
        let mut starts = FxHashSet::default();
        for group in groups {
            let undecided: Vec<usize> = group.iter().copied().filter(|&index| !self.pieces[index].decides).collect();
            for cycle in super::pieces::groups(&self.pieces, &undecided).iter().filter(|it| is_loop(&self.pieces, it)) {
                let mut passed = FxHashSet::default();
                for &index in cycle {
                    passed.insert(index);
                    starts.extend(self.pieces[index].next.iter().filter(|next| passed.contains(*next)));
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

    fn random_pieces(random: &mut fastrand::Rng) -> Vec<Piece> {
        let count = random.usize(2..40);
        let piece = |index: usize| {
            let choices = [1, 1, 2, 2, 2, 5][random.usize(..6)];
            let mut target = |_| match random.u8(..5) {
                0 => random.usize(1..count),
                _ => (index + random.usize(1..4)).min(count - 1),
            };
            let next: Vec<usize> = (0..choices).map(&mut target).collect();
            let (first, cut) = (index as u32, index == count - 1 || random.u8(..12) == 0);
            let (decides, seldom) = (choices > 1 && random.u8(..4) > 0, random.bool().then_some(next[0]));
            Piece { first, last: first, cut, always_writes: false, next, decides, seldom }
        };
        (0..count).map(piece).collect()
    }

    #[test]
    fn the_ids_of_a_walk_give_its_decisions_back() {
        for seed in 0..3000 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let pieces = random_pieces(random);
            let mut steps = FxHashMap::<usize, Vec<Step>>::default();
            for (position, step) in number(pieces.clone(), |_| Vec::new()) {
                steps.entry(position as usize).or_default().push(step);
            }
            let (mut at, mut id, mut decisions) = (0, 0, Vec::<(&[u8], usize)>::new());
            for _ in 0..2000 {
                let choice = random.usize(..pieces[at].next.len());
                for step in steps.get(&at).into_iter().flatten() {
                    match step {
                        Step::Cut { writes, long } => {
                            assert!(*writes || decisions.is_empty(), "seed {seed}");
                            assert!(*long || id < u64::from(LONG_ID), "seed {seed}");
                            for (starts, choice) in decisions.drain(..) {
                                let found = (0..starts.len()).filter(|&it| u64::from(starts[it]) <= id);
                                assert_eq!(found.max_by_key(|&it| starts[it]), Some(choice), "seed {seed}");
                                id -= u64::from(starts[choice]);
                            }
                        }
                        Step::Decide(starts) => {
                            id += u64::from(starts[choice]);
                            decisions.push((starts, choice));
                        }
                        _ => {}
                    }
                }
                at = pieces[at].next[choice];
            }
        }
    }
}
