//! What replay reads: a run's streams, a block at a time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::ending::Ending;
use crate::family::Family;
use crate::lineage::PastPart;
use crate::recording::{Block, BlockCache, BlockSlice};
use crate::{StoreError, format};

/// The fingerprint of a longer trace hashes its blocks as stored. Long traces seldom repeat, so decompressing them
/// would be wasted.
const MAX_UNPACKED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RunKind {
    Process,
    /// One outermost call of a `--record-fn` function.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StreamKind {
    /// The main thread from the start of the process, or the only stream of a call.
    Main,
    /// Another thread, or code that ran after its thread's stream had been closed.
    Thread,
    /// Signal handlers that interrupted recorded code, one after another.
    Handler,
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub kind: RunKind,
    /// In the order in which they began. Code that could not be given a stream shows as an empty one that is lost.
    pub streams: Vec<Stream>,
    /// A handler or thread ran recorded code during this run but has no stream here.
    pub unrecorded_activity: bool,
    /// That activity may have been a signal handler's.
    pub unrecorded_handlers: bool,
    /// The flags of [`crate::protocol::float_mode`] that an earlier replay has met in the streams.
    pub float_modes: u8,
}

impl Trace {
    /// A trace whose main stream holds `bytes` and has ended.
    pub fn from_bytes(kind: RunKind, bytes: &[u8]) -> Self {
        let streams = vec![Stream::from_blocks(StreamKind::Main, Ending::Ended, [bytes])];
        Self { kind, streams, unrecorded_activity: false, unrecorded_handlers: false, float_modes: 0 }
    }

    /// Takes the bits that say what disturbed a call.
    pub(crate) fn note_disturbance(&mut self, by: u8) {
        self.unrecorded_activity |= by != 0;
        self.unrecorded_handlers |= by & format::chunk::BY_HANDLER != 0;
    }

    /// Names the content of an unread trace, whatever its build, and checks every block against its checksum.
    ///
    /// Short traces with the same content have the same fingerprint. Long ones must also be stored alike.
    pub fn fingerprint(&self) -> Result<u128, StoreError> {
        let is_long =
            self.streams.iter().flat_map(|it| &it.slices).map(BlockSlice::length).sum::<u64>() > MAX_UNPACKED_BYTES;
        let mut hasher = Xxh3Default::new();
        hasher.update(&[self.kind as u8, self.unrecorded_activity.into(), self.unrecorded_handlers.into()]);
        hasher.update(&[is_long.into()]);
        for stream in &self.streams {
            let shape = [stream.kind as u64, stream.ending as u64, stream.inherited, stream.remaining()];
            hasher.update(shape.map(u64::to_le_bytes).as_flattened());
            for part in &stream.past {
                hasher.update(&part.digest(&stream.cache)?.to_le_bytes());
            }
            stream.gaps().for_each(|gap| hasher.update(&gap.to_le_bytes()));
            for slice in &stream.slices {
                if is_long {
                    let stored = slice.block.stored()?;
                    let shape = [slice.range.start, slice.range.end, slice.block.length(), stored.len()];
                    hasher.update(shape.map(usize::to_le_bytes).as_flattened());
                    hasher.update(&stored);
                } else {
                    hasher.update(&slice.read(&stream.cache)?);
                }
            }
        }
        Ok(hasher.digest128())
    }
}

#[derive(Clone, Debug)]
pub struct Stream {
    pub kind: StreamKind,
    /// How many leading bytes are a forked child's parent's past. The kind is then that of the stream that forked.
    pub inherited: u64,
    pub ending: Ending,
    /// What is still to be read: first of the past, and then of its own bytes.
    pub(crate) past: VecDeque<PastPart>,
    pub(crate) slices: VecDeque<BlockSlice>,
    /// For a stream that stands for several runs: who knows how it goes on after `past`, and from which position.
    pub(crate) family: Option<(Arc<Mutex<Family>>, u64)>,
    pub(crate) cache: Arc<BlockCache>,
}

impl Stream {
    /// A stream held in memory.
    pub fn from_blocks(kind: StreamKind, ending: Ending, blocks: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let slices =
            blocks.into_iter().filter_map(|bytes| BlockSlice::whole(Block::in_memory(bytes.as_ref()))).collect();
        Self { kind, inherited: 0, ending, past: VecDeque::new(), slices, family: None, cache: Arc::default() }
    }

    /// The next bytes, never none of them. A block may end in the middle of a number.
    pub fn next_block(&mut self) -> Result<Option<Vec<u8>>, StoreError> {
        if self.past.is_empty()
            && let Some((family, position)) = self.family.take()
        {
            *self = Family::stream_from(&family, position);
        }
        if let Some(part) = self.past.front() {
            let bytes = part.first_slice().read(&self.cache)?;
            self.skip_past(bytes.len() as u64);
            return Ok(Some(bytes));
        }
        let bytes = self.slices.front().map(|slice| slice.read(&self.cache)).transpose()?;
        self.slices.pop_front();
        Ok(bytes)
    }

    /// How many unread bytes come before each gap.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = u64> {
        let past = self.past.iter().map(|part| (part.gaps(), part.length()));
        let own = self.slices.iter().map(|slice| (Vec::from_iter(slice.follows_gap.then_some(0)), slice.length()));
        let mut end = 0;
        past.chain(own).flat_map(move |(gaps, length)| {
            let start = end;
            end += length;
            gaps.into_iter().map(move |gap| start + gap)
        })
    }

    /// Cuts an unread stream short at its first gap, and gives the parts after each, the last first. All but the last
    /// end as if they had died.
    pub fn split_at_gaps(&mut self) -> Vec<Self> {
        let mut parts = Vec::new();
        for position in (0..self.slices.len()).rev() {
            if self.slices[position].follows_gap {
                let slices = self.slices.split_off(position);
                parts.push(self.continuation(VecDeque::new(), slices));
            }
        }
        for position in (0..self.past.len()).rev() {
            for gap in self.past[position].gaps().into_iter().rev() {
                let (mut past, slices) = (self.past.split_off(position), std::mem::take(&mut self.slices));
                let mut before = past[0].clone();
                past[0].range.start += gap;
                before.range.end = past[0].range.start;
                self.past.extend((gap > 0).then_some(before));
                parts.push(self.continuation(past, slices));
            }
        }
        parts
    }

    /// The part after a gap, which takes over the ending.
    fn continuation(&mut self, past: VecDeque<PastPart>, slices: VecDeque<BlockSlice>) -> Self {
        let (ending, cache) = (std::mem::replace(&mut self.ending, Ending::Died), self.cache.clone());
        Self { kind: self.kind, inherited: self.inherited, ending, past, slices, family: None, cache }
    }

    /// How many bytes are still to be read. Of a family's stream, it is only the least that there are.
    pub fn remaining(&self) -> u64 {
        let own = self.slices.iter().map(BlockSlice::length);
        self.past.iter().map(PastPart::length).chain(own).sum::<u64>() + u64::from(self.family.is_some())
    }

    /// Leaves out so many bytes of the past.
    pub(crate) fn skip_past(&mut self, mut count: u64) {
        while let Some(part) = self.past.pop_front_if(|part| part.length() <= count) {
            count -= part.length();
        }
        self.past.front_mut().into_iter().for_each(|part| part.range.start += count);
    }

    /// Those bytes of an unread stream's past, after which `family` says how it goes on. Until then, all is inherited.
    pub(crate) fn shared_part(&self, range: Range<u64>, family: Arc<Mutex<Family>>) -> Self {
        let (mut past, mut left) = (self.past.clone(), range.end);
        past.retain_mut(|part| {
            part.range.end = part.range.end.min(left);
            left -= part.length();
            part.length() > 0
        });
        let (family, slices, cache) = (Some((family, range.end)), VecDeque::new(), self.cache.clone());
        let mut shared =
            Self { kind: self.kind, inherited: u64::MAX, ending: Ending::Lost, past, slices, family, cache };
        shared.skip_past(range.start);
        shared
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(blocks: &[&[u8]], ending: Ending, kind: RunKind) -> u128 {
        let streams = vec![Stream::from_blocks(StreamKind::Main, ending, blocks)];
        Trace { streams, ..Trace::from_bytes(kind, b"") }.fingerprint().unwrap()
    }

    #[test]
    fn a_fingerprint_depends_on_content_and_not_on_blocks() {
        let whole = of(&[b"abc"], Ending::Ended, RunKind::Process);
        assert_eq!(whole, of(&[b"a", b"", b"bc"], Ending::Ended, RunKind::Process));
        assert_ne!(whole, of(&[b"abc"], Ending::Died, RunKind::Process));
        assert_ne!(whole, of(&[b"abd"], Ending::Ended, RunKind::Process));
        assert_ne!(whole, of(&[b"abc"], Ending::Ended, RunKind::Call));
    }

    #[test]
    fn the_last_byte_of_a_long_trace_counts() {
        let start = vec![7; MAX_UNPACKED_BYTES as usize];
        let [a, again, b] = [b"a", b"a", b"b"].map(|last| of(&[&start, last], Ending::Ended, RunKind::Process));
        assert_eq!(a, again);
        assert_ne!(a, b);
    }
}
