//! Which files are changed, and each change as people read it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use retrocheck_program::Build;
use retrocheck_program::source::FileId;

use super::changes::{self, Change};
use crate::paths::has_extension;
use crate::sources::line_finder;

const LONGEST_QUOTE: usize = 60;

pub struct Mutant {
    /// Relative to the project.
    pub file: PathBuf,
    pub line: u32,
    pub change: Change,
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
        if old.len() > LONGEST_QUOTE {
            old.replace_range(old.floor_char_boundary(LONGEST_QUOTE).., "...");
        }
        match self.change.replacement.trim() {
            "" | ";" => format!("{} is left out", quote(&old)),
            new => format!("{} becomes {}", quote(&old), quote(new)),
        }
    }

    /// For `patch -p1`.
    pub fn diff(&self) -> String {
        let text = self.text();
        let [old, new] = [&self.original[..], &text].map(String::from_utf8_lossy);
        let [a, b] = ["a", "b"].map(|side| format!("{side}/{}", self.file.display()));
        similar::TextDiff::from_lines(&*old, &*new).unified_diff().context_radius(1).header(&a, &b).to_string()
    }
}

/// The path relative to a canonical folder, if it leads into that.
pub fn within(folder: &Path, path: &Path) -> Option<PathBuf> {
    Some(path.canonicalize().ok()?.strip_prefix(folder).ok()?.to_owned())
}

/// The mutants of the `given` files that the builds have or, if they have none, of all their files in the project.
/// `given` are relative to the project, and the builds were made in `copy`.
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
