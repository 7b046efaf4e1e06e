//! A run as a listing shows it, and how its trace is put together.

use std::fmt;
use std::num::NonZeroU128;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64;

use crate::copy::{LogCopy, LogLocation};
use crate::id::ProcessId;
use crate::lineage::{Parents, PastPart};
use crate::recording::{BlockCache, Recording, StreamData, StreamKey};
use crate::{Ending, ModuleId, RunId, RunKind, StoreError, Stream, StreamKind, Trace, format};

#[derive(Clone)]
pub struct Run {
    pub id: RunId,
    pub kind: RunKind,
    pub label: Arc<str>,
    /// A call's number in its process, or 0.
    pub seq: u64,
    pub started: SystemTime,
    /// The path that the program was started by.
    pub program: Arc<str>,
    /// The run ended normally and nothing was lost.
    pub complete: bool,
    /// It was kept as one in so many runs, by `RETROCHECK_SAMPLE`; otherwise 1.
    pub one_in: u64,
    /// The modules of its build, in the order of their function numbers, which run on from 0 without gaps.
    pub modules: Arc<[ModuleId]>,
    /// For a call, its share of what its process takes.
    pub stored_bytes: u64,
    /// The fingerprint of its trace, if that was short enough to be read when the run was listed.
    pub(crate) fingerprint: Option<NonZeroU128>,
    pub(crate) copy: Arc<LogCopy>,
    /// Set once the whole store is listed.
    pub(crate) parents: Arc<OnceLock<Parents>>,
}

impl Run {
    /// A short stable id of [`Run::modules`].
    pub fn build(&self) -> String {
        let bytes: Vec<u8> = self.modules.iter().flat_map(|module| module.0).flat_map(u64::to_le_bytes).collect();
        format!("{:012x}", xxh3_64(&bytes) >> 16)
    }

    /// Whether more of it may come, since its log has no end.
    pub fn is_open(&self) -> bool {
        !self.complete && matches!(self.copy.location, LogLocation::Open(..))
    }

    /// Whether it goes on from a parent's past.
    pub fn is_forked(&self) -> bool {
        self.copy.continuations.iter().any(|&(key, _)| self.has(key))
    }

    /// Whether this stream or call of its process is part of the run.
    pub(crate) fn has(&self, key: StreamKey) -> bool {
        match key {
            StreamKey::Stream(_) => self.kind == RunKind::Process,
            StreamKey::Call(seq) => self.kind == RunKind::Call && seq == self.seq,
        }
    }

    pub(crate) fn trace(&self, store: &Path, cache: &Arc<BlockCache>) -> Result<Trace, StoreError> {
        let recording = self.copy.recording()?;
        self.trace_in(&recording, store, cache)
    }

    pub(crate) fn trace_in(
        &self,
        recording: &Recording,
        store: &Path,
        cache: &Arc<BlockCache>,
    ) -> Result<Trace, StoreError> {
        let mut trace = Trace {
            kind: self.kind,
            streams: Vec::new(),
            unrecorded_activity: false,
            unrecorded_handlers: false,
            float_modes: 0,
        };
        let missing = |parent: ProcessId| {
            let parent = store.join(format::RUNS_FOLDER).join(format!("{parent}.{}", format::LOG_EXTENSION));
            StoreError::MissingParent { run: self.id, parent }
        };
        let no_parents = Parents::default();
        let mut add_stream = |kind, data: &StreamData| {
            let inheritance = data.inheritance.as_deref().copied();
            let past = self.parents.get().unwrap_or(&no_parents).past(inheritance, missing)?;
            let inherited = past.parts.iter().map(PastPart::length).sum();
            let slices = data.slices.iter().filter(|_| past.is_whole).cloned().collect();
            let ending = if past.is_whole { data.ending } else { Ending::Lost };
            trace.streams.push(Stream {
                kind,
                inherited,
                ending,
                past: past.parts,
                slices,
                family: None,
                cache: cache.clone(),
            });
            trace.note_disturbance(past.disturbed | data.disturbed);
            Ok::<_, StoreError>(())
        };

        if self.kind == RunKind::Call {
            let changed = || StoreError::damaged(&self.copy.path(), "it has changed since it was listed");
            add_stream(StreamKind::Main, &recording.calls.get(&self.seq).ok_or_else(changed)?.data)?;
            return Ok(trace);
        }
        for stream in &recording.streams {
            let kind = match stream.kind {
                format::STREAM_MAIN => StreamKind::Main,
                format::STREAM_HANDLER => StreamKind::Handler,
                _ => StreamKind::Thread,
            };
            add_stream(kind, &stream.data)?;
        }
        // Unless its end was seen, a process whose streams have all ended may yet have started another.
        let may_have_gone_on = !recording.is_end_known && recording.have_all_ended();
        if recording.lost_activity || may_have_gone_on {
            add_stream(StreamKind::Thread, &StreamData::default())?;
        }
        if recording.lost_activity || recording.ancestry == format::log::PARENT_HAD_COMPANY {
            trace.note_disturbance(format::chunk::BY_THREAD | format::chunk::BY_HANDLER);
        } else if recording.ancestry != 0 {
            trace.note_disturbance(format::chunk::BY_THREAD);
        }
        Ok(trace)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Run");
        fields.field("id", &format_args!("{}", self.id)).field("label", &self.label).field("seq", &self.seq);
        fields.field("complete", &self.complete).finish_non_exhaustive()
    }
}
