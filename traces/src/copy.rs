//! One copy of a process's log: where it lies, and the little that a listing keeps of it.

use std::borrow::Cow;
use std::io::{BufReader, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::id::ProcessId;
use crate::recording::{Inheritance, Progress, Recording, Source, StreamKey};
use crate::{StoreError, files, format};

#[derive(Clone)]
pub enum LogLocation {
    /// `PROCESS.run` in that folder.
    Whole(Arc<Path>),
    /// `PROCESS.open` in that folder, with the buffers of these streams.
    Open(Arc<Path>, Box<[u32]>),
    /// At that offset of a pack.
    Packed(Arc<Path>, u64),
}

impl LogLocation {
    pub fn path(&self, process: ProcessId) -> Arc<Path> {
        match self {
            Self::Whole(folder) => folder.join(format!("{process}.{}", format::LOG_EXTENSION)).into(),
            Self::Open(folder, _) => folder.join(format!("{process}.{}", format::OPEN_LOG_EXTENSION)).into(),
            Self::Packed(pack, _) => pack.clone(),
        }
    }

    pub fn start(&self) -> u64 {
        if let Self::Packed(_, start) = *self { start } else { 0 }
    }

    pub fn buffers(&self, process: ProcessId) -> Vec<(u32, PathBuf)> {
        let Self::Open(folder, streams) = self else { return Vec::new() };
        streams.iter().map(|&stream| (stream, buffer_path(folder, process, stream))).collect()
    }
}

pub fn buffer_path(folder: &Path, process: ProcessId, stream: u32) -> PathBuf {
    folder.join(format!("{process}.{stream:08x}.{}", format::BUFFER_EXTENSION))
}

pub struct LogCopy {
    /// The log's own id.
    pub process: ProcessId,
    /// That of the process which it is of.
    pub origin: ProcessId,
    /// From the lowest `seq` of its calls to the highest. A process's calls may lie in thousands of logs.
    pub calls: Range<u64>,
    pub location: LogLocation,
    pub length: u64,
    pub progress: Progress,
    /// Which of its streams and calls continue a parent's.
    pub continuations: Box<[(StreamKey, Inheritance)]>,
    /// Whether it keeps part of a pruned run for that run's children.
    pub has_pasts: bool,
    /// Its contents, which are kept only if the file may change, or is long and has many runs. A million recordings
    /// would not fit in memory.
    pub held: Option<Box<Recording>>,
}

impl LogCopy {
    pub fn may_have(&self, key: StreamKey) -> bool {
        if let StreamKey::Call(seq) = key { self.calls.contains(&seq) } else { self.process == self.origin }
    }

    pub fn path(&self) -> Arc<Path> {
        self.location.path(self.process)
    }

    /// Its buffers come first, so that removing them in order never leaves one without its log.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.location.buffers(self.process).into_iter().map(|(_, path)| path).chain([self.path().to_path_buf()])
    }

    pub fn recording(&self) -> Result<Cow<'_, Recording>, StoreError> {
        if let Some(recording) = &self.held {
            return Ok(Cow::Borrowed(recording));
        }
        let (path, start) = (self.path(), self.location.start());
        let mut file = files::open_log(&path)?;
        if start > 0 {
            file.seek(SeekFrom::Start(start)).map_err(StoreError::unreadable(&path))?;
        }
        let source = Source { process: self.process, path, start, length: self.length };
        Recording::read_whole(&source, &mut BufReader::new(file)).map(Cow::Owned)
    }
}
