//! What binding needs to know of all the files that were read, annotated or not.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::clauses::among;
use crate::c::{self, CFile, Definition};
use crate::syntax::tokens::{Kind, Token};

#[derive(Debug, Default)]
pub struct Today {
    /// The hash of every word of code.
    pub words: FxHashSet<u64>,
    pub header_words: FxHashSet<u64>,
    pub fingerprints: FxHashSet<u64>,
    pub macro_names: FxHashSet<String>,
    pub header_macros: FxHashMap<String, Vec<Definition>>,
    /// The canonical paths of the files that define each function, by its key.
    pub definers: FxHashMap<u64, Vec<PathBuf>>,
    /// The fingerprint of each of those definitions.
    pub function_prints: FxHashMap<u64, Vec<u64>>,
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

impl Today {
    pub(super) fn note_code(&mut self, canonical: &Path, code: &CFile) {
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
            self.definers.entry(function.key).or_default().push(canonical.to_owned());
            self.function_prints.entry(function.key).or_default().push(c::fingerprint(&code.tokens[function.tokens()]));
        }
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
