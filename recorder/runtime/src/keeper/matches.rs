//! Finds the repeats in a block, for zstd to encode.
//!
//! A path id says little, so the seven bytes that zstd's own search compares turn up everywhere, and their latest
//! occurrence is seldom the longest. Looking up 32 bytes first gives fewer and longer matches, which take less time
//! and less room.

use crate::format::log::MAX_BODY_BYTES;

const WORD: usize = 8;
const LONG_WORDS: usize = 4;
const TABLE_BITS: u32 = 13;
const HASH_FACTOR: u64 = 0x9e37_79b1_85eb_ca87;
/// `ZSTD_BLOCKSIZE_MAX`. No match may cross from one of zstd's blocks into the next.
const SECTION: usize = 128 << 10;
const MAX_SEQUENCES: usize = MAX_BODY_BYTES / WORD + MAX_BODY_BYTES.div_ceil(SECTION);

/// `ZSTD_Sequence`: some bytes as they are, and then a copy of earlier ones. One with no copy ends a section.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sequence {
    distance: u32,
    literals: u32,
    length: u32,
    unused: u32,
}

/// Any bytes are a valid one.
pub struct Finder {
    /// By the hash of a long and of a short string, where it was last seen.
    latest: [[u32; 1 << TABLE_BITS]; 2],
    sequences: [Sequence; MAX_SEQUENCES],
}

impl Finder {
    pub fn search(&mut self, bytes: &[u8]) -> &[Sequence] {
        self.find::<1, 1, 16>(bytes)
    }

    /// Finds only long repeats, for a fraction of the time.
    pub fn skim(&mut self, bytes: &[u8]) -> &[Sequence] {
        self.find::<2, 8, 4>(bytes)
    }

    /// After a miss it moves on by `STEP` bytes, and by one more for each `PATIENCE` bytes since the last match.
    fn find<const SHORT_WORDS: usize, const STEP: usize, const PATIENCE: usize>(
        &mut self,
        bytes: &[u8],
    ) -> &[Sequence] {
        self.latest.as_flattened_mut().fill(0);
        let mut count = 0;
        let mut push = |distance: usize, literals: usize, length: usize| {
            let [distance, literals, length] = [distance, literals, length].map(|number| number as u32);
            self.sequences[count] = Sequence { distance, literals, length, unused: 0 };
            count += 1;
        };
        for start in (0..bytes.len()).step_by(SECTION) {
            let seen = &bytes[..bytes.len().min(start + SECTION)];
            let (mut covered, mut at) = (start, start.max(1));
            while let Some(ahead) = words_at(seen, at) {
                let mut recall = |table: usize, words: &[u64]| {
                    let hash = words.iter().fold(0, |hash, word| (hash ^ word).wrapping_mul(HASH_FACTOR));
                    core::mem::replace(&mut self.latest[table][(hash >> (64 - TABLE_BITS)) as usize], at as u32)
                        as usize
                };
                let (long, short) = (recall(0, &ahead), recall(1, &ahead[..SHORT_WORDS]));
                let agrees = |from: usize, words: usize| {
                    let differences = |it: [u64; LONG_WORDS]| (0..words).fold(0, |sum, i| sum | (it[i] ^ ahead[i]));
                    words_at(seen, from).is_some_and(|earlier| differences(earlier) == 0)
                };
                let (mut from, mut length) = if agrees(long, LONG_WORDS) {
                    (long, LONG_WORDS * WORD)
                } else if agrees(short, SHORT_WORDS) {
                    (short, SHORT_WORDS * WORD)
                } else {
                    at += STEP + (at - covered) / PATIENCE;
                    continue;
                };
                length += common_length(&seen[from + length..], &seen[at + length..]);
                while at > covered && from > 0 && seen[at - 1] == seen[from - 1] {
                    (at, from, length) = (at - 1, from - 1, length + 1);
                }
                push(at - from, at - covered, length);
                at += length;
                covered = at;
            }
            push(0, seen.len() - covered, 0);
        }
        &self.sequences[..count]
    }
}

#[inline(always)]
fn words_at(bytes: &[u8], at: usize) -> Option<[u64; LONG_WORDS]> {
    let (words, _) = bytes.get(at..at + LONG_WORDS * WORD)?.as_chunks();
    Some(core::array::from_fn(|index| u64::from_le_bytes(words[index])))
}

/// It may stop up to a word short of the end.
#[inline(always)]
fn common_length(left: &[u8], right: &[u8]) -> usize {
    let mut length = 0;
    for (left, right) in left.as_chunks().0.iter().zip(right.as_chunks().0) {
        let difference = u64::from_le_bytes(*left) ^ u64::from_le_bytes(*right);
        if difference != 0 {
            return length + difference.trailing_zeros() as usize / 8;
        }
        length += WORD;
    }
    length
}
