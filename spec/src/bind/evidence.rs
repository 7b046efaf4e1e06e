//! What is known of how a file of a build stands to one of today's. It is slow to find, and the same for all their
//! functions.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use retrocheck_program::Build;
use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::OldFile;
use super::git;
use super::likeness::{ALIKE, Likeness};
use crate::c::CFile;
use crate::read::files;

/// A build, the path of one of its files, and that of one of today's.
type FilePair = (*const Build, [PathBuf; 2]);

#[derive(Default)]
pub struct Evidence {
    /// By the files' fingerprints.
    comparisons: RefCell<FxHashMap<[u64; 2], Comparison>>,
    /// The file that is now at each path.
    on_disk: RefCell<FxHashMap<PathBuf, Contents>>,
    answers_of_git: RefCell<FxHashMap<FilePair, Option<bool>>>,
    /// By the fingerprint of the build's file, and both paths.
    copies: RefCell<FxHashMap<(u64, [PathBuf; 2]), bool>>,
}

#[derive(Default)]
struct Contents {
    /// Their keys.
    functions: FxHashSet<u64>,
    words: FxHashSet<u64>,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub is_alike: bool,
    pub is_alike_but_for_names: bool,
    /// How many functions of one name both define.
    pub shared_functions: usize,
}

impl Evidence {
    pub fn compare(&self, files: [&CFile; 2]) -> Comparison {
        *self.comparisons.borrow_mut().entry(files.map(|code| code.fingerprint)).or_insert_with(|| {
            let [ours, theirs] = files.map(|code| Likeness::new(&code.tokens));
            Comparison {
                is_alike: ours.of_text(&theirs) >= ALIKE,
                is_alike_but_for_names: ours.may_be(&theirs, ALIKE),
                shared_functions: keys(files[0]).intersection(&keys(files[1])).count(),
            }
        })
    }

    /// Whether the file that is now at `path` defines a function.
    pub fn is_defined_at(&self, path: &Path, key: u64) -> bool {
        self.ask_disk(path, |contents| contents.functions.contains(&key))
    }

    pub fn is_named_at(&self, path: &Path, word: u64) -> bool {
        self.ask_disk(path, |contents| contents.words.contains(&word))
    }

    fn ask_disk(&self, path: &Path, question: impl Fn(&Contents) -> bool) -> bool {
        let contents =
            |code: CFile| Contents { functions: keys(&code), words: code.tokens.iter().map(|it| it.hash).collect() };
        let read = || files::load(path).map(|text| contents(CFile::new(text.as_bytes()))).unwrap_or_default();
        path.is_file() && question(self.on_disk.borrow_mut().entry(path.to_owned()).or_insert_with(read))
    }

    pub fn is_copy_to_git(&self, old: &OldFile, today: &Path) -> bool {
        let key = (old.code.fingerprint, [old.path.to_owned(), today.to_owned()]);
        *self.copies.borrow_mut().entry(key).or_insert_with(|| git::is_copy(old.path, old.text, today))
    }

    pub fn is_same_to_git(&self, build: &Build, old: &Path, today: &Path) -> Option<bool> {
        let key = (std::ptr::from_ref(build), [old.to_owned(), today.to_owned()]);
        *self.answers_of_git.borrow_mut().entry(key).or_insert_with(|| git::is_same_file(build, old, today))
    }
}

fn keys(code: &CFile) -> FxHashSet<u64> {
    code.functions.iter().map(|function| function.key).collect()
}
