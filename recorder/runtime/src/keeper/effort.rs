//! How hard to search a block for repeats.
//!
//! Decisions that are close to random give many short matches. Those take most of the time, and save little over
//! Huffman codes alone. So where a full search does poorly, the next blocks are only skimmed.

/// A search that leaves more than this share of a block is poor. Shares are in 256ths.
const POOR_SHARE: usize = 40;
/// How large a skimmed block may be, in percent of what a full search left.
const TOLERANCE: usize = 175;
/// How many blocks go by before the two are compared again.
const PERIOD: usize = 32;

/// All zeros is a stream with no block yet.
#[derive(Default)]
pub struct SearchEffort {
    /// What the latest full search left.
    latest_share: usize,
    /// The larger of that and the one before. A program's phases alternate, and its hardest takes most of the time.
    searched_share: usize,
    skims_left: usize,
    /// How many blocks must be searched before skimming is tried again.
    searches_left: usize,
    /// Whether a block since the latest search could not be packed into nibbles.
    has_large_bytes: bool,
}

impl SearchEffort {
    pub fn skims(&self) -> bool {
        self.skims_left > 0
    }

    /// Packs a block that is to be skimmed, unless that is likely to fail.
    pub fn try_nibbles(&mut self, pack: impl FnOnce() -> Option<usize>) -> Option<usize> {
        let length = (self.skims() && !self.has_large_bytes).then(pack).flatten();
        self.has_large_bytes = self.skims() && length.is_none();
        length
    }

    pub fn note(&mut self, length: usize, stored: usize) {
        let share = stored * 256 / length.max(1);
        if !self.skims() {
            self.searched_share = share.max(core::mem::replace(&mut self.latest_share, share));
            self.searches_left = self.searches_left.saturating_sub(1);
            self.skims_left = if self.searched_share > POOR_SHARE && self.searches_left == 0 { PERIOD } else { 0 };
        } else if share * 100 > self.searched_share * TOLERANCE {
            // Unless it comes right after the search, the program may only have begun a harder phase.
            self.searches_left = if self.skims_left == PERIOD { PERIOD / 4 } else { 0 };
            self.skims_left = 0;
        } else {
            self.skims_left -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 330 blocks of 256 bytes are skimmed, given what a search and a skim would leave of each.
    fn skimmed(searched: usize, skimmed: usize) -> usize {
        let mut effort = SearchEffort::default();
        let skims = |_: &usize| {
            let skims = effort.skims();
            effort.note(256, if skims { skimmed } else { searched });
            skims
        };
        (0..330).filter(skims).count()
    }

    #[test]
    fn blocks_are_skimmed_only_where_a_search_is_poor_and_saves_little() {
        assert_eq!(skimmed(90, 92), 320);
        assert_eq!(skimmed(10, 11), 0);
        assert!(skimmed(50, 200) < 40);
    }

    #[test]
    fn an_easy_phase_does_not_end_the_skimming_of_a_hard_one() {
        let mut effort = SearchEffort::default();
        (0..=PERIOD).for_each(|_| effort.note(256, 90));
        [30, 110].into_iter().for_each(|stored| effort.note(256, stored));
        assert!(effort.skims());
    }

    #[test]
    fn nibbles_are_not_tried_again_until_the_next_search() {
        let mut effort = SearchEffort::default();
        assert_eq!(effort.try_nibbles(|| Some(128)), None, "the first block is searched");
        effort.note(256, 90);
        assert_eq!(effort.try_nibbles(|| Some(128)), Some(128));
        assert_eq!(effort.try_nibbles(|| None), None);
        for _ in 0..=PERIOD {
            assert_eq!(effort.try_nibbles(|| Some(128)), None);
            effort.note(256, 90);
        }
        assert_eq!(effort.try_nibbles(|| Some(128)), Some(128));
    }
}
