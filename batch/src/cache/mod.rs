//! Verdicts from earlier checks, in a folder of the store.
//!
//! A file holds the verdicts of one assertion in one build, by the fingerprints of traces. Its name is a hash of that
//! assertion, that build and this version of retrocheck, so an entry is never out of date: after any change, it is just
//! not asked for again. Other files hold what clang made of annotations' macros, and the memos that speed up the next
//! listing of the store.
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
use retrocheck_spec::{Bound, Expansion, ExpansionCache};
use retrocheck_traces::format::CACHE_FOLDER;
use retrocheck_traces::{Memo, ModuleId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

use crate::options::CacheMode;

/// Beyond this size, the least recently used files are deleted.
const MAX_BYTES: u64 = 512 << 20;
const EXTENSION: &str = "verdicts";

/// Names one file of the cache.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CacheKey(u128);

pub struct Cache {
    folder: PathBuf,
    /// Already fed with what all keys share: the identity of the folder and of the engine.
    hasher: Xxh3Default,
    may_write: bool,
    has_grown: Cell<bool>,
}

impl Cache {
    /// `None` if the cache is off or cannot be used.
    pub fn open(store: &Path, mode: CacheMode) -> Option<Self> {
        if mode == CacheMode::Off {
            return None;
        }
        Self::try_open(store.join(CACHE_FOLDER), mode == CacheMode::ReadWrite)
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

    /// The file of one assertion's verdicts in one build. Those that come with details are kept apart, under the name
    /// of their kind, and also depend on which values the assertion shows.
    pub fn verdict_key(&self, build: &[ModuleId], bound: &Bound, assertion: usize, details: Option<&str>) -> CacheKey {
        let mut hasher = self.hasher.clone();
        ("verdicts", build, details).hash(&mut hasher);
        bound.hash_assertion(assertion, details.is_some(), &mut hasher);
        CacheKey(hasher.digest128())
    }

    /// The file of what the task of that name gives for one build's traces.
    pub fn task_key(&self, build: &[ModuleId], name: &str) -> CacheKey {
        let mut hasher = self.hasher.clone();
        ("task", build, name).hash(&mut hasher);
        CacheKey(hasher.digest128())
    }

    /// The results in a file, each with the fingerprints of the traces that have it.
    pub fn read<T: DeserializeOwned>(&self, key: CacheKey) -> Vec<(T, Vec<u128>)> {
        let records = file::read::<Vec<_>>(&self.path(key), key).inspect_err(log).unwrap_or_default();
        records.into_iter().flatten().collect()
    }

    pub fn add<T: Serialize>(&self, key: CacheKey, outcomes: &[(T, Vec<u128>)]) {
        self.append(key, &outcomes);
    }

    fn append(&self, key: CacheKey, record: &impl Serialize) {
        if self.may_write {
            self.has_grown.set(true);
            let _ = file::append(&self.path(key), key, record).inspect_err(log);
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

    /// All versions of retrocheck use the same name. Another version's file fails its checksum, and is replaced.
    fn memo_file(&self) -> (PathBuf, CacheKey) {
        (self.folder.join("listing"), CacheKey(self.hasher.digest128()))
    }

    fn expansion_key(&self, input: &str) -> CacheKey {
        let mut hasher = self.hasher.clone();
        ("macros", retrocheck_util::clang::program(), input).hash(&mut hasher);
        CacheKey(hasher.digest128())
    }

    fn path(&self, key: CacheKey) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", key.0))
    }
}

impl ExpansionCache for Cache {
    fn expansion(&self, input: &str) -> Option<Expansion> {
        let key = self.expansion_key(input);
        file::read(&self.path(key), key).inspect_err(log).ok()?.pop()
    }

    fn keep_expansion(&self, input: &str, expansion: &Expansion) {
        self.append(self.expansion_key(input), expansion);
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
