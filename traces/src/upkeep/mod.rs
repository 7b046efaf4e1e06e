//! Packing and pruning.
//!
//! Both write new packs, make them durable, and only then remove the files that those replace. A kill at any moment
//! leaves at worst two copies of a log, of which the next upkeep removes one. A log that is being written is never
//! touched, nor is a damaged file unless that is asked for.

mod erasure;
mod retention;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::erasure::FamilyTree;
use self::retention::{Action, Trimming};
use crate::copy::{LogCopy, LogLocation, buffer_path};
use crate::id::ProcessId;
use crate::listing::{Names, Role, ScannedLog, StoreScan, age_order};
use crate::pack::{self, Entry, PackWriter};
use crate::{Missing, Run, RunId, Store, StoreError, files, format, keepers, parallel};

/// A pack is closed once it is this large. Pruning one run rewrites its pack.
const PACK_BYTES: u64 = 64 << 20;
/// A whole log from this size on gains nothing from a pack, and a pack nothing from joining another.
const LARGE_BYTES: u64 = 16 << 20;

/// Exclusive access to a store, for packing and pruning.
pub struct Upkeep<'a> {
    store: &'a Store,
    scan: StoreScan,
    /// The logs that nothing was writing to before the scan began.
    gone: FxHashSet<ProcessId>,
    /// Damaged files that are to go, with whatever in them cannot be read.
    abandoned: FxHashSet<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Changes {
    pub removed_files: usize,
    pub new_packs: usize,
    /// How many runs went into those.
    pub packed_runs: usize,
}

impl<'a> Upkeep<'a> {
    /// Holds the store until that is dropped. `waiting` is called if someone else is using it.
    pub fn begin(store: &'a Store, waiting: impl FnOnce()) -> Result<Self, StoreError> {
        store.lock(File::try_lock, File::lock, waiting);
        // A keeper that does not answer keeps its logs locked, so they are left alone.
        keepers::ask(store.path(), format::locks::ROTATE);
        let logs = Vec::from_iter(Names::in_store(store.path())?.logs());
        let probes =
            parallel::map(&logs, parallel::cores(), |(process, location)| is_unlocked(&location.path(*process)));
        let (mut gone, mut running) = (FxHashSet::default(), FxHashSet::default());
        for ((process, _), is_gone) in logs.iter().zip(probes) {
            if is_gone { &mut gone } else { &mut running }.insert(*process);
        }
        gone.retain(|process| !running.contains(process));

        let scan = StoreScan::as_it_is(store.path(), parallel::cores(), &[])?;
        Ok(Self { store, scan, gone, abandoned: FxHashSet::default() })
    }

    /// Reads the blocks of the chosen logs, and leaves out those that are damaged.
    fn verify(&mut self, is_chosen: impl Fn(&LogCopy) -> bool + Sync) {
        let verify = |ScannedLog { copy, runs, .. }: &ScannedLog| {
            let was_read = runs.iter().all(|run| run.fingerprint.is_some()) && !copy.has_pasts;
            if was_read || !is_chosen(copy) { Ok(()) } else { copy.recording()?.verify() }
        };
        let StoreScan { found, problems, .. } = &mut self.scan;
        let mut outcomes = parallel::map(found, parallel::cores(), verify).collect::<Vec<_>>().into_iter();
        found.retain(|_| outcomes.next().is_some_and(|outcome| outcome.map_err(|it| problems.push(it)).is_ok()));
    }

    /// Oldest first.
    pub fn runs(&self) -> Vec<&Run> {
        let mut runs = Vec::from_iter(self.scan.firsts().flat_map(|(_, runs)| runs));
        runs.sort_by_cached_key(|run| age_order(run));
        runs
    }

    /// Runs that were pruned, but of which the store keeps what their children inherit.
    pub fn pasts(&self) -> Vec<&Run> {
        let mut seen = FxHashSet::default();
        self.scan.found.iter().flat_map(|found| &found.pasts).filter(|past| seen.insert(past.id)).collect()
    }

    /// Oldest first.
    pub fn missing(&self) -> Vec<Missing> {
        self.scan.missing()
    }

    /// Removes a count of missing runs. One that is still rising comes back.
    pub fn forget(&self, missing: &Missing) -> Result<(), StoreError> {
        let StoreScan { names: Names { runs_folder, missing: all, .. }, found, .. } = &self.scan;
        let mut abandoned_logs = found.iter().filter(|found| found.missing.as_deref() == Some(missing));
        abandoned_logs.try_for_each(|found| keepers::disown(&found.copy.path()))?;
        let mut readings = all.iter().chain([missing]).filter(|it| it.is_same_count(missing));
        readings.try_for_each(|it| files::remove(&it.path(runs_folder)))
    }

    pub fn problems(&self) -> &[StoreError] {
        &self.scan.problems
    }

    pub fn foreign(&self) -> &[PathBuf] {
        &self.scan.names.foreign
    }

    /// About what dropping a run would free.
    pub fn bytes_of(run: &Run) -> u64 {
        let has_entry = matches!(run.copy.location, LogLocation::Packed(..)) && run.seq == 0;
        run.stored_bytes + if has_entry { pack::MAX_BYTES_BESIDE_LOG } else { 0 }
    }

    /// What the archives of builds take. They are never pruned, since a stripped binary cannot give its own again.
    pub fn archive_bytes(&self) -> Result<u64, StoreError> {
        let (folder, mut bytes) = (self.store.path().join(format::MODULES_FOLDER), 0);
        files::for_each_name(&folder, |name| bytes += folder.join(name).metadata().map_or(0, |file| file.len()))?;
        Ok(bytes)
    }

    /// Marks the damaged files for removal, which happens once the runs that can be read in them are safe. Gives their
    /// paths.
    pub fn abandon_damaged(&mut self) -> Vec<PathBuf> {
        self.verify(|_| true);
        let (damage, others): (Vec<_>, Vec<_>) = self.scan.problems.drain(..).partition(StoreError::is_damage);
        self.abandoned = damage.iter().filter_map(|problem| Some(problem.file()?.to_owned())).collect();
        others.iter().filter_map(StoreError::file).for_each(|file| _ = self.abandoned.remove(file));
        self.scan.problems = others;
        let mut paths = Vec::from_iter(self.abandoned.iter().cloned());
        paths.sort_unstable();
        paths
    }

    /// The runs that cannot be moved or dropped: their process is still running, or a file of it is damaged.
    pub fn fixed_runs(&self) -> FxHashSet<RunId> {
        let fixed = self.fixed();
        let found = self.scan.found.iter().filter(|found| fixed.contains(&found.copy.process));
        found.flat_map(|found| &found.runs).map(|run| run.id).collect()
    }

    fn fixed(&self) -> FxHashSet<ProcessId> {
        let faulty: FxHashSet<&Path> = self.scan.problems.iter().filter_map(StoreError::file).collect();
        let is_fixed = |copy: &LogCopy| {
            let may_be_running =
                !matches!(copy.location, LogLocation::Packed(..)) && !self.gone.contains(&copy.process);
            // A past may be that of a child whose file cannot be read.
            may_be_running
                || (!faulty.is_empty() && (copy.has_pasts || copy.files().any(|file| faulty.contains(&*file))))
        };
        self.scan.found.iter().filter(|found| is_fixed(&found.copy)).map(|found| found.copy.process).collect()
    }

    /// Folds small files into packs, and removes second copies.
    pub fn pack(&mut self) -> Result<Changes, StoreError> {
        self.verify(is_folded);
        self.apply(&FxHashSet::default(), &FxHashSet::default(), true)
    }

    /// Drops those of these runs that are not fixed, and the cache. What a child inherits of them stays.
    pub fn prune(&self, doomed: &FxHashSet<RunId>) -> Result<Changes, StoreError> {
        self.erase(doomed, &FxHashSet::default())
    }

    /// The runs and pasts that cannot be erased: they are fixed, or are the past of one that is.
    pub fn indelible_runs(&self) -> FxHashSet<RunId> {
        let (fixed, mut runs) = (self.fixed(), self.fixed_runs());
        runs.extend(FamilyTree::of(&self.scan).ancestors(&runs));
        runs.extend(self.pasts().iter().filter(|past| fixed.contains(&past.copy.process)).map(|past| past.id));
        runs
    }

    /// The runs that lose their past, and so their trace, if those are erased.
    pub fn orphans_of(&self, erased: &FxHashSet<RunId>) -> FxHashSet<RunId> {
        FamilyTree::of(&self.scan).descendants(erased)
    }

    /// As [`Self::prune`], and leaves nothing of the runs and pasts that are `erased`. None may be indelible.
    pub fn erase(&self, doomed: &FxHashSet<RunId>, erased: &FxHashSet<RunId>) -> Result<Changes, StoreError> {
        // First, so that no kill leaves verdicts of runs that are gone.
        files::remove_folder(&self.store.path().join(format::CACHE_FOLDER))?;
        self.apply(&(doomed | erased), &self.orphans_of(erased), false)
    }

    fn apply(&self, doomed: &FxHashSet<RunId>, orphans: &FxHashSet<RunId>, folds: bool) -> Result<Changes, StoreError> {
        self.scan.names.parts.iter().try_for_each(|part| files::remove(part))?;
        let fixed = self.fixed();
        let actions = retention::choose_actions(&self.scan, doomed, orphans, &fixed)?;
        let all = || self.scan.found.iter().zip(&actions);
        let leaves_loose = |copy: &LogCopy, action: &Action| {
            let is_abandoned = !self.abandoned.is_empty() && copy.files().any(|file| self.abandoned.contains(&file));
            !fixed.contains(&copy.process)
                && ((folds && is_folded(copy)) || is_abandoned || !matches!(action, Action::Keep))
        };

        let mut old_packs: FxHashSet<&Path> = self.abandoned.iter().map(PathBuf::as_path).collect();
        let mut adds_logs = false;
        for (ScannedLog { copy, .. }, action) in all() {
            match (&copy.location, action) {
                (LogLocation::Packed(..), Action::Keep) => {}
                (LogLocation::Packed(pack, _), _) => _ = old_packs.insert(pack),
                _ => adds_logs |= leaves_loose(copy, action) && !matches!(action, Action::Drop),
            }
        }
        let small_packs = self.small_packs();
        if folds && (adds_logs || small_packs.len() > 1) {
            old_packs.extend(small_packs);
        }
        let mut leaving = Vec::from_iter(all().filter(|(ScannedLog { copy, .. }, action)| match &copy.location {
            LogLocation::Packed(pack, _) => old_packs.contains(&**pack),
            _ => leaves_loose(copy, action),
        }));
        // Runs of one age then share a pack, and pruning by age rewrites few.
        leaving.sort_by_cached_key(|(found, _)| found.runs.first().map(age_order));

        let mut changes = self.write_packs(&leaving)?;
        // Only the very file that a killed keeper left shows that runs may be missing.
        let after_kills = leaving.iter().filter_map(|(found, _)| found.missing.as_deref());
        after_kills.into_iter().try_for_each(|missing| self.keep_count(missing))?;
        // Children go before their parents.
        let loose = leaving.iter().rev().filter(|(found, _)| !matches!(found.copy.location, LogLocation::Packed(..)));
        let files = self.stray_buffers(&fixed).chain(loose.flat_map(|(found, _)| found.copy.files()));
        for file in files.chain(old_packs.into_iter().map(Path::to_owned)) {
            files::remove(&file)?;
            changes.removed_files += 1;
        }
        Ok(changes)
    }

    fn keep_count(&self, missing: &Missing) -> Result<(), StoreError> {
        let file = files::NewFile::create(self.store.path(), format::RUNS_FOLDER)?;
        file.publish(&missing.path(&self.scan.names.runs_folder))
    }

    fn small_packs(&self) -> Vec<&Path> {
        let is_sound = |pack: &Path| self.scan.problems.iter().all(|problem| problem.file() != Some(pack));
        let is_small = |pack: &Path| pack.metadata().is_ok_and(|file| file.len() < LARGE_BYTES);
        self.scan.names.packs.iter().map(|pack| &**pack).filter(|pack| is_small(pack) && is_sound(pack)).collect()
    }

    /// The buffer files that no log needs: those of a damaged log that is given up, and those that an early copy
    /// brought of a log that is now whole.
    fn stray_buffers(&self, fixed: &FxHashSet<ProcessId>) -> impl Iterator<Item = PathBuf> {
        let StoreScan { names, found, .. } = &self.scan;
        names.loose.iter().filter_map(move |&(process, role)| {
            let Role::Buffer(stream) = role else { return None };
            let is_stray = match names.loose.binary_search(&(process, Role::OpenLog)) {
                Ok(_) => {
                    self.abandoned.contains(&*LogLocation::Open(names.runs_folder.clone(), [].into()).path(process))
                }
                Err(_) => found.binary_search_by_key(&process, |found| found.copy.process).is_ok(),
            };
            (is_stray && !fixed.contains(&process)).then(|| buffer_path(&names.runs_folder, process, stream))
        })
    }

    fn write_packs(&self, logs: &[(&ScannedLog, &Action)]) -> Result<Changes, StoreError> {
        let (mut changes, mut current) = (Changes::default(), None);
        for &(ScannedLog { copy, runs, .. }, action) in logs {
            let whole;
            let remains = match (action, &copy.location) {
                (Action::Drop, _) => continue,
                (Action::Trim(remains), _) => Some(remains),
                (Action::Keep, LogLocation::Open(..)) => {
                    whole = Trimming::of(&Vec::from_iter(runs), &Default::default(), Default::default());
                    Some(&whole)
                }
                (Action::Keep, _) => None,
            };
            let mut pack = current.take().map_or_else(|| PackWriter::create(self.store.path()), Ok)?;
            let entry = Entry { process: copy.process, length: copy.length, progress: copy.progress };
            match remains {
                Some(it) => {
                    pack.compose(entry, |out| copy.recording()?.rewrite(copy.process, |s| it.retention(s), out))?
                }
                None => pack.copy(entry, &copy.path(), copy.location.start())?,
            }
            changes.packed_runs += runs.len();
            if pack.length() < PACK_BYTES {
                current = Some(pack);
            } else {
                pack.publish()?;
                changes.new_packs += 1;
            }
        }
        changes.new_packs += usize::from(current.map(PackWriter::publish).transpose()?.is_some());
        Ok(changes)
    }
}

/// Whether `pack` moves a log into a new pack. An open one goes whatever its size, since it may have buffers, which
/// have no checksum.
fn is_folded(copy: &LogCopy) -> bool {
    match copy.location {
        LogLocation::Whole(_) => copy.length < LARGE_BYTES,
        LogLocation::Open(..) => true,
        LogLocation::Packed(..) => false,
    }
}

/// A keeper locks a log before it writes to it. Without locks, only a whole log is known to be left alone.
fn is_unlocked(log: &Path) -> bool {
    let Some((file, _)) = files::open(log).ok().filter(|(_, metadata)| metadata.len() > 0) else { return false };
    match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => log.extension().is_some_and(|extension| extension == format::LOG_EXTENSION),
    }
}
