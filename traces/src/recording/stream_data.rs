//! The bytes of one stream or one call, with how they begin and end.

use super::BlockSlice;
use crate::id::ProcessId;
use crate::{Ending, RunId};

/// Names one stream or one call of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StreamKey {
    Stream(u32),
    /// By its `seq`.
    Call(u64),
}

impl StreamKey {
    /// The run that it is part of.
    pub fn run_in(self, process: ProcessId) -> RunId {
        if let Self::Call(seq) = self { process.call(seq) } else { process.run() }
    }
}

/// Where a forked child takes up its parent's stream or call: the child's own bytes follow the first `length` of those.
#[derive(Clone, Copy, Debug)]
pub struct Inheritance {
    pub process: ProcessId,
    pub key: StreamKey,
    pub length: u64,
}

#[derive(Clone)]
pub struct StreamData {
    pub inheritance: Option<Box<Inheritance>>,
    pub slices: Vec<BlockSlice>,
    pub ending: Ending,
    /// For a call: the bits that say whether another thread or a handler ran recorded code meanwhile.
    pub disturbed: u8,
}

/// A stream of which nothing is known: it is empty and lost.
impl Default for StreamData {
    fn default() -> Self {
        Self { inheritance: None, slices: Vec::new(), ending: Ending::Lost, disturbed: 0 }
    }
}

impl StreamData {
    /// How many bytes it has, without those that it inherits.
    pub fn length(&self) -> u64 {
        self.slices.iter().map(BlockSlice::length).sum()
    }

    pub fn shorten_to(&mut self, mut length: u64) {
        self.slices.retain_mut(|slice| {
            slice.range.end = slice.range.start + slice.length().min(length) as usize;
            length -= slice.length();
            slice.length() > 0
        });
        self.ending = Ending::Lost;
    }
}
