//! What only version 1 has: a status in each log's header, and a buffer file for each stream that was never closed.
//!
//! The process wrote to such a file directly, so it has no checksum. A full buffer was appended to the log, then
//! emptied, and only then given its new position.

use std::cmp::Ordering;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{Block, BlockSlice, RecordedStream};
use crate::error::check_format;
use crate::format;
use crate::{Ending, StoreError, files};

/// The third word of a log. The fourth counts the streams after the first, so that none can be cut off unnoticed.
pub const STATUS_INTACT: u64 = 0;
/// Recorded code ran without a stream to write to.
pub const STATUS_LOST: u64 = u64::from_le_bytes(*b"LOSTSOME");

const BUFFER_MAGIC: u64 = u64::from_le_bytes(*b"RETROBUF");

mod buffer {
    /// The header has a page to itself.
    pub const PAGE: usize = 4096;
    pub const SIZE: usize = 260 << 10;

    // The header's words.
    /// The address up to which bytes are committed.
    pub const COMMIT: usize = 0;
    pub const MAGIC: usize = 1;
    pub const VERSION: usize = 2;
    /// Where the process mapped the buffer.
    pub const ADDRESS: usize = 3;
    /// The offset of the first byte.
    pub const START: usize = 4;
    /// How many bytes of the stream come before it. If the log has more, it has this buffer's bytes too.
    pub const POSITION: usize = 5;
    /// Set if the log could not be written to.
    pub const ENDING: usize = 6;
    /// What has disturbed the `--record-fn` call that is under way.
    pub const DISTURBED: usize = 7;
    pub const HEADER_WORDS: usize = 8;
    /// The last word repeats [`POSITION`], and changes first. A copy that was made while the buffer was emptied and
    /// filled again has them differ.
    pub const LAST_POSITION_OFFSET: usize = SIZE - 8;
}

pub(super) struct Buffer {
    position: u64,
    /// `None` if it was being emptied while it was read or copied.
    committed: Option<Block>,
    ending: Ending,
    disturbed: u8,
}

impl Buffer {
    pub fn read(path: &Path) -> Result<Self, StoreError> {
        let unreadable = StoreError::unreadable(path);
        let (file, _) = files::open(path)?;
        let read_header = || {
            let mut words = [[0; 8]; buffer::HEADER_WORDS];
            file.read_exact_at(words.as_flattened_mut(), 0).map_err(&unreadable)?;
            Ok::<_, StoreError>(words.map(u64::from_le_bytes))
        };
        // The position is read before the rest. If the log then has no more than that, nothing was reset in between.
        let first = read_header()?;
        check_format(path, [first[buffer::MAGIC], first[buffer::VERSION]], BUFFER_MAGIC)?;
        let header = read_header()?;
        let ending =
            Ending::of_word(header[buffer::ENDING]).ok_or_else(|| StoreError::damaged(path, "its header is wrong"))?;

        let (start, end) = (header[buffer::START], header[buffer::COMMIT].wrapping_sub(header[buffer::ADDRESS]));
        let mut committed = None;
        if buffer::PAGE as u64 <= start && start <= end && end <= buffer::SIZE as u64 {
            let mut bytes = vec![0; (end - start) as usize];
            file.read_exact_at(&mut bytes, start).map_err(&unreadable)?;
            let mut last = [0; 8];
            file.read_exact_at(&mut last, buffer::LAST_POSITION_OFFSET as u64).map_err(&unreadable)?;
            committed = (u64::from_le_bytes(last) == first[buffer::POSITION]).then(|| Block::in_memory(&bytes));
        }
        let disturbed = header[buffer::DISTURBED] as u8;
        Ok(Self { position: first[buffer::POSITION], committed, ending, disturbed })
    }

    /// Whether its stream has written anything, which it does only once the log names it.
    pub fn is_used(&self) -> bool {
        self.position > 0 || self.committed.as_ref().is_some_and(|block| block.length() > 0)
    }

    /// Adds what the log lacks to `stream`, and tells how many bytes that was.
    pub fn join(self, stream: &mut RecordedStream) -> u64 {
        let (slice, ending) = match (self.position.cmp(&stream.data.length()), self.committed) {
            (Ordering::Less, _) => (None, self.ending),
            (Ordering::Equal, Some(block)) => (BlockSlice::whole(block), self.ending),
            _ => (None, Ending::Lost),
        };
        stream.data.ending = ending;
        if stream.kind == format::STREAM_CALLS {
            stream.data.disturbed = self.disturbed;
        }
        let added = slice.as_ref().map_or(0, BlockSlice::length);
        stream.data.slices.extend(slice);
        added
    }
}
