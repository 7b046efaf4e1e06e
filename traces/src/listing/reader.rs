//! Reads each log once, and keeps its runs.

use std::fs::File;
use std::hash::Hash;
use std::io::BufReader;
use std::num::NonZeroU128;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashSet;

use super::ScannedLog;
use super::memo::{Memo, RunMemo, Stamp};
use crate::copy::{LogCopy, LogLocation};
use crate::id::ProcessId;
use crate::lineage::Parents;
use crate::recording::{BlockCache, Progress, Recording, SMALL_LOG, Source};
use crate::{Ending, ModuleId, Run, RunKind, StoreError, files, format, pack};

pub struct LogReader<'a> {
    store: &'a Path,
    /// By process.
    memos: &'a [Memo],
    /// Open if there are memos.
    runs_folder: Option<File>,
    pub parents: Arc<OnceLock<Parents>>,
    programs: Shared<str>,
    builds: Shared<[ModuleId]>,
    problems: Mutex<Vec<StoreError>>,
}

/// Interns values, so that equal ones share one allocation.
struct Shared<T: ?Sized>(Mutex<FxHashSet<Arc<T>>>);

impl<T: Hash + Eq + ?Sized> Shared<T> {
    fn get<'a>(&self, value: &'a T) -> Arc<T>
    where
        Arc<T>: From<&'a T>,
    {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(value).cloned().unwrap_or_else(|| {
            let new = Arc::from(value);
            known.insert(Arc::clone(&new));
            new
        })
    }
}

impl<'a> LogReader<'a> {
    pub fn new(store: &'a Path, memos: &'a [Memo]) -> Self {
        let (programs, builds) = (Shared(Mutex::default()), Shared(Mutex::default()));
        let runs_folder = memos.first().and_then(|_| File::open(store.join(format::RUNS_FOLDER)).ok());
        Self { store, memos, runs_folder, parents: Arc::default(), programs, builds, problems: Mutex::default() }
    }

    pub fn into_problems(self) -> Vec<StoreError> {
        self.problems.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, problem: StoreError) {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).push(problem);
    }

    pub fn loose(&self, process: ProcessId, location: &LogLocation) -> Option<ScannedLog> {
        let found = self.try_loose(process, location).or_else(|error| match location {
            // Its process has ended since the folder was listed, or has gone on after its last exit handler.
            LogLocation::Open(folder, _) if error.is_absence() => {
                self.try_loose(process, &LogLocation::Whole(folder.clone()))
            }
            LogLocation::Whole(folder) if error.is_absence() => {
                self.try_loose(process, &LogLocation::Open(folder.clone(), [].into()))
            }
            _ => Err(error),
        });
        found.map_err(|error| (!error.is_absence()).then(|| self.note(error))).ok()?
    }

    fn try_loose(&self, process: ProcessId, location: &LogLocation) -> Result<Option<ScannedLog>, StoreError> {
        if let (LogLocation::Whole(_), Some(memo)) = (location, self.current_memo(process)) {
            return Ok(Some(self.recalled(memo, location.clone())));
        }
        let path = location.path(process);
        if let LogLocation::Open(..) = location {
            let read = Recording::read_open(process, path, &location.buffers(process), |problem| self.note(problem))?;
            return Ok(read.map(|(recording, missing)| ScannedLog {
                missing: missing.map(Box::new),
                ..self.found(process, location.clone(), recording.progress, recording)
            }));
        }
        let (file, metadata) = files::open(&path)?;
        let source = Source { process, path, start: 0, length: metadata.len() };
        let recording = Recording::read_whole(&source, &mut BufReader::new(file))?;
        let mut found = self.found(process, location.clone(), recording.progress, recording);
        let is_all_known = found.runs.iter().all(|run| run.fingerprint.is_some()) && !found.copy.has_pasts;
        found.stamp = (is_all_known && !found.runs.is_empty()).then(|| Stamp::of(&metadata).into());
        Ok(Some(found))
    }

    fn current_memo(&self, process: ProcessId) -> Option<&Memo> {
        let memo = &self.memos[self.memos.binary_search_by_key(&process, |memo| memo.process).ok()?];
        (Stamp::of_log(self.runs_folder.as_ref()?, process)? == memo.stamp).then_some(memo)
    }

    fn recalled(&self, memo: &Memo, location: LogLocation) -> ScannedLog {
        let (process, origin, length) = (memo.process, memo.origin, memo.stamp.size);
        let calls = span(memo.runs.iter().filter(|run| run.kind == RunKind::Call).map(|run| run.seq));
        let progress = Progress { logged: length, buffered: 0 };
        let copy = Arc::new(LogCopy {
            process,
            origin,
            calls,
            location,
            length,
            progress,
            continuations: [].into(),
            has_pasts: false,
            held: None,
        });
        let (program, modules) = (self.programs.get(&memo.program), self.builds.get(&memo.modules));
        let runs = memo.runs.iter().map(|run| {
            let RunMemo { kind, seq, started, complete, one_in, stored_bytes, fingerprint, .. } = *run;
            Run {
                id: if kind == RunKind::Call { origin.call(seq) } else { origin.run() },
                kind,
                label: run.label.clone(),
                seq,
                started,
                program: program.clone(),
                complete,
                one_in,
                modules: modules.clone(),
                stored_bytes,
                fingerprint,
                copy: copy.clone(),
                parents: self.parents.clone(),
            }
        });
        ScannedLog { runs: runs.collect(), pasts: [].into(), missing: None, copy, stamp: Some(memo.stamp.into()) }
    }

    pub fn packed(&self, path: &Arc<Path>) -> Vec<ScannedLog> {
        let mut found = Vec::new();
        let scanned = pack::scan(path, |entry, start, reader| {
            let source = Source { process: entry.process, path: path.clone(), start, length: entry.length };
            match Recording::read_whole(&source, reader) {
                Ok(log) => {
                    found.push(self.found(entry.process, LogLocation::Packed(path.clone(), start), entry.progress, log))
                }
                Err(problem) => self.note(problem),
            }
        });
        scanned.unwrap_or_else(|problem| self.note(problem));
        found
    }

    fn found(&self, process: ProcessId, location: LogLocation, progress: Progress, recording: Recording) -> ScannedLog {
        let length = recording.progress.logged;
        let is_open = matches!(location, LogLocation::Open(..));
        let is_held = is_open || (length > SMALL_LOG && !recording.calls.is_empty());
        let (continuations, has_pasts) = (recording.continuations().collect(), recording.pasts().next().is_some());
        let (origin, calls) = (recording.origin, span(recording.calls.keys().copied()));
        let (held, own) = if is_held { (Some(Box::new(recording)), None) } else { (None, Some(recording)) };
        let copy =
            Arc::new(LogCopy { process, origin, calls, location, length, progress, continuations, has_pasts, held });
        let recording = own.as_ref().or(copy.held.as_deref()).expect("it is one or the other");

        let (mut runs, pasts) = self.runs(&copy, recording);
        if !is_open && length <= SMALL_LOG && copy.continuations.is_empty() {
            let cache = Arc::<BlockCache>::default();
            for run in &mut runs {
                // Damage is reported by whoever asks for the trace.
                let fingerprint = run.trace_in(recording, self.store, &cache).and_then(|trace| trace.fingerprint());
                run.fingerprint = fingerprint.ok().and_then(NonZeroU128::new);
            }
        }
        ScannedLog { copy, runs: runs.into(), pasts: pasts.into(), missing: None, stamp: None }
    }

    /// Its runs, and those that were pruned and are only a past.
    fn runs(&self, copy: &Arc<LogCopy>, recording: &Recording) -> (Vec<Run>, Vec<Run>) {
        let whole = Run {
            id: copy.origin.run(),
            kind: RunKind::Process,
            label: recording.label.clone(),
            seq: 0,
            started: recording.started,
            program: self.programs.get(&recording.program),
            complete: recording.exited && recording.have_all_ended() && !recording.lost_activity,
            one_in: recording.one_in,
            modules: self.builds.get(&recording.modules),
            stored_bytes: recording.progress.logged + recording.progress.buffered,
            fingerprint: None,
            copy: copy.clone(),
            parents: self.parents.clone(),
        };
        // Each call counts for its bytes, and for one more so that none counts for nothing.
        let total: u64 = recording.calls.values().map(|call| call.data.length() + 1).sum();
        let (mut counted, bytes) = (0, u128::from(whole.stored_bytes));
        let mut next_share = |length: u64| {
            let [before, after] =
                [counted, counted + length + 1].map(|sum| bytes * u128::from(sum) / u128::from(total));
            counted += length + 1;
            (after - before) as u64
        };
        let has_streams = !recording.streams.is_empty();
        let (mut runs, mut pasts) = (Vec::with_capacity(recording.calls.len() + usize::from(has_streams)), Vec::new());
        for (&seq, call) in &recording.calls {
            if call.is_only_a_past { &mut pasts } else { &mut runs }.push(Run {
                id: copy.origin.call(seq),
                kind: RunKind::Call,
                label: call.label.as_ref().unwrap_or(&recording.label).clone(),
                seq,
                started: call.started,
                complete: call.data.ending == Ending::Ended,
                stored_bytes: next_share(call.data.length()),
                ..whole.clone()
            });
        }
        if recording.is_only_a_past { &mut pasts } else { &mut runs }.extend(has_streams.then_some(whole));
        (runs, pasts)
    }
}

/// The range from the first to the last of `seqs`, which are in rising order.
fn span(mut seqs: impl DoubleEndedIterator<Item = u64>) -> Range<u64> {
    seqs.next().map_or(0..0, |first| first..seqs.next_back().unwrap_or(first).saturating_add(1))
}
