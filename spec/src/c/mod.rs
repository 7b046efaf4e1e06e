//! A rough reading of C as text. Today's files are never compiled, so they and the archived files go through the same
//! lexer and the same approximate parser. What that finds only proposes a place, which the build's own places must
//! confirm.
//!
//! A *gap* is the position between two tokens, given as the index of the token that follows.

pub mod declarations;
pub mod expansion;
pub mod file_scope;
mod lexer;
pub mod mentions;
mod outline;
pub mod scopes;
pub mod signature;
pub mod statements;

use std::ops::Range;

pub use lexer::{Comment, Directive, Kind, LineDirective, Token, hash};
pub use outline::{Function, function_name, looks_like_macro};

/// Indexes into [`CFile::tokens`].
pub type Tokens = Range<usize>;

#[derive(Debug)]
pub struct CFile {
    pub tokens: Vec<Token>,
    /// The comments that open with `@`.
    pub comments: Vec<Comment>,
    /// Near misses: comments with white space, `*`, `!` or a third `/` before their `@`.
    pub loose_comments: Vec<Comment>,
    pub definitions: Vec<Definition>,
    /// The hash of each word in a directive.
    pub directive_words: Vec<u64>,
    /// What each `#include "..."` names.
    pub includes: Vec<String>,
    /// These are not among the tokens: a generator renumbers them whenever a line above is added.
    pub line_directives: Vec<LineDirective>,
    /// In source order, those that `#if` may leave out included.
    pub functions: Vec<Function>,
    /// The gaps under `#if 0`.
    dead: Vec<Tokens>,
    /// Equal for files with the same tokens.
    pub fingerprint: u64,
}

/// A `#define`, an `#undef` or a `#pragma pop_macro`.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// The directive's index among the tokens.
    pub token: usize,
    /// Equal for the same parameters and replacement. `None` for all but a `#define`.
    pub fingerprint: Option<u64>,
    /// The words of the parameters and the replacement.
    pub words: Vec<String>,
    /// All that follows the name.
    pub text: String,
}

impl CFile {
    pub fn new(text: &[u8]) -> Self {
        let mut file = lexer::lex(text);
        file.functions = outline::functions(text, &file.tokens);
        file.dead = dead_gaps(&file.tokens);
        file.fingerprint = fingerprint(&file.tokens);
        file
    }

    /// The function whose body holds the gap before token `gap`.
    pub fn function_at(&self, gap: usize) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.body.end <= gap);
        self.functions.get(index).is_some_and(|function| function.body.start < gap).then_some(index)
    }

    /// What stands before token `name` in its declaration.
    pub fn specifiers(&self, name: usize) -> &[Token] {
        let ends_another = |token: &Token| token.is(b';') || token.is(b'}') || token.is(b'{') || token.is_directive();
        &self.tokens[self.tokens[..name].iter().rposition(ends_another).map_or(0, |end| end + 1)..name]
    }

    pub fn is_static(&self, function: &Function) -> bool {
        self.specifiers(function.head.start).iter().any(|token| token.is_word(&["static"]))
    }

    /// Whether a variable `name` is declared outside functions with the word `specifier` before it.
    pub fn declares(&self, name: &str, specifier: &str) -> bool {
        let (name, specifier) = (hash(name), hash(specifier));
        let (mut depth, mut has_specifier) = (0, false);
        self.tokens.iter().enumerate().any(|(index, token)| {
            depth += token.nesting();
            let ends_function = token.is(b'}') && self.function_at(index).is_some();
            has_specifier &= !(depth <= 0 && (token.is(b';') || ends_function));
            has_specifier |= depth <= 0 && token.hash == specifier;
            let is_variable =
                || self.tokens.get(index + 1).is_some_and(|next| next.kind != Kind::Word && !next.is(b'('));
            depth <= 0 && has_specifier && token.hash == name && is_variable()
        })
    }

    /// The words outside functions that follow a type and are not in capitals, and so are most likely no macros.
    pub fn declared_names<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = u64> {
        let is_declared = move |&index: &usize| {
            let (before, name) = (&self.tokens[index - 1], &self.tokens[index]);
            name.kind == Kind::Word
                && (before.kind == Kind::Word || before.is(b'*') || before.is(b'}'))
                && self.function_at(index).is_none()
                && !looks_like_macro(&name.word(text))
        };
        (1..self.tokens.len()).filter(is_declared).map(|index| self.tokens[index].hash)
    }

    /// Whether the gap before token `gap` is under `#if 0`.
    pub fn is_dead(&self, gap: usize) -> bool {
        self.dead.iter().any(|tokens| tokens.contains(&gap))
    }

    /// The branches of `#if` that open within `tokens` and are still open at its end.
    pub fn open_conditions(&self, tokens: Tokens) -> Vec<u64> {
        let mut open = Vec::new();
        self.tokens[tokens].iter().for_each(|token| follow_condition(&mut open, token));
        open
    }
}

/// Whether two texts differ in comments and white space alone.
pub fn is_same_code(one: &[u8], other: &[u8]) -> bool {
    fingerprint(&lexer::lex(one).tokens) == fingerprint(&lexer::lex(other).tokens)
}

/// The runs of letters, digits and `_` in the text of a directive.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The name of each function that is not under `#if 0`, and the bytes of its definition.
pub fn definitions(text: &[u8]) -> Vec<(String, Range<usize>)> {
    let file = CFile::new(text);
    let live = file.functions.iter().filter(|function| !file.is_dead(function.head.start));
    let bytes = |function: &Function| {
        let first = function.head.start - file.specifiers(function.head.start).len();
        file.tokens[first].start as usize..file.tokens[function.body.end - 1].end as usize
    };
    live.map(|function| (function.name.clone(), bytes(function))).collect()
}

/// Each character of punctuation is a token, and so is a whole directive.
pub fn token_spans(text: &[u8]) -> Vec<Range<usize>> {
    lexer::lex(text).tokens.iter().map(|token| token.start as usize..token.end as usize).collect()
}

/// Whether the text is a word and what it has in brackets, with at most an opening brace after them: `if (x) {`.
pub fn is_bare_head(code: &[u8]) -> bool {
    let tokens = lexer::lex(code).tokens;
    closing(&tokens, 1).is_some_and(|end| match &tokens[end + 1..] {
        [] => true,
        rest => rest.len() == 1 && rest[0].is(b'{'),
    })
}

fn dead_gaps(tokens: &[Token]) -> Vec<Tokens> {
    let (mut open, mut dead) = (Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let Kind::Directive(directive) = token.kind else { continue };
        if matches!(directive, Directive::Else | Directive::EndIf) {
            dead.extend(open.pop().flatten().map(|start: usize| start + 1..index + 1));
        }
        if matches!(directive, Directive::If | Directive::IfZero | Directive::Else) {
            open.push((directive == Directive::IfZero).then_some(index));
        }
    }
    dead
}

fn follow_condition(open: &mut Vec<u64>, token: &Token) {
    match token.kind {
        Kind::Directive(Directive::If | Directive::IfZero) => open.push(token.hash),
        Kind::Directive(Directive::Else) => {
            let earlier = open.pop().unwrap_or(0);
            open.push(combine([earlier, token.hash]));
        }
        Kind::Directive(Directive::EndIf) => drop(open.pop()),
        _ => {}
    }
}

pub fn combine(hashes: impl IntoIterator<Item = u64>) -> u64 {
    hashes.into_iter().fold(0, |seed, hash| xxhash_rust::xxh3::xxh3_64_with_seed(&hash.to_le_bytes(), seed))
}

pub fn fingerprint(tokens: &[Token]) -> u64 {
    combine(tokens.iter().map(|token| token.hash))
}

/// The token trigrams of a piece of code. Unrelated code shares many tokens, but few trigrams.
#[derive(Debug)]
pub struct Shingles(Vec<u64>);

impl Shingles {
    pub fn new(tokens: &[Token]) -> Self {
        let mut runs: Vec<u64> = tokens.windows(tokens.len().clamp(1, 3)).map(fingerprint).collect();
        runs.sort_unstable();
        Self(runs)
    }

    /// The trigrams with names ignored and braces dropped, so that renaming and wrapping change nothing.
    pub fn of_form(tokens: &[Token]) -> Self {
        let is_name = |token: &Token| token.kind == Kind::Word && !declarations::is_keyword(token);
        let kept = tokens.iter().filter(|token| !token.is(b'{') && !token.is(b'}'));
        Self::new(&Vec::from_iter(kept.map(|token| if is_name(token) { Token { hash: 0, ..*token } } else { *token })))
    }

    /// The Dice coefficient: from 0, for nothing in common, to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        let (mut left, mut right, mut shared) = (0, 0, 0);
        while let (Some(ours), Some(theirs)) = (self.0.get(left), other.0.get(right)) {
            shared += usize::from(ours == theirs);
            left += usize::from(ours <= theirs);
            right += usize::from(theirs <= ours);
        }
        match self.0.len() + other.0.len() {
            0 => 1.0,
            total => 2.0 * shared as f32 / total as f32,
        }
    }
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth += token.nesting();
        if depth <= 0 {
            return (index > open).then_some(index);
        }
    }
    None
}
