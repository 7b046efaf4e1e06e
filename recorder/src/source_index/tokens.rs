//! A file's tokens as the compiler proper meets them: no comments, no directives, nothing that `#if` left out.

use retrocheck_program::source::Span;

use super::libclang::RawToken;

/// A file split into directives and the tokens outside them.
#[derive(Default)]
pub struct Lexed {
    code: Vec<Span>,
    pub directives: Vec<Directive>,
}

pub struct Directive {
    pub span: Span,
    /// The tokens after the `#`.
    words: Vec<Span>,
}

fn slice(text: &[u8], span: Span) -> &[u8] {
    text.get(span.start as usize..span.end as usize).unwrap_or_default()
}

/// Whether white space holds a line break that no backslash hides.
fn breaks_line(space: &[u8]) -> bool {
    let mut spliced = false;
    for (index, &byte) in space.iter().enumerate() {
        match byte {
            b'\\' => spliced = true,
            b'\r' if space.get(index + 1) == Some(&b'\n') => {}
            b'\n' | b'\r' if !std::mem::take(&mut spliced) => return true,
            _ => {}
        }
    }
    false
}

impl Lexed {
    pub fn new(text: &[u8], tokens: &[RawToken]) -> Self {
        let mut lexed = Self::default();
        let (mut line_is_empty, mut in_directive, mut end) = (true, false, 0);
        for &RawToken { span, is_comment } in tokens {
            if breaks_line(slice(text, Span { start: end, end: span.start })) {
                (line_is_empty, in_directive) = (true, false);
            }
            end = span.end;
            if is_comment {
                continue;
            }
            if std::mem::take(&mut line_is_empty) && matches!(slice(text, span), b"#" | b"%:" | b"??=") {
                in_directive = true;
                lexed.directives.push(Directive { span, words: Vec::new() });
            } else if let Some(directive) = lexed.directives.last_mut().filter(|_| in_directive) {
                directive.span.end = span.end;
                directive.words.push(span);
            } else {
                lexed.code.push(span);
            }
        }
        lexed
    }

    /// The offset and the string of each `_Pragma("...")` outside directives.
    pub fn pragma_operators<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (u32, &'a [u8])> {
        let operators = self.code.windows(3).filter(|tokens| slice(text, tokens[0]) == b"_Pragma");
        operators.map(|tokens| (tokens[0].start, slice(text, tokens[2])))
    }
}

impl Directive {
    /// The first few tokens after the `#`, and empty ones past the end.
    pub fn words<'a>(&self, text: &'a [u8]) -> [&'a [u8]; 4] {
        std::array::from_fn(|index| self.words.get(index).map_or(&[][..], |&word| slice(text, word)))
    }
}

/// The tokens of one inclusion of a file. An `#include` counts as a token, since it may stand for many.
pub struct Tokens<'a> {
    text: &'a [u8],
    spans: Vec<Span>,
    includes: Vec<u32>,
    /// Where the pragmas are that must come before all else in a block.
    leading_pragmas: Vec<u32>,
}

impl<'a> Tokens<'a> {
    /// `skipped` is in order.
    pub fn new(text: &'a [u8], lexed: &Lexed, skipped: &[Span]) -> Self {
        let is_live = |span: &Span| !covers(skipped, span.start);
        let spans = lexed.code.iter().copied().filter(is_live).collect();
        let mut tokens = Self { text, spans, includes: Vec::new(), leading_pragmas: Vec::new() };
        for directive in lexed.directives.iter().filter(|directive| is_live(&directive.span)) {
            match directive.words(text) {
                [b"include" | b"include_next" | b"import" | b"embed", ..] => {
                    tokens.spans.push(directive.span);
                    tokens.includes.push(directive.span.start);
                }
                [b"pragma", b"STDC" | b"float_control" | b"fp_contract" | b"fenv_access", ..]
                | [b"pragma", b"clang", b"fp", _] => tokens.leading_pragmas.push(directive.span.start),
                _ => {}
            }
        }
        tokens.spans.sort_by_key(|span| span.start);
        tokens
    }

    pub fn span(&self, index: usize) -> Span {
        let end = self.text.len() as u32;
        self.spans.get(index).copied().unwrap_or(Span { start: end, end })
    }

    pub fn text(&self, index: usize) -> &'a [u8] {
        slice(self.text, self.span(index))
    }

    pub fn is_include(&self, index: usize) -> bool {
        self.includes.binary_search(&self.span(index).start).is_ok()
    }

    /// The first token that starts at `offset` or later.
    pub fn index_from(&self, offset: u32) -> usize {
        self.spans.partition_point(|span| span.start < offset)
    }

    pub fn gap_after(&self, index: usize) -> Span {
        Span { start: self.span(index).end, end: self.span(index + 1).start }
    }

    pub fn has_leading_pragma(&self, gap: Span) -> bool {
        let first = self.leading_pragmas.partition_point(|&start| start < gap.start);
        self.leading_pragmas.get(first).is_some_and(|&start| start < gap.end)
    }

    /// The last token of the use of the macro that is named at `name`.
    pub fn end_of_macro(&self, name: usize) -> usize {
        let mut depth = 0;
        for index in name + 1..self.spans.len() {
            match self.text(index) {
                b"(" => depth += 1,
                _ if depth == 0 => break,
                b")" if depth == 1 => return index,
                b")" => depth -= 1,
                _ => {}
            }
        }
        name
    }

    /// The first `;` in the range that is outside parentheses and comes before any `#include`.
    pub fn semicolon(&self, range: std::ops::Range<usize>) -> Option<usize> {
        let mut depth = 0;
        range.take_while(|&index| !self.is_include(index)).find(|&index| {
            match self.text(index) {
                b"(" => depth += 1,
                b")" => depth -= 1,
                text => return text == b";" && depth == 0,
            }
            false
        })
    }
}

/// Whether one of `spans`, which are in order and apart, holds `offset`.
pub fn covers(spans: &[Span], offset: u32) -> bool {
    spans.get(spans.partition_point(|span| span.end <= offset)).is_some_and(|span| span.start <= offset)
}
