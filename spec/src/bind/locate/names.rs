//! Puts the build's names into an annotation, or says which name is not certain there.

use retrocheck_program::UnitId;
use retrocheck_program::source::{Meaning, Type};

use super::targets::{Locator, Target};
use crate::bind::archive::OldFile;
use crate::bind::identity::revision::Revision;
use crate::bind::lineage::{Aliases, NameMatch};
use crate::check::{Checked, Parameter};
use crate::diagnostics::{Message, Problem};
use crate::read::files::has_extension;
use crate::syntax::tokens::{Kind, Token};
use crate::{c, syntax};

fn ambiguous(name: &Token, noun: &str) -> Problem {
    let text = format!("`{}` may be another {noun} in this build", name.text);
    Problem::Unsupported(Message::new(name.span.clone(), text))
}

fn is_member(tokens: &[Token], index: usize) -> bool {
    index > 0 && (tokens[index - 1].is(".") || tokens[index - 1].is("->"))
}

/// Whether `offsetof` may name a member with this token.
fn may_be_designator(tokens: &[Token], index: usize) -> bool {
    index > 0 && tokens[index - 1].is(",") && tokens[..index].iter().any(|token| token.text.ends_with("offsetof"))
}

/// Whether the first use of a word binds it for all of the annotation that follows.
fn is_bound(tokens: &[Token], word: &Token) -> bool {
    let is_binder = |token: &Token| ["\\forall", "\\exists", "\\let", "\\lambda"].contains(&token.text.as_str());
    let first = tokens.iter().position(|token| token.text == word.text).unwrap_or(0);
    let mut declaration = tokens[..first].iter().rev().take_while(|token| token.kind != Kind::Symbol || token.is(","));
    let last = tokens.iter().rposition(|token| token.text == word.text).unwrap_or(first);
    let mut depth = 0;
    let stays_inside = |token: &Token| {
        depth += token.nesting();
        depth >= 0
    };
    // In `\let n = n + 1;`, the second `n` is the program's.
    let mut value = tokens.iter().skip(first + 1).take_while(|token| !token.is(";"));
    declaration.any(is_binder)
        && !value.any(|token| token.text == word.text)
        && tokens[first..last].iter().all(stays_inside)
}

/// The tokens with the build's names for local variables.
pub fn with_former_names(
    tokens: &[Token],
    aliases: &Aliases,
    is_logic_name: impl Fn(&str) -> bool,
) -> Checked<Vec<Token>> {
    let mut renamed = tokens.to_vec();
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
        let Some(alias) = aliases.get(&c::hash(&token.text)) else { continue };
        let is_tag = index > 0 && ["struct", "union", "enum"].iter().any(|word| tokens[index - 1].is(word));
        if is_member(tokens, index) || is_tag || is_bound(tokens, token) || syntax::is_type_keyword(&token.text) {
            continue;
        }
        // A macro is the build's, and so has the build's names. A former name must not be taken for another's.
        let is_free = |former: &&String| {
            let is_captured = tokens.iter().any(|other| other.is(former) && is_bound(tokens, other));
            let is_of_logic = is_logic_name(former) || is_logic_name(&token.text);
            !(token.is_expanded || is_captured || is_of_logic || may_be_designator(tokens, index))
        };
        renamed[index].text.clone_from(alias.as_ref().filter(is_free).ok_or_else(|| ambiguous(token, "variable"))?);
    }
    Ok(renamed)
}

impl Locator<'_> {
    /// Fails on a global variable or member that may be a different one in the build. `is_hidden` says whether a name
    /// is a parameter or local.
    pub fn check_globals(
        &self,
        file: usize,
        tokens: &[Token],
        unit: UnitId,
        is_hidden: impl Fn(&str) -> bool,
    ) -> Checked<()> {
        let (revision, model) = (self.revision(file), self.model(unit));
        if revision.successors.is_empty() {
            return Ok(());
        }
        let has_variable = |name: &str| {
            model.declarations.iter().any(|it| match it.meaning {
                Meaning::Global { ty, .. } => it.name == name && !matches!(model.ty(ty), Type::Function { .. }),
                _ => false,
            })
        };
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
            let is_unsure = |is_member| self.name_match(&revision, c::hash(&token.text), is_member) != NameMatch::Same;
            let is_member = is_member(tokens, index);
            // `#define size body.size` still leads to the member of that name.
            let is_alias =
                || self.is_new_macro(&revision, (file, unit), &token.text, |it| !it.words.contains(&token.text));
            if ((is_member || may_be_designator(tokens, index)) && is_unsure(true)) || (is_member && is_alias()) {
                return Err(ambiguous(token, "member"));
            }
            let name = token.text.as_str();
            let is_global = !is_member && !is_hidden(name) && has_variable(name);
            let is_other = (is_global && (is_unsure(false) || self.may_be_another_units(file, unit, name)))
                || ((is_global || (!is_member && is_hidden(name))) && self.is_new_alias(&revision, (file, unit), name));
            if is_other && !is_bound(tokens, token) {
                return Err(ambiguous(token, "variable"));
            }
        }
        Ok(())
    }

    /// Fails on a variable or a member that has taken the name of one of the build's macros, enumerators or functions.
    /// The tokens are as they were written.
    pub fn check_taken_names(
        &self,
        file: usize,
        tokens: &[Token],
        target: &Target,
        parameters: &[Parameter],
    ) -> Checked<()> {
        let (revision, model) = (self.revision(file), self.model(target.unit));
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
            let (name, hash, is_member) = (token.text.as_str(), c::hash(&token.text), is_member(tokens, index));
            if self.spec.today.macro_names.contains(name) {
                continue;
            }
            // One that the build has as a variable too was perhaps defined only later.
            let was_macro = self.old_macro(target.unit, name).is_some_and(|text| !text.starts_with('('))
                && !model.declarations.iter().any(|it| it.name == name);
            let is_new_parameter = || {
                let has_it = |head: &[c::Token]| head.iter().any(|it| it.hash == hash);
                parameters.iter().any(|it| it.name == name)
                    && !target.versions.is_some_and(|(_, old)| has_it(&old.file.code.tokens[old.text.head.clone()]))
            };
            let was_constant = || {
                let innermost = model.visible(model.file_scope).find(|it| it.name == name).filter(|_| !is_member);
                innermost.is_some_and(|it| match it.meaning {
                    Meaning::Global { ty, .. } => matches!(model.ty(ty), Type::Function { .. }),
                    _ => matches!(it.meaning, Meaning::Enumerator { .. }),
                })
            };
            let was_another = || {
                let globals = self.globals(&revision);
                (is_member || globals.is_variable(hash)) && globals.name_match(hash, is_member) != NameMatch::Same
            };
            let is_taken = (was_macro && !is_member && (target.aliases.contains_key(&hash) || is_new_parameter()))
                || (!revision.successors.is_empty() && (was_macro || was_constant()) && was_another());
            if is_taken && !is_bound(tokens, token) {
                return Err(ambiguous(token, if is_member { "member" } else { "variable" }));
            }
        }
        Ok(())
    }

    /// Whether a variable's name is today a macro for some variable.
    fn is_new_alias(&self, revision: &Revision, (file, unit): (usize, UnitId), name: &str) -> bool {
        let is_variable = |word: &String| word != name && !c::looks_like_macro(word);
        self.is_new_macro(revision, (file, unit), name, |it| it.words.iter().any(is_variable))
    }

    /// Whether another unit has its own variable of that name, which today's file may now mean.
    fn may_be_another_units(&self, file: usize, unit: UnitId, name: &str) -> bool {
        let today = &self.spec.files[file];
        let is_main_of = |old: &OldFile, is_own: bool| {
            old.inclusions.iter().any(|inclusion| inclusion.id.0 == 0 && (inclusion.unit == unit) == is_own)
        };
        let Some(own) = self.archive.files.iter().find(|old| is_main_of(old, true)) else { return false };
        if own.code.fingerprint == today.code.fingerprint || !has_extension(&today.canonical, &["c"]) {
            return false;
        }
        let has_other_linkage = own.code.declares(name, "static") != today.code.declares(name, "static");
        let is_todays = |old: &OldFile| old.path.file_name() == today.canonical.file_name();
        let mut others = self.archive.files.iter().filter(|old| old.path != own.path && is_main_of(old, false));
        others.any(|old| {
            (has_other_linkage || (is_todays(old) && !is_todays(own) && old.code.declares(name, "static")))
                && !self.definitions_in(old.text, &old.code).get(name).is_empty()
        })
    }
}
