//! Whether a build is of the program that one of today's files is part of.
//!
//! Two programs can be more alike than two versions of one, so resemblance cannot say. A program is known by its
//! *entry*, the file that defines `main`: by that file's folder, its name, or its very code.

use std::path::{Path, PathBuf};

use super::counterparts::defines;
use super::evidence::{Evidence, PairQuestion};
use super::git;
use crate::bind::archive::{LexedBuild, OldFile};
use crate::c::{self, CFile, file_scope};
use crate::read::TodaysSources;

/// Folders whose names do not tell one program from another.
const SOURCE_FOLDERS: &[&str] = &["src", "source", "sources"];

pub struct Programs<'a> {
    pub today: &'a TodaysSources,
    pub evidence: &'a Evidence,
    pub archive: &'a LexedBuild<'a>,
}

pub fn is_entry(code: &CFile) -> bool {
    defines(code, c::hash("main"))
}

/// Equal for files with the same functions, variables, types and directives, in any order.
pub fn unordered_fingerprint(text: &[u8], code: &CFile) -> u64 {
    let declarations = file_scope::declarations(text, code).into_iter().filter_map(|it| {
        let is_prototype = !it.declarators.is_empty() && it.declarators.iter().all(|each| each.is_function);
        let end = it.declarators.last().map_or(it.specifiers.end, |last| last.tokens.end);
        (!is_prototype).then(|| c::fingerprint(&code.tokens[it.specifiers.start..end]))
    });
    let directives = code.tokens.iter().filter(|it| it.is_directive()).map(|it| it.hash);
    code.functions.iter().map(|it| it.fingerprint).chain(declarations).chain(directives).fold(0, u64::wrapping_add)
}

impl Programs<'_> {
    /// Whether `old`, which has gone, was part of the program that has today's file at `ours`.
    pub fn is_same(&self, old: &OldFile, ours: &Path) -> bool {
        self.evidence.remember(PairQuestion::IsSameProgram, self.archive.build, [old.path, ours], || {
            is_in_folder_of(old, ours) || self.has_same_entry(old, ours) || git::has_commit(self.archive.build, ours)
        })
    }

    /// Whether `old` is an entry whose other files are still there, and differ from those around `ours`. Its text may
    /// then be today's, and its program another.
    pub fn has_other_parts(&self, old: &OldFile, ours: &Path) -> bool {
        let differs = |part: &OldFile| {
            counterpart(part.path, old.path, ours).is_some_and(|theirs| {
                theirs != part.path
                    && part.path.is_file()
                    && theirs.is_file()
                    && !self.evidence.is_at(&theirs, &part.code)
                    && !self.evidence.is_copy_to_git(part, &theirs)
            })
        };
        let find = || self.archive.own_files().any(differs);
        is_entry(&old.code)
            && self.evidence.remember(PairQuestion::HasOtherParts, self.archive.build, [old.path, ours], find)
    }

    fn has_same_entry(&self, old: &OldFile, ours: &Path) -> bool {
        let main = c::hash("main");
        let todays_entries = self.today.definers.get(&main).map_or(&[][..], Vec::as_slice);
        if is_entry(&old.code) && todays_entries.iter().any(|path| path == ours) {
            return self.is_same_entry(old, ours);
        }
        // A library has no program to be known by, and a program that is still there has only lost the file.
        let entry = self.archive.own_files().find(|it| is_entry(&it.code));
        let Some(entry) = entry.filter(|it| !it.path.is_file()) else { return true };
        let beside = counterpart(entry.path, old.path, ours).filter(|path| self.evidence.is_defined_at(path, main));
        beside.iter().chain(todays_entries).any(|it| self.is_same_entry(entry, it))
    }

    fn is_same_entry(&self, old: &OldFile, ours: &Path) -> bool {
        is_in_folder_of(old, ours)
            || program_name(old.path) == program_name(ours)
            || (is_below(old, ours) && !is_named_by_folder(ours))
            || self.evidence.is_reordered_at(ours, unordered_fingerprint(old.text, &old.code))
    }
}

/// A link may stand for a folder that has moved.
fn is_in_folder_of(old: &OldFile, path: &Path) -> bool {
    let folder = old.path.parent();
    folder == path.parent() || folder.and_then(|it| it.canonicalize().ok()).as_deref() == path.parent()
}

fn is_below(old: &OldFile, path: &Path) -> bool {
    old.path.parent().is_some_and(|folder| path.starts_with(folder))
}

/// Where `path` is from `ours`, if it is where it was from `old`.
fn counterpart(path: &Path, old: &Path, ours: &Path) -> Option<PathBuf> {
    old.ancestors().zip(ours.ancestors()).skip(1).find_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)))
}

fn is_named_by_folder(entry: &Path) -> bool {
    entry.file_stem().is_some_and(|stem| stem == "main")
}

/// `fares` for `fares.c`, `fares/main.c` and `fares-1.2/src/main.c`.
fn program_name(entry: &Path) -> Option<String> {
    if !is_named_by_folder(entry) {
        return Some(entry.file_stem()?.to_string_lossy().into_owned());
    }
    let mut folders = entry.ancestors().skip(1).filter_map(|it| Some(it.file_name()?.to_string_lossy()));
    let folder = folders.find(|name| !SOURCE_FOLDERS.contains(&&**name))?;
    let is_version = |text: &str| text.starts_with(|it: char| it.is_ascii_digit()) && text.contains('.');
    let end = folder.match_indices('-').map(|(at, _)| at).find(|at| is_version(&folder[at + 1..]));
    Some(folder[..end.unwrap_or(folder.len())].to_owned())
}
