//! C's own `assert(...)` statements, as assertions.

use super::hidden_asserts::Wrappers;
use super::position::Position;
use super::written::{Anchor, Clause, Fragment, Grammar};
use super::{AnnotatedFile, Reader};
use crate::c::{self, Kind};
use crate::diagnostics::Message;
use crate::syntax::tokens::lex;

impl Reader {
    pub(super) fn c_asserts(&mut self, index: usize, file: &AnnotatedFile, wrappers: &Wrappers) {
        let (tokens, source) = (&file.code.tokens, file.text.content());
        let span = |token: &c::Token| token.start as usize..token.end as usize;
        for definition in file.code.definitions.iter().filter(|each| each.words.iter().any(|word| word == "assert")) {
            let text = format!("the `assert` inside the macro `{}` is not checked", definition.name);
            self.spec.warnings.warning(&file.text, &Message::new(span(&tokens[definition.token]), text));
        }
        let is_wrapper = |token: &c::Token| token.kind == Kind::Word && wrappers.contains_key(&*file.word(token));
        for at in (0..tokens.len()).filter(|&at| !wrappers.is_empty() && is_wrapper(&tokens[at])) {
            self.hidden_asserts(index, file, at, wrappers);
        }
        let is_call = |&gap: &usize| tokens[gap - 1].is_word(&["assert"]) && tokens[gap].is(b'(');
        for gap in (1..tokens.len()).filter(is_call).map(|open| open - 1) {
            let Some(function) = file.code.function_at(gap) else { continue };
            let before = &tokens[gap - 1];
            let starts =
                matches!(before.kind, Kind::Punctuation(b';' | b'{' | b'}' | b')' | b':') | Kind::Directive(_));
            let close = (starts || before.is_word(&["else", "do"])).then(|| c::closing(tokens, gap + 1)).flatten();
            let Some(close) = close.filter(|close| tokens.get(close + 1).is_some_and(|next| next.is(b';'))) else {
                let text = "this `assert` is not a statement of its own, so it is not checked";
                self.spec.warnings.warning(&file.text, &Message::new(span(&tokens[gap]), text));
                self.hidden_asserts(index, file, gap, wrappers);
                continue;
            };
            let anchor = Anchor::Statement { function, position: Position::BetweenStatements };
            // With its brackets, so that a comma stays inside, and then the `;`.
            let condition = lex(source, tokens[gap + 1].start as usize..tokens[close + 1].end as usize);
            let [keyword, ..] = &lex(source, span(&tokens[gap]))[..] else { continue };
            let written = self.add(Clause::Assert, (index, gap), anchor, keyword, &[]);
            self.spec.written[written].texts.push(self.spec.fragments.len());
            self.spec.fragments.push(Fragment {
                file: index,
                gap,
                anchor,
                grammar: Grammar::C,
                tokens: condition,
                own_text: None,
            });
        }
    }
}
