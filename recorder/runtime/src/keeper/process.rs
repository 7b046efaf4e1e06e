//! What the keeper has of one process: its streams, and the logs that they go to.

use alloc::vec::Vec;

use super::archives::{ModuleId, PartialArchive};
use super::calls::{Destination, Splitter};
use super::chain::Chain;
use super::log::Log;
use super::segment::Segment;
use super::store::cause_of;
use super::stream::{Content, Stream};
use super::threads::{Life, ThreadSnapshot};
use super::{DueWork, Writer};
use crate::arena::{Inheritance, Notice};
use crate::format::log::{self, end_of_stream};
use crate::format::missing::Cause;
use crate::format::{MAX_MODULES, STREAM_CALLS};
use crate::labels::shortened;

/// What each of a process's logs says of it.
#[derive(Default)]
pub struct Profile {
    pub id: [u64; 2],
    pub started: u64,
    /// Its flags of `log::ANCESTRY`.
    pub ancestry: u64,
    pub label: Vec<u8>,
    /// How many labels it has had.
    pub label_count: u64,
    pub modules: Vec<ModuleId>,
    /// Why the store lacks a module that it loaded.
    pub failure: Option<Cause>,
}

#[derive(Default)]
pub struct Process {
    pub profile: Profile,
    pub life: Life,
    /// A child has inherited part of it at this pass.
    pub has_heirs: bool,
    /// The archive that it is sending.
    incoming: Option<PartialArchive>,
    streams: Vec<Stream>,
    /// The log of the process's own run. It has none with `--record-fn`, or if no recorded code ran.
    log: Option<Log>,
    /// Whether that log already says that code ran without a stream.
    has_logged_loss: bool,
    /// How many bytes its streams have offered to that log, with those that it inherited.
    offered: u64,
    segment: Segment,
}

impl Process {
    pub fn new(profile: Profile) -> Self {
        Self { profile, ..Self::default() }
    }

    pub fn set_label(&mut self, label: &[u8]) {
        if self.profile.label != label {
            self.profile.label = shortened(label).into();
            self.profile.label_count += 1;
        }
    }

    /// Tells whether the process is to send the archive.
    pub fn add_module(&mut self, writer: &mut Writer, id: ModuleId, size: u64) -> bool {
        if self.profile.modules.len() >= MAX_MODULES {
            self.profile.failure = Some(Cause::TooManyModules);
        } else if writer.archives.find(&writer.folders, id, size) {
            self.profile.modules.push(id);
        } else if size == Notice::INHERITED {
            self.profile.failure = Some(Cause::Unwritable);
        } else {
            let draft = PartialArchive::create(&writer.folders, id, size);
            self.incoming = draft.map_err(|errno| self.profile.failure = Some(cause_of(errno))).ok();
        }
        self.incoming.is_some()
    }

    pub fn add_to_archive(&mut self, writer: &mut Writer, bytes: &[u8]) {
        let Some(mut draft) = self.incoming.take() else { return };
        let added = draft.write(bytes).and_then(|()| {
            if !draft.is_whole() {
                self.incoming = Some(draft);
                return Ok(());
            }
            let id = draft.id;
            writer.archives.add(draft).map(|()| self.profile.modules.push(id))
        });
        added.unwrap_or_else(|errno| self.profile.failure = Some(cause_of(errno)));
    }

    pub fn open_stream(&mut self, writer: &Writer, chain: Chain, kind: u64, number: u32, from: Option<Inheritance>) {
        let content = if kind == STREAM_CALLS {
            Content::Calls(Splitter::new(from).into())
        } else {
            let log = self.log.get_or_insert_with(|| Log::new(writer, self.profile.id, &self.profile));
            // A reader must never meet a stream before its modules.
            log.update(writer, &self.profile);
            log.open_stream(writer, number, kind, from);
            self.offered = self.offered.saturating_add(from.map_or(0, |from| from.length));
            Content::Bytes(Default::default())
        };
        self.streams.push(Stream::new(chain, number, content));
    }

    pub fn is_over(&self) -> bool {
        self.life.is_over() && self.streams.iter().all(Stream::is_finished)
    }

    /// Whether a reader would see from its logs that its keeper is gone.
    pub fn has_open_log(&self) -> bool {
        self.log.as_ref().is_some_and(Log::is_open)
            || self.segment.is_open()
            || self.streams.iter().any(Stream::has_open_log)
    }

    /// A run that is under way belongs whole in the store where it ends.
    pub fn follow_store(&mut self, writer: &Writer) {
        self.log.iter_mut().for_each(|log| log.follow_store(writer));
        for stream in &mut self.streams {
            if let Content::Calls(splitter) = &mut stream.content {
                splitter.follow_store(writer);
            }
        }
    }

    /// Takes what its streams have committed.
    pub fn drain(&mut self, writer: &mut Writer, threads: &[ThreadSnapshot]) {
        let Self { profile, life, streams, log, offered, segment, .. } = self;
        if let Some(log) = log {
            profile.failure.or(writer.failure).inspect(|&cause| log.fail(cause));
            log.update(writer, profile);
        }
        let to = &mut Destination { writer, process: profile, segment };
        streams.iter_mut().for_each(|stream| stream.drain(to, log.as_mut(), offered, life, threads));
    }

    /// Writes what is due. A process that is over, or seems about to be, gets the ends of its logs.
    pub fn store(&mut self, writer: &mut Writer, threads: &[ThreadSnapshot], due: DueWork) {
        let is_ending = self.life.is_exiting() || self.is_over();
        let flushes = is_ending || due.flushes || self.has_heirs;
        let Self { profile, life, streams, log, has_logged_loss, segment, has_heirs, .. } = self;
        let (to, mut end) = (&mut Destination { writer, process: profile, segment }, Vec::new());
        streams.retain_mut(|stream| {
            let (number, (ending, disturbed)) = (stream.number, stream.ending(life, threads));
            match (&mut stream.content, &mut *log) {
                (Content::Calls(splitter), _) if is_ending => splitter.write_own_log(to, Some((ending, disturbed))),
                (Content::Calls(splitter), _) if flushes => {
                    splitter.flush(to, *has_heirs || due.rotates, due.checks_files)
                }
                // An end that was written before the process died then needs no change.
                (Content::Bytes(bytes), Some(log)) if is_ending => {
                    bytes.flush(to.writer, log, number);
                    end.push(end_of_stream(number, ending, 0));
                    return true;
                }
                (Content::Bytes(bytes), Some(log)) if stream.final_ending.is_some() => {
                    bytes.close(to.writer, log, number, ending)
                }
                (Content::Bytes(bytes), Some(log)) if flushes => bytes.flush(to.writer, log, number),
                _ => {}
            }
            !stream.is_finished()
        });
        *has_heirs = false;

        if due.flushes {
            segment.guard(writer, due.checks_files);
        }
        if is_ending || due.rotates || segment.is_due(writer.now) {
            segment.end(writer, profile);
        } else if flushes {
            segment.flush(writer, profile);
        }

        let Some(log) = log else { return };
        if life.has_lost && !core::mem::replace(has_logged_loss, true) {
            log.add_words(writer, log::LOST, 0, &[]);
        }
        if is_ending {
            end.insert(0, if life.is_exiting() { log::EXITED } else { 0 });
            log.end(writer, end);
        } else {
            log.resume(writer);
        }
        if due.flushes {
            log.guard(writer, due.checks_files);
        }
        if flushes || !log.is_stored() || log.is_backed_up() {
            log.write(writer);
        }
        // The run is counted when it is over, but the cause is worth knowing now.
        log.failure().inspect(|&cause| writer.arena.control().count_loss(cause, 0));
    }

    /// Counts its run as missing if the store has nothing of it.
    pub fn finish(&self, writer: &Writer) {
        let cause = match &self.log {
            Some(log) => log.failure().filter(|_| !log.is_stored()),
            None => (self.life.has_lost && !writer.records_calls).then_some(Cause::NoMemory),
        };
        cause.inspect(|&cause| writer.arena.control().count_loss(cause, 1));
    }
}
