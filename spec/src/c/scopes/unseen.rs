//! What a statement may declare through a macro or a type that neither version defines.

use super::Scanner;
use crate::c::declarations::{Declaration, STATEMENTS, is_keyword, split};
use crate::c::{Kind, Token, Tokens, closing, looks_like_macro};

impl Scanner<'_, '_> {
    /// Whether a macro whose text is not known may stand for the statement, for its start or for a declarator.
    pub fn has_unseen_macro(&self, range: &Tokens, declaration: Option<&Declaration>) -> bool {
        let (Some(names), tokens) = (self.names, &self.tokens[..range.end]) else { return false };
        let is_unseen = |at: usize| {
            let token = &tokens[at];
            token.kind == Kind::Word
                && !is_keyword(token)
                && self.scopes.visible(token.hash, at).next().is_none()
                && (names.is_unseen)(&token.word(self.text))
        };
        let is_in_capitals = |at: usize| looks_like_macro(&tokens[at].word(self.text));
        let Some(first) = range.clone().find(|&at| !is_keyword(&tokens[at]) || tokens[at].is_word(STATEMENTS)) else {
            return false;
        };
        let is_whole = |at: usize| tokens.get(at + 1).is_none_or(|next| next.is(b'('));
        match declaration {
            None => is_whole(first) && is_unseen(first),
            Some(declaration) => {
                let mut words = declaration.declarators.iter().map(|it| it.name).chain([first]);
                let is_type = |at: usize| tokens.get(at + 1).is_some_and(|next| next.is(b'*'));
                words.any(|at| {
                    ((is_in_capitals(at) && !is_type(at)) || (at == range.start && is_whole(at))) && is_unseen(at)
                })
            }
        }
    }

    /// In `word(a, b)`, where nothing says what `word` is, it may be a macro or a type that declares `a` or `b`.
    pub fn unseen_macro_arguments(&self, range: &Tokens) -> impl Iterator<Item = String> {
        let (tokens, start) = (&self.tokens[..range.end], range.start);
        let is_local = move |token: &Token| self.scopes.visible(token.hash, start).next().is_some();
        let is_unknown = |word: &Token| {
            let is_name = word.kind == Kind::Word && !is_keyword(word) && !is_local(word);
            is_name && self.names.is_some_and(|names| !(names.is_declared)(word.hash))
        };
        // No call is assigned to, so `type (name) = 0` is a declaration.
        let is_set = |close: usize| matches!(&tokens[close + 1..], [one, other, ..] if one.is(b'=') && !other.is(b'='));
        let close = closing(tokens, start + 1).filter(|_| tokens[start + 1].is(b'(') && !is_keyword(&tokens[start]));
        let close = close.filter(|&close| is_unknown(&tokens[start]) || is_set(close));
        let arguments = close.into_iter().flat_map(move |close| split(tokens, start + 2..close, b','));
        let words = arguments.filter_map(move |it| tokens[it].split_last());
        let words = words.filter(|(_, before)| before.iter().all(|it| it.is(b'*'))).map(|(word, _)| word);
        words.filter(move |word| word.kind == Kind::Word && !is_local(word)).map(|word| word.word(self.text))
    }
}
