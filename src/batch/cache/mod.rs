//! Verdicts from earlier checks, in a folder of the store.
//!
//! A file holds what one engine found of one assertion in one build, by the fingerprints of traces. All of those are
//! hashes of content, so an entry is never out of date: after any change, it is just not asked for again. One more file
//! holds the memos of the last listing.
//!
//! The cache only saves time. Whatever goes wrong here is logged, and counts as a miss.

mod engine;
mod file;
mod trim;

use std::cell::Cell;
use std::fs::{self, DirBuilder};
use std::hash::Hash;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;
use retrocheck_spec::Bound;
use retrocheck_traces::format::CACHE_FOLDER;
use retrocheck_traces::{Memo, ModuleId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

/// Past this, the files that were used longest ago go.
const MAX_BYTES: u64 = 512 << 20;
const EXTENSION: &str = "verdicts";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u128);

pub struct Cache {
    folder: PathBuf,
    /// Has been fed what all keys share.
    hasher: Xxh3Default,
    may_write: bool,
    has_grown: Cell<bool>,
}

impl Cache {
    pub fn open(store: &Path, may_write: bool) -> Option<Self> {
        Self::try_open(store.join(CACHE_FOLDER), may_write)
            .inspect_err(|error| tracing::debug!(%error, "no cache"))
            .ok()
    }

    fn try_open(folder: PathBuf, may_write: bool) -> io::Result<Self> {
        match may_write.then(|| DirBuilder::new().mode(0o700).create(&folder)) {
            Some(Err(error)) if !folder.exists() => return Err(error),
            _ => {}
        }
        let metadata = fs::symlink_metadata(&folder)?;
        if !metadata.is_dir() || metadata.uid() != geteuid().as_raw() {
            return Err(io::Error::other("it is not a folder of this user's"));
        }
        let mut hasher = Xxh3Default::new();
        // A store may come from anyone, so files count only in the very folder that they were written to.
        (metadata.ino(), metadata.created().ok()).hash(&mut hasher);
        engine::identify(&mut hasher)?;
        Ok(Self { folder, hasher, may_write, has_grown: Cell::new(false) })
    }

    /// Outcomes that `explain` their verdicts are kept apart.
    pub fn key(&self, build: &[ModuleId], bound: &Bound, assertion: usize, explain: bool) -> Key {
        let mut hasher = self.hasher.clone();
        (build, explain).hash(&mut hasher);
        bound.hash_assertion(assertion, explain, &mut hasher);
        Key(hasher.digest128())
    }

    pub fn key_of_courses(&self, build: &[ModuleId]) -> Key {
        let mut hasher = self.hasher.clone();
        ("courses", build).hash(&mut hasher);
        Key(hasher.digest128())
    }

    /// Outcomes, each with the fingerprints of the traces that have it.
    pub fn read<T: DeserializeOwned>(&self, key: Key) -> Vec<(T, Vec<u128>)> {
        let records = file::read::<Vec<_>>(&self.path(key), key).inspect_err(log).unwrap_or_default();
        records.into_iter().flatten().collect()
    }

    pub fn add<T: Serialize>(&self, key: Key, outcomes: &[(T, Vec<u128>)]) {
        if self.may_write {
            self.has_grown.set(true);
            let _ = file::append(&self.path(key), key, &outcomes).inspect_err(log);
        }
    }

    pub fn memos(&self) -> Vec<Memo> {
        let (path, key) = self.memo_file();
        file::read(&path, key).inspect_err(log).ok().and_then(|mut records| records.pop()).unwrap_or_default()
    }

    pub fn keep_memos(&self, memos: &[Memo]) {
        if self.may_write {
            let (path, key) = self.memo_file();
            let _ = fs::remove_file(&path).inspect_err(log);
            let _ = file::append(&path, key, &memos).inspect_err(log);
        }
    }

    /// One for all engines: another's fails its checksum, and is replaced.
    fn memo_file(&self) -> (PathBuf, Key) {
        (self.folder.join("listing"), Key(self.hasher.digest128()))
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", key.0))
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if self.has_grown.get() {
            let _ = trim::trim(&self.folder, MAX_BYTES).inspect_err(log);
        }
    }
}

fn log(error: &io::Error) {
    if error.kind() != ErrorKind::NotFound {
        tracing::debug!(%error, "cannot use a file of the cache");
    }
}
