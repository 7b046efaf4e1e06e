//! Variables that kept their name and their declaration, and yet no longer hold what they held.

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_member;
use crate::bind::diff::rearrangements::is_written;
use crate::c::scopes::{Scopes, Variable};
use crate::c::{Kind, Token, combine};

/// How one version of a function uses a variable.
#[derive(Default)]
pub struct UseProfile {
    /// How many `*` and `[` its declarator has, if that is in scope.
    indirection: Option<usize>,
    /// The phrases that assign to it with `=`.
    settings: Vec<Occurrence>,
    others: Vec<Occurrence>,
    /// The names on the right of those assignments.
    sources: FxHashSet<u64>,
    /// How often it is a term of a sum, as in `a[i - 1]`, and how often it is not.
    in_sums: usize,
    alone: usize,
    is_stepped: bool,
}

struct Occurrence {
    /// The hash of the phrase with this variable's name blanked out.
    text: u64,
    /// The hash with all words blanked out.
    form: u64,
    is_write: bool,
}

/// The phrases in which one version writes a variable, and reads it, and the other version does not.
pub struct Surplus {
    writes: FxHashSet<u64>,
    reads: FxHashSet<u64>,
}

impl Surplus {
    /// Whether both share a write and a read, so that one variable's role has passed to the other. One alone is a fix.
    pub fn meets(&self, other: &Self) -> bool {
        !self.writes.is_disjoint(&other.writes) && !self.reads.is_disjoint(&other.reads)
    }
}

/// The profile of each of the function's variables, in order.
pub fn profiles(tokens: &[Token], scopes: &Scopes) -> Vec<UseProfile> {
    let declared = |variable| UseProfile { indirection: indirection(tokens, variable), ..UseProfile::default() };
    let mut profiles = Vec::from_iter(scopes.variables.iter().map(declared));
    for phrase in &scopes.phrases {
        let (all, mut seen) = (&tokens[phrase.tokens.clone()], FxHashSet::default());
        for (at, index) in phrase.tokens.clone().enumerate().filter(|&(_, index)| !is_member(tokens, index)) {
            let name = tokens[index].hash;
            let Some(variable) = scopes.visible(name, index).next() else { continue };
            let (profile, before, after) = (&mut profiles[variable], &all[..at], &all[at + 1..]);
            let is_set = at == 0 && matches!(after, [one, other, ..] if one.is(b'=') && !other.is(b'='));
            // A declaration with no value says nothing of what it holds.
            if !is_set && scopes.variables[variable].token == index {
                continue;
            }
            if seen.insert(variable) {
                let is_element = after.first().is_some_and(|it| it.is(b'['));
                let mention = Occurrence {
                    text: combine(all.iter().map(|it| if it.hash == name { 0 } else { it.hash })),
                    form: combine(all.iter().map(|it| if it.kind == Kind::Word { 0 } else { it.hash })),
                    is_write: is_set || (!is_element && is_written(all, at)),
                };
                if is_set { profile.settings.push(mention) } else { profile.others.push(mention) }
            }
            if is_set {
                profile.sources.extend(after.iter().map(|it| it.hash));
            } else {
                profile.note_neighbours(before, after);
            }
        }
    }
    profiles
}

fn indirection(tokens: &[Token], variable: &Variable) -> Option<usize> {
    let (before, [name, after @ ..]) = tokens.split_at_checked(variable.token)? else { return None };
    // A macro, or a head in the style of K&R, gives the type elsewhere.
    let is_bare = variable.parameter.is_some() && before.last().is_some_and(|it| it.is(b'(') || it.is(b','));
    let is_of_pointer = |it: &&Token| it.is(b'*') || it.is_word(&["const", "volatile", "restrict", "__restrict"]);
    let stars = before.iter().rev().take_while(is_of_pointer).filter(|it| it.is(b'*')).count();
    let is_array = after.first().is_some_and(|it| it.is(b'['));
    (name.hash == variable.hash && !is_bare).then_some(stars + usize::from(is_array))
}

impl UseProfile {
    fn note_neighbours(&mut self, before: &[Token], after: &[Token]) {
        let is_sign = |token: &Token| token.is(b'+') || token.is(b'-');
        let pairs = [[before.last(), before.iter().nth_back(1)], [after.first(), after.get(1)]];
        let mut signed = pairs.into_iter().filter_map(|[near, far]| near.filter(|it| is_sign(it)).zip(far));
        match signed.next() {
            Some((near, far)) if near.hash == far.hash => self.is_stepped = true,
            Some((_, far)) if !far.is(b'=') && !far.is(b'>') => self.in_sums += 1,
            _ => self.alone += 1,
        }
    }

    /// Whether a number has become a pointer or the like, or an index counts from another start.
    pub fn differs_from(&self, old: &Self) -> bool {
        self.indirection.zip(old.indirection).is_some_and(|(ours, theirs)| ours != theirs) || self.is_rebased(old)
    }

    /// Whether a counter has a new start that its uses make up for, as from 0-based to 1-based. A new start alone is a
    /// fix.
    fn is_rebased(&self, old: &Self) -> bool {
        let forms = |mentions: &[Occurrence]| mentions.iter().map(|it| it.form).fold(0, u64::wrapping_add);
        let sums = self.in_sums.cmp(&old.in_sums);
        let is_offset = sums.is_ne() && sums == old.alone.cmp(&self.alone);
        // A loop counter that is used only in its test and its increment.
        let only_counts = [self, old].iter().all(|it| it.is_stepped && it.others.len() <= 2);
        self.settings.len() == old.settings.len()
            && forms(&self.settings) != forms(&old.settings)
            && (is_offset || (only_counts && forms(&self.others) != forms(&old.others)))
    }

    /// Whether it is written less often than `other`, and gained no reads.
    pub fn does_less_than(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| {
            let writes = it.settings.len() + it.others.iter().filter(|each| each.is_write).count();
            (writes, it.others.iter().filter(|each| !each.is_write).count())
        });
        ours.0 < theirs.0 && ours.1 <= theirs.1
    }

    pub fn is_read(&self) -> bool {
        self.others.iter().any(|it| !it.is_write)
    }

    /// The uses in this profile that all of `others` together lack.
    pub fn beyond<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Surplus {
        let mut counts = FxHashMap::<_, i32>::default();
        for (profile, sign) in others.into_iter().map(|it| (it, -1)).chain([(self, 1)]) {
            let mentions = profile.settings.iter().chain(&profile.others);
            mentions.for_each(|it| *counts.entry((it.is_write, it.text)).or_default() += sign);
        }
        let part = |wanted: bool| {
            let own = counts.iter().filter(|((is_write, _), count)| *is_write == wanted && **count > 0);
            own.map(|((_, text), _)| *text).collect()
        };
        Surplus { writes: part(true), reads: part(false) }
    }

    /// Whether it is given a value that is made from that name.
    pub fn is_set_from(&self, name: u64) -> bool {
        self.sources.contains(&name)
    }
}
