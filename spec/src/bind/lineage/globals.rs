//! The global variables and the members of a program, today and in a build.

use std::cell::RefCell;

use retrocheck_program::source::{Meaning, SourceModel, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::usage::{self, ComparedUsage, Usage};
use super::{NameMatch, blanks, is_member};
use crate::bind::archive::LexedBuild;
use crate::c::declarations::Declaration;
use crate::c::scopes::{Names, Phrase, Scopes};
use crate::c::{self, CFile, Function, Kind, Token, file_scope};
use crate::limits;

/// How each name is reached, by name and kind: the functions that use a global, or the names before a member.
type AccessPaths = FxHashMap<(u64, usize), FxHashSet<u64>>;

/// Matches global variables and members between versions. Members have their own namespace, so the outer arrays are
/// indexed by *kind*: 0 for globals, 1 for members.
pub struct Globals {
    /// Today's version, then the build's.
    sides: [[ComparedUsage; 2]; 2],
    /// The names that each of today's changed files, or structs, declares.
    declared: [Vec<Vec<u64>>; 2],
    /// The names that each of the build's units, or structs, declares.
    once_declared: [FxHashSet<Vec<u64>>; 2],
    /// The names that several files, or structs, of one version define.
    repeated: [FxHashSet<u64>; 2],
    /// For today's version and the build's, what each name is reached through.
    access_paths: [AccessPaths; 2],
    matches: RefCell<FxHashMap<(u64, bool), NameMatch<u64>>>,
}

impl Globals {
    /// `changed` has today's files that differ, then the build's. The other files use each name as they did.
    pub fn new(archive: &LexedBuild, changed: [Vec<(&[u8], &CFile)>; 2], stable_callees: &FxHashSet<u64>) -> Self {
        let names = Names::PLAIN;
        let bodies = changed.each_ref().map(|files| {
            let of_file = |&(text, code): &(&[u8], &CFile)| {
                Vec::from_iter(code.functions.iter().map(|function| FunctionBody::new(text, code, function, names)))
            };
            Vec::from_iter(files.iter().map(of_file))
        });
        let forms = bodies.each_ref().map(|all| FxHashSet::from_iter(all.iter().flatten().map(|it| it.form)));
        let [today, old] = [0, 1].map(|side| {
            let (declared, access_paths) = Default::default();
            let mut version =
                VersionUses { stable_callees, usages: [Usage::new(), Usage::new()], declared, access_paths };
            for (&(text, code), bodies) in changed[side].iter().zip(&bodies[side]) {
                version.file_scope(text, code);
                for body in bodies {
                    // Code moves between the functions that were edited, so they count as one.
                    let owner = if forms[1 - side].contains(&body.form) { body.form } else { 0 };
                    version.function(text, code, body, owner);
                }
            }
            version
        });
        let mut once_declared = <[FxHashSet<_>; 2]>::default();
        for (globals, records) in archive.models().map(declared_in) {
            once_declared[0].insert(globals);
            once_declared[1].extend(records);
        }
        Self {
            sides: [0, 1].map(|kind| usage::compare([&today.usages[kind], &old.usages[kind]])),
            repeated: [0, 1].map(|kind| [&today, &old].iter().flat_map(|it| repeated(&it.declared[kind])).collect()),
            declared: today.declared,
            once_declared,
            access_paths: [today.access_paths, old.access_paths],
            matches: RefCell::default(),
        }
    }

    pub fn name_match(&self, name: u64, is_member: bool) -> NameMatch<u64> {
        *self
            .matches
            .borrow_mut()
            .entry((name, is_member))
            .or_insert_with(|| self.match_name(name, usize::from(is_member)))
    }

    /// Whether one of today's changed files defines a variable of that name.
    pub fn is_variable(&self, name: u64) -> bool {
        self.declared[0].iter().any(|list| list.contains(&name))
    }

    fn match_name(&self, name: u64, kind: usize) -> NameMatch<u64> {
        let [now, then] = &self.sides[kind];
        let Some(&entity) = now.named(name).first() else { return NameMatch::Same };
        let lists = Vec::from_iter(self.declared[kind].iter().filter(|list| list.contains(&name)));
        let (mut crossed, mut is_redeclared) = (FxHashSet::default(), false);
        for list in lists.iter().copied().filter(|list| !self.once_declared[kind].contains(*list)) {
            // Of the structs that had such a member, the one that has most in common with this one.
            let others = FxHashSet::from_iter(list);
            let old = self.once_declared[kind].iter().filter(|old| old.contains(&name));
            let likeness = |old: &&Vec<u64>| {
                (old.iter().filter(|it| others.contains(it)).count(), c::combine(old.iter().copied()))
            };
            let Some(old) = old.max_by_key(likeness) else { continue };
            crossed.extend(usage::crossed(name, [list, old]));
            // From `price, total` to `net, price`, no two names swap order, and yet `price` is another variable.
            let displaced = list.iter().zip(old).find(|(ours, theirs)| **ours == name && !others.contains(theirs));
            crossed.extend(displaced.map(|(_, theirs)| *theirs).filter(|_| list.len() == old.len()));
            is_redeclared |= kind == 1;
        }
        let namesake = then.named(name).first().copied();
        // Two names whose uses are all new may have traded places.
        let is_rewritten_too =
            |other: &u64| *other != name && now.named(*other).iter().any(|&it| now.is_rewritten(it, then));
        let is_contested = now.has_rival(entity, then, &crossed)
            || namesake.is_some_and(|namesake| then.has_rival(namesake, now, &crossed))
            || namesake.is_some_and(|it| now.has_absorbed(entity, then) || then.has_absorbed(it, now))
            || (now.is_rewritten(entity, then) && lists.iter().copied().flatten().any(is_rewritten_too))
            || (!crossed.is_empty() && !now.has_kept_uses(entity));
        // The uses of several things with one name are counted together, so those of one may outvote another's.
        let exchanges = |name: u64| match (now.named(name), then.named(name)) {
            ([entity, ..], [namesake, ..]) => now.exchanges(*entity, then, *namesake),
            _ => [false; 2],
        };
        let is_pooled = |name: &u64| self.repeated[kind].contains(name) && exchanges(*name).contains(&true);
        let has_other_paths = || self.access_paths[0].get(&(name, kind)) != self.access_paths[1].get(&(name, kind));
        let is_outvoted = exchanges(name).contains(&true)
            && lists.iter().copied().flatten().any(is_pooled)
            && (exchanges(name) == [true; 2] || is_redeclared || !crossed.is_empty() || has_other_paths());
        match now.sole_lookalike(entity, then).map(|lookalike| then.name(lookalike)) {
            _ if !is_contested && !is_outvoted => NameMatch::Same,
            Some(former) if former != name => NameMatch::Renamed(former),
            _ => NameMatch::Unsure,
        }
    }
}

struct FunctionBody {
    scopes: Scopes,
    /// Equal for functions that differ only in names, and in the order of their phrases.
    form: u64,
    key: u64,
}

impl FunctionBody {
    fn new(text: &[u8], code: &CFile, function: &Function, names: Names) -> Self {
        let scopes = Scopes::new(text, code, function, names);
        let forms = scopes.phrases.iter().map(|phrase| blanks(&code.tokens, phrase, &FxHashSet::default()).0);
        Self { form: forms.fold(0, u64::wrapping_add), key: function.key, scopes }
    }
}

struct VersionUses<'a> {
    stable_callees: &'a FxHashSet<u64>,
    usages: [Usage<u64>; 2],
    declared: [Vec<Vec<u64>>; 2],
    access_paths: AccessPaths,
}

impl VersionUses<'_> {
    /// `kind` says whether a token names a global or a member, if either.
    fn add(&mut self, code: &CFile, phrase: &Phrase, [owner, group]: [u64; 2], kind: impl Fn(usize) -> Option<usize>) {
        let (form, text, blanks) = blanks(&code.tokens, phrase, self.stable_callees);
        // The order of declarations is compared apart.
        let phrase =
            usage::PhraseHashes { form: c::combine([owner, form]), text, group: if group == 0 { text } else { group } };
        for (wanted, usage) in self.usages.iter_mut().enumerate() {
            let uses = blanks.iter().filter(|(_, index)| kind(*index) == Some(wanted));
            for &(_, index) in uses.clone() {
                let access_path = if wanted == 0 { group } else { holder(&code.tokens, index) };
                self.access_paths.entry((code.tokens[index].hash, wanted)).or_default().insert(access_path);
            }
            usage.add(
                phrase,
                uses.map(|&(position, index)| (position, code.tokens[index].hash, code.tokens[index].hash)),
            );
        }
    }

    fn file_scope(&mut self, text: &[u8], code: &CFile) {
        let mut globals = Vec::new();
        for declaration in file_scope::declarations(text, code) {
            self.record(text, code, &declaration, 0);
            for declarator in declaration.declarators.iter().filter(|it| !it.is_function) {
                let name = code.tokens[declarator.name].hash;
                if declaration.has(&code.tokens, &["extern", "typedef"]) {
                    self.usages[0].declare(name, name);
                    continue;
                }
                globals.push(name);
                let phrase = Phrase { specifiers: declaration.specifiers.clone(), tokens: declarator.tokens.clone() };
                self.add(code, &phrase, [0, 0], |index| Some(is_member(&code.tokens, index).into()));
            }
        }
        self.declared[0].push(globals);
    }

    fn record(&mut self, text: &[u8], code: &CFile, declaration: &Declaration, depth: usize) {
        let mut names = Vec::new();
        for member in declaration.members(text, &code.tokens).iter().filter(|_| depth < limits::MAX_TYPE_NESTING) {
            self.record(text, code, member, depth + 1);
            for declarator in &member.declarators {
                names.push(code.tokens[declarator.name].hash);
                let phrase = Phrase { specifiers: member.specifiers.clone(), tokens: declarator.tokens.clone() };
                self.add(code, &phrase, [1, 0], |index| (index == declarator.name).then_some(1));
            }
        }
        self.declared[1].extend((!names.is_empty()).then_some(names));
    }

    fn function(&mut self, text: &[u8], code: &CFile, FunctionBody { scopes, key, .. }: &FunctionBody, owner: u64) {
        scopes.declarations.iter().for_each(|declaration| self.record(text, code, declaration, 0));
        let kind = |index: usize| match is_member(&code.tokens, index) {
            true => Some(1),
            false => scopes.visible(code.tokens[index].hash, index).next().is_none().then_some(0),
        };
        scopes.phrases.iter().for_each(|phrase| self.add(code, phrase, [owner, *key], kind));
    }
}

/// The last name before the member at `index` that is no subscript: `rows` in `rows[i].size`.
fn holder(tokens: &[Token], index: usize) -> u64 {
    let mut depth = 0;
    let is_holder = |token: &&Token| {
        depth += i32::from(token.is(b']')) - i32::from(token.is(b'['));
        depth <= 0 && token.kind == Kind::Word
    };
    tokens[..index].iter().rev().find(is_holder).map_or(0, |token| token.hash)
}

/// A unit's global variables, and the members of each of its structs, in order.
fn declared_in(model: &SourceModel) -> (Vec<u64>, Vec<Vec<u64>>) {
    let globals = model.declarations.iter().filter(|declaration| match declaration.meaning {
        Meaning::Global { ty, .. } => !matches!(model.ty(ty), Type::Function { .. }),
        _ => false,
    });
    // The definition comes after any `extern` declaration.
    let mut seen = FxHashSet::default();
    let mut globals = Vec::from_iter(globals.rev().map(|it| c::hash(&it.name)).filter(|name| seen.insert(*name)));
    globals.reverse();
    let records = model.types.iter().filter_map(|ty| match ty {
        Type::Record(record) => {
            Some(record.fields.iter().filter(|it| !it.name.is_empty()).map(|it| c::hash(&it.name)).collect())
        }
        _ => None,
    });
    (globals, records.collect())
}

fn repeated(lists: &[Vec<u64>]) -> Vec<u64> {
    let mut seen = FxHashSet::default();
    lists.iter().flatten().copied().filter(|name| !seen.insert(*name)).collect()
}
