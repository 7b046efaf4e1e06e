//! Splits a stream of `--record-fn` calls into runs, by following its chain of chunks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::log::text;
use super::{BlockSlice, Inheritance, Progress, StreamData};
use crate::format::chunk;
use crate::words::take_words;
use crate::{Ending, StoreError};

/// A log's calls may unpack to this, and to so many times what the log takes. Real ones stay under a hundred times.
const FREE_BYTES: u64 = 64 << 20;
const MAX_RATIO: u64 = 1000;

#[derive(Clone)]
pub struct Call {
    pub started: SystemTime,
    /// `None` if the call has its process's label.
    pub label: Option<Arc<str>>,
    pub is_only_a_past: bool,
    pub data: StreamData,
}

pub struct Splitter {
    pub calls: BTreeMap<u64, Call>,
    current: Option<u64>,
    /// What the stream inherits, until its first call takes that.
    inheritance: Option<Box<Inheritance>>,
    /// The latest call's label, which later calls with the same one share.
    last_label: Arc<str>,
    /// How many more bytes of memory the calls may take before the log counts as damaged.
    room: u64,
}

impl Splitter {
    pub fn new(stored: Progress) -> Self {
        let room = FREE_BYTES + (stored.logged + stored.buffered) * MAX_RATIO;
        Self { calls: BTreeMap::new(), current: None, inheritance: None, last_label: Default::default(), room }
    }

    /// A call that is under way at the end ends as the stream does.
    pub fn split(&mut self, path: &Path, stream: StreamData) -> Result<(), StoreError> {
        (self.current, self.inheritance) = (None, stream.inheritance);
        for slice in &stream.slices {
            self.follow(slice, &slice.block.read()?).ok_or_else(|| match self.room {
                0 => StoreError::damaged(path, "its calls unpack to more than a thousand times its size"),
                _ => StoreError::damaged(path, "its calls cannot be told apart"),
            })?;
        }
        if let Some(call) = self.current_call() {
            (call.data.ending, call.data.disturbed) = (stream.ending, stream.disturbed);
        }
        Ok(())
    }

    fn current_call(&mut self) -> Option<&mut Call> {
        self.calls.get_mut(&self.current?)
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.room = self.room.saturating_sub(bytes as u64);
        (self.room > 0).then_some(())
    }

    fn follow(&mut self, slice: &BlockSlice, bytes: &[u8]) -> Option<()> {
        let mut offset = 0;
        while offset < bytes.len() {
            let header = u32::from_le_bytes(*bytes[offset..].first_chunk()?);
            let (kind, start) = (header as u8, offset + chunk::HEADER_SIZE);
            offset = start + (header >> 8) as usize;
            if kind == chunk::DATA {
                // It is unclosed, or a running process closed it after its commit had been read.
                offset = offset.min(bytes.len());
                self.add_data(slice, start..offset)?;
            } else {
                self.apply(kind, bytes.get(start..offset)?)?;
            }
        }
        Some(())
    }

    fn add_data(&mut self, slice: &BlockSlice, range: Range<usize>) -> Option<()> {
        self.spend(size_of::<BlockSlice>())?;
        let call = self.current_call()?;
        if !range.is_empty() {
            call.data.slices.push(BlockSlice { block: slice.block.clone(), range, follows_gap: false });
        }
        Some(())
    }

    fn apply(&mut self, kind: u8, mut body: &[u8]) -> Option<()> {
        match kind {
            chunk::BEGIN if self.current.is_none() => {
                self.spend(size_of::<Call>())?;
                let [seq, microseconds] = take_words(&mut body)?;
                let (inheritance, slices) = (self.inheritance.take(), Vec::with_capacity(1));
                let call = Call {
                    started: UNIX_EPOCH + Duration::from_nanos(microseconds.checked_mul(1000)?),
                    label: None,
                    is_only_a_past: false,
                    data: StreamData { inheritance, slices, ..StreamData::default() },
                };
                self.calls.insert(seq, call).is_none().then_some(())?;
                self.current = Some(seq);
            }
            chunk::LABEL => {
                let label = text(body)?;
                if *self.last_label != *label {
                    self.spend(label.len())?;
                    self.last_label = label.into();
                }
                self.current_call()?.label = Some(self.last_label.clone());
            }
            chunk::ONLY_A_PAST => self.current_call()?.is_only_a_past = true,
            chunk::END => {
                let data = &mut self.current_call()?.data;
                data.disturbed = *body.first()?;
                data.ending = body.get(1).map_or(Some(Ending::Ended), |&word| Ending::of_word(word.into()))?;
                self.current = None;
            }
            _ => return None,
        }
        Some(())
    }
}
