//! The parameters and local variables of one function, today and in a build.

use retrocheck_program::source::{Meaning, SourceModel, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::repurposing::profiles;
use super::usage::{self, ComparedUsage, Usage};
use super::{NameMatch, blanks, is_member};
use crate::c::scopes::{Scopes, Variable};
use crate::c::{self, Kind, Token};

pub struct Locals {
    /// Today's, then the build's.
    scopes: [Scopes; 2],
    /// What each of today's variables was in the build.
    matches: Vec<NameMatch<usize>>,
    /// Today's function with the build's names for its variables. An unresolved name gets a hash that matches nothing.
    pub translated: Vec<Token>,
}

/// The names that do not mean their namesakes at one place, each with the build's name for it if that is certain.
pub type Aliases = FxHashMap<u64, Option<String>>;

impl Locals {
    /// Takes each variable for its namesake, until [`Self::compare`] says otherwise. `tokens` are today's function.
    pub fn new(scopes: [Scopes; 2], tokens: &[Token]) -> Self {
        Self { matches: vec![NameMatch::Same; scopes[0].variables.len()], scopes, translated: tokens.to_vec() }
    }

    pub fn has_same_names(&self) -> bool {
        self.names(0) == self.names(1)
    }

    /// Matches the variables by their uses. Each pair is today's, then the build's, and `tokens` are whole files.
    pub fn compare(
        &mut self,
        tokens: [&[Token]; 2],
        [function, old]: [&c::Function; 2],
        stable_callees: &FxHashSet<u64>,
        has_same_callers: impl FnOnce() -> bool,
        name_match: impl Fn(u64, bool) -> NameMatch<u64>,
    ) {
        let is_same_text = function.fingerprint == old.fingerprint;
        let usages = [0, 1].map(|side| usage(tokens[side], &self.scopes[side], stable_callees));
        let sides = usage::compare([&usages[0], &usages[1]]);
        let has_same_callers = std::cell::LazyCell::new(has_same_callers);
        self.matches =
            (0..self.matches.len()).map(|index| self.name_match(index, &sides, || *has_same_callers)).collect();
        if !is_same_text {
            self.mark_repurposed(tokens, &sides);
            self.translate(&name_match, tokens[0], function.head.start);
        }
        if self.withdraw_renamings(&usages, tokens[1], function.head.start) && !is_same_text {
            self.translate(&name_match, tokens[0], function.head.start);
        }
    }

    fn names(&self, side: usize) -> Vec<u64> {
        self.scopes[side].variables.iter().map(|variable| variable.hash).collect()
    }

    fn name_match(
        &self,
        index: usize,
        [now, then]: &[ComparedUsage; 2],
        has_same_callers: impl Fn() -> bool,
    ) -> NameMatch<usize> {
        let [ours, theirs] = [0, 1].map(|side| &self.scopes[side].variables);
        let (variable, namesakes) = (&ours[index], then.named(ours[index].hash));
        let crossed = usage::crossed(variable.hash, [&self.names(0), &self.names(1)]);
        // With several of one name, some may have been renamed and this one not.
        let is_contested = now.has_rival(index, then, &crossed)
            || (variable.parameter.is_none() && now.shares_no_use(index, then))
            || (!namesakes.is_empty() && namesakes.iter().all(|&namesake| then.has_rival(namesake, now, &crossed)));
        let parameters = |side: usize| self.scopes[side].variables.iter().filter(|it| it.parameter.is_some()).count();
        let old_position = namesakes.first().and_then(|&namesake| theirs[namesake].parameter);
        // What callers pass first is the first parameter, whatever the body does with it.
        if let Some((position, old_position)) = variable.parameter.zip(old_position)
            && parameters(0) == parameters(1)
        {
            match (position == old_position, is_contested) {
                (true, true) => return if has_same_callers() { NameMatch::Same } else { NameMatch::Unsure },
                (false, false) if has_same_callers() => return NameMatch::Unsure,
                _ => {}
            }
        }
        // From `copy(n, len)` to `copy(cap, n, flags)`, `n` may have become another parameter.
        let is_dropped = |variables: &[Variable], position, other: &ComparedUsage| {
            variables.iter().any(|it| it.parameter == position && other.named(it.hash).is_empty())
        };
        let is_contested = is_contested
            || (variable.parameter.zip(old_position).is_some()
                && is_dropped(theirs, variable.parameter, now)
                && is_dropped(ours, old_position, then));
        let lookalike = now.sole_lookalike(index, then).filter(|&lookalike| {
            let may_be_reordered = variable.parameter.is_some() && !crossed.is_empty() && !has_same_callers();
            theirs[lookalike].hash != variable.hash
                && theirs[lookalike].parameter == variable.parameter
                && !may_be_reordered
        });
        match lookalike {
            _ if !is_contested => NameMatch::Same,
            Some(lookalike) => NameMatch::Renamed(lookalike),
            None => NameMatch::Unsure,
        }
    }

    fn mark_repurposed(&mut self, tokens: [&[Token]; 2], [now, then]: &[ComparedUsage; 2]) {
        let all = [0, 1].map(|side| profiles(tokens[side], &self.scopes[side]));
        let [ours, theirs] = &all;
        let is_renamed = |side: usize, index: usize| match side {
            0 => matches!(self.matches[index], NameMatch::Renamed(_)),
            _ => self.is_taken(Some(index)),
        };
        // For each variable of each version, the uses that its namesake in the other version lacks.
        let surpluses = [(0, now, then), (1, then, now)].map(|(side, own, other)| {
            let surplus = |index: usize| {
                let namesakes = other.named(own.name(index)).iter().map(|&it| &all[1 - side][it]);
                (own.name(index), all[side][index].beyond(namesakes))
            };
            Vec::from_iter((0..all[side].len()).filter(|&index| !is_renamed(side, index)).map(surplus))
        });
        // Whether each version reads a variable that the other lacks.
        let has_extra = [(0, now, then), (1, then, now)].map(|(side, own, other)| {
            let is_extra = |index: usize| other.named(own.name(index)).is_empty() && !is_renamed(side, index);
            (0..all[side].len()).any(|index| is_extra(index) && all[side][index].is_read())
        });
        for (index, name_match) in
            self.matches.iter_mut().enumerate().filter(|(_, name_match)| **name_match == NameMatch::Same)
        {
            let [peers, namesakes] = [now, then].map(|side| side.named(now.name(index)));
            // Each loop may have its own `i`.
            let rank = peers.iter().position(|&peer| peer == index).filter(|_| peers.len() == namesakes.len());
            let namesakes = rank.map_or(namesakes, |rank| &namesakes[rank..=rank]);
            let is_other = |&old: &usize| {
                let versions = [&ours[index], &theirs[old]];
                // A variable that is copied into this one has not taken over its role.
                let has_yielded = |side: usize| {
                    let lost = versions[1 - side].beyond([versions[side]]);
                    let mut candidates = surpluses[side].iter().filter(|(name, _)| *name != now.name(index));
                    candidates.any(|(name, gained)| lost.meets(gained) && !versions[side].is_set_from(*name))
                };
                // From `n *= 2; use(n);` to `m = n * 2; use(m);`, however the rest is rewritten.
                let is_split = |side: usize| has_extra[side] && versions[side].does_less_than(versions[1 - side]);
                versions[0].differs_from(versions[1]) || (0..2).any(|side| has_yielded(side) || is_split(side))
            };
            if !namesakes.is_empty() && namesakes.iter().all(is_other) {
                *name_match = NameMatch::Unsure;
            }
        }
    }

    /// Fills in `translated`. `start` is the index of the function's first token.
    fn translate(&mut self, global_match: &dyn Fn(u64, bool) -> NameMatch<u64>, tokens: &[Token], start: usize) {
        for (index, token) in (start..).zip(&mut self.translated).filter(|(_, token)| token.kind == Kind::Word) {
            let (name, is_member) = (tokens[index].hash, is_member(tokens, index));
            let name_match = match self.scopes[0].visible(name, index).next().filter(|_| !is_member) {
                Some(variable) => match self.matches[variable] {
                    NameMatch::Same => NameMatch::Same,
                    NameMatch::Renamed(old) => NameMatch::Renamed(self.scopes[1].variables[old].hash),
                    NameMatch::Unsure => NameMatch::Unsure,
                },
                None => global_match(name, is_member),
            };
            token.hash = match name_match {
                NameMatch::Same => name,
                NameMatch::Renamed(former) => former,
                NameMatch::Unsure => !name,
            };
        }
    }

    /// Withdraws each renaming unless the variable's uses, and the phrases before them, read the same in both versions:
    /// a new variable may be used much as a removed one was. Returns whether any was withdrawn.
    fn withdraw_renamings(&mut self, usages: &[Usage<usize>; 2], old_tokens: &[Token], start: usize) -> bool {
        let text = |side: usize, phrase: usize| {
            let range = self.scopes[side].phrases[phrase].tokens.clone();
            c::fingerprint(if side == 0 {
                &self.translated[range.start - start..range.end - start]
            } else {
                &old_tokens[range]
            })
        };
        let texts = |side: usize, variable: usize| {
            let uses = usages[side].entities[variable].uses.iter();
            Vec::from_iter(uses.map(|&(_, phrase)| [text(side, phrase.saturating_sub(1)), text(side, phrase)]))
        };
        let falls_short =
            |&index: &usize| matches!(self.matches[index], NameMatch::Renamed(old) if texts(0, index) != texts(1, old));
        let withdrawn = Vec::from_iter((0..self.matches.len()).filter(falls_short));
        withdrawn.iter().for_each(|&index| self.matches[index] = NameMatch::Unsure);
        !withdrawn.is_empty()
    }

    /// The aliases in force at today's `gap`, which is `old_gap` in the build.
    pub fn aliases(&self, gap: usize, old_gap: usize, model: &SourceModel) -> Aliases {
        let [now, then] = &self.scopes;
        let mut aliases = Aliases::default();
        for name in FxHashSet::from_iter(now.variables.iter().chain(&then.variables).map(|variable| variable.hash)) {
            let innermost = now.visible_before(name, gap).next();
            let [ours, theirs] = [(now, gap), (then, old_gap)].map(|(scopes, gap)| {
                Vec::from_iter(scopes.visible_before(name, gap).map(|it| scopes.variables[it].conditions))
            });
            // Under another `#if`, a declaration may be left out of one version, where the name means what it would
            // hide.
            let may_hide = || ours.len() > 1 || model.visible(model.file_scope).any(|it| c::hash(&it.name) == name);
            let is_hidden_alike = ours == theirs || (ours.len() == theirs.len() && !may_hide());
            let alias = match innermost.map_or(NameMatch::Same, |variable| self.matches[variable]) {
                NameMatch::Same if is_hidden_alike && !self.is_taken(then.visible_before(name, old_gap).next()) => {
                    continue;
                }
                NameMatch::Renamed(old)
                    if then.visible_before(then.variables[old].hash, old_gap).next() == Some(old) =>
                {
                    Some(then.variables[old].name.clone())
                }
                _ => None,
            };
            aliases.insert(name, alias);
        }
        aliases.extend(self.hidden_by_unseen_macros(gap, model).into_iter().map(|name| (name, None)));
        aliases
    }

    /// The variables that a macro whose text is not known may have hidden by that gap.
    fn hidden_by_unseen_macros(&self, gap: usize, model: &SourceModel) -> Vec<u64> {
        let now = &self.scopes[0];
        let unseen = Vec::from_iter(now.unseen.iter().filter(|it| it.start < gap && gap <= it.end));
        if unseen.is_empty() {
            return Vec::new();
        }
        let globals = model.declarations.iter().filter(|it| match it.meaning {
            Meaning::Global { ty, .. } => !matches!(model.ty(ty), Type::Function { .. }),
            _ => false,
        });
        let names = globals.map(|it| c::hash(&it.name)).chain(now.variables.iter().map(|it| it.hash));
        // A block cannot declare a name twice.
        let is_outside =
            |variable: &Variable| unseen.iter().any(|it| variable.token < it.start && variable.end > it.end);
        names
            .filter(|&name| now.visible_before(name, gap).next().is_none_or(|it| is_outside(&now.variables[it])))
            .collect()
    }

    /// Whether a variable of the build lives on under another name.
    fn is_taken(&self, old: Option<usize>) -> bool {
        old.is_some_and(|old| self.matches.contains(&NameMatch::Renamed(old)))
    }

    /// Today's parameters, each with the build's name for it if that is certain.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let all = self.scopes[0].variables.iter().zip(&self.matches).filter(|(it, _)| it.parameter.is_some());
        all.map(|(variable, name_match)| {
            let former = match name_match {
                NameMatch::Same => Some(&*variable.name),
                NameMatch::Renamed(old) => Some(&*self.scopes[1].variables[*old].name),
                NameMatch::Unsure => None,
            };
            (&*variable.name, former)
        })
    }
}

/// The uses of a function's variables. Entity `n` is variable `n`.
fn usage(tokens: &[Token], scopes: &Scopes, stable_callees: &FxHashSet<u64>) -> Usage<usize> {
    let mut usage = Usage::new();
    scopes.variables.iter().enumerate().for_each(|(index, variable)| _ = usage.declare(index, variable.hash));
    for phrase in &scopes.phrases {
        let (form, text, blanks) = blanks(tokens, phrase, stable_callees);
        let uses =
            blanks.into_iter().filter(|&(_, index)| !is_member(tokens, index)).filter_map(|(position, index)| {
                Some((position, scopes.visible(tokens[index].hash, index).next()?, tokens[index].hash))
            });
        usage.add(usage::PhraseHashes { form, text, group: 0 }, uses);
    }
    usage
}
