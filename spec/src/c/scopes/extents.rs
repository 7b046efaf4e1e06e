//! Where brackets and statements end.

use rustc_hash::FxHashMap;

use crate::c::declarations::STATEMENTS;
use crate::c::{Kind, Token};

/// For each opening bracket from `start` on, the one that closes it.
pub fn closers(tokens: &[Token], start: usize) -> FxHashMap<usize, usize> {
    let (mut open, mut closers) = (Vec::new(), FxHashMap::default());
    for (index, token) in tokens.iter().enumerate().skip(start) {
        match token.nesting() {
            1 => open.push(index),
            -1 => closers.extend(open.pop().map(|open| (open, index))),
            _ => {}
        }
    }
    closers
}

/// The token past the simple statement or `case` at `start`. One that is a macro may lack its `;`.
pub fn simple_end(tokens: &[Token], closers: &FxHashMap<usize, usize>, start: usize) -> usize {
    let (mut at, mut may_have_braces) = (start, false);
    let is_case = tokens[start].is_word(&["case"]);
    while let Some(token) = tokens.get(at) {
        may_have_braces |= token.is(b'=') || token.is_word(&["struct", "union", "enum", "return"]);
        let is_end = match token.kind {
            Kind::Punctuation(b';' | b'}') => true,
            Kind::Punctuation(b':') => is_case,
            Kind::Punctuation(b'{') => !may_have_braces,
            _ => token.is_word(STATEMENTS),
        };
        if is_end && at > start {
            break;
        }
        at = closers.get(&at).unwrap_or(&at) + 1;
    }
    at
}

/// The last token of the statement at `at`.
pub fn statement_end(tokens: &[Token], closers: &FxHashMap<usize, usize>, mut at: usize) -> usize {
    let mut open_ifs = 0;
    while let Some(token) = tokens.get(at) {
        open_ifs += usize::from(token.is_word(&["if"]));
        at = *closers.get(&at).unwrap_or(&at);
        if token.is(b';') || token.is(b'{') || token.is(b'}') {
            if open_ifs == 0 || !tokens.get(at + 1).is_some_and(|next| next.is_word(&["else"])) {
                break;
            }
            open_ifs -= 1;
        }
        at += 1;
    }
    at
}
