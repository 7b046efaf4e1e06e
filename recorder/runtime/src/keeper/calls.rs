//! Takes the calls of one thread out of its stream.
//!
//! A call is held back until it has ended, and then joins its process's [`Segment`]. One that is long, slow or part of
//! a fork gets a log of its own instead.

use alloc::vec::Vec;

use super::Writer;
use super::chain::Committed;
use super::effort::SearchEffort;
use super::log::{BLOCK, Log};
use super::process::Profile;
use super::segment::Segment;
use crate::arena::{Buffer, Inheritance};
use crate::format::log::{self, end_of_stream};
use crate::format::missing::Cause;
use crate::format::{ENDING_ENDED, ENDING_LOST, MAX_TEXT_BYTES, STREAM_CALLS, chunk};
use crate::system::clock::SECOND;

/// The most that is held back, with room for the chunks of one more buffer.
const MAX_HELD_BYTES: usize = BLOCK - 2 * Buffer::CAPACITY;
const OLDEST_HELD: u64 = SECOND;

#[derive(Default)]
pub struct Splitter {
    /// Where the next chunk starts in the current buffer.
    offset: usize,
    /// How many bytes of that chunk have been taken, if it is unclosed data.
    taken: usize,
    /// The stream has made no sense, so nothing more of it is used.
    is_broken: bool,
    /// For the stream's first call.
    inheritance: Option<Inheritance>,
    call: Option<Call>,
    /// The chunks of the call under way that are in no log yet.
    chunks: Vec<u8>,
    effort: SearchEffort,
}

struct Call {
    began: u64,
    length: u64,
    /// It has passed the cap on its length, or its past has.
    is_capped: bool,
    inheritance: Option<Inheritance>,
    own_log: Option<Log>,
}

/// Where a splitter's calls go.
pub struct Destination<'a> {
    pub writer: &'a mut Writer,
    pub process: &'a Profile,
    pub segment: &'a mut Segment,
}

impl Splitter {
    pub fn new(inheritance: Option<Inheritance>) -> Self {
        Self { inheritance, ..Self::default() }
    }

    pub fn take(&mut self, to: &mut Destination, committed: &Committed) {
        let mut copy = core::mem::take(&mut to.writer.copy);
        copy.clear();
        committed.buffer.copy_to(self.offset..committed.length, &mut copy);
        if !self.is_broken && self.follow(to, &copy).is_none() {
            self.is_broken = true;
            self.cut(to, ENDING_LOST, u8::MAX);
            to.writer.arena.control().count_loss(Cause::Overwritten, 0);
        }
        to.writer.copy = copy;
        if committed.is_full {
            (self.offset, self.taken) = (0, 0);
        }
        if self.chunks.len() > MAX_HELD_BYTES {
            self.write_own_log(to, None);
        }
    }

    fn follow(&mut self, to: &mut Destination, mut bytes: &[u8]) -> Option<()> {
        while !bytes.is_empty() {
            let (header, rest) = bytes.split_first_chunk()?;
            let (kind, length) = (header[0], u32::from_le_bytes(*header) as usize >> 8);
            if kind == chunk::DATA {
                // It is unclosed, or was closed after the commit that we have.
                let body = &rest[..length.min(rest.len())];
                self.add_data(to.writer, body.get(self.taken..)?)?;
                self.taken = if length > rest.len() { body.len() } else { 0 };
                if length > rest.len() {
                    return Some(());
                }
            } else {
                self.apply(to, kind, rest.get(..length)?)?;
            }
            self.offset += header.len() + length;
            bytes = &rest[length..];
        }
        Some(())
    }

    fn add_data(&mut self, writer: &Writer, bytes: &[u8]) -> Option<()> {
        let call = self.call.as_mut()?;
        let room = if call.is_capped { 0 } else { writer.settings.max_bytes - call.length };
        let kept = &bytes[..room.min(bytes.len() as u64) as usize];
        call.is_capped |= kept.len() < bytes.len();
        call.length += kept.len() as u64;
        if !kept.is_empty() {
            self.add_chunk(chunk::DATA, kept);
        }
        Some(())
    }

    fn add_chunk(&mut self, kind: u8, body: &[u8]) {
        self.chunks.extend(chunk::header(kind, body.len()));
        self.chunks.extend(body);
    }

    fn apply(&mut self, to: &mut Destination, kind: u8, body: &[u8]) -> Option<()> {
        match (kind, &self.call, body) {
            (chunk::BEGIN, None, _) if body.len() == 16 => {
                let inheritance = self.inheritance.take();
                let is_capped = inheritance.is_some_and(|from| from.length > to.writer.settings.max_bytes);
                self.call = Some(Call { began: to.writer.now, length: 0, is_capped, inheritance, own_log: None });
                self.add_chunk(kind, body);
            }
            (chunk::LABEL, Some(_), _) if body.len() <= MAX_TEXT_BYTES => self.add_chunk(kind, body),
            (chunk::END, Some(_), &[disturbed]) => self.cut(to, ENDING_ENDED, disturbed),
            _ => return None,
        }
        Some(())
    }

    /// Ends the call under way, if there is one.
    pub fn cut(&mut self, to: &mut Destination, ending: u64, disturbed: u8) {
        let Some(call) = &self.call else { return };
        let (ending, disturbed) =
            (if call.is_capped { ENDING_LOST } else { ending }, disturbed & (chunk::BY_THREAD | chunk::BY_HANDLER));
        if call.own_log.is_some() || call.inheritance.is_some() {
            self.write_own_log(to, Some((ending, disturbed)));
            if let Some(log) = self.call.as_ref().and_then(|call| call.own_log.as_ref()) {
                log.failure().inspect(|&cause| to.writer.arena.control().count_loss(cause, (!log.is_stored()).into()));
            }
        } else {
            let end = [disturbed, ending as u8];
            self.add_chunk(chunk::END, if ending == ENDING_ENDED { &end[..1] } else { &end });
            to.segment.add(to.writer, to.process, &self.chunks);
        }
        self.chunks.clear();
        self.call = None;
    }

    /// Stores the call under way as far as it has got, unless it may yet end soon and no child or `prune` needs it.
    pub fn flush(&mut self, to: &mut Destination, is_needed: bool, checks_file: bool) {
        let is_due = |call: &Call| {
            is_needed
                || call.own_log.is_some()
                || call.inheritance.is_some()
                || to.writer.now - call.began > OLDEST_HELD
        };
        if self.call.as_ref().is_some_and(is_due) {
            self.write_own_log(to, None);
            self.call.iter_mut().flat_map(|call| &mut call.own_log).for_each(|log| log.guard(to.writer, checks_file));
        }
    }

    /// With an ending and what disturbed the call, the log gets an end. That is taken back if the call goes on.
    pub fn write_own_log(&mut self, to: &mut Destination, end: Option<(u64, u8)>) {
        let Some(call) = &mut self.call else { return };
        let log = call.own_log.get_or_insert_with(|| {
            let id = to.writer.next_log_id();
            let mut log = Log::new(to.writer, id, to.process);
            log.open_stream(to.writer, 0, STREAM_CALLS, call.inheritance);
            log
        });
        to.process.failure.or(to.writer.failure).inspect(|&cause| log.fail(cause));
        log.update(to.writer, to.process);
        log.add_block(to.writer, 0, &self.chunks, &mut self.effort);
        self.chunks.clear();
        match end {
            Some((ending, disturbed)) => {
                let ending = if call.is_capped { ENDING_LOST } else { ending };
                log.end(to.writer, Vec::from([log::EXITED, end_of_stream(0, ending, disturbed)]));
            }
            None => log.resume(to.writer),
        }
        log.write(to.writer);
    }

    pub fn follow_store(&mut self, writer: &Writer) {
        self.call.iter_mut().flat_map(|call| &mut call.own_log).for_each(|log| log.follow_store(writer));
    }

    pub fn has_open_log(&self) -> bool {
        self.call.iter().flat_map(|call| &call.own_log).any(Log::is_open)
    }
}
