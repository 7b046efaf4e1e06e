//! Which constants, enumerators, tables and types an annotation depends on, that today's sources define otherwise.

use std::rc::Rc;

use retrocheck_program::UnitId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::archive::OldFile;
use crate::bind::identity::revision::Revision;
use crate::bind::locate::definitions::{self, Definition, Definitions, named, words};
use crate::bind::locate::targets::{Locator, Target, TodaysFunction};
use crate::c::CFile;
use crate::diagnostics::Message;
use crate::syntax::tokens::{Kind, Token};

/// Compares one unit with today's sources. Each pair here is today's definitions, then the build's.
pub struct ChangedDefinitions<'a, 'b> {
    locator: &'a Locator<'b>,
    unit: UnitId,
    locals: FxHashMap<TodaysFunction, Rc<[Definitions; 2]>>,
}

impl<'a, 'b> ChangedDefinitions<'a, 'b> {
    pub fn new(locator: &'a Locator<'b>, unit: UnitId) -> Self {
        Self { locator, unit, locals: FxHashMap::default() }
    }

    fn outside_functions(&self, revision: &Revision<'b>, name: &str) -> [Vec<Definition>; 2] {
        let of = |file: &'b OldFile<'b>| self.locator.definitions_in(file.text, &file.code).get(name);
        let is_own = |file: &&OldFile| file.inclusions.iter().any(|inclusion| inclusion.unit == self.unit);
        let (mut old, mut is_kept) = (Vec::new(), false);
        for file in self.locator.archive.own_files().filter(is_own) {
            let found = of(file);
            is_kept |= !found.is_empty() && !revision.has_changed(file);
            old.extend(found);
        }
        // A variable may be defined in any unit.
        if old.is_empty() {
            old.extend(revision.changed.iter().flat_map(|file| of(file)));
        }
        // If this unit's own definition is unchanged, one of the same name in another file is irrelevant.
        let successors = revision.successors.iter().filter(|_| !is_kept && !old.is_empty());
        let today = successors.flat_map(|it| self.locator.definitions_in(it.text.as_bytes(), it.code()).get(name));
        [today.collect(), old]
    }

    fn inside_function(&mut self, target: &Target) -> Option<Rc<[Definitions; 2]>> {
        let (today, old) = target.versions?;
        let file = &self.locator.spec.files[today.0];
        let new = || {
            let ours =
                definitions::of_function(file.text.content().as_bytes(), &file.code, &file.code.functions[today.1]);
            Rc::new([ours, definitions::of_function(old.file.text, &old.file.code, old.text)])
        };
        Some(self.locals.entry(today).or_insert_with(new).clone())
    }

    /// A warning for each changed definition that `tokens`, a fragment of `file`, name directly or indirectly.
    pub fn warnings(&mut self, file: usize, tokens: &[Token], target: Option<&Target>) -> Vec<Message> {
        let revision = self.locator.revision(target.map_or(file, |target| target.todays_file(file)));
        if revision.successors.is_empty() {
            return Vec::new();
        }
        let locals = target.and_then(|target| self.inside_function(target));
        let (mut messages, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
            let Some(direct) = named(index.checked_sub(1).map(|before| &*tokens[before].text), &token.text) else {
                continue;
            };
            let mut pending = vec![direct.clone()];
            while let Some(name) = pending.pop() {
                if !seen.insert(name.clone()) {
                    continue;
                }
                // A new local tag hides the build's type. Any other new local makes the name unresolved.
                let is_local = |[today, old]: &&[Definitions; 2]| {
                    old.contains_key(&name) || (name.starts_with("struct ") && today.contains_key(&name))
                };
                let [today, old] = match locals.as_deref().filter(is_local) {
                    Some(locals) => locals.each_ref().map(|it| it.get(&name).cloned().unwrap_or_default()),
                    None => self.outside_functions(&revision, &name),
                };
                let has_changed = match self.locator.old_macro(self.unit, &name).filter(|_| name != direct) {
                    Some(text) => {
                        pending.extend(words(text.as_bytes(), &CFile::new(format!("{text}\n").as_bytes()).tokens));
                        self.locator.todays_macro(file, self.unit, &name) != Some(text)
                    }
                    None if !old.is_empty()
                        && self.locator.is_new_macro(&revision, (file, self.unit), &name, |_| true) =>
                    {
                        true
                    }
                    None => {
                        !today.is_empty()
                            && !today.iter().any(|ours| old.iter().any(|it| it.fingerprint == ours.fingerprint))
                    }
                };
                pending.extend(old.into_iter().flat_map(|definition| definition.words));
                // A function that the annotation calls itself has a warning of its own.
                if has_changed && !(name == direct && self.locator.has_changed(&name)) {
                    let shown = name.strip_prefix("struct ").unwrap_or(&name);
                    let text = format!("`{shown}` is defined differently today than in a stored build");
                    let help = "each run is checked with the definition that it had";
                    messages.push(Message::new(token.span.clone(), text).help(help));
                }
            }
        }
        messages
    }
}
