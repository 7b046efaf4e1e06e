//! Which files are changed, and each change as people read it.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use retrocheck_batch::wording::Advice;
use retrocheck_program::Build;
use retrocheck_program::source::FileId;
use retrocheck_util::paths::{has_extension, within};
use retrocheck_util::text::line_finder;
use xxhash_rust::xxh3::xxh3_64;

use crate::changes::{self, SourceChange};

const MAX_QUOTE_BYTES: usize = 60;

pub struct Mutant {
    /// Relative to the project.
    pub file: PathBuf,
    pub line: u32,
    pub change: SourceChange,
    original: Arc<[u8]>,
}

impl Mutant {
    pub fn text(&self) -> Vec<u8> {
        self.change.apply(&self.original)
    }

    pub fn summary(&self) -> String {
        self.summary_with(|code| format!("`{code}`"))
    }

    /// `quote` sets each piece of code off from the words around it.
    pub fn summary_with(&self, quote: impl Fn(&str) -> String) -> String {
        let old = String::from_utf8_lossy(&self.original[self.change.span.clone()]);
        let mut old = Vec::from_iter(old.split_whitespace()).join(" ");
        if old.len() > MAX_QUOTE_BYTES {
            old.replace_range(old.floor_char_boundary(MAX_QUOTE_BYTES).., "...");
        }
        match self.change.replacement.trim() {
            "" | ";" => format!("{} is left out", quote(&old)),
            new => format!("{} becomes {}", quote(&old), quote(new)),
        }
    }

    /// The change as a unified diff, for `patch -p1`.
    pub fn diff(&self) -> String {
        let text = self.text();
        let [old, new] = [&self.original[..], &text].map(String::from_utf8_lossy);
        let [a, b] = ["a", "b"].map(|side| format!("{side}/{}", self.file.display()));
        similar::TextDiff::from_lines(&*old, &*new).unified_diff().context_radius(1).header(&a, &b).to_string()
    }
}

/// The mutants of those `given` files that the builds compiled or, if they compiled none of them, of all the project's
/// files that they did. `given` are relative to the project, and the builds were made in `copy`.
pub fn of(builds: &[Build], project: &Path, copy: &Path, given: &[PathBuf]) -> Vec<Mutant> {
    let (models, copy) = (builds.iter().flat_map(|it| &it.units).map(|unit| &unit.source), copy.canonicalize().ok());
    let mut files = BTreeMap::new();
    for model in models.clone() {
        for (index, file) in model.files.iter().enumerate().filter(|(index, _)| model.has_code(FileId(*index as u32))) {
            let path = copy.as_ref().and_then(|copy| within(copy, Path::new(&file.path)));
            // What the build writes is not the user's code.
            if let Some(path) = path.filter(|path| fs::read(project.join(path)).is_ok_and(|text| text == file.text)) {
                files.entry(path).or_insert_with(Vec::new).push((model, Some(FileId(index as u32))));
            }
        }
    }
    if given.iter().any(|path| files.contains_key(path)) {
        files.retain(|path, _| given.contains(path));
    }
    for header in given.iter().filter(|path| has_extension(path, &["h"])) {
        files.entry(header.clone()).or_insert_with(|| models.clone().map(|model| (model, None)).collect());
    }

    let mut mutants = Vec::new();
    for (file, units) in files {
        let original = Arc::<[u8]>::from(fs::read(project.join(&file)).unwrap_or_default());
        let mut found = Vec::from_iter(units.into_iter().flat_map(|(model, id)| changes::find(&original, model, id)));
        // Several units may have the file, and `return 1` becomes `return 0` by two routes.
        found.sort_by_key(|it| (it.span.start, it.span.end, it.replacement.clone(), it.function.is_none()));
        found.dedup_by(|a, b| (&a.span, &a.replacement) == (&b.span, &b.replacement));
        let line_of = line_finder(&original);
        mutants.extend(found.into_iter().map(|change| Mutant {
            file: file.clone(),
            line: line_of(change.span.start),
            change,
            original: Arc::clone(&original),
        }));
    }
    mutants
}

/// Keeps the mutants of those `functions`, if any are named, and then a `sample` of that size. Fails if none is left.
pub fn choose(mut mutants: Vec<Mutant>, functions: &[String], sample: Option<NonZeroUsize>) -> Result<Vec<Mutant>> {
    for name in functions {
        let is_known = mutants.iter().any(|mutant| mutant.change.function.as_ref() == Some(name));
        ensure!(
            is_known,
            "--function {name}: the files that are changed have no such function, or nothing to change in it"
        );
    }
    if !functions.is_empty() {
        mutants.retain(|mutant| mutant.change.function.as_ref().is_some_and(|name| functions.contains(name)));
    }
    let remedy = "only files in the current folder that the recorded runs were built from are changed";
    ensure!(!mutants.is_empty(), Advice::new("found no code to change", remedy));
    // By number, so that a sample stays the same when annotations are added.
    let mut numbered = Vec::from_iter(mutants.into_iter().enumerate());
    numbered.sort_by_key(|(number, _)| xxh3_64(&number.to_le_bytes()));
    numbered.truncate(sample.map_or(usize::MAX, NonZeroUsize::get));
    numbered.sort_by_key(|&(number, _)| number);
    Ok(numbered.into_iter().map(|(_, mutant)| mutant).collect())
}
