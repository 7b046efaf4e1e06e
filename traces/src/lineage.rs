//! A forked child's past, which lies in the logs of its ancestors.
//!
//! Thousands of children may have one parent. So its log is read and hashed once, and each child's past only refers to it.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use crate::StoreError;
use crate::copy::LogCopy;
use crate::id::ProcessId;
use crate::recording::{BlockCache, BlockSlice, Inheritance, StreamData, StreamKey};

/// Beyond this many, the streams that have been read are dropped. Siblings mostly come one after another.
const MAX_READ_STREAMS: usize = 4096;

/// Names one stream or call of an ancestor.
pub(crate) type SupplyId = (ProcessId, StreamKey);

#[derive(Default)]
pub struct Parents {
    /// Every copy of each log of each process that has a child in a listing, the best first.
    copies: FxHashMap<ProcessId, Vec<Arc<LogCopy>>>,
    /// The streams that have been read, from each of those copies.
    read: Mutex<FxHashMap<SupplyId, Arc<[Arc<Supply>]>>>,
}

/// A stream or call that children inherit, as one copy of its log has it.
pub struct Supply {
    id: SupplyId,
    pub copy: Arc<LogCopy>,
    pub data: StreamData,
    /// Where each of its slices ends.
    ends: Vec<u64>,
    /// Where those start that follow a gap.
    gaps: Vec<u64>,
    /// A hash of all the bytes before each slice, as far as that has been asked for.
    hashers: Mutex<Vec<Xxh3Default>>,
}

/// Some bytes of one ancestor's. There is at least one.
#[derive(Clone)]
pub(crate) struct PastPart {
    supply: Arc<Supply>,
    pub range: Range<u64>,
}

#[derive(Default)]
pub struct Past {
    /// The eldest ancestor's first.
    pub parts: VecDeque<PastPart>,
    /// What disturbed the calls that it is from.
    pub disturbed: u8,
    /// False if an ancestor's recording gave up before the fork. The parts then reach only that far.
    pub is_whole: bool,
}

impl Parents {
    pub fn among<'a>(all: impl Iterator<Item = &'a Arc<LogCopy>> + Clone) -> Self {
        let inheritances = all.clone().flat_map(|copy| &copy.continuations);
        let mut copies: FxHashMap<_, Vec<_>> = inheritances.map(|(_, from)| (from.process, Vec::new())).collect();
        for copy in all {
            if let Some(copies) = copies.get_mut(&copy.origin) {
                copies.push(copy.clone());
            }
        }
        Self { copies, read: Mutex::default() }
    }

    /// The inherited stream or call, from the first copy that has most of what a child inherits.
    pub fn supplier(&self, inheritance: &Inheritance) -> Result<Option<Arc<Supply>>, StoreError> {
        let candidates = self.supplies((inheritance.process, inheritance.key))?;
        Ok(candidates.iter().min_by_key(|supply| inheritance.length.saturating_sub(supply.length())).cloned())
    }

    fn supplies(&self, id @ (process, key): SupplyId) -> Result<Arc<[Arc<Supply>]>, StoreError> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = read.get(&id) {
            return Ok(known.clone());
        }
        let mut supplies = Vec::new();
        for copy in self.copies.get(&process).into_iter().flatten().filter(|it| it.may_have(key)) {
            supplies.extend(copy.recording()?.data(key).map(|data| Arc::new(Supply::new(id, copy.clone(), data))));
        }
        if read.len() >= MAX_READ_STREAMS {
            read.clear();
        }
        Ok(read.entry(id).or_insert(supplies.into()).clone())
    }

    /// `missing` makes the error for an ancestor that is not there.
    pub fn past(
        &self,
        mut next: Option<Inheritance>,
        missing: impl Fn(ProcessId) -> StoreError,
    ) -> Result<Past, StoreError> {
        let (mut past, mut seen) = (Past { is_whole: true, ..Past::default() }, FxHashSet::default());
        while let Some(inheritance) = next {
            let supplier = self.supplier(&inheritance)?.filter(|_| seen.insert(inheritance.process));
            let supply = supplier.ok_or_else(|| missing(inheritance.process))?;
            if supply.length() < inheritance.length {
                (past.parts, past.is_whole) = (VecDeque::new(), false);
            }
            past.disturbed |= supply.data.disturbed;
            next = supply.data.inheritance.as_deref().copied();
            let range = 0..inheritance.length.min(supply.length());
            if !range.is_empty() {
                past.parts.push_front(PastPart { supply, range });
            }
        }
        Ok(past)
    }
}

impl Supply {
    fn new(id: SupplyId, copy: Arc<LogCopy>, data: StreamData) -> Self {
        let ends = data.slices.iter().scan(0, |end, slice| {
            *end += slice.length();
            Some(*end)
        });
        let ends: Vec<u64> = ends.collect();
        let gaps = data.slices.iter().zip(&ends).filter(|(it, _)| it.follows_gap).map(|(it, end)| end - it.length());
        Self { id, copy, gaps: gaps.collect(), ends, data, hashers: Mutex::default() }
    }

    fn length(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The index of the slice that holds the byte at `position`, and where that slice starts.
    fn locate(&self, position: u64) -> (usize, u64) {
        let index = self.ends.partition_point(|&end| end <= position);
        (index, self.ends[index] - self.data.slices[index].length())
    }

    /// As much of the start of `range` as lies in one block.
    fn first_slice(&self, range: Range<u64>) -> BlockSlice {
        let (index, start) = self.locate(range.start);
        let whole = &self.data.slices[index];
        let [from, to] =
            [range.start, range.end.min(self.ends[index])].map(|at| whole.range.start + (at - start) as usize);
        BlockSlice { block: whole.block.clone(), range: from..to, follows_gap: false }
    }
}

impl PastPart {
    pub fn supply_id(&self) -> SupplyId {
        self.supply.id
    }

    pub fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// How many of its bytes come before each gap in it.
    pub fn gaps(&self) -> Vec<u64> {
        self.supply.gaps.iter().filter(|gap| self.range.contains(gap)).map(|gap| gap - self.range.start).collect()
    }

    pub fn first_slice(&self) -> BlockSlice {
        self.supply.first_slice(self.range.clone())
    }

    /// A hash of the ancestor's bytes up to its end, however they are stored. It checks their blocks.
    pub fn digest(&self, cache: &BlockCache) -> Result<u128, StoreError> {
        let (supply, (last, start)) = (&self.supply, self.supply.locate(self.range.end - 1));
        let mut hashers = supply.hashers.lock().unwrap_or_else(PoisonError::into_inner);
        while hashers.len() <= last {
            let mut hasher = hashers.last().cloned().unwrap_or_default();
            if let Some(previous) = hashers.len().checked_sub(1) {
                hasher.update(&supply.data.slices[previous].read(cache)?);
            }
            hashers.push(hasher);
        }
        let mut hasher = hashers[last].clone();
        drop(hashers);
        hasher.update(&supply.first_slice(start..self.range.end).read(cache)?);
        Ok(hasher.digest128())
    }
}

impl fmt::Debug for PastPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bytes {:?} of {}", self.range, self.supply.id.0)
    }
}
