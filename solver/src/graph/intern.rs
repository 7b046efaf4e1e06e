//! The hash table that keeps one term for each node. It holds only numbers; the graph holds the nodes.

use super::Term;

const FIRST_SIZE: usize = 256;

#[derive(Clone, Copy, Default)]
struct Bucket {
    hash: u32,
    term: Option<Term>,
}

/// Open addressing with linear probing, at most three quarters full.
pub(super) struct Interner {
    buckets: Vec<Bucket>,
    used: usize,
}

impl Default for Interner {
    fn default() -> Self {
        Self { buckets: vec![Bucket::default(); FIRST_SIZE], used: 0 }
    }
}

impl Interner {
    /// Costs no more than filling it did.
    pub fn clear(&mut self) {
        self.buckets.truncate((self.used * 4).next_power_of_two().max(FIRST_SIZE));
        self.buckets.fill(Bucket::default());
        self.used = 0;
    }

    #[inline]
    pub fn find(&self, hash: u32, mut matches: impl FnMut(Term) -> bool) -> Option<Term> {
        let mut at = hash as usize;
        loop {
            let bucket = self.buckets[at & (self.buckets.len() - 1)];
            let term = bucket.term?;
            if bucket.hash == hash && matches(term) {
                return Some(term);
            }
            at += 1;
        }
    }

    #[inline]
    pub fn insert(&mut self, hash: u32, term: Term) {
        self.used += 1;
        if self.used * 4 > self.buckets.len() * 3 {
            self.grow();
        }
        self.place(Bucket { hash, term: Some(term) });
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Bucket::default(); self.buckets.len() * 2];
        for bucket in std::mem::replace(&mut self.buckets, larger) {
            if bucket.term.is_some() {
                self.place(bucket);
            }
        }
    }

    #[inline]
    fn place(&mut self, bucket: Bucket) {
        let last = self.buckets.len() - 1;
        let mut at = bucket.hash as usize & last;
        while self.buckets[at].term.is_some() {
            at = (at + 1) & last;
        }
        self.buckets[at] = bucket;
    }
}
