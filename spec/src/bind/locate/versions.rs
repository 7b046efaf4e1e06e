//! The [`Locator`]'s cached comparisons of today's sources with its build: files, variables and macros.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use retrocheck_program::UnitId;
use retrocheck_program::source::{Meaning, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::changed_macros::ChangedMacros;
use super::definitions::FileDefinitions;
use super::targets::{Compiled, Locator, TodaysFunction};
use super::unseen_macros::UnreadHeaders;
use crate::bind::identity::revision::{Checkout, Revision};
use crate::bind::lineage::{Globals, Locals, NameMatch};
use crate::c;
use crate::c::scopes::{Names, Scopes};

/// Each entry is computed on first use. A build of unchanged sources needs few of them.
#[derive(Default)]
pub struct Versions<'a> {
    revisions: RefCell<FxHashMap<Checkout, Rc<Revision<'a>>>>,
    revisions_by_file: RefCell<FxHashMap<usize, Rc<Revision<'a>>>>,
    definitions: RefCell<FxHashMap<u64, Rc<FileDefinitions<'a>>>>,
    pub unread_headers: RefCell<FxHashMap<usize, Rc<UnreadHeaders>>>,
    pub changed_macros: RefCell<FxHashMap<(usize, UnitId), Rc<ChangedMacros>>>,
    typedefs: OnceCell<FxHashSet<u64>>,
    callable: OnceCell<FxHashSet<u64>>,
    locals: RefCell<FxHashMap<(TodaysFunction, UnitId, u32), Rc<Locals>>>,
    macros: RefCell<FxHashMap<UnitId, FxHashMap<&'a str, &'a str>>>,
}

impl<'a> Locator<'a> {
    /// For the checkout that one of today's files is part of.
    pub fn revision(&self, file: usize) -> Rc<Revision<'a>> {
        let new = || {
            let checkout = Checkout::around(&self.spec.today, &self.spec.files[file], self.archive);
            let mut known = self.versions.revisions.borrow_mut();
            known
                .entry(checkout)
                .or_insert_with_key(|it| Rc::new(Revision::new(&self.spec.today, self.archive, it)))
                .clone()
        };
        self.versions.revisions_by_file.borrow_mut().entry(file).or_insert_with(new).clone()
    }

    pub fn definitions_in(&self, text: &'a [u8], code: &'a c::CFile) -> Rc<FileDefinitions<'a>> {
        let new = || Rc::new(FileDefinitions::new(text, code));
        self.versions.definitions.borrow_mut().entry(code.fingerprint).or_insert_with(new).clone()
    }

    /// The functions that the build declares, and its macros.
    pub fn callable(&self) -> &FxHashSet<u64> {
        self.versions.callable.get_or_init(|| {
            let mut names = FxHashSet::default();
            for model in self.archive.models() {
                let is_function = |it: &Meaning| matches!(it, Meaning::Global { ty, .. } if matches!(model.ty(*ty), Type::Function { .. }));
                let functions = model.declarations.iter().filter(|it| is_function(&it.meaning)).map(|it| &it.name);
                names.extend(functions.chain(model.macros.iter().map(|it| &it.name)).map(|name| c::hash(name)));
            }
            names
        })
    }

    /// Whether either version says what a word is, so that it is neither a type nor a macro of a header that was not
    /// given.
    pub fn is_declared(&self, word: u64) -> bool {
        let today = &self.spec.today;
        let typedefs = self.versions.typedefs.get_or_init(|| {
            let all = self.archive.models().flat_map(|model| &model.declarations);
            all.filter(|it| matches!(it.meaning, Meaning::Typedef(_))).map(|it| c::hash(&it.name)).collect()
        });
        today.definers.contains_key(&word)
            || self.callable().contains(&word)
            || (today.header_words.contains(&word) && !typedefs.contains(&word))
    }

    /// The functions and macros whose names mean the same in both versions.
    pub fn stable_callees<'r>(&self, revision: &'r Revision) -> &'r FxHashSet<u64> {
        revision.stable_callees.get_or_init(|| {
            let mut stable_callees = self.callable().clone();
            stable_callees.retain(|word| self.spec.today.words.contains(word));
            for old in &revision.changed {
                let changed = old.code.functions.iter().filter(|it| !revision.keeps(it));
                changed.for_each(|function| _ = stable_callees.remove(&function.key));
            }
            stable_callees
        })
    }

    /// What a global name, or a member's, was in the build.
    pub fn name_match(&self, revision: &Revision, name: u64, is_member: bool) -> NameMatch<u64> {
        if revision.successors.is_empty() || (!is_member && self.stable_callees(revision).contains(&name)) {
            return NameMatch::Same;
        }
        self.globals(revision).name_match(name, is_member)
    }

    pub fn globals<'r>(&self, revision: &'r Revision) -> &'r Globals {
        revision.globals.get_or_init(|| Globals::new(self.archive, revision.texts(), self.stable_callees(revision)))
    }

    pub fn locals(&self, today: TodaysFunction, old: Compiled) -> Rc<Locals> {
        let key = (today, old.inclusion.unit, old.file.code.tokens[old.text.body.start].start);
        let known = self.versions.locals.borrow().get(&key).cloned();
        let locals = known.unwrap_or_else(|| Rc::new(self.match_locals(today, old)));
        self.versions.locals.borrow_mut().entry(key).or_insert(locals).clone()
    }

    fn match_locals(&self, today: TodaysFunction, old: Compiled) -> Locals {
        let file = &self.spec.files[today.0];
        let (code, function) = (&file.code, &file.code.functions[today.1]);
        let (unit, is_declared) = (old.inclusion.unit, |word| self.is_declared(word));
        // A macro that is the function's head still has to give its parameters.
        let is_rewritten = |name: &str| name != function.name && self.may_have_come_to_declare(today.0, unit, name);
        let todays_macros = |name: &str| self.todays_macro(today.0, unit, name).filter(|_| !is_rewritten(name));
        let old_macros = |name: &str| self.old_macro(unit, name);
        let is_unseen = |word: &str| is_rewritten(word) || self.may_be_unseen_macro(today.0, old, word);
        let mut scopes = [
            Scopes::new(
                file.text.content().as_bytes(),
                code,
                function,
                Names { macros: &todays_macros, is_declared: &is_declared, is_unseen: &is_unseen },
            ),
            Scopes::new(
                old.file.text,
                &old.file.code,
                old.text,
                Names { macros: &old_macros, is_declared: &is_declared, ..Names::PLAIN },
            ),
        ];
        if self.tests_changed_macro(today.0, unit, function.body.clone()) {
            // The same tests no longer make the same conditions.
            let conditional = scopes[0].variables.iter_mut().filter(|it| it.conditions != 0);
            conditional.for_each(|it| it.conditions = !it.conditions);
        }
        let mut locals = Locals::new(scopes, &code.tokens[function.tokens()]);
        if function.fingerprint != old.text.fingerprint || !locals.has_same_names() {
            let revision = self.revision(today.0);
            locals.compare(
                [&code.tokens, &old.file.code.tokens],
                [function, old.text],
                self.stable_callees(&revision),
                || revision.has_same_callers(function.key),
                |name, is_member| self.name_match(&revision, name, is_member),
            );
        }
        locals
    }

    /// All that follows the name in the unit's last `#define` of it.
    pub fn old_macro(&self, unit: UnitId, name: &str) -> Option<&'a str> {
        let all =
            || self.model(unit).macros.iter().filter_map(|it| Some((&*it.name, it.definition.as_deref()?))).collect();
        self.versions.macros.borrow_mut().entry(unit).or_insert_with(all).get(name).copied()
    }

    /// Whether a file that has changed defines a macro without parameters that the unit lacks, and that `fits`.
    pub fn is_new_macro(
        &self,
        revision: &Revision,
        (file, unit): (usize, UnitId),
        name: &str,
        fits: impl Fn(&c::Definition) -> bool,
    ) -> bool {
        let mut written = revision.successors.iter().flat_map(|source| &source.code().definitions);
        self.old_macro(unit, name).is_none()
            && self.todays_macro(file, unit, name).is_some()
            && written.any(|it| it.name == name && it.fingerprint.is_some() && !it.text.starts_with('(') && fits(it))
    }

    /// As `old_macro`, for one of today's files. It is the build's, unless today's sources have only other definitions.
    pub fn todays_macro(&self, file: usize, unit: UnitId, name: &str) -> Option<&'a str> {
        let (today, old) = (&self.spec.today, self.old_macro(unit, name));
        if !today.macro_names.contains(name) {
            return old;
        }
        let own = self.spec.files[file].code.definitions.iter().filter(|it| it.name == name);
        let all = today.header_macros.get(name).into_iter().flatten().chain(own).filter(|it| it.fingerprint.is_some());
        let is_redefined = self.changed_macros(file, unit).redefined.contains(name);
        // A definition that is in the build's text, but not among its macros, is under an `#if` that is false.
        let is_left_out = |ours: &&c::Definition| {
            let mut written = self.archive.own_files().flat_map(|file| &file.code.definitions);
            old.is_none() && !is_redefined && written.any(|it| it.name == name && it.fingerprint == ours.fingerprint)
        };
        let all = Vec::from_iter(all.filter(|it| !is_left_out(it)).map(|definition| definition.text.as_str()));
        let is_kept =
            |old: &&str| all.is_empty() || all.iter().any(|text| c::is_same_code(text.as_bytes(), old.as_bytes()));
        // Which of several is in force is not known, so one that declares a name counts.
        let declares = |text: &&&str| all.len() > 1 && c::scopes::may_declare(text);
        let is_new =
            |text: &&&str| is_redefined && !old.is_some_and(|old| c::is_same_code(text.as_bytes(), old.as_bytes()));
        let rival = all.iter().filter(is_new).find(declares).copied();
        rival.or(old.filter(is_kept)).or_else(|| all.iter().find(declares).or(all.last()).copied())
    }
}
