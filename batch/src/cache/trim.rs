//! Keeps the cache within its size.

use super::EXTENSION;
use std::cmp::Reverse;
use std::path::Path;
use std::{fs, io};

/// What the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;

/// Keeps the most recently used files that fit.
pub fn trim(folder: &Path, mut room: u64) -> io::Result<()> {
    // Another check may remove a file at any moment.
    let files = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        let (path, metadata) = (entry.path(), entry.metadata().ok()?);
        (path.extension()? == EXTENSION).then_some((Reverse(metadata.modified().ok()?), metadata.len(), path))
    });
    let mut files = Vec::from_iter(files);
    files.sort_unstable();
    for (_, bytes, path) in files {
        match room.checked_sub(bytes.next_multiple_of(BLOCK_BYTES).max(BLOCK_BYTES)) {
            Some(left) => room = left,
            None => fs::remove_file(path).inspect_err(super::log).unwrap_or(()),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn the_files_that_were_used_longest_ago_go() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.txt", "oldest.verdicts", "older.verdicts", "newest.verdicts"];
        for (second, name) in (0..).zip(names) {
            let file = fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(BLOCK_BYTES + 1).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        trim(folder.path(), 5 * BLOCK_BYTES).unwrap();
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true, true]);
    }
}
