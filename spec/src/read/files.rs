//! Finds and loads today's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::diagnostics::Diagnostics;
use crate::limits;

#[derive(Clone)]
pub struct Found {
    /// As the user would write it.
    pub path: PathBuf,
    pub canonical: PathBuf,
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|each| extension == *each))
}

pub fn is_searched(path: &Path) -> bool {
    has_extension(path, &["c", "h", "acsl"])
}

pub fn is_header(path: &Path) -> bool {
    has_extension(path, &["h", "hh", "hpp", "hxx", "inc", "inl"])
}

/// The input of bison, flex and their kin.
pub fn is_grammar(path: &Path) -> bool {
    has_extension(path, &["y", "yy", "ypp", "yacc", "l", "ll", "lpp", "lex", "re", "rl", "gperf", "leg"])
}

pub fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

pub fn as_written(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// The files among `paths`, and the `.c`, `.h` and `.acsl` files in its folders, each once.
pub fn find(paths: &[PathBuf], mistakes: &mut Diagnostics) -> Vec<Found> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for root in paths {
        for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry)) {
            let path = match entry {
                Ok(entry) if entry.depth() == 0 && !entry.path().is_dir() => entry.into_path(),
                Ok(entry) if is_searched(entry.path()) && entry.path().is_file() => entry.into_path(),
                Ok(_) => continue,
                Err(error) => {
                    let why = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    mistakes.unreadable(error.path().unwrap_or(root), why);
                    continue;
                }
            };
            let canonical = path.canonicalize().unwrap_or_else(|_| path.clone());
            if seen.insert(canonical.clone()) {
                found.push(Found { path: as_written(&path).to_owned(), canonical });
            }
        }
    }
    found
}

/// The file that `#include "name"` finds in the folder of `includer`.
pub fn beside(includer: &Found, name: &str) -> Option<Found> {
    let path = includer.path.parent()?.join(name);
    Some(Found { canonical: path.canonicalize().ok().filter(|path| path.is_file())?, path })
}

pub fn load(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", limits::MAX_FILE_BYTES >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
