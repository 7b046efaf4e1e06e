//! The declarations of a file that are outside its functions.

use super::declarations::Declaration;
use super::{CFile, Kind};

pub fn declarations(text: &[u8], code: &CFile) -> Vec<Declaration> {
    let (tokens, mut functions) = (&code.tokens, code.functions.iter().peekable());
    let (mut found, mut start, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    while let Some(token) = tokens.get(at) {
        if let Some(function) = functions.next_if(|function| function.head.start <= at) {
            (start, depth, at) = (function.body.end.max(at), 0, function.body.end.max(at));
            continue;
        }
        let opens_linkage = depth == 0 && token.is(b'{') && at > 0 && tokens[at - 1].kind == Kind::Literal;
        let is_stray = depth == 0 && (token.nesting() < 0 || (token.is_directive() && at == start));
        if opens_linkage || is_stray || code.is_dead(at) {
            start = at + 1;
        } else if depth == 0 && token.is(b';') {
            found.extend(Declaration::parse(text, tokens, start..at));
            start = at + 1;
        } else {
            depth += token.nesting();
        }
        at += 1;
    }
    found
}
