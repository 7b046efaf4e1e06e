//! A run as a listing shows it, and how its trace is put together.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_64;

use crate::recording::{BlockCache, Inheritance, Piece, ProcessId, Recording};
use crate::{Ending, ModuleId, RunKind, StoreError, Stream, StreamKind, Trace, format};

/// The processes of one listing. A forked child finds its ancestors here.
pub(crate) type Recordings = HashMap<ProcessId, Recording>;

#[derive(Clone)]
pub struct Run {
    /// Sixteen hexadecimal digits, the same in any copy of the store.
    pub id: String,
    pub kind: RunKind,
    pub label: String,
    /// A call's number in its process, or 0.
    pub seq: u64,
    pub started: SystemTime,
    /// The path that the program was started by.
    pub program: String,
    /// The run ended normally and nothing was lost.
    pub complete: bool,
    /// In the order of their function numbers, which run on from 0 without gaps.
    pub modules: Vec<ModuleId>,
    /// For a call, its share of the blocks that it is in.
    pub stored_bytes: u64,
    process: ProcessId,
    recordings: Arc<Recordings>,
}

impl Run {
    /// A short stable id of [`Run::modules`].
    pub fn build(&self) -> String {
        let bytes: Vec<u8> = self.modules.iter().flat_map(|module| module.0).flat_map(u64::to_le_bytes).collect();
        format!("{:012x}", xxh3_64(&bytes) >> 16)
    }

    /// Every run of these processes, oldest first.
    pub(crate) fn list(recordings: Recordings) -> Vec<Self> {
        let recordings = Arc::new(recordings);
        let mut runs = Vec::new();
        for (&process, recording) in recordings.iter() {
            let all_ended = recording.streams.values().all(|stream| stream.ending == Some(Ending::Ended));
            let whole = Self {
                id: format!("{:016x}", process.0[0]),
                kind: RunKind::Process,
                label: recording.label.clone(),
                seq: 0,
                started: recording.started,
                program: recording.program.clone(),
                complete: recording.exited && all_ended && !recording.lost_activity,
                modules: recording.modules.clone(),
                stored_bytes: recording.stored_bytes,
                process,
                recordings: recordings.clone(),
            };
            runs.extend(recording.calls.iter().map(|(&seq, call)| Self {
                id: format!("{:016x}", xxh3_64([process.0[0], process.0[1], seq].map(u64::to_le_bytes).as_flattened())),
                kind: RunKind::Call,
                label: call.label.as_ref().unwrap_or(&recording.label).clone(),
                seq,
                started: call.started,
                complete: call.ending == Ending::Ended,
                stored_bytes: call.pieces.iter().map(Piece::stored_length).sum(),
                program: whole.program.clone(),
                modules: whole.modules.clone(),
                process,
                recordings: recordings.clone(),
            }));
            if !recording.streams.is_empty() {
                runs.push(whole);
            }
        }
        runs.sort_unstable_by_key(|run| (run.started, run.process, run.seq));
        runs
    }

    pub(crate) fn trace(&self, cache: &Arc<BlockCache>) -> Result<Trace, StoreError> {
        let recording = &self.recordings[&self.process];
        let mut trace =
            Trace { kind: self.kind, streams: Vec::new(), unrecorded_activity: false, unrecorded_handlers: false };
        let mut add_stream = |kind, ending, own: &[Piece], inheritance| {
            let (mut pieces, past_disturbed) = self.past(inheritance)?;
            let inherited = pieces.iter().map(Piece::length).sum();
            pieces.extend(own.iter().cloned());
            trace.streams.push(Stream { kind, inherited, ending, pieces, cache: cache.clone() });
            trace.note_disturbance(past_disturbed);
            Ok::<_, StoreError>(())
        };

        if let Some(call) = recording.calls.get(&self.seq).filter(|_| self.kind == RunKind::Call) {
            add_stream(StreamKind::Main, call.ending, &call.pieces, call.inheritance.as_deref().copied())?;
            trace.note_disturbance(call.disturbed);
            return Ok(trace);
        }
        for stream in recording.streams.values() {
            let kind = match stream.kind {
                format::STREAM_MAIN => StreamKind::Main,
                format::STREAM_HANDLER => StreamKind::Handler,
                _ => StreamKind::Thread,
            };
            add_stream(kind, stream.ending.unwrap_or(Ending::Lost), &stream.pieces, stream.inheritance)?;
        }
        if recording.lost_activity {
            add_stream(StreamKind::Thread, Ending::Lost, &[], None)?;
        }
        if recording.parent_had_company || recording.lost_activity {
            trace.note_disturbance(format::buffer::BY_THREAD | format::buffer::BY_HANDLER);
        }
        Ok(trace)
    }

    /// What a stream has from its ancestors, and what disturbed the calls that it is from.
    fn past(&self, mut next: Option<Inheritance>) -> Result<(VecDeque<Piece>, u8), StoreError> {
        let (mut past, mut disturbed, mut generations) = (VecDeque::new(), 0, 0);
        while let Some(inheritance) = next {
            let missing = || {
                let name = format!("{}.{}", inheritance.process, format::LOG_EXTENSION);
                let parent = self.recordings[&self.process].path.with_file_name(name);
                StoreError::MissingParent { run: self.id.clone(), parent }
            };
            generations += 1;
            let in_a_circle = generations >= self.recordings.len();
            let parent = self.recordings.get(&inheritance.process).filter(|_| !in_a_circle).ok_or_else(missing)?;
            let pieces = match self.kind {
                RunKind::Process => {
                    let stream = parent.streams.get(&inheritance.stream).ok_or_else(missing)?;
                    next = stream.inheritance;
                    &stream.pieces
                }
                RunKind::Call => {
                    let call = parent.calls.get(&inheritance.seq).ok_or_else(missing)?;
                    next = call.inheritance.as_deref().copied();
                    disturbed |= call.disturbed;
                    &call.pieces
                }
            };
            for piece in prefix(pieces, inheritance.length).ok_or_else(missing)?.into_iter().rev() {
                past.push_front(piece);
            }
        }
        Ok((past, disturbed))
    }
}

/// The first `length` bytes, if there are that many.
fn prefix(pieces: &[Piece], mut length: u64) -> Option<Vec<Piece>> {
    let (mut pieces, mut prefix) = (pieces.iter(), Vec::new());
    while length > 0 {
        let mut piece = pieces.next()?.clone();
        piece.range.end = piece.range.start + piece.length().min(length) as usize;
        length -= piece.length();
        prefix.push(piece);
    }
    Some(prefix)
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Run");
        fields.field("id", &self.id).field("label", &self.label).field("seq", &self.seq);
        fields.field("complete", &self.complete).finish_non_exhaustive()
    }
}
