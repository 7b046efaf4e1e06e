//! Splits a stream of `--record-fn` calls into runs, by following its chain of chunks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Inheritance, Piece, RecordedStream, take_words};
use crate::format::chunk;
use crate::{Ending, StoreError};

pub(crate) struct Call {
    pub started: SystemTime,
    /// `None` if the call has its process's label.
    pub label: Option<String>,
    pub inheritance: Option<Box<Inheritance>>,
    pub pieces: Vec<Piece>,
    pub ending: Ending,
    /// Another thread or a handler ran recorded code meanwhile.
    pub disturbed: u8,
}

/// Adds the calls in `stream` to `calls`. One that is under way at the end is `disturbed` as its buffer says.
pub(super) fn split(
    path: &Path,
    stream: &RecordedStream,
    disturbed: u8,
    calls: &mut BTreeMap<u64, Call>,
) -> Result<(), StoreError> {
    let mut splitter = Splitter { calls, current: None, inheritance: stream.inheritance };
    for piece in &stream.pieces {
        let bytes = piece.block.read()?;
        splitter.follow(piece, &bytes).ok_or_else(|| StoreError::damaged(path, "its calls cannot be told apart"))?;
    }
    if let Some(call) = splitter.current_call() {
        call.ending = stream.ending.unwrap_or(Ending::Lost);
        call.disturbed = disturbed;
    }
    Ok(())
}

struct Splitter<'a> {
    calls: &'a mut BTreeMap<u64, Call>,
    current: Option<u64>,
    /// For the stream's first call.
    inheritance: Option<Inheritance>,
}

impl Splitter<'_> {
    fn current_call(&mut self) -> Option<&mut Call> {
        self.calls.get_mut(&self.current?)
    }

    fn follow(&mut self, piece: &Piece, bytes: &[u8]) -> Option<()> {
        let mut offset = 0;
        while offset < bytes.len() {
            let header = u32::from_le_bytes(*bytes[offset..].first_chunk()?);
            let (kind, start) = (header as u8, offset + chunk::HEADER_SIZE);
            offset = start + (header >> 8) as usize;
            if kind == chunk::DATA {
                // It is unclosed, or a running process closed it after its commit had been read.
                offset = offset.min(bytes.len());
                self.add_data(piece, start..offset)?;
            } else {
                self.apply(kind, bytes.get(start..offset)?)?;
            }
        }
        Some(())
    }

    fn add_data(&mut self, piece: &Piece, range: Range<usize>) -> Option<()> {
        let call = self.current_call()?;
        if !range.is_empty() {
            call.pieces.push(Piece { block: piece.block.clone(), range });
        }
        Some(())
    }

    fn apply(&mut self, kind: u8, mut body: &[u8]) -> Option<()> {
        match kind {
            chunk::BEGIN if self.current.is_none() => {
                let [seq, microseconds] = take_words(&mut body)?;
                let call = Call {
                    started: UNIX_EPOCH + Duration::from_nanos(microseconds.checked_mul(1000)?),
                    label: None,
                    inheritance: self.inheritance.take().map(Box::new),
                    pieces: Vec::with_capacity(1),
                    ending: Ending::Ended,
                    disturbed: 0,
                };
                self.calls.insert(seq, call).is_none().then_some(())?;
                self.current = Some(seq);
            }
            chunk::LABEL => self.current_call()?.label = Some(String::from_utf8_lossy(body).into_owned()),
            chunk::END => {
                self.current_call()?.disturbed = *body.first()?;
                self.current = None;
            }
            _ => return None,
        }
        Some(())
    }
}
