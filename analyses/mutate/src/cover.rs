//! Minimum set cover: the fewest assertions that together catch every mutant that any assertion catches.

/// The search is exact unless it takes more steps than this.
const MAX_STEPS: usize = 200_000;

pub struct Cover {
    pub assertions: Vec<usize>,
    pub is_smallest: bool,
}

/// `catchers` has, for each mutant that was caught, the assertions that caught it.
pub fn smallest(mut catchers: Vec<Vec<usize>>) -> Cover {
    catchers.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    catchers.dedup();
    let mut search = CoverSearch { best: None, steps: 0 };
    search.extend(&Vec::from_iter(catchers.iter().map(Vec::as_slice)), &mut Vec::new());
    let mut assertions = search.best.unwrap_or_default();
    assertions.sort_unstable();
    Cover { assertions, is_smallest: search.steps <= MAX_STEPS }
}

struct CoverSearch {
    best: Option<Vec<usize>>,
    steps: usize,
}

impl CoverSearch {
    /// Branch and bound. Some assertion must catch the mutant with the fewest catchers, so only those are tried next.
    fn extend(&mut self, left: &[&[usize]], chosen: &mut Vec<usize>) {
        self.steps += 1;
        let Some(hardest) = left.first() else { return self.best = Some(chosen.clone()) };
        let mut options = hardest.to_vec();
        options.sort_by_cached_key(|option| left.iter().filter(|catchers| !catchers.contains(option)).count());
        for option in options {
            if self.best.as_ref().is_some_and(|best| best.len() <= chosen.len() + 1 || self.steps > MAX_STEPS) {
                return;
            }
            chosen.push(option);
            self.extend(&Vec::from_iter(left.iter().copied().filter(|catchers| !catchers.contains(&option))), chosen);
            chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_subset_is_smaller() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let masks = Vec::from_iter((0..random.usize(..12)).map(|_| (random.u8(..) & random.u8(..)).max(1)));
            let members = |mask: &u8| Vec::from_iter((0..8).filter(|bit| mask >> bit & 1 == 1));
            let cover = smallest(masks.iter().map(members).collect());
            let covers = |set: &u8| masks.iter().all(|mask| mask & set != 0);
            let found: u8 = cover.assertions.iter().map(|bit| 1 << bit).sum();
            assert!(cover.is_smallest && covers(&found));
            assert_eq!(Some(found.count_ones()), (0..=255).filter(covers).map(u8::count_ones).min());
        }
    }
}
