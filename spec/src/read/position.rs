//! What the tokens around an assertion say of whether a statement could stand there.

use crate::c::{Function, Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    BetweenStatements,
    /// After `)` or a name, which may end a macro that is a whole statement. Only a build can tell.
    Unclear,
    InStatement,
}

pub fn position(tokens: &[Token], function: &Function, gap: usize) -> Position {
    let code = |token: &&Token| !token.is_directive();
    let mut earlier = tokens[function.body.start..gap].iter().rev().filter(code);
    let (Some(before), Some(after)) = (earlier.next(), tokens[gap..].iter().find(code)) else {
        return Position::Unclear;
    };
    if tokens[gap - 1].is_directive() || tokens[gap].is_directive() {
        // The neighbours may be in branches of `#if` that are never compiled together.
        return Position::BetweenStatements;
    }
    let is_loop_header = before.is(b';') && {
        let mut depth = 0;
        let open = earlier.clone().take_while(|token| !token.is(b'{') && !token.is(b'}')).take(256).find(|token| {
            depth += token.nesting();
            depth > 0
        });
        open.is_some()
    };
    let is_initialiser = before.is(b'{') && earlier.next().is_some_and(|token| token.is(b'='));
    let cannot_start = matches!(after.kind, Kind::Punctuation(byte) if b")],=.?:/%<>|^".contains(&byte));
    match before.kind {
        _ if is_initialiser || after.is_word(&["else"]) => Position::InStatement,
        Kind::Punctuation(b';' | b'{' | b'}') if is_loop_header || cannot_start => Position::Unclear,
        Kind::Punctuation(b';' | b'{' | b'}') => Position::BetweenStatements,
        _ if cannot_start || before.is_word(&["return", "case", "goto", "if", "for", "while"]) => Position::InStatement,
        Kind::Word if before.is_word(&["else", "do"]) => Position::BetweenStatements,
        Kind::Punctuation(b')' | b':') | Kind::Word => Position::Unclear,
        _ => Position::InStatement,
    }
}
