//! Variables that kept their name and their declaration, and yet no longer hold what they held.

use rustc_hash::FxHashSet;

use super::is_member;
use crate::c::scopes::{Scopes, Variable};
use crate::c::{Kind, Token, combine};

/// How one version of a function uses a variable.
#[derive(Default)]
pub struct Profile {
    /// How many `*` and `[` its declarator has, if that is in sight.
    indirection: Option<usize>,
    /// The phrases that give it a new value with `=`.
    settings: Vec<Mention>,
    others: Vec<Mention>,
    /// The names in its settings.
    sources: FxHashSet<u64>,
    /// How often it is a term of a sum, as in `a[i - 1]`, and how often it is not.
    in_sums: usize,
    alone: usize,
    is_stepped: bool,
}

struct Mention {
    /// Of the phrase with this variable's name left blank.
    text: u64,
    /// The same with all words left blank.
    form: u64,
}

/// In the order of the variables.
pub fn profiles(tokens: &[Token], scopes: &Scopes) -> Vec<Profile> {
    let declared = |variable| Profile { indirection: indirection(tokens, variable), ..Profile::default() };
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
                let mention = Mention {
                    text: combine(all.iter().map(|it| if it.hash == name { 0 } else { it.hash })),
                    form: combine(all.iter().map(|it| if it.kind == Kind::Word { 0 } else { it.hash })),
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

impl Profile {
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

    /// A new start alone is a mend. It is a new way to count if the uses make up for it.
    fn is_rebased(&self, old: &Self) -> bool {
        let forms = |mentions: &[Mention]| mentions.iter().map(|it| it.form).fold(0, u64::wrapping_add);
        let sums = self.in_sums.cmp(&old.in_sums);
        let is_offset = sums.is_ne() && sums == old.alone.cmp(&self.alone);
        // Its test and its step are all its uses.
        let only_counts = [self, old].iter().all(|it| it.is_stepped && it.others.len() <= 2);
        self.settings.len() == old.settings.len()
            && forms(&self.settings) != forms(&old.settings)
            && (is_offset || (only_counts && forms(&self.others) != forms(&old.others)))
    }

    /// Whether a new variable is set and read as this one no longer is, and does not hand its value on to this one.
    pub fn has_yielded(&self, old: &Self, (name, heir): (u64, &Self)) -> bool {
        let has_passed = |part: fn(&Self) -> &[Mention]| {
            let count = |profile: &Self, text: u64| part(profile).iter().filter(|it| it.text == text).count();
            part(heir).iter().any(|it| count(old, it.text) > count(self, it.text))
        };
        !self.sources.contains(&name) && has_passed(|it| &it.settings) && has_passed(|it| &it.others)
    }
}
