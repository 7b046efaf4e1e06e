//! Whether a function that a build lacks may be code that the build ran inside another function, or as a macro.

use rustc_hash::{FxHashMap, FxHashSet};

use super::counterparts::FunctionQuery;
use super::revision::Revision;
use crate::bind::archive::{LexedBuild, OldFile};
use crate::c::declarations::is_keyword;
use crate::c::{self, CFile, Function, Kind, Token};

/// How much of the subject must be among the code that another function has lost. The comparison is by text, or ignores
/// names if that function now calls the subject.
const MIN_SHARE_OF_TEXT: f32 = 0.5;
const MIN_SHARE_OF_FORM: f32 = 0.3;

/// Three tokens in a row.
#[derive(Clone, Copy)]
struct Trigram {
    text: u64,
    /// The hash with names ignored.
    form: u64,
}

pub struct Extractions<'a, 'b> {
    subject: &'a FunctionQuery<'a>,
    archive: &'b LexedBuild<'b>,
    revision: &'a Revision<'b>,
    trigrams: Vec<Trigram>,
    /// The subject, and the functions beside it that call it and are new too.
    entries: FxHashSet<u64>,
}

impl<'a, 'b> Extractions<'a, 'b> {
    pub fn new(subject: &'a FunctionQuery<'a>, archive: &'b LexedBuild<'b>, revision: &'a Revision<'b>) -> Self {
        let (code, key) = (&subject.file.code, subject.function.key);
        let new = code.functions.iter().filter(|it| archive.definers(it.key).next().is_none());
        let callers = new.filter(|it| body(code, it).iter().any(|token| token.hash == key));
        let entries = callers.map(|it| it.key).chain([key]).collect();
        Self { subject, archive, revision, trigrams: trigrams(body(code, subject.function)), entries }
    }

    /// The name of the function or macro that the subject may have been taken from.
    pub fn origin(&self) -> Option<&'b str> {
        self.revision.changed.iter().find_map(|&old| {
            let mut functions = old.code.functions.iter().filter(|it| !self.revision.keeps(it));
            functions.find(|function| self.is_from(old, function)).map(|function| function.name.as_str())
        })
    }

    fn is_from(&self, old: &OldFile, function: &Function) -> bool {
        let todays_bodies = self.todays_bodies(old, function);
        let now = todays_bodies.concat();
        let is_called = now.iter().any(|token| self.entries.contains(&token.hash));
        let then = body(&old.code, function);
        let mut lost = without(trigrams(then), &trigrams(&now));
        if !is_called {
            return self.share(&lost, |trigram| trigram.text) >= MIN_SHARE_OF_TEXT;
        }
        // Most of its work may have gone to the subject, and been rewritten there.
        if lost.len() * 2 > trigrams(then).len() {
            return true;
        }
        let words = FxHashSet::from_iter(now.iter().map(|token| token.hash));
        let dropped = FxHashSet::from_iter(then.iter().map(|token| token.hash).filter(|it| !words.contains(it)));
        // The subject may have replaced a callee that no longer exists.
        let has_gone = |key: &u64| {
            self.archive.definers(*key).any(|file| self.revision.has_changed(file))
                && !self.subject.today.definers.contains_key(key)
        };
        if dropped.iter().any(has_gone) {
            return true;
        }
        let macros = old.inclusions.iter().take(1).flat_map(|inclusion| &inclusion.model.macros);
        for text in macros.filter(|it| dropped.contains(&c::hash(&it.name))).filter_map(|it| it.definition.as_ref()) {
            lost.extend(trigrams(&CFile::new(text.as_bytes()).tokens));
        }
        self.share(&lost, |trigram| trigram.form) >= MIN_SHARE_OF_FORM
    }

    /// Today's bodies of one of the build's functions. The subject's folder may be new, and so no part of the revision.
    fn todays_bodies(&self, old: &OldFile, function: &Function) -> Vec<&[Token]> {
        let namesakes = self.revision.namesakes(function.key);
        if !namesakes.is_empty() {
            return namesakes.iter().map(|(code, it)| body(code, it)).collect();
        }
        let Some(code) = self.subject.todays_version(old) else { return Vec::new() };
        code.functions.iter().filter(|it| it.key == function.key).map(|it| body(code, it)).collect()
    }

    /// The share of the subject's trigrams that are among `trigrams`, from 0 to 1.
    fn share(&self, trigrams: &[Trigram], hash: fn(&Trigram) -> u64) -> f32 {
        let mut counts = tally(trigrams.iter().map(hash));
        let shared = self.trigrams.iter().filter(|trigram| take(&mut counts, hash(trigram))).count();
        shared as f32 / self.trigrams.len().max(1) as f32
    }
}

fn body<'a>(code: &'a CFile, function: &Function) -> &'a [Token] {
    &code.tokens[function.body.clone()]
}

/// The trigrams of some code, less the tokens that extraction changes: brackets, `return`, `->` and `.`.
fn trigrams(tokens: &[Token]) -> Vec<Trigram> {
    let is_kept = |token: &&Token| !b"{}().->".iter().any(|&sign| token.is(sign)) && !token.is_word(&["return"]);
    let kept = Vec::from_iter(tokens.iter().filter(is_kept));
    let form = |token: &&Token| if token.kind == Kind::Word && !is_keyword(token) { 0 } else { token.hash };
    let trigram = |three: &[&Token]| Trigram {
        text: c::combine(three.iter().map(|token| token.hash)),
        form: c::combine(three.iter().map(form)),
    };
    kept.windows(3).map(trigram).collect()
}

fn without(mut trigrams: Vec<Trigram>, others: &[Trigram]) -> Vec<Trigram> {
    let mut counts = tally(others.iter().map(|trigram| trigram.text));
    trigrams.retain(|trigram| !take(&mut counts, trigram.text));
    trigrams
}

fn tally(hashes: impl Iterator<Item = u64>) -> FxHashMap<u64, usize> {
    let mut counts = FxHashMap::default();
    hashes.for_each(|hash| *counts.entry(hash).or_default() += 1);
    counts
}

fn take(counts: &mut FxHashMap<u64, usize>, hash: u64) -> bool {
    counts.get_mut(&hash).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}
