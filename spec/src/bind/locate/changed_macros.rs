//! The macros whose directives differ between a unit and today's files. The same `#if` need not choose the same branch.

use std::rc::Rc;

use retrocheck_program::UnitId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::targets::Locator;
use crate::bind::archive::OldFile;
use crate::c::{self, CFile, Definition, Directive, Kind, Tokens};
use crate::read::files::has_extension;

#[derive(Default)]
pub struct ChangedMacros {
    /// Those with other directives, or with one under an `#if` that tests an `affected` macro.
    pub redefined: FxHashSet<String>,
    /// Those, and the macros that are written in terms of them.
    affected: FxHashSet<String>,
}

/// A `#define` or `#undef`, with the branches of `#if` that it is in.
struct Guarded<'a> {
    definition: &'a Definition,
    /// Equal for the same directive in the same branches.
    fingerprint: u64,
    /// The words of those branches' tests.
    tested: Vec<String>,
}

impl Locator<'_> {
    pub fn changed_macros(&self, file: usize, unit: UnitId) -> Rc<ChangedMacros> {
        let find = || Rc::new(self.compare_directives(file, unit));
        self.versions.changed_macros.borrow_mut().entry((file, unit)).or_insert_with(find).clone()
    }

    /// Whether a macro of the unit may stand for something else in today's file.
    pub fn is_redefined(&self, file: usize, unit: UnitId, name: &str) -> bool {
        let today = &self.spec.today;
        // Otherwise it may have moved to a header that was not given.
        let is_still_defined = || {
            let mut sources = today.with_included(today.source(&self.spec.files[file].canonical)).into_iter();
            today.macro_names.contains(name)
                || sources.any(|it| !self.definitions_in(it.text.as_bytes(), it.code()).get(name).is_empty())
        };
        (self.changed_macros(file, unit).redefined.contains(name) && is_still_defined())
            || (self.is_of_unread_header(file, unit, name) && !self.rewritten_texts(file, unit, name).is_empty())
    }

    /// Whether an `#if` among these tokens of today's file may choose another branch than it did in the unit.
    pub fn tests_changed_macro(&self, file: usize, unit: UnitId, tokens: Tokens) -> bool {
        let (today, changed) = (&self.spec.files[file], self.changed_macros(file, unit));
        let is_test = |it: &&c::Token| matches!(it.kind, Kind::Directive(Directive::If | Directive::Else));
        let mut tests = today.code.tokens[tokens].iter().filter(is_test).map(|it| today.word(it));
        !changed.affected.is_empty() && tests.any(|test| c::words(&test).any(|word| changed.affected.contains(word)))
    }

    fn compare_directives(&self, file: usize, unit: UnitId) -> ChangedMacros {
        let (today, own) = (&self.spec.today, &self.spec.files[file].canonical);
        let sources = today.with_included(today.source(own));
        let is_own_unit = has_extension(own, &["c"]) && self.owning_units(file).iter().any(|it| it.0 == unit);
        let is_given = |old: &&OldFile| {
            let is_named = sources.iter().any(|it| it.canonical.file_name() == old.path.file_name());
            old.inclusions.iter().any(|it| it.unit == unit && (is_named || (is_own_unit && it.id.0 == 0)))
        };
        let given = Vec::from_iter(self.archive.own_files().filter(is_given));
        if given.iter().all(|old| sources.iter().any(|it| it.fingerprint == old.code.fingerprint)) {
            return ChangedMacros::default();
        }
        let then = Vec::from_iter(given.iter().flat_map(|old| directives(old.text, &old.code)));
        let old_names = FxHashSet::from_iter(then.iter().map(|it| &it.definition.name));
        let old_directives = FxHashSet::from_iter(then.iter().map(|it| it.fingerprint));
        let mut now = Vec::new();
        for source in &sources {
            let is_archived = source.canonical == *own
                || given.iter().any(|old| old.path.file_name() == source.canonical.file_name());
            // Any other header is new, or `#if` leaves it out. It counts for what has moved there, and for new names.
            let counts = |it: &Guarded| {
                is_archived || old_directives.contains(&it.fingerprint) || !old_names.contains(&it.definition.name)
            };
            now.extend(directives(source.text.as_bytes(), source.code()).into_iter().filter(counts));
        }
        let mut differences = FxHashMap::<&str, u64>::default();
        for (directives, sign) in [(&now, 1), (&then, u64::MAX)] {
            for it in directives {
                let difference = differences.entry(&it.definition.name).or_default();
                *difference = difference.wrapping_add(it.fingerprint.wrapping_mul(sign));
            }
        }
        // The unit may have had a macro from a file that it did not archive.
        for Guarded { definition, .. } in now.iter().filter(|it| !old_names.contains(&it.definition.name)) {
            let is_same = |old: &str| c::is_same_code(old.as_bytes(), definition.text.as_bytes());
            if self.old_macro(unit, &definition.name).is_some_and(is_same) {
                differences.remove(definition.name.as_str());
            }
        }
        spread(differences.into_iter().filter(|it| it.1 != 0).map(|it| it.0.to_owned()).collect(), &now)
    }
}

/// Adds the macros that depend on these.
fn spread(redefined: FxHashSet<String>, directives: &[Guarded]) -> ChangedMacros {
    let mut changed = ChangedMacros { affected: redefined.clone(), redefined };
    loop {
        let known = changed.affected.len();
        for Guarded { definition, tested, .. } in directives {
            let [is_tested, is_used] =
                [tested, &definition.words].map(|words| words.iter().any(|it| changed.affected.contains(it)));
            changed.redefined.extend(is_tested.then(|| definition.name.clone()));
            changed.affected.extend((is_tested || is_used).then(|| definition.name.clone()));
        }
        if changed.affected.len() == known {
            return changed;
        }
    }
}

fn directives<'a>(text: &[u8], code: &'a CFile) -> Vec<Guarded<'a>> {
    // For each `#if` that is open, its directives so far.
    let mut open = Vec::<Vec<&c::Token>>::new();
    let (mut definitions, mut found) = (code.definitions.iter().peekable(), Vec::new());
    for (index, token) in code.tokens.iter().enumerate() {
        match token.kind {
            Kind::Directive(Directive::If | Directive::IfZero) => {
                // A header's guard is no condition.
                let is_guard = definitions.peek().is_some_and(|next| {
                    next.token == index + 1 && c::words(&token.word(text)).any(|word| word == next.name)
                });
                open.push(if is_guard { Vec::new() } else { vec![token] });
            }
            Kind::Directive(Directive::Else) => open.last_mut().into_iter().for_each(|tests| tests.push(token)),
            Kind::Directive(Directive::EndIf) => _ = open.pop(),
            _ => {}
        }
        while let Some(definition) = definitions.next_if(|it| it.token <= index) {
            let own = [c::hash(&definition.name), definition.fingerprint.unwrap_or(0)];
            let fingerprint = c::combine(open.iter().flatten().map(|it| it.hash).chain(own));
            let tests = Vec::from_iter(open.iter().flatten().map(|it| it.word(text)));
            let tested = tests.iter().flat_map(|test| c::words(test)).map(str::to_owned).collect();
            found.push(Guarded { definition, fingerprint, tested });
        }
    }
    found
}
