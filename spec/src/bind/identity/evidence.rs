//! Cached evidence on whether a build's file is a version of one of today's: token similarity, the disk, and git. It is
//! slow to find, and the same for all functions of the two files.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use retrocheck_program::Build;
use rustc_hash::{FxHashMap, FxHashSet};

use super::git;
use super::likeness::{ALIKE, Likeness, UNLIKE};
use super::programs::unordered_fingerprint;
use crate::bind::archive::OldFile;
use crate::c::CFile;
use crate::read::files;

/// A build, the path of one of its files, and that of one of today's.
type FilePair = (*const Build, [PathBuf; 2]);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PairQuestion {
    IsSameProgram,
    HasOtherParts,
}

#[derive(Default)]
pub struct Evidence {
    /// By the files' fingerprints.
    comparisons: RefCell<FxHashMap<[u64; 2], FileComparison>>,
    /// The file that is now at each path.
    on_disk: RefCell<FxHashMap<PathBuf, FileSummary>>,
    answers_of_git: RefCell<FxHashMap<FilePair, Option<bool>>>,
    answers: RefCell<FxHashMap<(PairQuestion, FilePair), bool>>,
    /// By the fingerprint of the build's file, and both paths.
    copies: RefCell<FxHashMap<(u64, [PathBuf; 2]), bool>>,
}

#[derive(Default)]
struct FileSummary {
    /// The keys of its functions.
    functions: FxHashSet<u64>,
    words: FxHashSet<u64>,
    declared: FxHashSet<u64>,
    /// The text of each definition of each macro.
    macros: FxHashMap<String, Vec<String>>,
    fingerprint: u64,
    unordered_fingerprint: u64,
}

impl FileSummary {
    fn new(text: &[u8]) -> Self {
        let (code, mut macros) = (CFile::new(text), FxHashMap::<_, Vec<_>>::default());
        for definition in code.definitions.iter().filter(|it| it.fingerprint.is_some()) {
            macros.entry(definition.name.clone()).or_default().push(definition.text.clone());
        }
        Self {
            functions: keys(&code),
            words: code.tokens.iter().map(|it| it.hash).collect(),
            declared: code.declared_names(text).collect(),
            macros,
            unordered_fingerprint: unordered_fingerprint(text, &code),
            fingerprint: code.fingerprint,
        }
    }
}

#[derive(Clone, Copy)]
pub struct FileComparison {
    pub is_alike: bool,
    pub is_unlike: bool,
    pub is_alike_but_for_names: bool,
    /// How many functions of one name both define.
    pub shared_functions: usize,
}

impl Evidence {
    pub fn compare(&self, files: [&CFile; 2]) -> FileComparison {
        *self.comparisons.borrow_mut().entry(files.map(|code| code.fingerprint)).or_insert_with(|| {
            let [ours, theirs] = files.map(|code| Likeness::new(&code.tokens));
            FileComparison {
                is_alike: ours.of_text(&theirs) >= ALIKE,
                is_unlike: ours.of_text(&theirs) < UNLIKE,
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

    pub fn is_declared_at(&self, path: &Path, word: u64) -> bool {
        self.ask_disk(path, |contents| contents.declared.contains(&word))
    }

    /// Whether the file that is now at `path` has these very tokens.
    pub fn is_at(&self, path: &Path, code: &CFile) -> bool {
        self.ask_disk(path, |contents| contents.fingerprint == code.fingerprint)
    }

    pub fn is_reordered_at(&self, path: &Path, unordered_fingerprint: u64) -> bool {
        self.ask_disk(path, |contents| contents.unordered_fingerprint == unordered_fingerprint)
    }

    /// The definitions of a macro in the file that is now at `path`.
    pub fn macro_at(&self, path: &Path, name: &str) -> Vec<String> {
        self.ask_disk(path, |contents| contents.macros.get(name).cloned().unwrap_or_default())
    }

    /// Calls `find` once for each question about a file of the build and one of today's.
    pub fn remember(&self, question: PairQuestion, build: &Build, paths: [&Path; 2], find: impl Fn() -> bool) -> bool {
        let key = (question, (std::ptr::from_ref(build), paths.map(Path::to_owned)));
        *self.answers.borrow_mut().entry(key).or_insert_with(find)
    }

    fn ask_disk<Answer>(&self, path: &Path, question: impl Fn(&FileSummary) -> Answer) -> Answer {
        let read = || {
            let text = path.is_file().then(|| files::load(path).ok()).flatten();
            text.map(|text| FileSummary::new(text.as_bytes())).unwrap_or_default()
        };
        question(self.on_disk.borrow_mut().entry(path.to_owned()).or_insert_with(read))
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
