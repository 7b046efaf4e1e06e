//! The temporary files of one command.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

use crate::error::{IoContext, RecorderError};

pub struct Scratch {
    folder: TempDir,
    names: AtomicU32,
}

impl Scratch {
    pub fn new() -> Result<Self, RecorderError> {
        let folder = tempfile::Builder::new().prefix("retrocheck-").tempdir();
        Ok(Self { folder: folder.doing(|| "make a temporary folder".into())?, names: AtomicU32::new(0) })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A path that nothing else uses.
    pub fn path(&self, extension: &str) -> PathBuf {
        self.folder().join(format!("{}.{extension}", self.names.fetch_add(1, Ordering::Relaxed)))
    }

    /// The same, with a name that tells the user something if the linker mentions it.
    pub fn named(&self, name: &Path) -> Result<PathBuf, RecorderError> {
        let folder = self.path("d");
        fs::create_dir(&folder).doing(|| format!("make {folder:?}"))?;
        Ok(folder.join(name))
    }

    pub fn write(&self, extension: &str, contents: &[u8]) -> Result<PathBuf, RecorderError> {
        let path = self.path(extension);
        fs::write(&path, contents).doing(|| format!("write {path:?}"))?;
        Ok(path)
    }
}
