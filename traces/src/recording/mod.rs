//! All that one process left in the store: its log, joined with its left-over buffers.

mod block;
mod buffer;
mod calls;
mod log;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) use block::{Block, BlockCache, Piece};
use buffer::Buffer;
pub(crate) use calls::Call;

use crate::{Ending, ModuleId, StoreError, format};

/// The random number that names a process's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProcessId(pub [u64; 2]);

impl ProcessId {
    pub fn parse(text: &str) -> Option<Self> {
        let number = u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32)?;
        Some(Self([(number >> 64) as u64, number as u64]))
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

/// Where a forked child's stream takes up its parent's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inheritance {
    pub process: ProcessId,
    pub stream: u32,
    /// Which call, if the stream is one of calls.
    pub seq: u64,
    pub length: u64,
}

pub(crate) struct RecordedStream {
    /// One of `format::STREAM_*`.
    pub kind: u64,
    pub inheritance: Option<Inheritance>,
    pub pieces: Vec<Piece>,
    /// `None` if neither the log nor a buffer says.
    pub ending: Option<Ending>,
}

pub(crate) struct Recording {
    pub path: PathBuf,
    pub started: SystemTime,
    pub program: String,
    pub label: String,
    pub modules: Vec<ModuleId>,
    /// Without the streams of calls, which are split into `calls`.
    pub streams: BTreeMap<u32, RecordedStream>,
    pub calls: BTreeMap<u64, Call>,
    pub parent_had_company: bool,
    pub lost_activity: bool,
    pub exited: bool,
    pub stored_bytes: u64,
}

impl Recording {
    /// `None` if the process has not written anything. A damaged buffer costs only the end of its stream, so it is
    /// added to `problems`.
    pub fn read(
        id: ProcessId,
        path: &Path,
        buffers: &[(u32, PathBuf)],
        problems: &mut Vec<StoreError>,
    ) -> Result<Option<Self>, StoreError> {
        // Buffers come first. If the process is running and reuses one meanwhile, the log will show that.
        let mut buffers: BTreeMap<_, _> = buffers.iter().map(|(stream, path)| (*stream, Buffer::read(path))).collect();
        let Some(mut recording) = log::read(id, path, !buffers.is_empty())? else { return Ok(None) };

        for (number, mut stream) in std::mem::take(&mut recording.streams) {
            let mut disturbed = crate::format::buffer::BY_THREAD | crate::format::buffer::BY_HANDLER;
            match buffers.remove(&number).filter(|_| stream.ending.is_none()) {
                Some(Ok(buffer)) => {
                    disturbed = buffer.disturbed;
                    recording.stored_bytes += buffer.join(&mut stream);
                }
                Some(Err(problem)) => problems.push(problem),
                None => {}
            }
            if stream.kind == format::STREAM_CALLS {
                calls::split(path, &stream, disturbed, &mut recording.calls)?;
            } else {
                recording.streams.insert(number, stream);
            }
        }
        Ok(Some(recording))
    }
}

/// Takes `N` words off the front of `bytes`.
pub(crate) fn take_words<const N: usize>(bytes: &mut &[u8]) -> Option<[u64; N]> {
    let (words, _) = bytes.split_off(..N * 8)?.as_chunks();
    Some(std::array::from_fn(|index| u64::from_le_bytes(words[index])))
}

fn ending_of(word: u64) -> Option<Ending> {
    match word {
        format::ENDING_ENDED => Some(Ending::Ended),
        format::ENDING_DIED => Some(Ending::Died),
        format::ENDING_LOST => Some(Ending::Lost),
        _ => None,
    }
}
