//! The log that takes a process's finished calls. It holds only whole ones, so it can end at any moment and give way to
//! another. `pack` and `prune` then have those calls while the process runs on.

use alloc::vec::Vec;

use super::Writer;
use super::effort::SearchEffort;
use super::log::{BLOCK, Log};
use super::process::Profile;
use crate::format::log::{self, end_of_stream};
use crate::format::missing::Cause;
use crate::format::{ENDING_ENDED, STREAM_CALLS};
use crate::system::clock::SECOND;

/// Pruning one call rewrites its log, and a reader on another machine cannot ask for its end.
const MAX_BYTES: u64 = 4 << 20;
const OLDEST: u64 = 3600 * SECOND;

#[derive(Default)]
pub struct Segment {
    log: Option<Log>,
    began: u64,
    /// The calls that are not in the log yet.
    chunks: Vec<u8>,
    calls: u64,
    effort: SearchEffort,
}

impl Segment {
    /// `chunks` are a whole call, of at most a block.
    pub fn add(&mut self, writer: &mut Writer, process: &Profile, chunks: &[u8]) {
        if self.chunks.len() + chunks.len() > BLOCK {
            self.flush(writer, process);
        }
        self.chunks.extend(chunks);
        self.calls += 1;
    }

    pub fn flush(&mut self, writer: &mut Writer, process: &Profile) {
        if self.calls == 0 {
            return;
        }
        // A new file may succeed where the last has reached a limit on its size.
        let (had_log, mut failure) = (self.log.is_some(), self.write(writer, process));
        if had_log && failure.is_some() {
            failure = self.write(writer, process);
        }
        failure.inspect(|&cause| writer.arena.control().count_loss(cause, self.calls));
        self.chunks.clear();
        self.calls = 0;
    }

    fn write(&mut self, writer: &mut Writer, process: &Profile) -> Option<Cause> {
        if let Some(cause) = process.failure.or(writer.failure) {
            return Some(cause);
        }
        let log = self.log.get_or_insert_with(|| {
            self.began = writer.now;
            let id = writer.next_log_id();
            let mut log = Log::new(writer, id, process);
            log.open_stream(writer, 0, STREAM_CALLS, None);
            log
        });
        log.update(writer, process);
        log.add_block(writer, 0, &self.chunks, &mut self.effort);
        log.write(writer);
        log.failure().inspect(|_| self.log = None)
    }

    pub fn guard(&mut self, writer: &Writer, checks_file: bool) {
        self.log.iter_mut().for_each(|log| log.guard(writer, checks_file));
        if let Some(cause) = self.log.as_ref().and_then(Log::failure) {
            writer.arena.control().count_loss(cause, 0);
            self.log = None;
        }
    }

    pub fn is_open(&self) -> bool {
        self.log.as_ref().is_some_and(Log::is_open)
    }

    pub fn is_due(&self, now: u64) -> bool {
        self.log.as_ref().is_some_and(|log| log.size() >= MAX_BYTES || now - self.began >= OLDEST)
    }

    /// A log that cannot be given its end has all its calls even so.
    pub fn end(&mut self, writer: &mut Writer, process: &Profile) {
        self.flush(writer, process);
        if let Some(mut log) = self.log.take() {
            log.update(writer, process);
            log.end(writer, Vec::from([log::EXITED, end_of_stream(0, ENDING_ENDED, 0)]));
            log.write(writer);
        }
    }
}
