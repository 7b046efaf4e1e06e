//! A stream, as the keeper sees it: where its bytes go, and how it ends.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::Writer;
use super::calls::{Destination, Splitter};
use super::chain::{Chain, Committed};
use super::effort::SearchEffort;
use super::log::{BLOCK, Log};
use super::threads::{Life, ThreadSnapshot};
use crate::arena::flags;
use crate::format::{ENDING_DIED, ENDING_ENDED, ENDING_LOST, chunk, log};

pub struct Stream {
    chain: Chain,
    pub number: u32,
    pub content: Content,
    /// Set once it can get no more bytes.
    pub final_ending: Option<u64>,
}

pub enum Content {
    /// For its process's own log.
    Bytes(Bytes),
    Calls(Box<Splitter>),
    /// The run has passed the cap on its length.
    Discarded,
}

#[derive(Default)]
pub struct Bytes {
    unlogged: Vec<u8>,
    effort: SearchEffort,
}

impl Bytes {
    /// Takes the new bytes as far as the run has room for them, and tells whether it has for all that it was offered.
    fn take(&mut self, writer: &Writer, offered: &mut u64, committed: &Committed) -> bool {
        let new = (committed.length - committed.old) as u64;
        let kept = new.min(writer.settings.max_bytes.saturating_sub(*offered));
        *offered = offered.saturating_add(new);
        committed.buffer.copy_to(committed.old..committed.old + kept as usize, &mut self.unlogged);
        kept == new
    }

    pub fn flush(&mut self, writer: &mut Writer, log: &mut Log, number: u32) {
        log.add_block(writer, number, &self.unlogged, &mut self.effort);
        self.unlogged.clear();
    }

    pub fn close(&mut self, writer: &mut Writer, log: &mut Log, number: u32, ending: u64) {
        self.flush(writer, log, number);
        log.add_words(writer, log::CLOSE, number, &[ending]);
    }
}

impl Stream {
    pub fn new(chain: Chain, number: u32, content: Content) -> Self {
        Self { chain, number, content, final_ending: None }
    }

    pub fn is_finished(&self) -> bool {
        self.final_ending.is_some()
    }

    pub fn has_open_log(&self) -> bool {
        matches!(&self.content, Content::Calls(splitter) if splitter.has_open_log())
    }

    fn thread(&self, threads: &[ThreadSnapshot]) -> ThreadSnapshot {
        threads.get(self.chain.lifeline).copied().unwrap_or_default()
    }

    /// How it ends if its thread runs no further, and what has disturbed its call.
    pub fn ending(&self, life: &Life, threads: &[ThreadSnapshot]) -> (u64, u8) {
        let thread = self.thread(threads);
        let ending = match self.final_ending.or(self.chain.ending) {
            Some(ending) => ending,
            None if thread.flags & flags::LOST != 0 => ENDING_LOST,
            // A crash cuts it short even there.
            None if self.chain.is_outside && (life.is_exiting() || !life.is_over()) => ENDING_ENDED,
            None => ENDING_DIED,
        };
        let by_thread = if life.had_company { chunk::BY_THREAD } else { 0 };
        let disturbed = match ending {
            ENDING_LOST => chunk::BY_THREAD | chunk::BY_HANDLER,
            _ => thread.flags as u8 & (chunk::BY_THREAD | chunk::BY_HANDLER) | by_thread,
        };
        (ending, disturbed)
    }

    /// `offered` counts the bytes that have been offered to `log`, its process's own.
    pub fn drain(
        &mut self,
        to: &mut Destination,
        mut log: Option<&mut Log>,
        offered: &mut u64,
        life: &Life,
        threads: &[ThreadSnapshot],
    ) {
        if self.is_finished() {
            return;
        }
        let (has_ended, number, content) = (self.thread(threads).has_ended, self.number, &mut self.content);
        let Destination { writer, process, segment } = to;
        self.chain.drain(writer, has_ended, |writer, committed| match (&mut *content, &mut log) {
            (Content::Calls(splitter), _) => splitter.take(&mut Destination { writer, process, segment }, &committed),
            (Content::Bytes(bytes), Some(log)) => {
                if !bytes.take(writer, offered, &committed) {
                    bytes.close(writer, log, number, ENDING_LOST);
                    *content = Content::Discarded;
                } else if committed.precedes_gap {
                    bytes.flush(writer, log, number);
                    log.add_words(writer, log::GAP, number, &[]);
                } else if bytes.unlogged.len() >= BLOCK {
                    bytes.flush(writer, log, number);
                    log.write(writer);
                }
            }
            _ => {}
        });
        if has_ended || self.chain.ending.is_some() {
            let (ending, disturbed) = self.ending(life, threads);
            if let Content::Calls(splitter) = &mut self.content {
                splitter.cut(to, ending, disturbed);
            }
            self.final_ending = Some(ending);
            self.chain.release(to.writer);
        }
    }
}
