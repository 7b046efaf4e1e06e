//! Which function of a build is today's function: by name, and then by path and content.
//!
//! A name is not enough, since each program has a `main` and any file may have its own static `helper`. Ruling a
//! function out can make a verdict `unreached`, so that takes evidence; without it the function is unresolved. Other
//! builds are no evidence: a verdict must not depend on which runs were chosen.

use std::path::Path;

use super::evidence::Evidence;
use super::likeness::{ALIKE, Likeness, UNLIKE};
use super::programs::Programs;
use crate::bind::archive::{LexedBuild, OldFile};
use crate::c::{CFile, Function};
use crate::read::{AnnotatedFile, TodaysSources};

const SAME_PATH: usize = usize::MAX;

/// The build's versions of one of today's functions, and why there may be others.
#[derive(Default)]
pub struct Counterparts<'a> {
    pub found: Vec<(&'a OldFile<'a>, &'a Function)>,
    pub unresolved: Option<String>,
}

/// The *subject*: one of today's functions, to be looked for in a build.
pub struct FunctionQuery<'a> {
    pub today: &'a TodaysSources,
    pub file: &'a AnnotatedFile,
    index: usize,
    pub function: &'a Function,
    pub body: Likeness,
    evidence: &'a Evidence,
}

/// Whether a file of the build is a version of the subject's file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FileMatch {
    Same,
    Unsure,
    Other,
}

/// How many components two paths share at their ends.
pub fn closeness(left: &Path, right: &Path) -> usize {
    if left == right {
        return SAME_PATH;
    }
    left.components().rev().zip(right.components().rev()).take_while(|(left, right)| left == right).count()
}

pub fn defines(code: &CFile, key: u64) -> bool {
    code.functions.iter().any(|function| function.key == key)
}

impl<'a> FunctionQuery<'a> {
    pub fn new(today: &'a TodaysSources, file: &'a AnnotatedFile, index: usize, evidence: &'a Evidence) -> Self {
        let function = &file.code.functions[index];
        Self { today, file, index, function, body: Likeness::of(&file.code, function), evidence }
    }

    /// The build's functions with the subject's name, in the files that are versions of the subject's file.
    pub fn namesakes<'b>(&self, archive: &'b LexedBuild<'b>) -> Counterparts<'b> {
        let name = &self.function.name;
        let judged = archive.definers(self.function.key).map(|old| (old, self.file_match(archive, old)));
        let mut candidates: Vec<_> = judged.filter(|(_, file_match)| *file_match != FileMatch::Other).collect();
        let Some(best) = candidates.iter().map(|(old, _)| self.closeness(old)).max() else {
            return Counterparts::default();
        };
        let (closest, further): (Vec<_>, Vec<_>) =
            candidates.drain(..).partition(|(old, _)| self.closeness(old) == best);
        let same: Vec<_> =
            closest.iter().filter(|(_, file_match)| *file_match == FileMatch::Same).map(|(old, _)| *old).collect();
        let unsure = |old: &OldFile| {
            Some(format!("`{name}` of {} in this build may or may not be this `{name}`", old.path.display()))
        };
        let is_sole = !same.is_empty() && same.iter().all(|old| old.path == same[0].path);
        if !is_sole {
            return Counterparts { found: Vec::new(), unresolved: unsure(closest[0].0) };
        }
        // A header may have been compiled both in place and as a staged copy.
        let copy = further.iter().map(|(old, _)| *old).find(|old| {
            self.closeness(old) > 0 && old.code.fingerprint == same[0].code.fingerprint && old.inclusions[0].id.0 > 0
        });
        let mut counterparts = Counterparts { found: Vec::new(), unresolved: copy.and_then(unsure) };
        let several = || format!("`{name}` has several definitions, and they have changed since this build");
        for old in same {
            match self.variant(&old.code) {
                Some(function) => counterparts.found.push((old, function)),
                None => counterparts.unresolved = Some(several()),
            }
        }
        counterparts
    }

    pub fn closeness(&self, old: &OldFile) -> usize {
        closeness(old.path, &self.file.canonical)
    }

    /// The nearest of today's files that has the name of one of the build's.
    pub fn todays_version(&self, old: &OldFile) -> Option<&'a CFile> {
        let nearest = self.today.sources_named(old.path).max_by_key(|it| closeness(old.path, &it.canonical));
        nearest.map(|source| source.code())
    }

    /// Whether today's version of `old` exists, and no longer defines `function`.
    pub fn has_lost(&self, old: &OldFile, function: &Function) -> bool {
        match self.todays_version(old) {
            Some(code) => !defines(code, function.key),
            None => old.path.is_file() && !self.evidence.is_defined_at(old.path, function.key),
        }
    }

    /// Whether `old` is not among the given files, and its version on disk has newly come to name the subject.
    pub fn is_new_to_unread(&self, old: &OldFile) -> bool {
        let key = self.function.key;
        self.todays_version(old).is_none()
            && self.evidence.is_named_at(old.path, key)
            && old.code.tokens.iter().all(|token| token.hash != key)
    }

    fn file_match(&self, archive: &LexedBuild, old: &OldFile) -> FileMatch {
        let closeness = self.closeness(old);
        let (programs, ours) = (Programs { today: self.today, evidence: self.evidence, archive }, &self.file.canonical);
        let has_same_tokens = old.code.fingerprint == self.file.code.fingerprint;
        if closeness == SAME_PATH || (has_same_tokens && !programs.has_other_parts(old, ours)) {
            return FileMatch::Same;
        }
        if closeness > 0 && self.evidence.is_copy_to_git(old, &self.file.canonical) {
            return FileMatch::Same;
        }
        let namesakes = Vec::from_iter(old.code.functions.iter().filter(|it| it.key == self.function.key));
        let bodies = Vec::from_iter(namesakes.iter().map(|function| Likeness::of(&old.code, function)));
        let likeness = bodies.iter().map(|body| self.body.of_text(body)).fold(0.0, f32::max);
        let files = self.evidence.compare([&self.file.code, &old.code]);
        let shares_functions = files.shared_functions > 1;
        let has_same_head = namesakes.iter().any(|it| self.has_same_parameters(&old.code, it));
        let is_main = self.function.name == "main";
        let is_similar = || files.is_alike_but_for_names || bodies.iter().any(|body| self.body.may_be(body, UNLIKE));
        if self.has_successor(old) {
            // That file may be a copy of this one, staged for the build and since left behind.
            let may_be_copy = (closeness > 0 && (shares_functions || (has_same_head && !is_main))) || is_similar();
            return if may_be_copy { FileMatch::Unsure } else { FileMatch::Other };
        }
        // Both files are still there: two programs, or two checkouts of one, and only git can tell which.
        let stands_apart = self.is_defined_at(old.path);
        let is_same = match (self.evidence.is_same_to_git(archive.build, old.path, &self.file.canonical), closeness) {
            (Some(true), _) => true,
            (Some(false), 1..) => false,
            (Some(false), 0) if is_main => false,
            _ if stands_apart || !programs.is_same(old, ours) => false,
            _ if is_main && self.is_in_other_program(archive, old) => false,
            (_, 0) => likeness >= ALIKE || (likeness >= UNLIKE && shares_functions && files.is_alike),
            // Any two programs may have a `usage` in a `main.c`, or a `parse` in a `util.c`.
            (None, _) if likeness < ALIKE && files.is_unlike && !self.shares_code_with(archive, old) => false,
            (None, _) => likeness >= ALIKE || shares_functions || (!is_main && (likeness >= UNLIKE || has_same_head)),
        };
        // A `main` that has gone from today's folder may have been rewritten as this one.
        let is_apart = stands_apart || (closeness == 0 && !programs.is_same(old, ours));
        match () {
            () if is_same => FileMatch::Same,
            () if is_main && !shares_functions && is_apart && !is_similar() => FileMatch::Other,
            () => FileMatch::Unsure,
        }
    }

    pub fn has_same_parameters(&self, code: &CFile, other: &Function) -> bool {
        let parameters = |code: &CFile, it: &Function| crate::c::fingerprint(&code.tokens[it.head.clone()][1..]);
        parameters(code, other) == parameters(&self.file.code, self.function)
    }

    /// Whether today's program still has some function of the build, or some file beside `old`, token for token.
    fn shares_code_with(&self, archive: &LexedBuild, old: &OldFile) -> bool {
        let is_kept = |it: &Function| {
            self.today.function_fingerprints.get(&it.key).is_some_and(|all| all.contains(&it.fingerprint))
        };
        let is_beside = |other: &OldFile| {
            let inside = old.path.parent().and_then(|folder| other.path.strip_prefix(folder).ok());
            inside.is_some_and(|it| self.evidence.is_at(&self.file.canonical.with_file_name(it), &other.code))
        };
        archive.own_files().any(|other| other.code.functions.iter().any(is_kept) || is_beside(other))
    }

    /// Whether `old` seems part of another program: it was built in another folder, with other units of which today's
    /// sources show no sign.
    fn is_in_other_program(&self, archive: &LexedBuild, old: &OldFile) -> bool {
        let (Some(folder), Some(ours)) = (old.path.parent(), self.file.canonical.parent()) else { return false };
        let is_unit = |it: &&OldFile| it.inclusions.iter().any(|each| each.id.0 == 0) && !it.code.functions.is_empty();
        let others = archive.own_files().filter(is_unit).filter(|it| it.path != old.path);
        let mut others = others.filter_map(|it| Some((it, it.path.strip_prefix(folder).ok()?))).peekable();
        let is_known = |(other, inside): (&OldFile, &Path)| {
            ours.join(inside).exists() || other.code.functions.iter().any(|it| self.today.words.contains(&it.key))
        };
        folder != ours && others.peek().is_some() && !others.any(is_known)
    }

    /// Whether another of today's files is the better successor of `old`, and still defines the function.
    fn has_successor(&self, old: &OldFile) -> bool {
        let ours = self.closeness(old);
        let mut definers = self.today.definers.get(&self.function.key).into_iter().flatten();
        if definers.any(|other| closeness(old.path, other) > ours) {
            return true;
        }
        // It need not be among the files that were given.
        let sibling = old.path.file_name().filter(|_| ours == 0).map(|name| self.file.canonical.with_file_name(name));
        sibling.is_some_and(|path| self.is_defined_at(&path))
    }

    /// Whether another file than today's is at that path now, and defines the function.
    fn is_defined_at(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|path| path != self.file.canonical && self.evidence.is_defined_at(&path, self.function.key))
    }

    /// The subject's definition in `old`. If several are under `#if`, the one in the same branch.
    fn variant<'b>(&self, old: &'b CFile) -> Option<&'b Function> {
        if old.fingerprint == self.file.code.fingerprint {
            return old.functions.get(self.index);
        }
        let namesakes = |code: &'_ CFile, same_branch: bool| -> Vec<usize> {
            let fits = |other: &Function| {
                other.key == self.function.key && (!same_branch || other.conditions == self.function.conditions)
            };
            (0..code.functions.len()).filter(|&index| fits(&code.functions[index])).collect()
        };
        [false, true].into_iter().find_map(|same_branch| {
            match (&namesakes(&self.file.code, same_branch)[..], &namesakes(old, same_branch)[..]) {
                ([_], [only]) => Some(&old.functions[*only]),
                _ => None,
            }
        })
    }
}
