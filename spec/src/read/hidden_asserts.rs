//! The `assert`s inside macros and expressions. They get no verdict, but their side effects bear on the later ones.
//!
//! Each that may have one becomes an unnamed condition before its statement, so that it gets a dry run there.

use rustc_hash::FxHashMap;

use super::position::Position;
use super::written::{Anchor, Clause, Fragment, Grammar};
use super::{AnnotatedFile, Reader};
use crate::c::{self, Kind, expansion};
use crate::syntax::tokens::{self, Token, lex};

/// The macros that lead to an `assert`, with all that follows the name in each definition.
pub type Wrappers<'a> = FxHashMap<&'a str, &'a str>;

/// Finds the wrappers among `definitions`, each a macro's name and its text.
pub fn wrappers<'a>(definitions: &[(&'a str, &'a str)]) -> Wrappers<'a> {
    let mut found = Wrappers::default();
    loop {
        let count = found.len();
        for &(name, text) in definitions.iter().filter(|(name, _)| *name != "assert") {
            let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
            if words.any(|word| word == "assert" || found.contains_key(word)) {
                found.entry(name).or_insert(text);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

/// Whether C code has an assignment, or what looks like a call.
pub fn may_have_effect(code: &[Token]) -> bool {
    const ASSIGNING: &str = "= += -= *= /= %= &= |= ^= <<= >>= ++ --";
    const NOT_CALLED: &str = "sizeof typeof __typeof __typeof__ _Alignof __alignof__ _Generic";
    let is_among = |words: &str, token: &Token| words.split(' ').any(|word| token.text == word);
    let is_callee = |token: &Token| token.kind == tokens::Kind::Word && !is_among(NOT_CALLED, token);
    // As in `(*next)()`. A cast looks the same.
    let is_call = |pair: &[Token]| pair[1].is("(") && (is_callee(&pair[0]) || pair[0].is(")") || pair[0].is("]"));
    // ACSL's lexer reads `n-->0` as an implication.
    code.iter().any(|token| is_among(ASSIGNING, token) || token.is("-->")) || code.windows(2).any(is_call)
}

/// The condition of each `assert` that token `at` expands to, with its brackets and a `;`.
pub fn conditions(source: &[u8], tokens: &[c::Token], at: usize, wrappers: &Wrappers) -> Vec<String> {
    let has_arguments = tokens.get(at + 1).is_some_and(|next| next.is(b'('));
    let last = has_arguments.then(|| c::closing(tokens, at + 1)).flatten().unwrap_or(at);
    let written = &source[tokens[at].start as usize..tokens[last].end as usize];
    let expanded = expansion::expand(written, &|name| wrappers.get(name).copied());
    let code = c::CFile::new(expanded.as_bytes()).tokens;
    let opens = (1..code.len()).filter(|&open| code[open - 1].is_word(&["assert"]) && code[open].is(b'('));
    let spans = opens.filter_map(|open| Some(code[open].start as usize..code[c::closing(&code, open)?].end as usize));
    spans.map(|span| format!("{};", &expanded[span])).collect()
}

/// The gap before the innermost statement that holds a token of a function's body.
fn statement_start(tokens: &[c::Token], inside: usize) -> usize {
    let ends_head = |close: usize| {
        let open = (1..close).rev().find(|&open| tokens[open].is(b'(') && c::closing(tokens, open) == Some(close));
        open.is_some_and(|open| tokens[open - 1].is_word(&["if", "while", "for", "switch"]))
    };
    let starts = |&gap: &usize| match tokens[gap - 1].kind {
        Kind::Punctuation(b';' | b'{' | b'}') => true,
        Kind::Punctuation(b')') => ends_head(gap - 1),
        Kind::Punctuation(b':') | Kind::Directive(_) => gap == inside,
        _ => tokens[gap - 1].is_word(&["else", "do"]),
    };
    (1..=inside).rev().find(starts).unwrap_or(inside)
}

impl Reader {
    /// `at` is the token that names `assert` or one of the wrappers.
    pub(super) fn hidden_asserts(&mut self, index: usize, file: &AnnotatedFile, at: usize, wrappers: &Wrappers) {
        let (tokens, source) = (&file.code.tokens, file.text.content());
        let Some(function) = file.code.function_at(at) else { return };
        let span = tokens[at].start as usize..tokens[at].end as usize;
        let Some(keyword) = lex(source, span).into_iter().next() else { return };
        let (gap, anchor) =
            (statement_start(tokens, at), Anchor::Statement { function, position: Position::BetweenStatements });
        for text in conditions(source.as_bytes(), tokens, at, wrappers) {
            let condition = lex(&text, 0..text.len());
            if may_have_effect(&condition) {
                let written = self.add(Clause::Condition, (index, gap), anchor, &keyword, &[]);
                self.spec.written[written].texts.push(self.spec.fragments.len());
                let (grammar, own_text) = (Grammar::C, Some(text));
                self.spec.fragments.push(Fragment { file: index, gap, anchor, grammar, tokens: condition, own_text });
            }
        }
    }
}
