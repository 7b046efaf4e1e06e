//! What a store holds: every copy of every log, and from those each run once.

mod memo;
mod names;
mod reader;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

pub use self::memo::Memo;
use self::memo::Stamp;
pub(crate) use self::names::{Names, Role};
use self::reader::LogReader;
use crate::copy::{LogCopy, LogLocation};
use crate::format::locks;
use crate::lineage::Parents;
use crate::{Missing, Run, StoreError, keepers, parallel};

/// Memos take memory beside the listing, so later files get none. A store with more files than this is better packed.
const MAX_MEMOS: usize = 200_000;

#[derive(Debug, Default)]
pub struct Listing {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// The runs that could not be stored, oldest first.
    pub missing: Vec<Missing>,
    /// Files that are damaged, unreadable or of a newer format. Runs in them are missing or incomplete.
    pub problems: Vec<StoreError>,
    /// Files among the runs whose names are not ours.
    pub foreign: Vec<PathBuf>,
}

pub(crate) struct ScannedLog {
    pub copy: Arc<LogCopy>,
    pub runs: Box<[Run]>,
    /// Runs that were pruned, of which it keeps what their children inherit.
    pub pasts: Box<[Run]>,
    /// The runs that may be missing because its keeper was killed.
    pub missing: Option<Box<Missing>>,
    /// The state of its file, if that is worth a [`Memo`].
    stamp: Option<Box<Stamp>>,
}

pub(crate) struct StoreScan {
    /// Process by process, each one's best copy first.
    pub found: Vec<ScannedLog>,
    pub parents: Arc<OnceLock<Parents>>,
    pub problems: Vec<StoreError>,
    pub names: Names,
    /// Whether every running keeper stored what it held before the scan began.
    is_up_to_date: bool,
}

impl StoreScan {
    /// `memos` are in the order that [`Self::memos`] gave.
    pub fn of(store: &Path, threads: NonZeroUsize, memos: &[Memo]) -> Result<Self, StoreError> {
        let is_up_to_date = keepers::ask(store, locks::FLUSH);
        Self::as_it_is(store, threads, memos).map(|scan| Self { is_up_to_date, ..scan })
    }

    /// As [`Self::of`], without waiting for keepers.
    pub fn as_it_is(store: &Path, threads: NonZeroUsize, memos: &[Memo]) -> Result<Self, StoreError> {
        let (names, reader) = (Names::in_store(store)?, LogReader::new(store, memos));
        let logs = Vec::from_iter(names.logs());
        let mut found = Vec::with_capacity(logs.len());
        found.extend(parallel::map(&logs, threads, |(process, location)| reader.loose(*process, location)).flatten());
        drop(logs);
        found.extend(parallel::map(&names.packs, threads, |pack| reader.packed(pack)).flatten());

        found.sort_by_cached_key(|found| found.copy.process);
        let mut outdated = FxHashSet::default();
        for copies in found.chunk_by_mut(is_same_process).filter(|copies| copies.len() > 1) {
            copies.sort_by_cached_key(|ScannedLog { copy, runs, .. }| {
                let recording = copy.recording();
                let has_lost = recording.as_ref().is_ok_and(|it| it.lost_activity);
                // A damaged copy must not stand in for a sound one.
                let is_intact = recording.and_then(|it| it.verify()).map_err(|it| reader.note(it)).is_ok();
                Reverse((
                    is_intact,
                    copy.progress,
                    has_lost,
                    runs.len(),
                    matches!(copy.location, LogLocation::Packed(..)),
                ))
            });
            // What was copied while its process wrote may not fit together, which no longer matters.
            let early = copies[1..].iter().filter(|found| matches!(found.copy.location, LogLocation::Open(..)));
            outdated
                .extend(early.filter(|it| it.copy.progress < copies[0].copy.progress).flat_map(|it| it.copy.files()));
        }
        let parents = reader.parents.clone();
        parents.get_or_init(|| Parents::among(found.iter().map(|found| &found.copy)));
        let mut problems = reader.into_problems();
        problems.retain(|problem| problem.file().is_none_or(|file| !outdated.contains(file)));
        problems.sort_by_cached_key(StoreError::to_string);
        problems.dedup_by_key(|problem| problem.to_string());
        tracing::debug!(logs = found.len(), problems = problems.len(), "listed the store");
        Ok(Self { found, parents, problems, names, is_up_to_date: true })
    }

    /// Oldest first.
    pub fn missing(&self) -> Vec<Missing> {
        let after_kills = self.found.iter().filter_map(|found| found.missing.as_deref());
        let held_back = (!self.is_up_to_date).then(Missing::behind_stalled_keeper);
        Missing::latest(self.names.missing.iter().chain(after_kills).cloned().chain(held_back).collect())
    }

    pub fn memos(&self) -> Vec<Memo> {
        self.stamped().filter_map(Memo::of).collect()
    }

    pub fn is_described_by(&self, memos: &[Memo]) -> bool {
        let files = self.stamped().map(|found| (found.copy.process, found.stamp.as_deref()));
        files.eq(memos.iter().map(|memo| (memo.process, Some(&memo.stamp))))
    }

    fn stamped(&self) -> impl Iterator<Item = &ScannedLog> {
        self.found.iter().filter(|found| found.stamp.is_some()).take(MAX_MEMOS)
    }

    /// Each copy of a log, with those of its runs that no better copy has.
    pub fn firsts(&self) -> impl Iterator<Item = (&ScannedLog, Vec<&Run>)> {
        self.found.chunk_by(is_same_process).flat_map(|copies| {
            let (mut seen, is_alone) = (FxHashSet::default(), copies.len() == 1);
            copies.iter().map(move |it| (it, it.runs.iter().filter(|run| is_alone || seen.insert(run.id)).collect()))
        })
    }
}

pub(crate) fn is_same_process(a: &ScannedLog, b: &ScannedLog) -> bool {
    a.copy.process == b.copy.process
}

/// A key that sorts runs by age, in the same way in every copy of a store.
pub(crate) fn age_order(run: &Run) -> impl Ord + use<> {
    (run.started, run.seq, run.id)
}

impl From<StoreScan> for Listing {
    fn from(mut scan: StoreScan) -> Self {
        let mut runs = Vec::with_capacity(scan.found.iter().map(|found| found.runs.len()).sum());
        for copies in scan.found.chunk_by_mut(is_same_process) {
            let (mut seen, is_alone) = (FxHashSet::default(), copies.len() == 1);
            let all = copies.iter_mut().flat_map(|found| std::mem::take(&mut found.runs));
            runs.extend(all.filter(|run| is_alone || seen.insert(run.id)));
        }
        runs.sort_by_cached_key(age_order);
        let missing = scan.missing();
        Self { runs, missing, problems: scan.problems, foreign: scan.names.foreign }
    }
}
