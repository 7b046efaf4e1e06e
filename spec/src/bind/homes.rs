//! Which units the clauses outside functions belong to.
//!
//! A header with no function, or a file of contracts, is tried in every unit.

use std::rc::Rc;

use retrocheck_program::UnitId;

use super::archive::OldFile;
use super::counterparts::closeness;
use super::targets::{Locator, Target};
use super::{Binder, places};
use crate::c::{self, Kind, signature};
use crate::check::Holder;
use crate::read::written::{Anchor, Clause};

/// The units that compiled one of today's files, each with whether its text was today's.
pub type Homes = Vec<(UnitId, bool)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Home,
    /// Wherever it makes sense.
    Anywhere,
    /// Its file has code, and is not in the build. If it makes sense there all the same, that is a doubt.
    Elsewhere,
}

impl<'a> Locator<'a> {
    pub fn homes(&self, file: usize) -> Rc<Homes> {
        if let Some(known) = self.homes.borrow().get(&file) {
            return known.clone();
        }
        let today = &self.spec.files[file];
        let closeness =
            |old: &OldFile| (closeness(old.path, &today.canonical), old.code.fingerprint == today.code.fingerprint);
        let mut kin: Vec<&OldFile> = match today.code.functions.len() {
            0 => self.archive.files.iter().filter(|old| closeness(old).0 > 0).collect(),
            count => (0..count)
                .flat_map(|function| self.subject((file, function)).namesakes(self.archive).found)
                .map(|(old, _)| old)
                .collect(),
        };
        let best = kin.iter().map(|old| closeness(old)).max();
        kin.retain(|old| Some(closeness(old)) == best);
        let mut homes: Homes =
            kin.iter().flat_map(|old| old.inclusions.iter().map(|each| (each.unit, closeness(old).1))).collect();
        homes.sort_unstable();
        homes.dedup();
        self.homes.borrow_mut().entry(file).or_insert(Rc::new(homes)).clone()
    }

    /// Whether the unit's main file is among today's, token for token.
    pub fn is_todays(&self, unit: UnitId) -> bool {
        self.files_of(unit).any(|(old, id)| id == 0 && self.spec.today.fingerprints.contains(&old.code.fingerprint))
    }

    /// Each with its number in the unit.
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

    fn reach(&self, clause: usize) -> Reach {
        let written = &self.spec.written[clause];
        let (code, has_homes) = (&self.spec.files[written.file].code, !self.homes(written.file).is_empty());
        // A type that the file does not define itself is other units' too.
        let head = self.spec.fragments[written.texts[0]].tokens.iter().take_while(|token| !token.is(")"));
        let words: Vec<u64> = head.map(|token| c::hash(&token.text)).collect();
        let is_defined = |three: &[c::Token]| {
            words.contains(&three[1].hash) && three[1].kind == Kind::Word && (three[0].is(b'}') || three[2].is(b'{'))
        };
        let is_own_type = || {
            self.spec.files[written.file].canonical.extension().is_some_and(|it| it == "c")
                && code.tokens.windows(3).any(is_defined)
        };
        match has_homes {
            true if written.clause == Clause::TypeInvariant && !is_own_type() => Reach::Anywhere,
            true => Reach::Home,
            false if code.functions.is_empty() => Reach::Anywhere,
            false => Reach::Elsewhere,
        }
    }

    pub fn at_file_level(&self, clause: usize) -> Vec<Target<'a>> {
        let written = &self.spec.written[clause];
        let homes = self.homes(written.file);
        let units: Homes = match (written.clause, self.reach(clause)) {
            // Each unit that has other targets takes these in.
            (Clause::Definition | Clause::Ghost, _) | (_, Reach::Home) => homes.to_vec(),
            _ => self.units().map(|(unit, _)| (unit, homes.contains(&(unit, true)))).collect(),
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
    fn declares(&self, unit: UnitId, name: &str, specifier: &str) -> bool {
        self.files_of(unit).any(|(old, _)| old.code.declares(name, specifier))
    }
}

impl Binder<'_, '_> {
    /// Decides what the invariants that were tried in every unit come to.
    pub(super) fn settle_trials(&mut self) {
        for (clause, written) in self.spec.written.iter().enumerate() {
            let attempt = &mut self.attempts[clause];
            let is_invariant = matches!(written.clause, Clause::GlobalInvariant | Clause::TypeInvariant);
            if written.anchor != Anchor::File || !is_invariant || written.unsupported.is_some() {
                continue;
            }
            let file = &self.spec.files[written.file];
            match self.locator.reach(clause) {
                Reach::Home => {}
                Reach::Elsewhere => {
                    let is_program = file.code.functions.iter().any(|function| function.name == "main");
                    let is_unsure = (0..file.code.functions.len())
                        .any(|each| self.locator.counterparts((written.file, each)).doubt.is_some());
                    attempt.failures.clear();
                    attempt.sites.clear();
                    let text = || format!("it is not certain that this build has {}", file.text.path.display());
                    attempt.doubt = (is_unsure || (attempt.is_checked && !is_program)).then(text);
                }
                Reach::Anywhere if attempt.is_checked => {
                    attempt.failures.clear();
                    if written.clause == Clause::TypeInvariant || attempt.sites.len() < 2 {
                        continue;
                    }
                    let words = super::ghosts::reachable_words(self.spec, written);
                    let is_static = |word: &&&str| {
                        attempt.sites.iter().any(|site| self.locator.declares(site.unit, word, "static"))
                    };
                    if let Some(name) = words.iter().filter(is_static).min() {
                        attempt.doubt = Some(format!("several units of this build have a `{name}` of their own"));
                        attempt.sites.clear();
                    } else if !words.iter().any(|word| file.code.declares(word, "static")) {
                        attempt.sites.truncate(1);
                    }
                }
                Reach::Anywhere => {}
            }
        }
    }
}
