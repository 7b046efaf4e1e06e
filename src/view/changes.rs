//! Tells the page when the sources or the store have changed. It asks often, so no file is read.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use retrocheck_traces::format::{PACKS_FOLDER, RUNS_FOLDER};
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

pub struct WatchedFiles {
    /// The files and folders that were given, and the files that reading them led to.
    pub sources: Vec<PathBuf>,
    pub store: PathBuf,
}

/// Hashes of the files' metadata, each of which changes when its files do.
#[derive(Serialize)]
pub struct Stamps {
    sources: String,
    store: String,
}

impl WatchedFiles {
    pub fn stamps(&self) -> Stamps {
        let sources = BTreeSet::from_iter(retrocheck_spec::files_among(&self.sources));
        // A log is renamed when it ends, which changes its folder.
        Stamps { sources: stamp(sources), store: stamp([RUNS_FOLDER, PACKS_FOLDER].map(|it| self.store.join(it))) }
    }
}

fn stamp(paths: impl IntoIterator<Item = PathBuf>) -> String {
    let mut hasher = Xxh3::new();
    for path in paths {
        let state = path.metadata().ok().map(|it| (it.ino(), it.size(), it.ctime(), it.ctime_nsec()));
        (path, state).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}
