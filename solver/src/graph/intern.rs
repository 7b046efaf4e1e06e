//! Hash-consing: keeps one term for each node. It holds only term numbers; the graph holds the nodes.
//!
//! Most terms are the operand of only a few others, made soon after. Those are chained to it, which spares a hash table
//! of millions of entries and a cache miss for each. The table takes constants, and the overflow of full chains.

use super::Term;

const MIN_BUCKETS: usize = 256;
/// A chain is full when its filter has this many bits set.
const MAX_FILTER_BITS: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Links {
    /// The newest term that is chained to this one.
    first: Option<Term>,
    /// A Bloom filter of the terms that are chained to this one, with one bit for each.
    filter: u32,
    /// The next older term in the chain that this one is in.
    next: Option<Term>,
}

#[derive(Default)]
pub(super) struct Interner {
    links: Vec<Links>,
    table: HashTable,
}

fn filter_bit(hash: u32) -> u32 {
    1 << (hash.wrapping_mul(0x9e37_79b9) >> 27)
}

impl Interner {
    pub fn clear(&mut self) {
        self.links.clear();
        self.table.clear();
    }

    /// Makes room for the next term.
    #[inline]
    pub fn add_term(&mut self) {
        self.links.push(Links::default());
    }

    /// `host` is the operand that the node would be chained to.
    #[inline]
    pub fn find(&self, host: Option<Term>, hash: u32, mut matches: impl FnMut(Term) -> bool) -> Option<Term> {
        if let Some(host) = host {
            let Links { first, filter, .. } = self.links[host.index()];
            let first = first.filter(|_| filter & filter_bit(hash) != 0);
            let found = std::iter::successors(first, |term| self.links[term.index()].next).find(|&term| matches(term));
            if found.is_some() || filter.count_ones() < MAX_FILTER_BITS {
                return found;
            }
        }
        self.table.find(hash, matches)
    }

    #[inline]
    pub fn insert(&mut self, host: Option<Term>, hash: u32, term: Term) {
        match host.map(|host| &mut self.links[host.index()]) {
            Some(links) if links.filter.count_ones() < MAX_FILTER_BITS => {
                links.filter |= filter_bit(hash);
                self.links[term.index()].next = links.first.replace(term);
            }
            _ => self.table.insert(hash, term),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    hash: u32,
    term: Option<Term>,
}

/// Open addressing with linear probing, at most three quarters full.
///
/// With hashbrown's `HashTable` here, making terms took 10 to 20% longer.
struct HashTable {
    buckets: Vec<Bucket>,
    used: usize,
}

impl Default for HashTable {
    fn default() -> Self {
        Self { buckets: vec![Bucket::default(); MIN_BUCKETS], used: 0 }
    }
}

impl HashTable {
    /// Shrinks the table first, so that clearing costs no more than filling it did.
    fn clear(&mut self) {
        self.buckets.truncate((self.used * 4).next_power_of_two().max(MIN_BUCKETS));
        self.buckets.fill(Bucket::default());
        self.used = 0;
    }

    #[inline]
    fn find(&self, hash: u32, mut matches: impl FnMut(Term) -> bool) -> Option<Term> {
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
    fn insert(&mut self, hash: u32, term: Term) {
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
