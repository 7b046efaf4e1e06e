//! Blocks, which are read only when they are needed, and the slices of them that make up a stream.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use xxhash_rust::xxh64::xxh64;

use crate::format::log::RecordHeader;
use crate::{StoreError, files, nibbles};

/// How many unpacked blocks are kept. It is enough for calls that many threads or processes made in turn, and takes at
/// most 64 MB.
const CACHED_BLOCKS: usize = 256;

enum Source {
    Log {
        path: Arc<Path>,
        offset: u64,
        header: RecordHeader,
        /// The body as stored and not yet checked, if it was read with the log.
        kept: Option<Box<[u8]>>,
    },
    /// Compressed, since a listing may hold the buffers of thousands of processes that died.
    Memory(Vec<u8>),
}

pub(crate) struct Block {
    source: Source,
    length: usize,
    cached: Mutex<Weak<Vec<u8>>>,
}

impl Block {
    /// The body of a record, which starts at `offset`.
    pub fn in_log(path: Arc<Path>, offset: u64, header: RecordHeader, kept: Option<Box<[u8]>>) -> Self {
        let source = Source::Log { path, offset, header, kept };
        Self { source, length: header.length as usize, cached: Mutex::default() }
    }

    pub fn in_memory(bytes: &[u8]) -> Self {
        let mut packed = zstd::bulk::compress(bytes, 1).expect("zstd compresses any bytes");
        packed.shrink_to_fit();
        Self { source: Source::Memory(packed), length: bytes.len(), cached: Mutex::default() }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// The bytes as they are stored, checked against their checksum.
    pub fn stored(&self) -> Result<Cow<'_, [u8]>, StoreError> {
        let (path, header, stored) = match &self.source {
            Source::Memory(packed) => return Ok(packed.into()),
            Source::Log { path, header, kept: Some(kept), .. } => (path, header, Cow::from(&**kept)),
            Source::Log { path, offset, header, kept: None } => {
                let mut stored = vec![0; header.stored_length as usize];
                files::open_log(path)?.read_exact_at(&mut stored, *offset).map_err(StoreError::unreadable(path))?;
                (path, header, stored.into())
            }
        };
        check(path, header, &stored).map(|()| stored)
    }

    pub fn read(&self) -> Result<Vec<u8>, StoreError> {
        match &self.source {
            Source::Memory(packed) => Ok(zstd::bulk::decompress(packed, self.length).expect("we compressed it")),
            Source::Log { path, header, .. } => decompress(path, header, self.stored()?.into_owned()),
        }
    }
}

pub(super) fn check(path: &Path, header: &RecordHeader, stored: &[u8]) -> Result<(), StoreError> {
    if xxh64(stored, 0) != header.checksum {
        return Err(StoreError::damaged(path, "a record does not match its checksum"));
    }
    Ok(())
}

fn decompress(path: &Path, header: &RecordHeader, stored: Vec<u8>) -> Result<Vec<u8>, StoreError> {
    if header.stored_length == header.length {
        return Ok(stored);
    }
    let length = header.length as usize;
    let bytes = match stored.strip_prefix(&nibbles::MAGIC) {
        Some(frame) => zstd::bulk::decompress(frame, length).ok().and_then(|packed| {
            let mut bytes = vec![0; length];
            nibbles::unpack(&packed, &mut bytes).map(|()| bytes)
        }),
        None => zstd::bulk::decompress(&stored, length).ok().filter(|bytes| bytes.len() == length),
    };
    bytes.ok_or_else(|| StoreError::damaged(path, "a record cannot be decompressed"))
}

/// Keeps the latest shared blocks alive, so that the thousands of calls in one do not each decompress it.
#[derive(Default)]
pub(crate) struct BlockCache(Mutex<VecDeque<Arc<Vec<u8>>>>);

impl BlockCache {
    fn read(&self, block: &Block) -> Result<Arc<Vec<u8>>, StoreError> {
        let mut cached = block.cached.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = cached.upgrade() {
            return Ok(bytes);
        }
        let bytes = Arc::new(block.read()?);
        *cached = Arc::downgrade(&bytes);
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        latest.truncate(CACHED_BLOCKS - 1);
        latest.push_front(bytes.clone());
        Ok(bytes)
    }
}

impl fmt::Debug for BlockCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("BlockCache")
    }
}

/// A range of a block's bytes, which is never empty.
#[derive(Clone)]
pub(crate) struct BlockSlice {
    pub block: Arc<Block>,
    pub range: Range<usize>,
    /// Whether bytes of its stream are missing before it.
    pub follows_gap: bool,
}

impl BlockSlice {
    pub fn whole(block: Block) -> Option<Self> {
        (block.length > 0).then(|| Self { range: 0..block.length, block: Arc::new(block), follows_gap: false })
    }

    pub fn length(&self) -> u64 {
        self.range.len() as u64
    }

    pub fn is_whole(&self) -> bool {
        self.range.len() == self.block.length
    }

    pub fn read(&self, cache: &BlockCache) -> Result<Vec<u8>, StoreError> {
        if self.is_whole() {
            return self.block.read();
        }
        Ok(cache.read(&self.block)?[self.range.clone()].to_vec())
    }
}

impl fmt::Debug for BlockSlice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.length())
    }
}
