//! The buffer of a stream that was never closed.

use std::cmp::Ordering;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{Block, Piece, RecordedStream, ending_of};
use crate::error::check_format;
use crate::format::{BUFFER_MAGIC, buffer};
use crate::{Ending, StoreError};

pub(super) struct Buffer {
    position: u64,
    /// `None` if the header's offsets make no sense, as happens while a buffer that is in the log is being reset.
    committed: Option<Block>,
    ending: Ending,
    pub disturbed: u8,
}

impl Buffer {
    pub fn read(path: &Path) -> Result<Self, StoreError> {
        let unreadable = StoreError::unreadable(path);
        let file = File::open(path).map_err(&unreadable)?;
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
            ending_of(header[buffer::ENDING]).ok_or_else(|| StoreError::damaged(path, "its header is wrong"))?;

        let (start, end) = (header[buffer::START], header[buffer::COMMIT].wrapping_sub(header[buffer::ADDRESS]));
        let mut committed = None;
        if buffer::PAGE as u64 <= start && start <= end && end <= buffer::SIZE as u64 {
            let mut bytes = vec![0; (end - start) as usize];
            file.read_exact_at(&mut bytes, start).map_err(&unreadable)?;
            committed = Some(Block::in_memory(&bytes));
        }
        let disturbed = header[buffer::DISTURBED] as u8;
        Ok(Self { position: first[buffer::POSITION], committed, ending, disturbed })
    }

    /// Adds what the log lacks to `stream`, and tells how many bytes that was.
    pub fn join(self, stream: &mut RecordedStream) -> u64 {
        let logged: u64 = stream.pieces.iter().map(Piece::length).sum();
        let (piece, ending) = match (self.position.cmp(&logged), self.committed) {
            (Ordering::Less, _) => (None, self.ending),
            (Ordering::Equal, Some(block)) => (Piece::whole(block), self.ending),
            _ => (None, Ending::Lost),
        };
        stream.ending = Some(ending);
        let added = piece.as_ref().map_or(0, Piece::length);
        stream.pieces.extend(piece);
        added
    }
}
