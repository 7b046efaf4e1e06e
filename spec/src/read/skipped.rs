//! Warns of annotations in the files that a search of folders passes over.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::clauses::is_keyword;
use super::written::Clause;
use super::{AnnotatedFile, comments, files};
use crate::c::CFile;
use crate::diagnostics::{Message, Text};
use crate::syntax::tokens::Token;
use crate::{Spec, limits};

/// The extensions of files that may hold C, though no folder is searched for them.
#[rustfmt::skip]
const OTHER_SOURCES: &[&str] = &[
    "cc", "cpp", "cxx", "c++", "C", "hh", "hpp", "hxx", "h++", "H", "tcc", "ipp", "inc", "inl", "def", "tbl", "x", "i",
    "in", "tmpl", "tpl", "m", "cu", "ino", "pc", "pgc", "xs",
];
/// Folders of version control and of stores, which are large and hold no sources.
const ARCHIVES: &[&str] = &[".git", ".hg", ".svn", ".jj", ".retrocheck"];

pub fn warn(spec: &mut Spec, roots: &[PathBuf]) {
    warn_of_included(spec);
    let mut seen = FxHashSet::from_iter(spec.today.sources().map(|source| source.canonical.clone()));
    let is_archive = |entry: &DirEntry| entry.depth() > 0 && ARCHIVES.iter().any(|name| entry.file_name() == *name);
    for root in roots.iter().filter(|root| root.is_dir()) {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        let mut entries = walk.into_iter().filter_entry(|entry| !is_archive(entry));
        let (mut passed_over, mut budget) = (None::<(usize, &str)>, limits::MAX_SKIPPED_FILES);
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let is_broken = |path: &&Path| files::is_searched(path) && path.is_symlink() && !path.exists();
                    let broken = error.path().filter(is_broken).map(files::as_written);
                    broken.inspect(|path| spec.warnings.skipped(path, "it is a link to nothing"));
                    continue;
                }
            };
            let is_link = entry.depth() > 0 && entry.path_is_symlink() && entry.file_type().is_dir();
            let why = if is_link {
                Some("is behind a link to a folder")
            } else {
                files::is_hidden(&entry).then_some("is hidden")
            };
            passed_over =
                passed_over.filter(|(depth, _)| *depth < entry.depth()).or(why.map(|why| (entry.depth(), why)));
            if passed_over.is_some() && entry.file_type().is_dir() && budget == 0 {
                entries.skip_current_dir();
            } else if passed_over.is_some() && budget == 1 {
                spec.warnings.skipped(files::as_written(entry.path()), "too many files are hidden or behind links");
            }
            budget = budget.saturating_sub(passed_over.iter().len());
            let path = entry.path();
            let is_source =
                files::is_searched(path) || files::is_grammar(path) || files::has_extension(path, OTHER_SOURCES);
            if is_source && entry.file_type().is_file() && path.canonicalize().is_ok_and(|path| seen.insert(path)) {
                warn_of_file(
                    spec,
                    files::as_written(path),
                    passed_over.map_or("is not a `.c`, `.h` or `.acsl` file", |it| it.1),
                );
            }
        }
    }
}

/// The first token of each annotation that opens as a clause does.
fn keywords(content: &str, code: &CFile) -> Vec<Token> {
    let annotations = comments::annotations(content, &code.comments).into_iter();
    let is_clause = |tokens: &[Token]| is_keyword(&tokens[0].text) || tokens.get(1).is_some_and(|it| it.is(":"));
    annotations.filter(|it| is_clause(&it.tokens)).map(|mut it| it.tokens.swap_remove(0)).collect()
}

fn warn_of_file(spec: &mut Spec, path: &Path, why: &str) {
    let content = match files::load(path) {
        Ok(content) if content.contains("/@") || content.contains("*@") => content,
        Ok(_) => return,
        Err(error) => return spec.warnings.skipped(path, &error.to_string()),
    };
    if files::is_grammar(path) {
        return super::generated::warn_of_grammar(spec, &Text::new(path.to_owned(), content));
    }
    if let Some(first) = keywords(&content, &CFile::new(content.as_bytes())).first() {
        let message = Message::new(
            first.span.clone(),
            format!("the annotations of {} are not checked: it {why}", path.display()),
        );
        spec.warnings
            .warning(&Text::new(path.to_owned(), content), &message.help("give the file by its name to check them"));
    }
}

/// Of a file that only an `#include` led to, definitions are read and nothing else.
fn warn_of_included(spec: &mut Spec) {
    for (index, AnnotatedFile { text, .. }) in spec.files.iter().enumerate().filter(|(_, it)| it.is_only_included) {
        let is_checked = |clause: Clause| clause.kind().is_some();
        if let Some(first) = spec.written.iter().find(|it| it.file == index && is_checked(it.clause)) {
            let why =
                format!("the assertions of {} are not checked: it is included, but was not given", text.path.display());
            let message = Message::new(first.keyword.clone(), why).help("give the file by its name to check them");
            spec.warnings.warning(text, &message);
        }
    }
}
