//! The parameters and local variables of one function, today and in a build.

use retrocheck_program::source::{Meaning, SourceModel, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::repurposing::profiles;
use super::usage::{self, Side, Usage};
use super::{Fate, blanks, is_member};
use crate::bind::targets::{Compiled, Locator, Today};
use crate::c::scopes::{Names, Scopes, Variable};
use crate::c::{self, Kind, Token};

pub struct Locals {
    /// Today's, then the build's.
    scopes: [Scopes; 2],
    /// For each of today's variables.
    fates: Vec<Fate<usize>>,
    /// Today's function with the names that the build has, if any differ. A name in doubt is like no other.
    pub translated: Vec<Token>,
}

/// The names that do not mean their namesakes at one place, each with the build's name for it if that is certain.
pub type Aliases = FxHashMap<u64, Option<String>>;

impl Locals {
    pub fn new(locator: &Locator, today: Today, old: Compiled) -> Self {
        let file = &locator.spec.files[today.0];
        let (code, function) = (&file.code, &file.code.functions[today.1]);
        let (unit, is_declared) = (old.inclusion.unit, |word| locator.is_declared(word));
        let rewritten = locator.rewritten_macros(today.0, unit);
        let todays_macros =
            |name: &str| locator.todays_macro(today.0, unit, name).filter(|_| !rewritten.contains(name));
        let old_macros = |name: &str| locator.old_macro(unit, name);
        let is_unseen = |word: &str| rewritten.contains(word) || locator.may_be_unseen_macro(today.0, old, word);
        let scopes = [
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
        let tokens = [&code.tokens[..], &old.file.code.tokens[..]];
        let fates = vec![Fate::Same; scopes[0].variables.len()];
        let mut locals = Self { scopes, fates, translated: tokens[0][function.tokens()].to_vec() };
        let is_same_text = function.fingerprint == old.text.fingerprint;
        if is_same_text && locals.names(0) == locals.names(1) {
            return locals;
        }
        let revision = locator.revision(today.0);
        let fate = |name, is_member| locator.fate(&revision, name, is_member);
        let usages = [0, 1].map(|side| usage(tokens[side], &locals.scopes[side], locator.landmarks(&revision)));
        let sides = usage::compare([&usages[0], &usages[1]]);
        let has_same_callers = std::cell::LazyCell::new(|| revision.has_same_callers(function.key));
        locals.fates = (0..locals.fates.len()).map(|index| locals.fate(index, &sides, || *has_same_callers)).collect();
        if !is_same_text {
            locals.doubt_repurposed(tokens, &sides);
            locals.translate(&fate, tokens[0], function.head.start);
        }
        if locals.withdraw_renamings(&usages, tokens[1], function.head.start) && !is_same_text {
            locals.translate(&fate, tokens[0], function.head.start);
        }
        locals
    }

    fn names(&self, side: usize) -> Vec<u64> {
        self.scopes[side].variables.iter().map(|variable| variable.hash).collect()
    }

    fn fate(&self, index: usize, [now, then]: &[Side; 2], has_same_callers: impl Fn() -> bool) -> Fate<usize> {
        let [ours, theirs] = [0, 1].map(|side| &self.scopes[side].variables);
        let (variable, namesakes) = (&ours[index], then.named(ours[index].hash));
        let crossed = usage::crossed(variable.hash, [&self.names(0), &self.names(1)]);
        // With several of one name, some may have been renamed and this one not.
        let is_contested = now.has_rival(index, then, &crossed)
            || (variable.parameter.is_none() && now.is_stranger(index, then))
            || (!namesakes.is_empty() && namesakes.iter().all(|&namesake| then.has_rival(namesake, now, &crossed)));
        let parameters = |side: usize| self.scopes[side].variables.iter().filter(|it| it.parameter.is_some()).count();
        let old_position = namesakes.first().and_then(|&namesake| theirs[namesake].parameter);
        // What callers pass first is the first parameter, whatever the body does with it.
        if let Some((position, old_position)) = variable.parameter.zip(old_position)
            && parameters(0) == parameters(1)
        {
            match (position == old_position, is_contested) {
                (true, true) => return if has_same_callers() { Fate::Same } else { Fate::Unsure },
                (false, false) if has_same_callers() => return Fate::Unsure,
                _ => {}
            }
        }
        // In `copy(n, len)` and `copy(cap, n, flags)`, the name may have moved on.
        let is_dropped = |variables: &[Variable], position, other: &Side| {
            variables.iter().any(|it| it.parameter == position && other.named(it.hash).is_empty())
        };
        let is_contested = is_contested
            || (variable.parameter.zip(old_position).is_some()
                && is_dropped(theirs, variable.parameter, now)
                && is_dropped(ours, old_position, then));
        let twin = now.sole_twin(index, then).filter(|&twin| {
            let may_be_reordered = variable.parameter.is_some() && !crossed.is_empty() && !has_same_callers();
            theirs[twin].hash != variable.hash && theirs[twin].parameter == variable.parameter && !may_be_reordered
        });
        match twin {
            _ if !is_contested => Fate::Same,
            Some(twin) => Fate::Renamed(twin),
            None => Fate::Unsure,
        }
    }

    fn doubt_repurposed(&mut self, tokens: [&[Token]; 2], [now, then]: &[Side; 2]) {
        let all = [0, 1].map(|side| profiles(tokens[side], &self.scopes[side]));
        let [ours, theirs] = &all;
        let is_renamed = |side: usize, index: usize| match side {
            0 => matches!(self.fates[index], Fate::Renamed(_)),
            _ => self.is_taken(Some(index)),
        };
        // For each version, the work that each of its variables does and has no namesake do in the other.
        let surpluses = [(0, now, then), (1, then, now)].map(|(side, own, other)| {
            let surplus = |index: usize| {
                let namesakes = other.named(own.name(index)).iter().map(|&it| &all[1 - side][it]);
                (own.name(index), all[side][index].beyond(namesakes))
            };
            Vec::from_iter((0..all[side].len()).filter(|&index| !is_renamed(side, index)).map(surplus))
        });
        for (index, fate) in self.fates.iter_mut().enumerate().filter(|(_, fate)| **fate == Fate::Same) {
            let [peers, namesakes] = [now, then].map(|side| side.named(now.name(index)));
            // Each loop may have its own `i`.
            let rank = peers.iter().position(|&peer| peer == index).filter(|_| peers.len() == namesakes.len());
            let namesakes = rank.map_or(namesakes, |rank| &namesakes[rank..=rank]);
            let is_other = |&old: &usize| {
                let versions = [&ours[index], &theirs[old]];
                // A variable that hands its value on to this one has taken nothing from it.
                let has_yielded = |side: usize| {
                    let lost = versions[1 - side].beyond([versions[side]]);
                    let mut heirs = surpluses[side].iter().filter(|(name, _)| *name != now.name(index));
                    heirs.any(|(name, gained)| lost.meets(gained) && !versions[side].is_set_from(*name))
                };
                versions[0].differs_from(versions[1]) || has_yielded(0) || has_yielded(1)
            };
            if !namesakes.is_empty() && namesakes.iter().all(is_other) {
                *fate = Fate::Unsure;
            }
        }
    }

    /// `start` is the index of the function's first token.
    fn translate(&mut self, global_fate: &dyn Fn(u64, bool) -> Fate<u64>, tokens: &[Token], start: usize) {
        for (index, token) in (start..).zip(&mut self.translated).filter(|(_, token)| token.kind == Kind::Word) {
            let (name, is_member) = (tokens[index].hash, is_member(tokens, index));
            let fate = match self.scopes[0].visible(name, index).next().filter(|_| !is_member) {
                Some(variable) => match self.fates[variable] {
                    Fate::Same => Fate::Same,
                    Fate::Renamed(old) => Fate::Renamed(self.scopes[1].variables[old].hash),
                    Fate::Unsure => Fate::Unsure,
                },
                None => global_fate(name, is_member),
            };
            token.hash = match fate {
                Fate::Same => name,
                Fate::Renamed(former) => former,
                Fate::Unsure => !name,
            };
        }
    }

    /// A new variable may be used just as one that has gone was. It is the same only if its uses say the same, and
    /// follow the same phrases. Gives whether any renaming fell short of that.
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
            |&index: &usize| matches!(self.fates[index], Fate::Renamed(old) if texts(0, index) != texts(1, old));
        let withdrawn = Vec::from_iter((0..self.fates.len()).filter(falls_short));
        withdrawn.iter().for_each(|&index| self.fates[index] = Fate::Unsure);
        !withdrawn.is_empty()
    }

    /// For the gap before one of today's tokens, and the build's gap for it.
    pub fn aliases(&self, gap: usize, old_gap: usize, model: &SourceModel) -> Aliases {
        let [now, then] = &self.scopes;
        let mut aliases = Aliases::default();
        for name in FxHashSet::from_iter(now.variables.iter().chain(&then.variables).map(|variable| variable.hash)) {
            let innermost = now.visible_before(name, gap).next();
            let [ours, theirs] = [(now, gap), (then, old_gap)].map(|(scopes, gap)| {
                Vec::from_iter(scopes.visible_before(name, gap).map(|it| scopes.variables[it].conditions))
            });
            // Under another `#if`, a declaration may be left out of one version, where the name means what it would hide.
            let may_hide = || ours.len() > 1 || model.visible(model.file_scope).any(|it| c::hash(&it.name) == name);
            let is_hidden_alike = ours == theirs || (ours.len() == theirs.len() && !may_hide());
            let alias = match innermost.map_or(Fate::Same, |variable| self.fates[variable]) {
                Fate::Same if is_hidden_alike && !self.is_taken(then.visible_before(name, old_gap).next()) => continue,
                Fate::Renamed(old) if then.visible_before(then.variables[old].hash, old_gap).next() == Some(old) => {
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
        old.is_some_and(|old| self.fates.contains(&Fate::Renamed(old)))
    }

    /// Today's parameters, each with the build's name for it if that is certain.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let all = self.scopes[0].variables.iter().zip(&self.fates).filter(|(it, _)| it.parameter.is_some());
        all.map(|(variable, fate)| {
            let former = match fate {
                Fate::Same => Some(&*variable.name),
                Fate::Renamed(old) => Some(&*self.scopes[1].variables[*old].name),
                Fate::Unsure => None,
            };
            (&*variable.name, former)
        })
    }
}

/// Its entities are in the order of the variables.
fn usage(tokens: &[Token], scopes: &Scopes, landmarks: &FxHashSet<u64>) -> Usage<usize> {
    let mut usage = Usage::new();
    scopes.variables.iter().enumerate().for_each(|(index, variable)| _ = usage.declare(index, variable.hash));
    for phrase in &scopes.phrases {
        let (form, text, blanks) = blanks(tokens, phrase, landmarks);
        let uses =
            blanks.into_iter().filter(|&(_, index)| !is_member(tokens, index)).filter_map(|(position, index)| {
                Some((position, scopes.visible(tokens[index].hash, index).next()?, tokens[index].hash))
            });
        usage.add(usage::Phrase { form, text, group: 0 }, uses);
    }
    usage
}
