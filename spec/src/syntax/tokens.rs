//! ACSL's tokens.

use crate::diagnostics::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    /// The spelling; for a Unicode symbol, that of its ASCII form.
    pub text: String,
    /// For a token that a macro produced, the macro's use.
    pub span: Span,
    pub is_expanded: bool,
    /// How many tokens each macro expansion has that starts with this one, longest first.
    pub expansions: Vec<usize>,
    /// If it is part of a macro that expands to an integer constant expression: the index of that macro's first token.
    pub constant: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A word that opens with a backslash.
    Builtin,
    Number,
    Character,
    String,
    Symbol,
    /// A stray character or an unclosed quote.
    Invalid,
}

/// Ordered for longest match: each symbol comes before its prefixes.
const SYMBOLS: &[&str] = &[
    "<==>", "<-->", "==>", "-->", "<<=", ">>=", "...", "..", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
    "&&", "||", "^^", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "(", ")", "[", "]", "{", "}", ".", ",", ";", ":",
    "?", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "=",
];

const UNICODE: &[(char, Kind, &str)] = &[
    ('∀', Kind::Builtin, "\\forall"),
    ('∃', Kind::Builtin, "\\exists"),
    ('λ', Kind::Builtin, "\\lambda"),
    ('∈', Kind::Builtin, "\\in"),
    ('π', Kind::Builtin, "\\pi"),
    ('ℤ', Kind::Word, "integer"),
    ('ℝ', Kind::Word, "real"),
    ('𝔹', Kind::Word, "boolean"),
    ('∧', Kind::Symbol, "&&"),
    ('∨', Kind::Symbol, "||"),
    ('⊻', Kind::Symbol, "^^"),
    ('¬', Kind::Symbol, "!"),
    ('⇒', Kind::Symbol, "==>"),
    ('⟹', Kind::Symbol, "==>"),
    ('⇔', Kind::Symbol, "<==>"),
    ('⟺', Kind::Symbol, "<==>"),
    ('≡', Kind::Symbol, "=="),
    ('≢', Kind::Symbol, "!="),
    ('≠', Kind::Symbol, "!="),
    ('≤', Kind::Symbol, "<="),
    ('≥', Kind::Symbol, ">="),
    ('−', Kind::Symbol, "-"),
];

impl Token {
    pub fn new(kind: Kind, text: &str, span: Span) -> Self {
        Self { kind, text: text.to_owned(), span, is_expanded: false, expansions: Vec::new(), constant: None }
    }

    /// Never true of a literal, whose text has its quotes.
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.text.as_str() {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

/// The span from the first token to the last.
pub fn span_of(tokens: &[Token]) -> Span {
    let start = tokens.iter().map(|token| token.span.start).min().unwrap_or(0);
    start..tokens.iter().map(|token| token.span.end).max().unwrap_or(start)
}

/// The tokens on one line: as written in `source`, or as expanded where they come from a macro.
pub fn spell(tokens: &[Token], source: &str) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if let Some(before) = tokens[..index].last() {
            let is_word = |token: &Token| token.kind != Kind::Symbol;
            let apart = match before.is_expanded && token.is_expanded {
                true => is_word(before) && is_word(token),
                false if (before.is_expanded || token.is_expanded) && (before.nesting() > 0 || token.nesting() < 0) => {
                    false
                }
                false => before.span.end < token.span.start,
            };
            text.extend(apart.then_some(' '));
        }
        text += if token.is_expanded { &token.text } else { &source[token.span.clone()] };
    }
    text
}

/// The tokens of `source[span]`. As in ACSL, `@` is white space, and `//` starts a comment.
pub fn lex(source: &str, span: Span) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut at = span.start;
    while let Some(first) = source[at..span.end].chars().next() {
        let rest = &source[at..span.end];
        if rest.starts_with("//") {
            at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        } else if let Some(end) = rest.strip_prefix("/*").map(|comment| comment.find("*/")) {
            at += end.map_or(rest.len(), |end| end + 4);
        } else if first.is_whitespace() || first == '@' || rest.starts_with("\\\n") || rest.starts_with("\\\r") {
            at += first.len_utf8();
        } else {
            let (kind, length, text) = match unicode(first) {
                Some((kind, text)) => (kind, first.len_utf8(), text),
                None => {
                    let (kind, length) = measure(rest, first);
                    (kind, length, &rest[..length])
                }
            };
            tokens.push(Token::new(kind, text, at..at + length));
            at += length;
        }
    }
    tokens
}

fn unicode(character: char) -> Option<(Kind, &'static str)> {
    UNICODE.iter().find(|(symbol, ..)| *symbol == character).map(|(_, kind, text)| (*kind, *text))
}

fn word_length(text: &str) -> usize {
    let in_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    text.find(|character| !in_word(character)).unwrap_or(text.len())
}

fn measure(rest: &str, first: char) -> (Kind, usize) {
    let word = word_length(rest);
    if first.is_ascii_digit() || (first == '.' && rest[1..].starts_with(|next: char| next.is_ascii_digit())) {
        (Kind::Number, number_length(rest.as_bytes()))
    } else if matches!(&rest[..word], "" | "L" | "u" | "U" | "u8") && rest[word..].starts_with(['"', '\'']) {
        quoted(rest, word)
    } else if word > 0 {
        (Kind::Word, word)
    } else if first == '\\' && word_length(&rest[1..]) > 0 {
        (Kind::Builtin, 1 + word_length(&rest[1..]))
    } else {
        let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
        symbol.map_or((Kind::Invalid, first.len_utf8()), |symbol| (Kind::Symbol, symbol.len()))
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let goes_on = |at: usize| match bytes[at] {
        // `0..n` is a range.
        b'.' => bytes.get(at + 1) != Some(&b'.'),
        b'+' | b'-' => bytes[at - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
}

fn quoted(rest: &str, open: usize) -> (Kind, usize) {
    let quote = rest.as_bytes()[open];
    let mut is_escaped = false;
    for (at, byte) in rest.bytes().enumerate().skip(open + 1) {
        if byte.is_ascii_control() && byte != b'\t' {
            return (Kind::Invalid, at);
        }
        if byte == quote && !is_escaped {
            return (if quote == b'"' { Kind::String } else { Kind::Character }, at + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (Kind::Invalid, rest.len())
}
