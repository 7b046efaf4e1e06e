//! What can go wrong in reading a store.

use std::io;
use std::path::{Path, PathBuf};

use crate::{RunId, format};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no store at {}", .0.display())]
    Missing(PathBuf),
    #[error("{} is not a retrocheck store", .0.display())]
    NotAStore(PathBuf),
    #[error(
        "{} has format version {version}, but this retrocheck reads only up to version {}: upgrade retrocheck",
        path.display(), format::VERSION
    )]
    NewerFormat { path: PathBuf, version: u64 },
    #[error("{} is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: &'static str },
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("the build's archive {} is missing: copy it from the store where the run was recorded, or where its binary was stripped", .0.display())]
    MissingModule(PathBuf),
    #[error("run {run} is a forked child, and its parent's past in {} is missing or damaged", parent.display())]
    MissingParent { run: RunId, parent: PathBuf },
}

impl StoreError {
    pub(crate) fn damaged(path: &Path, reason: &'static str) -> Self {
        Self::Damaged { path: path.to_owned(), reason }
    }

    /// Whether the store itself is at fault, and not this reader's version or permissions.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. } | Self::MissingModule(_) | Self::MissingParent { .. })
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::NewerFormat { path, .. } | Self::Damaged { path, .. } | Self::Unreadable { path, .. } => Some(path),
            _ => None,
        }
    }

    pub(crate) fn is_absence(&self) -> bool {
        matches!(self, Self::Unreadable { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }

    pub(crate) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Unwritable { path: path.to_owned(), cause }
    }

    pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::damaged(path, "it is cut short"),
            _ => Self::Unreadable { path: path.to_owned(), cause },
        }
    }
}

/// Checks the two words that identify a file's format.
pub(crate) fn check_format(path: &Path, [magic, version]: [u64; 2], expected: u64) -> Result<(), StoreError> {
    if magic != expected || version == 0 {
        Err(StoreError::damaged(path, "it does not start as retrocheck's files do"))
    } else if version > format::VERSION {
        Err(StoreError::NewerFormat { path: path.to_owned(), version })
    } else {
        Ok(())
    }
}
