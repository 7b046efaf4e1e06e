//! The targets of function contracts, which follow a function's name, and what their parameters are in a build.

use retrocheck_program::UnitId;
use retrocheck_program::source::{LocalId, SourceFunction, SourceFunctionId, SourceModel, Type};
use rustc_hash::FxHashSet;

use super::places;
use super::targets::{Compiled, Locator, Target, TodaysFunction};
use super::unrecorded::{self, declared};
use crate::bind::attempt::Attempt;
use crate::c::{self, signature};
use crate::check::{self, Checked, Parameter};
use crate::diagnostics::{Message, Problem};
use crate::read::AnnotatedFile;
use crate::read::written::Anchor;
use crate::syntax::tokens::Token;
use crate::typed::Function;

impl<'a> Locator<'a> {
    pub fn definition(&self, clause: usize, today: TodaysFunction, attempt: &mut Attempt) -> Vec<Target<'a>> {
        let fingerprint = self.spec.files[today.0].code.fingerprint;
        let mut targets = Vec::new();
        for (compiled, id) in self.defined(today, &mut attempt.unresolved) {
            let target =
                Target::in_unit(clause, compiled.inclusion.unit, compiled.file.code.fingerprint == fingerprint);
            if !self.is_left_out(clause, target.unit) {
                targets.push(Target { function: Some(id), versions: Some((today, compiled)), ..target });
            }
        }
        targets
    }

    fn defined(&self, today: TodaysFunction, unresolved: &mut Option<String>) -> Vec<(Compiled<'a>, SourceFunctionId)> {
        let mut defined = Vec::new();
        for compiled @ Compiled { file, text, inclusion } in self.compilations(today, unresolved) {
            let (open, close) = (&file.code.tokens[text.body.start], &file.code.tokens[text.body.end - 1]);
            let is_it = |function: &SourceFunction| {
                function.file == inclusion.id && (function.body.start == open.start || function.body.end == close.end)
            };
            let found = defined.len();
            defined.extend(
                numbered(inclusion.model).filter(|(_, function)| is_it(function)).map(|(id, _)| (compiled, id)),
            );
            if defined.len() == found && !places::is_left_out(&file.code, text, inclusion) {
                *unresolved = Some(format!("in this build, macros hide the text of `{}`", text.name));
            }
        }
        defined
    }

    /// Today's definitions of a function that `file` names: its own, or else those that other files can call.
    /// A static prototype means a static one.
    fn definitions(&self, key: u64, file: usize, means_static: bool) -> Vec<TodaysFunction> {
        let files = &self.spec.files;
        let of = |index: usize| {
            let functions = files[index].code.functions.iter().enumerate();
            functions.filter(move |(_, function)| function.key == key).map(move |(function, _)| (index, function))
        };
        let own: Vec<TodaysFunction> = of(file).collect();
        if !own.is_empty() {
            return own;
        }
        let paths = self.spec.today.definers.get(&key).map_or(&[][..], Vec::as_slice);
        let all: Vec<TodaysFunction> =
            (0..files.len()).filter(|&index| paths.contains(&files[index].canonical)).flat_map(of).collect();
        let is_static =
            |&(file, function): &TodaysFunction| files[file].code.is_static(&files[file].code.functions[function]);
        let fits = |each: &TodaysFunction| is_static(each) == means_static;
        if all.iter().any(fits) { all.into_iter().filter(fits).collect() } else { all }
    }

    pub fn prototype(&self, clause: usize, name: usize, attempt: &mut Attempt) -> Vec<Target<'a>> {
        let written = &self.spec.written[clause];
        let file = &self.spec.files[written.file];
        let (key, word) = (file.code.tokens[name].hash, file.word(&file.code.tokens[name]));
        let means_static = file.code.specifiers(name).iter().any(|token| token.is_word(&["static"]));
        let definitions = self.definitions(key, written.file, means_static);
        let mut targets = Vec::new();
        if definitions.is_empty() {
            match self.by_name(&word, means_static) {
                Ok(found) if found.is_empty() => {
                    attempt.unresolved = self.unrecorded_prototype(&word).or_else(|| self.renamed(file, name))
                }
                Ok(_) if self.may_be_of_other_program(written.file) => {
                    let path = file.text.path.display();
                    attempt.unresolved =
                        Some(format!("this build has a `{word}`, but {path} may be another program's"));
                }
                Ok(found) => targets.extend(found.into_iter().map(|Function { unit, id }| Target {
                    function: Some(id),
                    ..Target::in_unit(clause, unit, self.is_todays(unit))
                })),
                Err(unresolved) => attempt.unresolved = Some(unresolved),
            }
            targets.retain(|target| !self.is_left_out(clause, target.unit));
        }
        // Each of today's programs may have a function of that name, and the prototype is one program's.
        let affinity = |&(definer, _): &TodaysFunction| self.affinity(file, &self.spec.files[definer]);
        let strongest = definitions.iter().map(affinity).max();
        let (own, others): (Vec<_>, Vec<_>) = definitions.into_iter().partition(|it| Some(affinity(it)) == strongest);
        for today in own {
            targets.extend(self.definition(clause, today, attempt));
        }
        for today in others {
            let mut trial = Attempt::default();
            let is_new = |it: &Target| targets.iter().all(|own| (own.unit, own.function) != (it.unit, it.function));
            if self.definition(clause, today, &mut trial).iter().any(is_new) {
                let path = self.spec.files[today.0].text.path.display();
                trial.unresolved =
                    Some(format!("this build has the `{word}` of {path}, which may not be the one meant"));
            } else if !targets.is_empty() {
                continue;
            }
            attempt.unresolved = attempt.unresolved.take().or(trial.unresolved);
        }
        if !means_static && self.is_overridden(&word) {
            attempt.unresolved = Some(unrecorded::reason(&word));
        }
        // Two of today's programs may each define it, and both be taken for the one that was built.
        targets.sort_by_key(|target| (target.unit, target.function, !target.is_same_file));
        targets.dedup_by_key(|target| (target.unit, target.function));
        if self.is_lint && targets.is_empty() {
            let declarers = self.units().filter_map(|(unit, model)| Some((unit, declared(model, &word)?.1)));
            let mut declarers = declarers.filter(|(unit, _)| !self.is_left_out(clause, *unit));
            targets.extend(
                declarers.next().map(|(unit, ty)| Target { declared: Some(ty), ..Target::in_unit(clause, unit, true) }),
            );
        }
        targets
    }

    /// How likely `definer` is to define a prototype of `file`: most if it includes that file, else by shared folders.
    fn affinity(&self, file: &AnnotatedFile, definer: &AnnotatedFile) -> usize {
        let (today, paths) = (&self.spec.today, file.canonical.components().zip(definer.canonical.components()));
        match today.is_included(&file.canonical, today.source(&definer.canonical)) {
            true => usize::MAX,
            false => paths.take_while(|(ours, theirs)| ours == theirs).count(),
        }
    }

    pub fn units(&self) -> impl Iterator<Item = (UnitId, &'a SourceModel)> + Clone + use<'a> {
        (0..).map(UnitId).zip(self.archive.build.units.iter().map(|unit| &unit.source))
    }

    /// Finds a function by name alone, when today's sources do not define it: the external one, or the only static one.
    fn by_name(&self, name: &str, means_static: bool) -> Result<Vec<Function>, String> {
        let key = c::hash(name);
        let all = self
            .units()
            .flat_map(|(unit, model)| numbered(model).map(move |(id, function)| (unit, model, id, function)));
        // A macro may have renamed it, as when a library's symbols are given a prefix.
        let mut bodies_written_so = FxHashSet::default();
        for old in self.archive.definers(key) {
            for text in old.code.functions.iter().filter(|text| text.name == name) {
                let start = old.code.tokens[text.body.start].start;
                bodies_written_so.extend(old.inclusions.iter().map(|it| (it.unit, it.id, start)));
            }
        }
        let is_it = |unit: UnitId, function: &SourceFunction| {
            function.name == name || bodies_written_so.contains(&(unit, function.file, function.body.start))
        };
        let mut named: Vec<_> = all.clone().filter(|&(unit, .., function)| is_it(unit, function)).collect();
        if named.is_empty() {
            let aliases =
                FxHashSet::from_iter(self.units().filter_map(|(unit, _)| self.old_macro(unit, name)).map(str::trim));
            named.extend(all.filter(|(.., function)| aliases.contains(function.name.as_str())));
        }
        if named.iter().any(|(.., function)| function.is_static == means_static) {
            named.retain(|(.., function)| function.is_static == means_static);
        }
        let path = |index: usize| &named[index].1.files[named[index].3.file.0 as usize].path;
        if (0..named.len()).any(|index| named[index].3.is_static && path(index) != path(0)) {
            return Err(format!("several files of this build have a static `{name}`; give the file that is meant too"));
        }
        Ok(named.into_iter().map(|(unit, _, id, _)| Function { unit, id }).collect())
    }

    /// Why a prototype's function may be in the build under another name: it is a macro there, or a function that
    /// today's files do not name has the same parameters or types.
    fn renamed(&self, file: &AnnotatedFile, name: usize) -> Option<String> {
        let word = file.word(&file.code.tokens[name]);
        if self.archive.has_macro(&word) {
            return Some(format!("in this build, `{word}` is a macro"));
        }
        let fingerprint = |code: &c::CFile, name| {
            c::combine(signature::parameters(&code.tokens, name).into_iter().map(c::fingerprint))
        };
        let types = signature::types(file.text.content().as_bytes(), &file.code, name);
        let mut functions =
            self.archive.files.iter().flat_map(|old| old.code.functions.iter().map(move |each| (old, each)));
        let (_, other) = functions.find(|(old, function)| {
            function.name != "main"
                && !self.spec.today.words.contains(&function.key)
                && (fingerprint(&old.code, function.head.start) == fingerprint(&file.code, name)
                    || signature::types(old.text, &old.code, function.head.start) == types)
        })?;
        Some(format!("this build has no `{word}`, but its `{}` may be the same function", other.name))
    }

    /// The build's functions that `name` means in `\inside` or `with`.
    pub fn functions_named(&self, name: &Token, file: usize, noun: &str) -> Checked<Vec<Function>> {
        let (text, key) = (&name.text, c::hash(&name.text));
        let refusal = |text: String| Problem::Unsupported(Message::new(name.span.clone(), text));
        let (mut unresolved, mut functions) = (None, Vec::new());
        let own: Vec<TodaysFunction> =
            self.definitions(key, file, false).into_iter().filter(|today| today.0 == file).collect();
        for &today in &own {
            let defined = self.defined(today, &mut unresolved).into_iter();
            functions.extend(defined.map(|(compiled, id)| Function { unit: compiled.inclusion.unit, id }));
        }
        if !own.is_empty() {
            return unresolved.map_or(Ok(functions), |unresolved| Err(refusal(unresolved)));
        }
        let functions = self.by_name(text, false).map_err(refusal)?;
        if !functions.is_empty() {
            return Ok(functions);
        }
        if self.spec.today.definers.contains_key(&key) || self.units().any(|(_, model)| declared(model, text).is_some())
        {
            return Err(refusal(format!("this build has no recorded function `{text}`")));
        }
        let blocks = self.spec.written.iter().filter(|each| each.clause == crate::read::written::Clause::Block);
        let names = blocks
            .map(|each| each.name())
            .chain(self.spec.files[file].code.functions.iter().map(|each| each.name.as_str()));
        Err(Problem::Type(Message::new(name.span.clone(), format!("no {noun} is named `{text}`")).suggest(text, names)))
    }

    /// The parameters by the names that a contract in `file` has for them.
    pub fn parameters(&self, file: usize, anchor: Anchor, target: &Target) -> Vec<Parameter> {
        let (file, model) = (&self.spec.files[file], self.model(target.unit));
        let old = target.function.map(|id| check::parameters(model, id)).unwrap_or_default();
        let by_name = |name: &str| old.iter().find(|(other, ..)| *other == name).map(|&(_, local, ty)| (local, ty));
        let locals = target.versions.map(|(today, old)| self.locals(today, old));
        // By the name that today's definition has for it.
        let by_todays_name = |name: &str| {
            let known = locals.iter().flat_map(|locals| locals.parameters()).find(|(other, _)| *other == name);
            by_name(known.map_or(Some(name), |(_, former)| former)?)
        };
        let name = match anchor {
            Anchor::Prototype { name } => name,
            Anchor::Definition { function } => {
                let head = file.code.functions[function].head.clone();
                let tokens = &file.code.tokens[head.clone()];
                let is_same = target.versions.is_some_and(|(_, old)| {
                    c::fingerprint(&old.file.code.tokens[old.text.head.clone()]) == c::fingerprint(tokens)
                });
                let kept = old
                    .iter()
                    .map(|(name, ..)| *name)
                    .filter(|name| is_same || tokens.iter().any(|token| token.is_word(&[name])));
                let names = kept.chain(locals.iter().flat_map(|locals| locals.parameters()).map(|(name, _)| name));
                return names.map(|name| Parameter { meaning: by_todays_name(name), name: name.to_owned() }).collect();
            }
            Anchor::Statement { .. } | Anchor::File => return Vec::new(),
        };
        let own = names(file, name);
        let defined = target.versions.map(|((file, function), _)| {
            names(&self.spec.files[file], self.spec.files[file].code.functions[function].head.start)
        });
        let count = target.function.map(|id| model.functions[id.0 as usize].parameter_count as usize);
        let meaning = |index: usize, name: &str| match (target.declared.map(|id| model.ty(id)), &defined) {
            (Some(Type::Function { parameters, .. }), _) => Some((LocalId(index as u32), *parameters.get(index)?)),
            (_, Some(defined))
                if defined.len() == own.len()
                    && let Some(name) = &defined[index] =>
            {
                by_todays_name(name)
            }
            _ if count != Some(own.len()) => by_name(name),
            // Names may differ between a prototype and its definition. Where they cross, the order may have changed.
            _ => {
                let (other, local, ty) = old.iter().find(|(_, local, _)| local.0 as usize == index)?;
                let is_crossed = by_name(name).is_some() || own.iter().flatten().any(|each| each == other);
                (*other == name || !is_crossed).then_some((*local, *ty))
            }
        };
        let named = own.iter().enumerate().filter_map(|(index, name)| Some((index, name.clone()?)));
        named.map(|(index, name)| Parameter { meaning: meaning(index, &name), name }).collect()
    }

    /// Whether the text of a function in the build is none that today's files have.
    pub fn has_changed(&self, name: &str) -> bool {
        let key = c::hash(name);
        let Some(today) = self.spec.today.function_fingerprints.get(&key) else { return false };
        let fingerprints = self.archive.definers(key).flat_map(|old| {
            let namesakes = old.code.functions.iter().filter(|function| function.key == key);
            namesakes.map(|function| function.fingerprint)
        });
        let fingerprints: Vec<u64> = fingerprints.collect();
        !fingerprints.is_empty() && !fingerprints.iter().any(|fingerprint| today.contains(fingerprint))
    }
}

fn numbered(model: &SourceModel) -> impl Iterator<Item = (SourceFunctionId, &SourceFunction)> + Clone {
    (0..).map(SourceFunctionId).zip(&model.functions)
}

/// The parameter names of the function whose name is token `name`.
fn names(file: &AnnotatedFile, name: usize) -> Vec<Option<String>> {
    let parameters = signature::parameters(&file.code.tokens, name).into_iter();
    parameters
        .map(|tokens| Some(file.word(signature::parameter_name(tokens, file.text.content().as_bytes())?)))
        .collect()
}
