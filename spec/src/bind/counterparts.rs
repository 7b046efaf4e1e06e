//! Which function of a build is today's function: by name, and then by path and content.
//!
//! A name is not enough, since each program has a `main` and any file may have its own static `helper`. Ruling a
//! function out can make a verdict `unreached`, so that takes evidence; without it there is a doubt.

use std::path::Path;

use super::archive::{Archive, OldFile};
use crate::c::{CFile, Function, Shingles};
use crate::read::{AnnotatedFile, Today, files};

/// Functions at least this alike are versions of one another, and those below `UNLIKE` show no sign of it.
const ALIKE: f32 = 0.6;
const UNLIKE: f32 = 0.3;
const SAME_PATH: usize = usize::MAX;

#[derive(Default)]
pub struct Counterparts<'a> {
    pub found: Vec<(&'a OldFile<'a>, &'a Function)>,
    pub doubt: Option<String>,
}

pub struct Subject<'a> {
    today: &'a Today,
    file: &'a AnnotatedFile,
    index: usize,
    function: &'a Function,
    shingles: Shingles,
    /// How close the closest stored file that defines the function is to today's.
    home: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kinship {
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

fn defines(code: &CFile, key: u64) -> bool {
    code.functions.iter().any(|function| function.key == key)
}

impl<'a> Subject<'a> {
    pub fn new(today: &'a Today, file: &'a AnnotatedFile, index: usize, archives: &[Archive]) -> Self {
        let function = &file.code.functions[index];
        let stored = archives.iter().flat_map(|archive| archive.definers(function.key));
        let home = stored.map(|old| closeness(old.path, &file.canonical)).max().unwrap_or(0);
        Self { today, file, index, function, shingles: Shingles::new(&file.code.tokens[function.body.clone()]), home }
    }

    pub fn counterparts<'b>(&self, archive: &'b Archive<'b>) -> Counterparts<'b> {
        let name = &self.function.name;
        let judged = archive.definers(self.function.key).map(|old| (old, self.kinship(old)));
        let mut kin: Vec<_> = judged.filter(|(_, kinship)| *kinship != Kinship::Other).collect();
        let Some(best) = kin.iter().map(|(old, _)| self.closeness(old)).max() else {
            return Counterparts { found: Vec::new(), doubt: self.disguised(archive) };
        };
        let (closest, further): (Vec<_>, Vec<_>) = kin.drain(..).partition(|(old, _)| self.closeness(old) == best);
        let same: Vec<_> =
            closest.iter().filter(|(_, kinship)| *kinship == Kinship::Same).map(|(old, _)| *old).collect();
        let unsure = |old: &OldFile| {
            Some(format!("`{name}` of {} in this build may or may not be this `{name}`", old.path.display()))
        };
        let is_sole = !same.is_empty() && same.iter().all(|old| old.path == same[0].path);
        if !is_sole {
            return Counterparts { found: Vec::new(), doubt: unsure(closest[0].0) };
        }
        // A header may have been compiled both in place and as a staged copy.
        let copy = further.iter().map(|(old, _)| *old).find(|old| {
            self.closeness(old) > 0 && old.code.fingerprint == same[0].code.fingerprint && old.inclusions[0].id.0 > 0
        });
        let mut counterparts = Counterparts { found: Vec::new(), doubt: copy.and_then(unsure) };
        for old in same {
            match self.variant(&old.code) {
                Some(function) => counterparts.found.push((old, function)),
                None => {
                    counterparts.doubt =
                        Some(format!("`{name}` has several definitions, and they have changed since this build"))
                }
            }
        }
        counterparts
    }

    fn closeness(&self, old: &OldFile) -> usize {
        closeness(old.path, &self.file.canonical)
    }

    fn likeness(&self, code: &CFile, function: &Function) -> f32 {
        self.shingles.likeness(&Shingles::new(&code.tokens[function.body.clone()]))
    }

    fn kinship(&self, old: &OldFile) -> Kinship {
        let closeness = self.closeness(old);
        if closeness == SAME_PATH {
            return Kinship::Same;
        }
        let namesakes = old.code.functions.iter().filter(|function| function.key == self.function.key);
        let likeness = namesakes.map(|function| self.likeness(&old.code, function)).fold(0.0, f32::max);
        let is_same_text = old.code.fingerprint == self.file.code.fingerprint;
        if self.has_heir(old) {
            // Unless today's file was built itself, it may be a copy of that one, made to be annotated.
            return match () {
                () if self.home > closeness => Kinship::Other,
                () if is_same_text => Kinship::Same,
                () if likeness >= UNLIKE => Kinship::Unsure,
                () => Kinship::Other,
            };
        }
        let is_main = self.function.name == "main";
        let mut others = old.code.functions.iter().filter(|function| function.key != self.function.key);
        let shares_functions = others.any(|function| defines(&self.file.code, function.key));
        // Both files were built and both are still there: two programs, or two checkouts of one.
        let stands_apart = self.home > closeness && old.path.exists();
        let is_similar_file =
            || Shingles::new(&old.code.tokens).likeness(&Shingles::new(&self.file.code.tokens)) >= ALIKE;
        let is_same = match (closeness, stands_apart) {
            _ if is_same_text => true,
            (0, true) => false,
            (0, false) => likeness >= ALIKE || (likeness >= UNLIKE && shares_functions && is_similar_file()),
            (_, true) => likeness >= ALIKE && (shares_functions || closeness > 1),
            (_, false) => likeness >= ALIKE || shares_functions || !is_main,
        };
        let is_other_program = is_main && likeness < UNLIKE && !shares_functions && (closeness == 0 || stands_apart);
        match (is_same, is_other_program) {
            (true, _) => Kinship::Same,
            (false, true) => Kinship::Other,
            (false, false) => Kinship::Unsure,
        }
    }

    /// Whether the old file lives on as another of today's, which still defines the function.
    fn has_heir(&self, old: &OldFile) -> bool {
        let ours = self.closeness(old);
        let mut definers = self.today.definers.get(&self.function.key).into_iter().flatten();
        if definers.any(|other| closeness(old.path, other) > ours) {
            return true;
        }
        // It need not be among the files that were given.
        let sibling = old.path.file_name().filter(|_| ours == 0).map(|name| self.file.canonical.with_file_name(name));
        let text = sibling.filter(|path| path.is_file()).and_then(|path| files::load(&path).ok());
        text.is_some_and(|text| defines(&CFile::new(text.as_bytes()), self.function.key))
    }

    /// Of the definitions in the branches of an `#if`, the one in the same branch.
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

    /// Why a build whose text has no such function may have it all the same.
    fn disguised(&self, archive: &Archive) -> Option<String> {
        let name = &self.function.name;
        for old in &archive.files {
            let is_kin = self.closeness(old) > 0;
            let is_compiled = |model: &retrocheck_program::source::SourceModel, id| {
                model.functions.iter().any(|function| function.file == id && function.name == *name)
            };
            if !defines(&old.code, self.function.key)
                && (is_kin || name != "main")
                && old.inclusions.iter().any(|inclusion| is_compiled(inclusion.model, inclusion.id))
            {
                return Some(format!("in this build, macros hide the text of `{name}`"));
            }
            let is_gone = |function: &&Function| match is_kin {
                true => !defines(&self.file.code, function.key),
                false => !self.today.definers.contains_key(&function.key),
            };
            let threshold = if is_kin { UNLIKE / 2.0 } else { ALIKE };
            let mut gone = old.code.functions.iter().filter(is_gone).filter(|other| other.key != self.function.key);
            let parameters =
                |code: &CFile, function: &Function| crate::c::fingerprint(&code.tokens[function.head.clone()][1..]);
            let is_similar = |other: &&Function| {
                self.likeness(&old.code, other) >= threshold
                    || (is_kin && parameters(&old.code, other) == parameters(&self.file.code, self.function))
            };
            if let Some(other) = gone.find(is_similar) {
                return Some(format!("this build has no `{name}`, but its `{}` may be the same function", other.name));
            }
        }
        None
    }
}
