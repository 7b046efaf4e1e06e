//! Questions about paths.

use std::path::{Path, PathBuf};

pub fn has_extension(path: &Path, wanted: &[&str]) -> bool {
    path.extension().is_some_and(|extension| wanted.iter().any(|each| extension == *each))
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// `path` relative to a canonical `folder`, if it exists and leads into that folder once links are followed.
pub fn within(folder: &Path, path: &Path) -> Option<PathBuf> {
    Some(path.canonicalize().ok()?.strip_prefix(folder).ok()?.to_owned())
}

/// Whether `folder` is the top of a git checkout. In a worktree or a submodule, `.git` is a file.
pub fn is_git_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The top of the innermost git checkout that an absolute path is in.
pub fn git_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_git_root(folder))
}
