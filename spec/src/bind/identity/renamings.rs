//! Whether a function of a build may be today's function under another name.

use retrocheck_program::source::SourceModel;
use rustc_hash::FxHashSet;

use super::counterparts::{Counterparts, FunctionQuery, defines};
use super::extractions::Extractions;
use super::likeness::{ALIKE, Likeness, UNLIKE};
use super::revision::Revision;
use crate::bind::archive::{LexedBuild, OldFile};
use crate::c::{self, CFile, Function, signature};
use crate::read::files;

pub struct Renamings<'a, 'b> {
    pub subject: &'a FunctionQuery<'a>,
    pub archive: &'b LexedBuild<'b>,
    pub revision: &'a Revision<'b>,
}

impl<'b> Renamings<'_, 'b> {
    /// The build's functions with the subject's name, less those that may be another function under that name.
    pub fn counterparts(&self) -> Counterparts<'b> {
        let Counterparts { mut found, mut unresolved } = self.subject.namesakes(self.archive);
        if found.is_empty() {
            return Counterparts { found, unresolved: unresolved.or_else(|| self.why_maybe_present()) };
        }
        found.retain(|(old, function)| {
            let why = self.why_maybe_swapped(old, function).or_else(|| self.why_maybe_moved(old, function));
            why.map(|why| unresolved = Some(why)).is_none()
        });
        Counterparts { found, unresolved }
    }

    /// Why a build whose text has no such function may have it all the same.
    pub fn why_maybe_present(&self) -> Option<String> {
        let FunctionQuery { function, .. } = self.subject;
        let name = &function.name;
        for old in &self.archive.files {
            let has_same_file_name = self.subject.closeness(old) > 0;
            let is_compiled =
                |model: &SourceModel, id| model.functions.iter().any(|it| it.file == id && it.name == *name);
            if (has_same_file_name || name != "main")
                && !defines(&old.code, function.key)
                && old.inclusions.iter().any(|inclusion| is_compiled(inclusion.model, inclusion.id))
            {
                return Some(format!("in this build, macros hide the text of `{name}`"));
            }
            let mut others = old.code.functions.iter().filter(|other| other.key != function.key);
            if let Some(other) = others.find(|other| self.may_have_become_subject(old, other)) {
                return Some(format!("this build has no `{name}`, but its `{}` may be the same function", other.name));
            }
        }
        if name != "main"
            && let Some(origin) = Extractions::new(self.subject, self.archive, self.revision).origin()
        {
            return Some(format!("this build has no `{name}`, but its `{origin}` may have run the same code"));
        }
        if let Some(user) = self.archive.files.iter().find(|old| self.subject.is_new_to_unread(old)) {
            let path = user.path.display();
            return Some(format!("this build has no `{name}`, but {path} may have had its code; give that file too"));
        }
        // If the head is itself a macro, as in `TEST(x) {`, the build rightly has a macro of that name.
        let has_type = !self.subject.file.code.specifiers(function.head.start).is_empty();
        let is_macro = !self.subject.today.macro_names.contains(name)
            && (has_type || !c::looks_like_macro(name))
            && self.archive.has_macro(name);
        is_macro.then(|| format!("in this build, `{name}` is a macro"))
    }

    fn may_have_become_subject(&self, old: &OldFile, other: &Function) -> bool {
        let FunctionQuery { file, function, body, .. } = self.subject;
        if !self.revision.has_changed(old) || self.revision.keeps(other) {
            // A copy may have taken over some of the calls.
            let fingerprint = |code: &CFile, it: &Function| c::fingerprint(&code.tokens[it.tokens()][1..]);
            return other.tokens().len() == function.tokens().len()
                && fingerprint(&old.code, other) == fingerprint(&file.code, function);
        }
        let theirs = Likeness::of(&old.code, other);
        match self.revision.namesakes(other.key) {
            [] if self.subject.closeness(old) == 0 && !self.subject.has_lost(old, other) => body.may_be(&theirs, ALIKE),
            [] => {
                body.may_be(&theirs, UNLIKE / 2.0)
                    || self.subject.has_same_parameters(&old.code, other)
                    || signature::types(old.text, &old.code, other.head.start)
                        == signature::types(file.text.content().as_bytes(), &file.code, function.head.start)
            }
            // The old name may now belong to a wrapper, or to another function.
            namesakes => {
                let is_no_nearer =
                    |(code, it): &(&CFile, &Function)| Likeness::of(code, it).rank(&theirs) <= body.rank(&theirs);
                body.may_be(&theirs, UNLIKE) && namesakes.iter().any(is_no_nearer)
            }
        }
    }

    /// Why today's function may be the namesake that another file had, which has moved here or been merged with this
    /// one.
    fn why_maybe_moved(&self, own_file: &OldFile, namesake: &Function) -> Option<String> {
        let FunctionQuery { file, function, body, .. } = self.subject;
        let mut others = self.archive.definers(function.key).filter(|old| old.path != own_file.path);
        let is_shared = !file.code.is_static(function) || files::is_header(&file.canonical);
        let origin = others.find(|old| {
            let Some(other) = old.code.functions.iter().find(|it| it.key == function.key) else { return false };
            let theirs = Likeness::of(&old.code, other);
            let is_nearer = body.rank(&theirs) > body.rank(&Likeness::of(&own_file.code, namesake));
            let has_left = |successor: &CFile| match successor.functions.iter().find(|it| it.key == function.key) {
                Some(it) => is_nearer && Likeness::of(successor, it).rank(&theirs) < body.rank(&theirs),
                None => is_nearer || is_shared,
            };
            body.may_be(&theirs, ALIKE) && self.subject.todays_version(old).map_or(is_nearer, has_left)
        })?;
        Some(format!("`{}` of {} in this build may be this one", function.name, origin.path.display()))
    }

    /// Why a namesake may not be today's function: each of the two is more like some other.
    fn why_maybe_swapped(&self, old: &OldFile, namesake: &Function) -> Option<String> {
        let (FunctionQuery { function, body, .. }, revision) = (self.subject, self.revision);
        if namesake.fingerprint == function.fingerprint {
            return None;
        }
        let theirs = Likeness::of(&old.code, namesake);
        let own = body.rank(&theirs);
        let is_nearer = |one: &Likeness, other: &Likeness| one.may_be(other, ALIKE) && one.rank(other) > own;
        let then = revision.changed.iter().flat_map(|old| old.code.functions.iter().map(|it| (&*old.code, it)));
        let (kept, gone): (Vec<_>, Vec<_>) = then.partition(|(_, it)| revision.keeps(it));
        let (_, former) = gone.iter().find(|(code, it)| is_nearer(body, &Likeness::of(code, it)))?;
        // An inlined helper has gone too, so also require that another of today's functions has the namesake's body.
        let kept = FxHashSet::from_iter(kept.into_iter().map(|(_, it)| it.fingerprint));
        let codes = revision.successors.iter().map(|source| source.code());
        let mut now = codes.flat_map(|code| code.functions.iter().map(move |it| (code, it)));
        let has_successor =
            now.any(|(code, it)| !kept.contains(&it.fingerprint) && is_nearer(&theirs, &Likeness::of(code, it)));
        let name = &function.name;
        has_successor.then(|| format!("`{name}` is more like `{}` of this build than like its `{name}`", former.name))
    }
}
