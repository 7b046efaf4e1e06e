//! The *owning units* of a file: those that compiled it, and so get its clauses that are outside functions.
//!
//! A header with no function, or a file of contracts, has none, and is tried in every unit.

use std::rc::Rc;

use retrocheck_program::UnitId;

use super::places;
use super::targets::{Locator, Target};
use crate::bind::archive::OldFile;
use crate::bind::identity::counterparts::closeness;
use crate::bind::identity::programs::{Programs, is_entry};
use crate::c::{self, Kind, file_scope, signature};
use crate::check::Holder;
use crate::read::Source;
use crate::read::files::has_extension;
use crate::read::written::Clause;

/// The units that compiled one of today's files, each with whether its text was today's.
pub type OwningUnits = Vec<(UnitId, bool)>;

/// The units in which a clause outside functions applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Owners,
    /// Any unit in which it type-checks.
    Anywhere,
    /// None: its file is part of a program, but not of the build. If it type-checks there anyway, it is unresolved.
    NotBuilt,
}

impl<'a> Locator<'a> {
    pub fn owning_units(&self, file: usize) -> Rc<OwningUnits> {
        if let Some(known) = self.owning_units.borrow().get(&file) {
            return known.clone();
        }
        let today = &self.spec.files[file];
        let closeness =
            |old: &OldFile| (closeness(old.path, &today.canonical), old.code.fingerprint == today.code.fingerprint);
        let mut candidates: Vec<&OldFile> = match today.code.functions.len() {
            0 if self.may_be_of_other_program(file) => Vec::new(),
            0 => self.archive.files.iter().filter(|old| closeness(old).0 > 0).collect(),
            count => (0..count)
                .flat_map(|function| self.subject((file, function)).namesakes(self.archive).found)
                .map(|(old, _)| old)
                .collect(),
        };
        let best = candidates.iter().map(|old| closeness(old)).max();
        candidates.retain(|old| Some(closeness(old)) == best);
        let mut owning_units: OwningUnits =
            candidates.iter().flat_map(|old| old.inclusions.iter().map(|each| (each.unit, closeness(old).1))).collect();
        owning_units.sort_unstable();
        owning_units.dedup();
        self.owning_units.borrow_mut().entry(file).or_insert(Rc::new(owning_units)).clone()
    }

    /// Whether the file is a `.c` file, or today's `.c` files include it, and none of those is known to be in the
    /// build. Its names may then mean nothing there.
    pub fn may_be_of_other_program(&self, file: usize) -> bool {
        let (today, own) = (&self.spec.today, &self.spec.files[file].canonical);
        let find = || {
            let is_user = |source: &&Source| {
                has_extension(&source.canonical, &["c"])
                    && today.is_included(own, [*source])
                    && defines_anything(source)
            };
            let mut users = today.sources().filter(is_user).peekable();
            self.archive.own_files().all(|old| old.path != own)
                && users.peek().is_some()
                && !users.any(|source| self.is_in_build(source))
        };
        *self.other_programs.borrow_mut().entry(file).or_insert_with(find)
    }

    fn is_in_build(&self, source: &Source) -> bool {
        let (ours, programs) =
            (&source.canonical, Programs { today: &self.spec.today, evidence: self.evidence, archive: self.archive });
        let is_earlier_version = |old: &OldFile| {
            self.evidence.is_copy_to_git(old, ours)
                || (self.evidence.is_same_to_git(self.archive.build, old.path, ours))
                    .unwrap_or_else(|| !old.path.exists() && programs.is_same(old, ours))
        };
        self.archive.files.iter().any(|old| {
            old.path == ours
                || old.code.fingerprint == source.fingerprint
                || (old.path.parent() == ours.parent() && !(is_entry(source.code()) && old.path.exists()))
                || (old.path.file_name() == ours.file_name() && is_earlier_version(old))
        })
    }

    /// Whether the unit's main file is among today's, token for token.
    pub fn is_todays(&self, unit: UnitId) -> bool {
        self.files_of(unit).any(|(old, id)| id == 0 && self.spec.today.fingerprints.contains(&old.code.fingerprint))
    }

    /// The files that a unit compiled, each with its file id there.
    fn files_of(&self, unit: UnitId) -> impl Iterator<Item = (&'a OldFile<'a>, u32)> + use<'a> {
        let number =
            move |old: &'a OldFile<'a>| Some((old, old.inclusions.iter().find(|each| each.unit == unit)?.id.0));
        self.archive.files.iter().filter_map(number)
    }

    /// Whether `#if` is known to leave a clause outside functions out of the unit.
    pub fn is_left_out(&self, clause: usize, unit: UnitId) -> bool {
        let written = &self.spec.written[clause];
        let code = &self.spec.files[written.file].code;
        let copies = self.archive.files.iter().filter(|old| old.code.fingerprint == code.fingerprint);
        let mut inclusions = copies.flat_map(|old| old.inclusions.iter().map(move |each| (old, *each)));
        code.is_dead(written.gap)
            || (written.gap < code.tokens.len()
                && inclusions.any(|(old, each)| each.unit == unit && places::is_skipped(&old.code, written.gap, each)))
    }

    pub fn placement(&self, clause: usize) -> Placement {
        let written = &self.spec.written[clause];
        let (code, has_owners) = (&self.spec.files[written.file].code, !self.owning_units(written.file).is_empty());
        // A type that the file does not define itself may be used by other units too.
        let head = self.spec.fragments[written.texts[0]].tokens.iter().take_while(|token| !token.is(")"));
        let words: Vec<u64> = head.map(|token| c::hash(&token.text)).collect();
        let is_defined = |three: &[c::Token]| {
            words.contains(&three[1].hash) && three[1].kind == Kind::Word && (three[0].is(b'}') || three[2].is(b'{'))
        };
        let is_own_type = || {
            self.spec.files[written.file].canonical.extension().is_some_and(|it| it == "c")
                && code.tokens.windows(3).any(is_defined)
        };
        match has_owners {
            true if written.clause == Clause::TypeInvariant && !is_own_type() => Placement::Anywhere,
            true => Placement::Owners,
            false if code.functions.is_empty() && !self.may_be_of_other_program(written.file) => Placement::Anywhere,
            false => Placement::NotBuilt,
        }
    }

    pub fn at_file_level(&self, clause: usize) -> Vec<Target<'a>> {
        let written = &self.spec.written[clause];
        let owning_units = self.owning_units(written.file);
        let units: OwningUnits = match (written.clause, self.placement(clause)) {
            // Definitions and ghost declarations are also checked in each unit that has other targets.
            (Clause::Definition | Clause::Ghost, _) | (_, Placement::Owners) => owning_units.to_vec(),
            _ => self.units().map(|(unit, _)| (unit, owning_units.contains(&(unit, true)))).collect(),
        };
        let compiled = units.into_iter().filter(|(unit, _)| !self.is_left_out(clause, *unit));
        compiled.map(|(unit, is_same_file)| Target::in_unit(clause, unit, is_same_file)).collect()
    }

    /// Whether the unit's text declares a holder with that word in its type.
    pub fn is_spelt(&self, unit: UnitId, holder: Holder, word: &str) -> bool {
        let has = |tokens: &[c::Token]| tokens.iter().any(|token| token.is_word(&[word]));
        let (Holder::Parameter(id, _) | Holder::Result(id)) = holder else {
            return matches!(holder, Holder::Global(name) if self.declares(unit, name, word));
        };
        let function = &self.model(unit).functions[id.0 as usize];
        self.files_of(unit).filter(|(_, id)| *id == function.file.0).any(|(old, _)| {
            let code = &old.code;
            let text = code.functions.iter().find(|text| code.tokens[text.body.start].start == function.body.start);
            text.is_some_and(|text| match holder {
                Holder::Parameter(_, index) => {
                    signature::parameters(&code.tokens, text.head.start).get(index).is_some_and(|it| has(it))
                }
                _ => has(code.specifiers(text.head.start)),
            })
        })
    }

    /// Whether the unit's text declares `name` outside functions, with `specifier` before it.
    pub fn declares(&self, unit: UnitId, name: &str, specifier: &str) -> bool {
        self.files_of(unit).any(|(old, _)| old.code.declares(name, specifier))
    }
}

/// A `.c` file that only declares things is a file of contracts.
fn defines_anything(source: &Source) -> bool {
    !source.functions.is_empty()
        || file_scope::declarations(source.text.as_bytes(), source.code()).iter().any(|it| {
            !it.has(&source.code().tokens, &["extern", "typedef"])
                && it.declarators.iter().any(|each| !each.is_function)
        })
}
