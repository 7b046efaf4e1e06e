//! A forked child's past, which lies in the logs of its ancestors.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::StoreError;
use crate::copy::LogCopy;
use crate::id::ProcessId;
use crate::recording::{BlockSlice, Inheritance, StreamData};

/// Every copy of each log of each process that has a child in a listing, the best first.
#[derive(Default)]
pub struct Parents(FxHashMap<ProcessId, Vec<Arc<LogCopy>>>);

#[derive(Default)]
pub struct Past {
    pub slices: VecDeque<BlockSlice>,
    /// What disturbed the calls that it is from.
    pub disturbed: u8,
    /// False if an ancestor's recording gave up before the fork. The slices then reach only that far.
    pub is_whole: bool,
}

impl Parents {
    pub fn among<'a>(copies: impl Iterator<Item = &'a Arc<LogCopy>> + Clone) -> Self {
        let inheritances = copies.clone().flat_map(|copy| &copy.continuations);
        let mut parents: FxHashMap<_, Vec<_>> = inheritances.map(|(_, from)| (from.process, Vec::new())).collect();
        for copy in copies {
            if let Some(copies) = parents.get_mut(&copy.origin) {
                copies.push(copy.clone());
            }
        }
        Self(parents)
    }

    /// The first copy that has most of what a child inherits, with the stream or call that is inherited.
    pub fn supplier(&self, inheritance: &Inheritance) -> Result<Option<(&Arc<LogCopy>, StreamData)>, StoreError> {
        let mut candidates = Vec::new();
        for copy in self.0.get(&inheritance.process).into_iter().flatten().filter(|it| it.may_have(inheritance.key)) {
            candidates.extend(copy.recording()?.data(inheritance.key).map(|data| (copy, data)));
        }
        Ok(candidates.into_iter().min_by_key(|(_, data)| inheritance.length.saturating_sub(data.length())))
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
            let (_, mut data) = supplier.ok_or_else(|| missing(inheritance.process))?;
            if data.length() < inheritance.length {
                (past.slices, past.is_whole) = (VecDeque::new(), false);
            }
            data.shorten_to(inheritance.length);
            data.slices.into_iter().rev().for_each(|slice| past.slices.push_front(slice));
            past.disturbed |= data.disturbed;
            next = data.inheritance.as_deref().copied();
        }
        Ok(past)
    }
}
