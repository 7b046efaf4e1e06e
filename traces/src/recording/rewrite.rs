//! Writes a recording out as a log of the current version that has an end, and nothing of the runs that are pruned.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh64::xxh64;

use super::{BlockCache, BlockSlice, Call, Inheritance, Recording, StreamData, StreamKey};
use crate::format::log::{self, RecordHeader};
use crate::format::{self, chunk};
use crate::id::ProcessId;
use crate::{Ending, StoreError};

const COMPRESSION_LEVEL: i32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Retention {
    Kept,
    /// It stays a run, but its past is erased. Its own bytes go too: they may repeat that past, and mean nothing
    /// without.
    Orphaned,
    /// Only so many bytes stay, which children inherit. So does its label, by which they can be erased later.
    Past(u64),
    Gone,
}

impl Retention {
    fn is_listed(self) -> bool {
        matches!(self, Self::Kept | Self::Orphaned)
    }

    fn remains_of(self, data: &StreamData) -> Option<StreamData> {
        let mut data = (self != Self::Gone).then(|| data.clone())?;
        match self {
            Self::Past(length) => data.shorten_to(length),
            Self::Orphaned => data = StreamData::default(),
            Self::Kept | Self::Gone => {}
        }
        Some(data)
    }
}

type Written = Result<(), StoreError>;

impl Recording {
    /// `retention` must keep all of the process's streams, or none.
    pub fn rewrite(
        &self,
        id: ProcessId,
        retention: impl Fn(StreamKey) -> Retention,
        out: &mut dyn FnMut(&[u8]) -> Written,
    ) -> Written {
        let is_a_run = self.streams.iter().any(|stream| retention(StreamKey::Stream(stream.number)).is_listed());
        let has_streams =
            self.streams.iter().any(|stream| retention(StreamKey::Stream(stream.number)) != Retention::Gone);
        let lends_label =
            |(&seq, call): (&u64, &Call)| call.label.is_none() && retention(StreamKey::Call(seq)) != Retention::Gone;
        out(log::header(0, xxh64).map(u64::to_le_bytes).as_flattened())?;

        let mut writer =
            Writer { out, offset: log::FIRST_RECORD, stream: 0, chunks: Vec::new(), cache: <_>::default() };
        let flags = self.ancestry | if is_a_run { 0 } else { log::ONLY_A_PAST };
        let (started, [high, low]) = (since_1970(self.started).as_nanos() as u64, self.origin.0);
        writer.words(log::START, &[id.0[0], id.0[1], started, flags, self.one_in, high, low])?;
        writer.plain(log::PROGRAM, self.program.as_bytes())?;
        writer.words(log::MODULES, &Vec::from_iter(self.modules.iter().flat_map(|module| module.0)))?;
        if has_streams || self.calls.iter().any(lends_label) {
            writer.plain(log::LABEL, self.label.as_bytes())?;
        }
        for stream in &self.streams {
            if let Some(data) = retention(StreamKey::Stream(stream.number)).remains_of(&stream.data) {
                writer.stream = stream.number;
                writer.open(stream.kind, data.inheritance.as_deref())?;
                data.slices.iter().try_for_each(|slice| writer.slice(slice))?;
                writer.close(data.ending)?;
            }
        }
        writer.calls(self.calls.iter().map(|(&seq, call)| (seq, call, retention(StreamKey::Call(seq)))))?;
        if self.lost_activity {
            writer.words(log::LOST, &[])?;
        }
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        writer.words(log::END, &[flag(self.exited, log::EXITED) | flag(!self.is_end_known, log::UNSEEN)])
    }
}

struct Writer<'a> {
    out: &'a mut dyn FnMut(&[u8]) -> Written,
    offset: u64,
    stream: u32,
    /// Those of the next block.
    chunks: Vec<u8>,
    cache: BlockCache,
}

impl Writer<'_> {
    fn calls<'a>(&mut self, calls: impl Iterator<Item = (u64, &'a Call, Retention)>) -> Written {
        let mut is_open = false;
        for (seq, call, retention) in calls {
            let Some(data) = retention.remains_of(&call.data) else { continue };
            // Only a stream's first call can inherit.
            if !is_open || data.inheritance.is_some() {
                if std::mem::replace(&mut is_open, true) {
                    self.close(Ending::Ended)?;
                }
                self.stream = self.stream.wrapping_add(1);
                self.open(format::STREAM_CALLS, data.inheritance.as_deref())?;
            }
            let microseconds = since_1970(call.started).as_micros() as u64;
            self.chunk(chunk::BEGIN, [seq, microseconds].map(u64::to_le_bytes).as_flattened())?;
            call.label.iter().try_for_each(|label| self.chunk(chunk::LABEL, label.as_bytes()))?;
            if !retention.is_listed() {
                self.chunk(chunk::ONLY_A_PAST, &[])?;
            }
            for slice in &data.slices {
                self.chunk(chunk::DATA, &slice.read(&self.cache)?)?;
            }
            let end = [data.disturbed, data.ending.word() as u8];
            self.chunk(chunk::END, if data.ending == Ending::Ended { &end[..1] } else { &end })?;
        }
        if is_open { self.close(Ending::Ended) } else { Ok(()) }
    }

    fn open(&mut self, kind: u64, inheritance: Option<&Inheritance>) -> Written {
        let Some(&Inheritance { process: ProcessId([high, low]), key, length }) = inheritance else {
            return self.words(log::OPEN, &[kind]);
        };
        match key {
            StreamKey::Stream(stream) => self.words(log::OPEN, &[kind, high, low, stream.into(), 0, length]),
            StreamKey::Call(seq) => self.words(log::OPEN, &[kind, high, low, 0, seq, length]),
        }
    }

    fn close(&mut self, ending: Ending) -> Written {
        self.flush_chunks()?;
        self.words(log::CLOSE, &[ending.word()])
    }

    fn chunk(&mut self, kind: u8, body: &[u8]) -> Written {
        if self.chunks.len() + chunk::HEADER_SIZE + body.len() > log::MAX_BODY_BYTES {
            self.flush_chunks()?;
        }
        self.chunks.extend(chunk::header(kind, body.len()));
        self.chunks.extend(body);
        Ok(())
    }

    fn flush_chunks(&mut self) -> Written {
        let chunks = std::mem::take(&mut self.chunks);
        if chunks.is_empty() { Ok(()) } else { self.block(&chunks) }
    }

    fn slice(&mut self, slice: &BlockSlice) -> Written {
        if slice.follows_gap {
            self.words(log::GAP, &[])?;
        }
        if slice.is_whole() {
            let stored = slice.block.stored()?;
            // A buffer is held compressed, even if that did not shrink it.
            if stored.len() < slice.block.length() {
                return self.record(log::BLOCK, &stored, slice.block.length());
            }
        }
        self.block(&slice.read(&self.cache)?)
    }

    fn block(&mut self, bytes: &[u8]) -> Written {
        let packed = zstd::bulk::compress(bytes, COMPRESSION_LEVEL).expect("zstd compresses any bytes");
        self.record(log::BLOCK, if packed.len() < bytes.len() { &packed } else { bytes }, bytes.len())
    }

    fn words(&mut self, kind: u32, words: &[u64]) -> Written {
        self.plain(kind, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
    }

    fn plain(&mut self, kind: u32, body: &[u8]) -> Written {
        self.record(kind, body, body.len())
    }

    fn record(&mut self, kind: u32, stored: &[u8], length: usize) -> Written {
        let (stored_length, length) = (stored.len() as u32, length as u32);
        let header = RecordHeader { kind, stream: self.stream, stored_length, length, checksum: xxh64(stored, 0) };
        (self.out)(header.to_words(self.offset, xxh64).as_flattened())?;
        self.offset += RecordHeader::SIZE + u64::from(stored_length);
        (self.out)(stored)
    }
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}
