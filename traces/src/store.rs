//! The folder that runs and archives are kept in.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::num::NonZeroUsize;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::read_module;
use crate::files::NewFile;
use crate::format::{self, Modes};
use crate::listing::StoreScan;
use crate::recording::BlockCache;
use crate::{Kinship, Listing, Memo, ModuleId, Run, SealedModule, StoreError, StoredModule, Trace, parallel};

#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    /// What readers and upkeep lock. Recorded programs never do.
    folder: File,
    cache: Arc<BlockCache>,
}

impl Store {
    /// An empty folder is a store without runs.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let mut entries = fs::read_dir(path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => StoreError::Missing(path.to_owned()),
            ErrorKind::NotADirectory => StoreError::NotAStore(path.to_owned()),
            _ => StoreError::unreadable(path)(cause),
        })?;
        let ours = [format::RUNS_FOLDER, format::MODULES_FOLDER, format::PACKS_FOLDER];
        if !ours.iter().any(|name| path.join(name).is_dir()) && entries.next().is_some() {
            return Err(StoreError::NotAStore(path.to_owned()));
        }
        let folder = File::open(path).map_err(StoreError::unreadable(path))?;
        Ok(Self { path: path.to_owned(), folder, cache: Arc::default() })
    }

    /// As [`Self::open`], but makes the folder if there is none.
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        let made = DirBuilder::new().recursive(true).mode(Modes::PRIVATE.folder).create(path);
        made.map_err(StoreError::unwritable(path)).and_then(|()| Self::open(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps upkeep from moving any file until the store is dropped. `waiting` is called if some is under way.
    pub fn hold_still(&self, waiting: impl FnOnce()) {
        self.lock(File::try_lock_shared, File::lock_shared, waiting);
    }

    /// Where the file system has no locks, a reader may find a file gone, and says so. Nothing is lost.
    pub(crate) fn lock(
        &self,
        attempt: fn(&File) -> Result<(), TryLockError>,
        wait: fn(&File) -> std::io::Result<()>,
        waiting: impl FnOnce(),
    ) {
        if let Err(TryLockError::WouldBlock) = attempt(&self.folder) {
            waiting();
            let _ = wait(&self.folder);
        }
    }

    pub fn runs(&self) -> Result<Listing, StoreError> {
        self.runs_on(parallel::cores())
    }

    /// As [`Self::runs`], with at most so many threads.
    pub fn runs_on(&self, threads: NonZeroUsize) -> Result<Listing, StoreError> {
        StoreScan::of(&self.path, threads, &[]).map(Listing::from)
    }

    /// As [`Self::runs_on`], but reads no file that is as it was when `memos` were made. `keep` gets those for the next
    /// time, if they differ.
    pub fn runs_recalling(
        &self,
        threads: NonZeroUsize,
        memos: Vec<Memo>,
        keep: impl FnOnce(&[Memo]),
    ) -> Result<Listing, StoreError> {
        let scan = StoreScan::of(&self.path, threads, &memos)?;
        if !scan.is_described_by(&memos) {
            drop(memos);
            keep(&scan.memos());
        }
        Ok(scan.into())
    }

    pub fn module(&self, id: &ModuleId) -> Result<StoredModule, StoreError> {
        self.module_parts(id, usize::MAX)
    }

    /// As [`Self::module`], but cheaper, since it leaves out the units.
    pub fn module_without_units(&self, id: &ModuleId) -> Result<StoredModule, StoreError> {
        self.module_parts(id, 0)
    }

    fn module_parts(&self, id: &ModuleId, units: usize) -> Result<StoredModule, StoreError> {
        let path = self.module_path(id);
        read_module(&path, id, units)
            .map_err(|error| if error.is_absence() { StoreError::MissingModule(path) } else { error })
    }

    /// Stores the archive of an executable or library, as its first run would.
    pub fn add_module(&self, module: &SealedModule) -> Result<PathBuf, StoreError> {
        let ((id, bytes), mut file) = (module.file(), NewFile::create(&self.path, format::MODULES_FOLDER)?);
        file.out.write_all(&bytes).map_err(StoreError::unwritable(&file.path))?;
        let path = self.module_path(&id);
        file.publish(&path).map(|()| path)
    }

    fn module_path(&self, id: &ModuleId) -> PathBuf {
        self.path.join(format::MODULES_FOLDER).join(format!("{id}.{}", format::MODULE_EXTENSION))
    }

    /// The trace as it was when the run was listed. Its blocks are read, and checked, as they are asked for.
    pub fn trace(&self, run: &Run) -> Result<Trace, StoreError> {
        run.trace(&self.path, &self.cache)
    }

    /// `None` if the run cannot share the replay of its past, or cannot be read.
    pub fn kinship(&self, run: &Run) -> Option<Kinship> {
        Kinship::of(&self.trace(run).ok()?)
    }

    /// That of [`Self::trace`], which a short run need not be read again for.
    pub fn fingerprint(&self, run: &Run) -> Result<u128, StoreError> {
        run.fingerprint.map_or_else(|| self.trace(run)?.fingerprint(), |known| Ok(known.get()))
    }
}
