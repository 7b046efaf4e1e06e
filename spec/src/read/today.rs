//! What binding needs to know of all the files that were read, annotated or not.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clauses::among;
use crate::c::{self, CFile, Definition};
use crate::syntax::tokens::{Kind, Token};

#[derive(Debug, Default)]
pub struct TodaysSources {
    /// The hash of every word of code.
    pub words: FxHashSet<u64>,
    pub header_words: FxHashSet<u64>,
    pub fingerprints: FxHashSet<u64>,
    pub macro_names: FxHashSet<String>,
    pub header_macros: FxHashMap<String, Vec<Definition>>,
    /// The canonical paths of the files that define each function, by its key.
    pub definers: FxHashMap<u64, Vec<PathBuf>>,
    /// The fingerprint of each of those definitions.
    pub function_fingerprints: FxHashMap<u64, Vec<u64>>,
    pub function_names: FxHashSet<String>,
    /// By the last component of their paths.
    sources: FxHashMap<OsString, Vec<Source>>,
    /// The clauses that define each predicate and logic function.
    pub definitions: FxHashMap<String, Vec<usize>>,
    /// The clauses that declare each ghost variable.
    pub ghosts: FxHashMap<String, Vec<usize>>,
    /// The clauses that hold each ghost label.
    pub ghost_labels: FxHashMap<String, Vec<usize>>,
    /// The words of declarations that are not checked.
    pub unchecked_words: FxHashSet<String>,
    pub unrun_ghosts: Vec<UnrunGhost>,
}

/// A file that was read. Its tokens are large, so they are made again only where a build differs from it.
#[derive(Debug)]
pub struct Source {
    pub canonical: PathBuf,
    pub text: String,
    pub fingerprint: u64,
    /// The keys of its functions.
    pub functions: Vec<u64>,
    includes: Vec<String>,
    code: OnceLock<CFile>,
}

impl Source {
    pub fn code(&self) -> &CFile {
        self.code.get_or_init(|| CFile::new(self.text.as_bytes()))
    }
}

/// Ghost code that no build can run. What it touches is unknown.
#[derive(Debug)]
pub struct UnrunGhost {
    pub words: FxHashSet<String>,
    /// Those of the words that it seems to declare, which may hide the program's own.
    pub declared: FxHashSet<String>,
    /// The indexes of its file and its function, if it is in one.
    pub function: Option<(usize, usize)>,
    pub why: String,
}

impl TodaysSources {
    pub(super) fn note_code(&mut self, canonical: &Path, text: &str, code: &CFile) {
        self.sources.entry(canonical.file_name().unwrap_or_default().to_owned()).or_default().push(Source {
            canonical: canonical.to_owned(),
            text: text.to_owned(),
            fingerprint: code.fingerprint,
            functions: code.functions.iter().map(|function| function.key).collect(),
            includes: code.includes.clone(),
            code: OnceLock::new(),
        });
        let words = code.tokens.iter().filter(|token| token.kind == c::Kind::Word).map(|token| token.hash);
        let words = words.chain(code.directive_words.iter().copied());
        self.words.extend(words.clone());
        self.fingerprints.insert(code.fingerprint);
        self.macro_names.extend(code.definitions.iter().map(|definition| definition.name.clone()));
        if canonical.extension().is_some_and(|extension| extension != "c") {
            self.header_words.extend(words);
            for definition in &code.definitions {
                self.header_macros.entry(definition.name.clone()).or_default().push(definition.clone());
            }
        }
        for function in &code.functions {
            self.function_names.insert(function.name.clone());
            self.definers.entry(function.key).or_default().push(canonical.to_owned());
            self.function_fingerprints.entry(function.key).or_default().push(function.fingerprint);
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.values().flatten()
    }

    /// The sources with the same file name as `path`.
    pub fn sources_named<'a>(&'a self, path: &Path) -> impl Iterator<Item = &'a Source> + use<'a> {
        path.file_name().and_then(|name| self.sources.get(name)).into_iter().flatten()
    }

    pub fn source(&self, canonical: &Path) -> Option<&Source> {
        self.sources_named(canonical).find(|source| source.canonical == canonical)
    }

    /// For each of its `#include`s, the file beside it or else any of that name.
    pub fn included_by<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a Source> {
        source.includes.iter().flat_map(|name| match self.source(&source.canonical.with_file_name(name)) {
            Some(beside) => vec![beside],
            None => self.sources_named(Path::new(name)).collect(),
        })
    }

    /// Whether a file is one of `sources`, or is included by one, directly or not.
    pub fn is_included<'a>(&'a self, canonical: &Path, sources: impl IntoIterator<Item = &'a Source>) -> bool {
        self.with_included(sources).iter().any(|source| source.canonical == canonical)
    }

    /// These, and the files that they include, directly or not.
    pub fn with_included<'a>(&'a self, sources: impl IntoIterator<Item = &'a Source>) -> Vec<&'a Source> {
        let (mut pending, mut seen, mut all) = (Vec::from_iter(sources), FxHashSet::default(), Vec::new());
        while let Some(source) = pending.pop() {
            if seen.insert(&*source.canonical) {
                pending.extend(self.included_by(source));
                all.push(source);
            }
        }
        all
    }

    pub(super) fn note_unchecked(&mut self, tokens: &[Token]) {
        self.unchecked_words.extend(words(tokens));
    }

    pub(super) fn note_unrun_ghost(&mut self, tokens: &[Token], function: Option<(usize, usize)>, why: String) {
        let follows_type = |pair: &&[Token]| {
            pair[0].is("*") || (pair[0].kind == Kind::Word && !among("else do return case goto", &pair[0].text))
        };
        let declared = tokens.windows(2).filter(follows_type).flat_map(|pair| words(&pair[1..])).collect();
        self.unrun_ghosts.push(UnrunGhost { words: words(tokens).collect(), declared, function, why });
    }

    /// Whether an annotation declares the name, or may.
    pub fn is_logic_name(&self, name: &str) -> bool {
        self.definitions.contains_key(name) || self.ghosts.contains_key(name) || self.unchecked_words.contains(name)
    }
}

fn words(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens.iter().filter(|token| token.kind == Kind::Word).map(|token| token.text.clone())
}
