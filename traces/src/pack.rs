//! A pack: many logs in one file, each after a header of its own, so that damage costs only the logs that it touches.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use xxhash_rust::xxh64::xxh64;

use crate::StoreError;
use crate::error::check_format;
use crate::files::{self, NewFile};
use crate::format::{self, PACK_MAGIC};
use crate::id::ProcessId;
use crate::recording::Progress;
use crate::words::read_words;

/// After the magic, the version, the file's length and a checksum.
const FIRST_ENTRY: u64 = 32;
const ENTRY_MAGIC: u64 = u64::from_le_bytes(*b"RETROENT");
const ENTRY_WORDS: usize = 7;
const ENTRY_BYTES: u64 = ENTRY_WORDS as u64 * 8;
pub const MAX_BYTES_BESIDE_LOG: u64 = ENTRY_BYTES + 7;

/// What a pack says of one of its logs.
#[derive(Clone, Copy)]
pub struct Entry {
    pub process: ProcessId,
    pub length: u64,
    /// Of the files that the log was made from.
    pub progress: Progress,
}

impl Entry {
    /// The checksum is seeded with the offset, so that an entry counts only where it was written.
    fn to_words(self, offset: u64) -> [u64; ENTRY_WORDS] {
        let ([high, low], Progress { logged, buffered }) = (self.process.0, self.progress);
        let mut words = [ENTRY_MAGIC, high, low, self.length, logged, buffered, 0];
        words[ENTRY_WORDS - 1] = xxh64(words.map(u64::to_le_bytes).as_flattened(), offset);
        words
    }

    fn from_words(words: [u64; ENTRY_WORDS], offset: u64) -> Option<Self> {
        let [magic, high, low, length, logged, buffered, _] = words;
        let entry = Self { process: ProcessId([high, low]), length, progress: Progress { logged, buffered } };
        (magic == ENTRY_MAGIC && entry.to_words(offset) == words).then_some(entry)
    }
}

fn header(version: u64, length: u64) -> [u64; 4] {
    [PACK_MAGIC, version, length, xxh64(&length.to_le_bytes(), version)]
}

/// Gives `read` each entry with the offset of its log, and a reader that stands there. What is wrong with the pack
/// itself comes back as an error, after all the entries that can still be found.
pub fn scan(path: &Path, mut read: impl FnMut(Entry, u64, &mut BufReader<File>)) -> Result<(), StoreError> {
    let (unreadable, (file, metadata)) = (StoreError::unreadable(path), files::open(path)?);
    let (mut reader, size) = (BufReader::new(file), metadata.len());
    let words @ [magic, version, length, _] = read_words(&mut reader).map_err(&unreadable)?;
    let mut outcome = match check_format(path, [magic, version], PACK_MAGIC) {
        newer @ Err(StoreError::NewerFormat { .. }) => return newer,
        Ok(()) if words != header(version, length) => Err(StoreError::damaged(path, "its header is wrong")),
        Ok(()) if size < length => Err(StoreError::damaged(path, "it is cut short")),
        outcome => outcome,
    };
    let mut offset = FIRST_ENTRY;
    while offset < size {
        let start = offset + ENTRY_BYTES;
        let words = if start <= size { read_words(&mut reader).map_err(&unreadable)? } else { Default::default() };
        let Some(entry) = Entry::from_words(words, offset).filter(|entry| entry.length <= size - start) else {
            outcome = outcome.and(Err(StoreError::damaged(path, "an entry's header is wrong")));
            offset += 8;
            reader.seek_relative(if start <= size { 8 - ENTRY_BYTES as i64 } else { 0 }).map_err(&unreadable)?;
            continue;
        };
        read(entry, start, &mut reader);
        offset = (start + entry.length).next_multiple_of(8);
        let position = reader.stream_position().map_err(&unreadable)?;
        reader.seek_relative(offset as i64 - position as i64).map_err(&unreadable)?;
    }
    outcome
}

pub struct PackWriter {
    file: NewFile,
    length: u64,
}

impl PackWriter {
    pub fn create(store: &Path) -> Result<Self, StoreError> {
        let mut writer = Self { file: NewFile::create(store, format::PACKS_FOLDER)?, length: FIRST_ENTRY };
        writer.put(&header(format::VERSION, 0))?;
        Ok(writer)
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// Adds a log as it is.
    pub fn copy(&mut self, entry: Entry, from: &Path, start: u64) -> Result<(), StoreError> {
        let (mut source, _) = files::open(from)?;
        source.seek(SeekFrom::Start(start)).map_err(StoreError::unreadable(from))?;
        self.put(&entry.to_words(self.length))?;
        let (mut left, mut bytes) = (entry.length, vec![0; entry.length.min(1 << 20) as usize]);
        while left > 0 {
            let part = &mut bytes[..left.min(1 << 20) as usize];
            source.read_exact(part).map_err(StoreError::unreadable(from))?;
            self.write(part)?;
            left -= part.len() as u64;
        }
        self.end_entry(entry.length)
    }

    /// Adds the log that `write` gives, a part at a time.
    pub fn compose(
        &mut self,
        entry: Entry,
        write: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<(), StoreError>) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.put(&[0; ENTRY_WORDS])?;
        let mut length = 0;
        write(&mut |bytes| {
            length += bytes.len() as u64;
            self.write(bytes)
        })?;
        self.seek(SeekFrom::Start(self.length))?;
        self.put(&Entry { length, ..entry }.to_words(self.length))?;
        self.seek(SeekFrom::End(0))?;
        self.end_entry(length)
    }

    pub fn publish(mut self) -> Result<(), StoreError> {
        self.seek(SeekFrom::Start(0))?;
        self.put(&header(format::VERSION, self.length))?;
        let path = self.file.path.with_extension(format::PACK_EXTENSION);
        self.file.publish(&path)
    }

    fn end_entry(&mut self, length: u64) -> Result<(), StoreError> {
        self.length += ENTRY_BYTES + length.next_multiple_of(8);
        self.write(&[0; 8][..(length.next_multiple_of(8) - length) as usize])
    }

    fn put<const N: usize>(&mut self, words: &[u64; N]) -> Result<(), StoreError> {
        self.write(words.map(u64::to_le_bytes).as_flattened())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), StoreError> {
        self.file.out.write_all(bytes).map_err(StoreError::unwritable(&self.file.path))
    }

    fn seek(&mut self, to: SeekFrom) -> Result<(), StoreError> {
        self.file.out.seek(to).map(drop).map_err(StoreError::unwritable(&self.file.path))
    }
}
