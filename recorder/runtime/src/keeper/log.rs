//! A log, as records that wait to be written and the file that they go to.

use alloc::vec::Vec;

use super::Writer;
use super::effort::SearchEffort;
use super::file::LogFile;
use super::process::Profile;
use crate::arena::Inheritance;
use crate::format::log::{self, FIRST_RECORD, RecordHeader};
use crate::format::missing::Cause;
use crate::system::bytes_of;
use crate::system::checksum::checksum;

/// A stream's bytes are compressed in blocks of about this size.
pub const BLOCK: usize = 240 << 10;
const _: () = assert!(BLOCK + crate::arena::Buffer::CAPACITY <= log::MAX_BODY_BYTES);

pub struct Log {
    id: [u64; 2],
    /// `None` until it is first written, and after a failure.
    file: Option<LogFile>,
    failure: Option<Cause>,
    /// Whether the store has any of it.
    is_stored: bool,
    waiting: Vec<u8>,
    module_count: usize,
    label_count: u64,
    /// The body of its last record, if that is an end.
    end: Option<Vec<u64>>,
}

impl Log {
    pub fn new(writer: &Writer, id: [u64; 2], process: &Profile) -> Self {
        let (waiting, failure) = (Vec::with_capacity(512), None);
        let mut log =
            Self { id, file: None, failure, is_stored: false, waiting, module_count: 0, label_count: 0, end: None };
        let flags = process.ancestry;
        let ([high, low], one_in) = (process.id, writer.settings.one_in);
        log.add_words(writer, log::START, 0, &[id[0], id[1], process.started, flags, one_in, high, low]);
        log.add(writer, log::PROGRAM, 0, &writer.program, writer.program.len());
        log
    }

    pub fn size(&self) -> u64 {
        self.file.as_ref().map_or(FIRST_RECORD, LogFile::size) + self.waiting.len() as u64
    }

    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// Whether a reader would see that its keeper is gone.
    pub fn is_open(&self) -> bool {
        self.file.is_some() && self.end.is_none()
    }

    /// Whether a block's worth of records waits.
    pub fn is_backed_up(&self) -> bool {
        self.waiting.len() >= BLOCK
    }

    pub fn failure(&self) -> Option<Cause> {
        self.failure
    }

    fn add(&mut self, writer: &Writer, kind: u32, stream: u32, stored: &[u8], length: usize) {
        self.resume(writer);
        if self.failure.is_none() {
            let (stored_length, length) = (stored.len() as u32, length as u32);
            let header = RecordHeader { kind, stream, stored_length, length, checksum: checksum(stored, 0) };
            self.waiting.extend(header.to_words(self.size(), checksum).as_flattened());
            self.waiting.extend(stored);
        }
    }

    pub fn add_words(&mut self, writer: &Writer, kind: u32, stream: u32, words: &[u64]) {
        self.add(writer, kind, stream, bytes_of(words), size_of_val(words));
    }

    pub fn add_block(&mut self, writer: &mut Writer, stream: u32, bytes: &[u8], effort: &mut SearchEffort) {
        if !bytes.is_empty() && self.failure.is_none() {
            let mut compressor = core::mem::take(&mut writer.compressor);
            self.add(writer, log::BLOCK, stream, compressor.pack(bytes, effort), bytes.len());
            writer.compressor = compressor;
            // A short block takes no time, and a thread that waits for the whole pass would wake for nothing.
            if bytes.len() >= BLOCK / 2 {
                writer.beat();
            }
        }
    }

    pub fn open_stream(&mut self, writer: &Writer, stream: u32, kind: u64, inheritance: Option<Inheritance>) {
        let Some(from) = inheritance else { return self.add_words(writer, log::OPEN, stream, &[kind]) };
        let [high, low] = writer.process_id(from.process);
        self.add_words(writer, log::OPEN, stream, &[kind, high, low, from.stream.into(), from.seq, from.length]);
    }

    /// Adds the modules and the label that the process has got since the last call.
    pub fn update(&mut self, writer: &Writer, process: &Profile) {
        if let Some(new) = process.modules.get(self.module_count..).filter(|new| !new.is_empty()) {
            self.add_words(writer, log::MODULES, 0, new.as_flattened());
            self.module_count = process.modules.len();
        }
        if core::mem::replace(&mut self.label_count, process.label_count) != process.label_count {
            self.add(writer, log::LABEL, 0, &process.label, process.label.len());
        }
    }

    /// Takes back its end, if it has one.
    pub fn resume(&mut self, writer: &Writer) {
        if self.end.take().is_some() {
            self.file.iter_mut().for_each(|file| file.set_ended(&writer.folders, false));
            self.add_words(writer, log::RESUME, 0, &[]);
        }
    }

    /// Nothing changes if it has just that end already.
    pub fn end(&mut self, writer: &Writer, body: Vec<u64>) {
        if self.end.as_ref() != Some(&body) {
            self.add_words(writer, log::END, 0, &body[..body.len().min(log::MAX_BODY_BYTES / 8)]);
            self.end = Some(body);
        }
    }

    /// After a failure, it takes no more records.
    pub fn write(&mut self, writer: &Writer) {
        if self.failure.is_none() && !self.waiting.is_empty() {
            self.try_write(writer).unwrap_or_else(|cause| self.fail(cause));
            self.waiting.clear();
            self.waiting.shrink_to(2 * BLOCK);
        }
    }

    fn try_write(&mut self, Writer { folders, now, .. }: &Writer) -> Result<(), Cause> {
        let file = match &mut self.file {
            Some(file) => file.append(folders, &self.waiting).map(|()| file)?,
            None => self.file.insert(LogFile::create(folders, self.id, &self.waiting, *now)?),
        };
        self.is_stored = true;
        if self.end.is_some() {
            file.set_ended(folders, true);
            // A copy that began under the old name may have emptied it since.
            return file.guard(folders, *now);
        }
        Ok(())
    }

    pub fn guard(&mut self, writer: &Writer, checks_file: bool) {
        let file = self.file.as_mut().filter(|file| checks_file || file.awaits_mirror());
        if let Some(Err(cause)) = file.map(|file| file.guard(&writer.folders, writer.now)) {
            self.fail(cause);
        }
    }

    pub fn follow_store(&mut self, writer: &Writer) {
        if let Some(Err(cause)) = self.file.as_mut().map(|file| file.move_to(&writer.folders)) {
            self.is_stored = false;
            self.fail(cause);
        }
    }

    pub fn fail(&mut self, cause: Cause) {
        self.failure.get_or_insert(cause);
        self.file.take().iter().for_each(LogFile::abandon);
    }

    pub fn remove(self, writer: &Writer) {
        self.file.into_iter().for_each(|file| file.remove(&writer.folders));
    }
}
