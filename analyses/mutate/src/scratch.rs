//! Copies of the user's folder. File times are kept, so that `make` rebuilds only what a change needs.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use retrocheck_batch::wording::{Advice, number};
use retrocheck_traces::format::{MODULES_FOLDER, PACKS_FOLDER, RUNS_FOLDER};
use retrocheck_util::paths::has_extension;
use walkdir::{DirEntry, WalkDir};

const MAX_BYTES: u64 = 4 << 30;
const MAX_FILES: usize = 200_000;

/// Copies the project so that nothing leads back to the user's files: a link into the project is redirected into the
/// copy, and any other is replaced by what it points to.
pub fn copy_project(project: &Path, copy: &Path, scratch: &Path) -> Result<()> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    let mut walk = WalkDir::new(project).follow_links(true).into_iter();
    // An error is a link that leads nowhere or in a circle, or a folder that the build could not read either.
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let target = entry.path_is_symlink().then(|| entry.path().canonicalize()).transpose()?;
        let link = target.and_then(|target| Some(copy.join(target.strip_prefix(project).ok()?)));
        let is_left_out = entry.depth() > 0 && (entry.path() == scratch || is_left_out(&entry));
        if entry.file_type().is_dir() && (is_left_out || link.is_some()) {
            walk.skip_current_dir();
        }
        if !is_left_out {
            bytes += entry.metadata()?.len();
            entries.push((entry, link));
        }
        let too_large = || {
            let (gigabytes, files) = (MAX_BYTES >> 30, number(MAX_FILES));
            let problem = format!("this folder is too large to copy: over {gigabytes} GiB or {files} files");
            Advice::new(problem, "start in a folder that holds just what the build and the runs need")
        };
        ensure!(bytes <= MAX_BYTES && entries.len() <= MAX_FILES, too_large());
    }
    for (entry, link) in entries {
        let to = copy.join(entry.path().strip_prefix(project)?);
        let placed = match link {
            Some(target) => symlink(target, to),
            None => place(entry.path(), &entry.metadata()?, &to),
        };
        placed.with_context(|| format!("cannot copy {}", entry.path().display()))?;
    }
    Ok(())
}

/// Git's history, stores and caches are not copied, nor are CMake's build folders, which hold the user's own paths.
fn is_left_out(entry: &DirEntry) -> bool {
    let has = |name| entry.path().join(name).exists();
    let is_store = || has(MODULES_FOLDER) && (has(RUNS_FOLDER) || has(PACKS_FOLDER));
    let name = entry.file_name();
    name == ".git"
        || name == "CMakeCache.txt"
        || entry.file_type().is_dir() && (is_store() || has("CACHEDIR.TAG") || has("CMakeCache.txt"))
}

/// Makes `to` the same as `from`, copying only what differs in size or time.
pub fn mirror(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in WalkDir::new(to).min_depth(1).contents_first(true) {
        let entry = entry?;
        let (ours, theirs) = (entry.metadata()?, fs::symlink_metadata(from.join(entry.path().strip_prefix(to)?)));
        let stamp = |it: &Metadata| (it.file_type(), it.is_file().then(|| (it.len(), it.modified().ok())));
        if ours.is_symlink() || !theirs.is_ok_and(|theirs| stamp(&theirs) == stamp(&ours)) {
            if ours.is_dir() { fs::remove_dir_all(entry.path())? } else { fs::remove_file(entry.path())? }
        }
    }
    for entry in WalkDir::new(from).min_depth(1) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if fs::symlink_metadata(&target).is_err() {
            place(entry.path(), &entry.metadata()?, &target)?;
        }
    }
    Ok(())
}

/// Copies one folder, link or file, and makes a file writable. Pipes, sockets and devices are left out.
fn place(from: &Path, metadata: &Metadata, to: &Path) -> io::Result<()> {
    if metadata.is_dir() {
        fs::create_dir_all(to)?;
    } else if metadata.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if metadata.is_file() {
        fs::copy(from, to)?;
        fs::set_permissions(to, PermissionsExt::from_mode(metadata.permissions().mode() | 0o200))?;
        File::open(to)?.set_modified(metadata.modified()?)?;
    }
    Ok(())
}

/// Makes every C file look new.
pub fn touch_sources(folder: &Path) -> Result<()> {
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() && has_extension(entry.path(), &["c"]) {
            File::open(entry.path())?.set_modified(SystemTime::now())?;
        }
    }
    Ok(())
}
