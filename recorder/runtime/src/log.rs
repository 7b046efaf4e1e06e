//! The process's log, which is opened anew for each few records.

use crate::compress::{Packed, checksum};
use crate::format::log::{self, RecordHeader};
use crate::format::{self, LONGEST_TEXT, buffer::PAGE};
use crate::store::{Name, Store};
use crate::system::file::File;
use crate::system::{clock, glibc, memory, unique_id};
use crate::word::Word;

pub struct Log {
    pub id: [u64; 2],
    /// 0 until the file exists.
    size: u64,
    /// The address of the file's first page, which holds its status.
    first_page: usize,
    lost_activity: bool,
    /// Half a record could not be taken back, so none may follow.
    torn: bool,
    /// The file has the name of one that never changes.
    is_whole: bool,
    opened_streams: usize,
    closed_streams: usize,
}

/// What a log starts with.
pub struct Preamble<'a> {
    pub flags: u64,
    pub modules: &'a [[u64; 2]],
    pub label: &'a [u8],
}

impl Log {
    pub const UNWRITTEN: Self = Self {
        id: [0; 2],
        size: 0,
        first_page: 0,
        lost_activity: false,
        torn: false,
        is_whole: false,
        opened_streams: 0,
        closed_streams: 0,
    };

    pub fn exists(&self) -> bool {
        self.size != 0
    }

    pub fn has_lost_activity(&self) -> bool {
        self.lost_activity
    }

    /// Notes that recorded code ran without a stream. This cannot fail.
    pub fn mark_lost_activity(&mut self) {
        self.lost_activity = true;
        self.set_word(log::STATUS_OFFSET, log::STATUS_LOST as usize);
    }

    fn set_word(&self, offset: usize, value: usize) {
        if self.first_page != 0 {
            // SAFETY: the page is mapped, and its space on disk is taken already.
            unsafe { &*((self.first_page + offset) as *const Word) }.set(value);
        }
    }

    /// Leaves the file to the process that it belongs to, and starts again.
    pub fn abandon(&mut self) {
        if self.first_page != 0 {
            // SAFETY: the mapping is ours, and is forgotten below.
            unsafe { memory::release(self.first_page, PAGE) };
        }
        *self = Self::UNWRITTEN;
    }

    pub fn open(&mut self, store: &mut Store) -> Option<Appender<'_>> {
        (self.exists() && !self.torn).then_some(())?;
        // Recorded code can run even after the last exit handler.
        if self.is_whole {
            store.rename(Name::WholeLog(self.id), Name::Log(self.id))?;
            self.is_whole = false;
        }
        Some(Appender { file: store.open(Name::Log(self.id))?, log: self })
    }

    /// At a normal exit.
    pub fn end(&mut self, store: &mut Store) -> Option<()> {
        self.open(store)?.append_words(log::EXIT, 0, &[])?;
        (self.opened_streams == self.closed_streams).then_some(())?;
        store.rename(Name::Log(self.id), Name::WholeLog(self.id))?;
        self.is_whole = true;
        Some(())
    }

    pub fn create(&mut self, store: &mut Store, preamble: &Preamble) -> Option<()> {
        self.id = unique_id();
        let file = store.create(Name::Log(self.id))?;
        let started = Appender { file, log: self }.start(preamble);
        if started.is_none() {
            store.remove(Name::Log(self.id));
            *self = Self { lost_activity: self.lost_activity, ..Self::UNWRITTEN };
        }
        started
    }
}

pub struct Appender<'a> {
    file: File,
    log: &'a mut Log,
}

impl Appender<'_> {
    fn start(&mut self, preamble: &Preamble) -> Option<()> {
        // The mapping keeps the lock until the process is gone. That tells `pack` and `prune` to leave its files alone.
        self.file.lock_shared();
        let status = if self.log.lost_activity { log::STATUS_LOST } else { log::STATUS_INTACT };
        let header = [format::LOG_MAGIC, format::VERSION, status, 0].map(u64::to_le_bytes);
        self.log.size = self.file.write_at(0, [header.as_flattened()])?;

        self.append_words(log::START, 0, &[self.log.id[0], self.log.id[1], clock::nanoseconds(), preamble.flags])?;
        self.append(log::PROGRAM, 0, &Packed::plain(shortened(glibc::program_name())))?;
        self.append_words(log::MODULES, 0, preamble.modules.as_flattened())?;
        if !preamble.label.is_empty() {
            self.append(log::LABEL, 0, &Packed::plain(preamble.label))?;
        }
        self.log.first_page = memory::share(&self.file, PAGE)?;
        Some(())
    }

    pub fn append_words(&mut self, kind: u32, stream: u32, words: &[u64]) -> Option<()> {
        // SAFETY: a word is eight bytes, and this machine is little-endian.
        let bytes = unsafe { core::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) };
        self.append(kind, stream, &Packed::plain(bytes))
    }

    pub fn append(&mut self, kind: u32, stream: u32, body: &Packed) -> Option<()> {
        let (stored_length, length) = (body.stored.len() as u32, body.length as u32);
        let header = RecordHeader { kind, stream, stored_length, length, checksum: body.checksum };
        let offset = self.log.size;
        let end = self.file.write_at(offset, [header.to_words(offset, checksum).as_flattened(), body.stored]);
        let Some(end) = end else {
            self.log.torn = self.file.shorten_to(offset).is_none();
            return None;
        };
        self.log.size = end;
        self.log.closed_streams += usize::from(kind == log::CLOSE);
        if kind == log::OPEN {
            // The word starts as 0, and storing that would cost most processes a page fault.
            if self.log.opened_streams > 0 {
                self.log.set_word(log::FURTHER_STREAMS_OFFSET, self.log.opened_streams);
            }
            self.log.opened_streams += 1;
        }
        Some(())
    }
}

pub fn shortened(text: &[u8]) -> &[u8] {
    &text[..text.len().min(LONGEST_TEXT)]
}

/// A label that outlives the string that it was made from.
pub struct Label {
    length: usize,
    bytes: [u8; LONGEST_TEXT],
}

impl Label {
    pub const EMPTY: Self = Self { length: 0, bytes: [0; LONGEST_TEXT] };

    pub fn get(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub fn set(&mut self, text: &[u8]) {
        let text = shortened(text);
        self.bytes[..text.len()].copy_from_slice(text);
        self.length = text.len();
    }
}
