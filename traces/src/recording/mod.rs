//! All that one log holds: the run of a process, or some of its calls.

mod block;
mod calls;
mod log;
mod rewrite;
mod stream_data;
mod version1;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use calls::{Call, Splitter};
use version1::Buffer;

use crate::id::ProcessId;
use crate::{Ending, Missing, ModuleId, StoreError, files, format, keepers};

pub(crate) use block::{Block, BlockCache, BlockSlice};
pub(crate) use log::SMALL_LOG;
pub(crate) use rewrite::Retention;
pub(crate) use stream_data::{Inheritance, StreamData, StreamKey};

/// Where a log's bytes are.
pub(crate) struct Source {
    pub process: ProcessId,
    pub path: Arc<Path>,
    pub start: u64,
    pub length: u64,
}

/// How many bytes a process had written when its files were read. A later copy has got further.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Progress {
    pub logged: u64,
    pub buffered: u64,
}

#[derive(Clone)]
pub(crate) struct RecordedStream {
    pub number: u32,
    /// One of `format::STREAM_*`.
    pub kind: u64,
    pub is_closed: bool,
    pub data: StreamData,
}

#[derive(Clone)]
pub(crate) struct Recording {
    /// The process that it is of. A log of calls has an id of its own besides.
    pub origin: ProcessId,
    pub started: SystemTime,
    pub program: String,
    pub label: Arc<str>,
    pub modules: Vec<ModuleId>,
    /// By rising number, and without the streams of calls, which are split into `calls`.
    pub streams: Vec<RecordedStream>,
    pub calls: BTreeMap<u64, Call>,
    /// Its runs are a sample of one in so many.
    pub one_in: u64,
    /// Its flags of `log::ANCESTRY`.
    pub ancestry: u64,
    pub lost_activity: bool,
    pub exited: bool,
    /// Whether its process was seen to end, in whatever way.
    pub is_end_known: bool,
    pub is_only_a_past: bool,
    pub progress: Progress,
}

impl Recording {
    /// A log that needs no buffers. `reader` stands at its start.
    pub fn read_whole(source: &Source, reader: &mut BufReader<File>) -> Result<Self, StoreError> {
        let (recording, framing) = log::read(source, reader)?;
        // In version 1, the log of a process that died has no exit, and is whole only in a pack, which gives its
        // length.
        let has_end = if framing.version == 1 { recording.exited || source.start > 0 } else { framing.has_end };
        let is_whole = recording.progress.logged == source.length
            && framing.has_all_streams
            && recording.streams.iter().all(|stream| stream.is_closed)
            && has_end;
        if !is_whole {
            return Err(StoreError::damaged(&source.path, "it is cut short"));
        }
        recording.split_calls(&source.path)
    }

    /// Reads a log that has no end, with its buffers. `None` if it is still empty. Damage that costs only the end of
    /// the run is given to `note`. If its keeper was killed, the [`Missing`] says that runs may be lost.
    pub fn read_open(
        process: ProcessId,
        path: Arc<Path>,
        buffers: &[(u32, PathBuf)],
        note: impl Fn(StoreError),
    ) -> Result<Option<(Self, Option<Missing>)>, StoreError> {
        // Buffers come first. If the process is running and reuses one meanwhile, the log will show that.
        let mut buffers: BTreeMap<_, _> = buffers.iter().map(|(stream, path)| (*stream, Buffer::read(path))).collect();
        let (file, metadata) = files::open(&path)?;
        // Before it is read: a keeper that lets go later has given it an end by then.
        let has_keeper = keepers::is_writing(&file, &metadata);
        let Some((length, mut reader)) = log::length_of_growing(file).map_err(StoreError::unreadable(&path))? else {
            return Ok(None);
        };
        let source = Source { process, path, start: 0, length };
        let (mut recording, framing) = log::read(&source, &mut reader)?;
        if !framing.has_all_streams || (recording.streams.is_empty() && buffers.values().flatten().any(Buffer::is_used))
        {
            note(StoreError::damaged(&source.path, "it is cut short"));
            recording.lost_activity = true;
        }
        for stream in recording.streams.iter_mut().filter(|stream| !stream.is_closed) {
            match buffers.remove(&stream.number) {
                Some(Ok(buffer)) => recording.progress.buffered += buffer.join(stream),
                Some(Err(problem)) if !problem.is_absence() => note(problem),
                // Its keeper has stored all that it had committed a moment ago.
                None if framing.version > 1 && has_keeper == Some(true) => stream.data.ending = Ending::Died,
                _ => {}
            }
        }
        let is_orphan =
            !framing.has_end && has_keeper == Some(false) && keepers::is_original(&metadata, framing.identity);
        let missing = is_orphan.then(|| Missing::after_killed_keeper(process, recording.started));
        recording.split_calls(&source.path).map(|recording| Some((recording, missing)))
    }

    fn split_calls(mut self, path: &Path) -> Result<Self, StoreError> {
        let mut splitter = Splitter::new(self.progress);
        for stream in self.streams.extract_if(.., |stream| stream.kind == format::STREAM_CALLS) {
            splitter.split(path, stream.data)?;
        }
        Ok(Self { calls: splitter.calls, ..self })
    }

    pub fn have_all_ended(&self) -> bool {
        self.streams.iter().all(|stream| stream.data.ending == Ending::Ended)
    }

    fn all_data(&self) -> impl Iterator<Item = (StreamKey, &StreamData)> {
        let streams = self.streams.iter().map(|stream| (StreamKey::Stream(stream.number), &stream.data));
        streams.chain(self.calls.iter().map(|(&seq, call)| (StreamKey::Call(seq), &call.data)))
    }

    pub fn data(&self, key: StreamKey) -> Option<StreamData> {
        match key {
            StreamKey::Stream(number) => self.position_of(number).map(|index| self.streams[index].data.clone()),
            StreamKey::Call(seq) => self.calls.get(&seq).map(|call| call.data.clone()),
        }
    }

    fn position_of(&self, stream: u32) -> Option<usize> {
        self.streams.binary_search_by_key(&stream, |stream| stream.number).ok()
    }

    /// The streams and calls that continue a parent's.
    pub fn continuations(&self) -> impl Iterator<Item = (StreamKey, Inheritance)> {
        self.all_data().filter_map(|(key, data)| Some((key, **data.inheritance.as_ref()?)))
    }

    /// The streams and calls of pruned runs, with their lengths.
    pub fn pasts(&self) -> impl Iterator<Item = (StreamKey, u64)> {
        let pasts = self.all_data().filter(|(key, _)| self.is_past(*key));
        pasts.map(|(key, data)| (key, data.length()))
    }

    fn is_past(&self, key: StreamKey) -> bool {
        if let StreamKey::Call(seq) = key { self.calls[&seq].is_only_a_past } else { self.is_only_a_past }
    }

    /// Checks the blocks against their checksums. Those of calls were checked when they were split.
    pub fn verify(&self) -> Result<(), StoreError> {
        let mut slices = self.streams.iter().flat_map(|stream| &stream.data.slices);
        slices.try_for_each(|slice| slice.block.stored().map(drop))
    }
}
