//! C's `assert`s inside macros of the build that today's given files do not define, as in a header behind `-I`.
//!
//! No clause stands for them, so one that may have a side effect counts as having it once its function is entered.

use retrocheck_program::UnitId;
use retrocheck_program::source::{SourceFunctionId, SourceModel};

use super::Binder;
use crate::GhostCode;
use crate::bind::archive::OldFile;
use crate::c::{CFile, Kind};
use crate::check::assumed_side_effect;
use crate::diagnostics::Message;
use crate::read::hidden_asserts::{Wrappers, conditions, may_have_effect, wrappers};
use crate::read::written::Grammar;
use crate::syntax::tokens::lex;
use crate::typed::Point;

impl Binder<'_, '_> {
    pub fn allow_for_unread_asserts(&mut self) {
        let (spec, locator) = (self.spec, self.locator);
        if !spec.has_c_asserts {
            return;
        }
        let is_of_c = |texts: &[usize]| texts.iter().any(|&id| spec.fragments[id].grammar == Grammar::C);
        let clause = spec.written.iter().position(|written| is_of_c(&written.texts));
        let given = spec.files.iter().flat_map(|file| &file.code.definitions);
        let known = wrappers(&Vec::from_iter(given.map(|it| (&*it.name, &*it.text))));
        let mut unread = Vec::new();
        for (unit, model) in locator.units() {
            let is_of_unit = |old: &&OldFile| old.inclusions.iter().any(|it| it.unit == unit);
            let files = Vec::from_iter(locator.archive.own_files().filter(is_of_unit));
            // Under `NDEBUG`, the definition with the `assert` may be one that `#if` left out.
            let written = files.iter().flat_map(|old| &old.code.definitions).map(|it| (&*it.name, &*it.text));
            let compiled = model.macros.iter().filter_map(|it| Some((&*it.name, it.definition.as_deref()?)));
            let all = wrappers(&Vec::from_iter(written.chain(compiled)));
            if all.keys().all(|name| known.contains_key(name)) {
                continue;
            }
            for old in files {
                for (name, function) in unread_uses(old, (unit, model), &all, &known) {
                    unread.push(name);
                    if let Some((function, clause)) = function.zip(clause) {
                        let statements = Vec::from_iter(assumed_side_effect(model, None));
                        let point = Some(Point::Entry(function));
                        self.attempts[clause].ghost_code.push(GhostCode { unit, point, order: 0, statements });
                    }
                }
            }
        }
        unread.sort_unstable();
        unread.dedup();
        unread.iter().for_each(|name| self.warn_of_unread(name));
    }

    fn warn_of_unread(&mut self, name: &str) {
        let mut given = self.spec.files.iter().filter(|file| !file.is_only_included);
        let first = given.find_map(|file| Some((file, file.code.tokens.iter().find(|it| it.is_word(&[name]))?)));
        if let Some((file, token)) = first {
            let text = format!("the `assert` inside the macro `{name}` is not checked");
            let message = Message::new(token.start as usize..token.end as usize, text)
                .help("give the header that defines it too, or the `assert`s after it may be `unknown`");
            self.warnings.warning(&file.text, &message);
        }
    }
}

/// Each use in `old` of a macro that is in `all` but not `known`: its name, and the enclosing function if the `assert`
/// may have a side effect there.
fn unread_uses(
    old: &OldFile,
    (unit, model): (UnitId, &SourceModel),
    all: &Wrappers,
    known: &Wrappers,
) -> Vec<(String, Option<SourceFunctionId>)> {
    let code: &CFile = &old.code;
    let mut uses = Vec::new();
    for (at, token) in code.tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
        let name = token.word(old.text);
        if !all.contains_key(&*name) || known.contains_key(&*name) {
            continue;
        }
        let found = conditions(old.text, &code.tokens, at, all);
        let has_effect = found.iter().any(|text| may_have_effect(&lex(text, 0..text.len())));
        let is_in_file = |file| old.inclusions.iter().any(|it| it.unit == unit && it.id == file);
        let mut functions = (0..).map(SourceFunctionId).zip(&model.functions);
        let around =
            functions.find(|(_, it)| is_in_file(it.file) && (it.body.start..it.body.end).contains(&token.start));
        uses.extend((!found.is_empty()).then(|| (name, around.map(|(id, _)| id).filter(|_| has_effect))));
    }
    uses
}
