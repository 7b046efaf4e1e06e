//! C's tokens, without comments, white space or line splices. Any bytes lex.

use super::{CFile, Definition, combine, fingerprint};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// The hash of its spelling.
    pub hash: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A number, a string or a character.
    Literal,
    /// One character: `+=` is two tokens, which is as good for lining files up.
    Punctuation(u8),
    /// A whole directive.
    Directive(Directive),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    If,
    /// `#if 0`, which often guards text that is not C.
    IfZero,
    /// `#else` or any `#elif`.
    Else,
    EndIf,
    Include,
    Other,
}

#[derive(Clone, Debug)]
pub struct Comment {
    /// From just past the `@`, to the end of the line or the closing `*/`.
    pub content: std::ops::Range<usize>,
    pub is_line: bool,
    /// The index of the token that follows.
    pub gap: usize,
    pub in_directive: bool,
}

/// `#line 12 "parser.y"`, or `# 12 "parser.y"`.
#[derive(Clone, Debug)]
pub struct LineDirective {
    /// The offset of its end.
    pub end: usize,
    /// The index of the token that follows.
    pub gap: usize,
    /// The number that it gives to the next line.
    pub number: u32,
    pub file: Option<String>,
}

pub fn hash(spelling: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(spelling.as_bytes())
}

impl Token {
    pub fn is(&self, punctuation: u8) -> bool {
        self.kind == Kind::Punctuation(punctuation)
    }

    pub fn is_word(&self, words: &[&str]) -> bool {
        self.kind == Kind::Word && words.iter().any(|word| hash(word) == self.hash)
    }

    pub fn is_directive(&self) -> bool {
        matches!(self.kind, Kind::Directive(_))
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.kind {
            Kind::Punctuation(b'(' | b'[' | b'{') => 1,
            Kind::Punctuation(b')' | b']' | b'}') => -1,
            _ => 0,
        }
    }

    /// The spelling of a word.
    pub fn word(&self, text: &[u8]) -> String {
        String::from_utf8_lossy(&text[self.start as usize..self.end as usize]).replace(['\\', '\r', '\n'], "")
    }
}

pub fn lex(text: &[u8]) -> CFile {
    let file = CFile {
        tokens: Vec::new(),
        comments: Vec::new(),
        loose_comments: Vec::new(),
        definitions: Vec::new(),
        directive_words: Vec::new(),
        includes: Vec::new(),
        line_directives: Vec::new(),
        functions: Vec::new(),
        dead: Vec::new(),
        fingerprint: 0,
    };
    let at = retrocheck_util::text::start(text);
    let mut lexer = Lexer { text, at, spelling: Vec::new(), file };
    while lexer.peek().is_some() {
        lexer.line();
    }
    lexer.file
}

struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    spelling: Vec<u8>,
    file: CFile,
}

impl Lexer<'_> {
    fn past_splices(&self, mut at: usize) -> usize {
        loop {
            match self.text.get(at..) {
                Some([b'\\', b'\r', b'\n', ..]) => at += 3,
                Some([b'\\', b'\n', ..]) => at += 2,
                _ => return at,
            }
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.past_splices(self.at)).copied()
    }

    fn peek_second(&self) -> Option<u8> {
        self.text.get(self.past_splices(self.past_splices(self.at) + 1)).copied()
    }

    fn skip(&mut self) {
        self.at = (self.past_splices(self.at) + 1).min(self.text.len());
    }

    fn take(&mut self) {
        self.spelling.extend(self.peek());
        self.skip();
    }

    fn peek_in_line(&self) -> Option<u8> {
        self.peek().filter(|byte| !matches!(byte, b'\n' | b'\r'))
    }

    fn line(&mut self) {
        let mut next = self.token(false);
        if let Some(first) = next.filter(|token| token.is(b'#')) {
            let rest: Vec<Token> = std::iter::from_fn(|| self.token(true)).collect();
            self.directive(first, &rest);
        } else {
            while let Some(token) = next {
                self.file.tokens.push(token);
                next = self.token(false);
            }
        }
        self.skip();
    }

    fn directive(&mut self, first: Token, rest: &[Token]) {
        let words = rest.iter().filter(|token| token.kind == Kind::Word);
        self.file.directive_words.extend(words.clone().map(|token| token.hash));
        let keyword = rest.first().map(|token| token.word(self.text)).unwrap_or_default();
        let end = rest.last().unwrap_or(&first).end;
        if let [number, file @ ..] = &rest[usize::from(keyword == "line")..]
            && let Ok(number) = number.word(self.text).parse()
        {
            let quoted = file.first().map(|file| &self.text[file.start as usize..file.end as usize]);
            let name = quoted.and_then(|quoted| quoted.strip_prefix(b"\"")?.strip_suffix(b"\""));
            let file = name.map(|name| String::from_utf8_lossy(name).replace("\\\\", "\\").replace("\\\"", "\""));
            let gap = self.file.tokens.len();
            return self.file.line_directives.push(LineDirective { end: self.at, gap, number, file });
        }
        if let ("define" | "undef", [_, name, body @ ..]) = (keyword.as_str(), rest) {
            let has_parameters = body.first().is_some_and(|token| token.is(b'(') && token.start == name.end);
            self.file.definitions.push(Definition {
                name: name.word(self.text),
                token: self.file.tokens.len(),
                fingerprint: (keyword == "define").then(|| combine([has_parameters.into(), fingerprint(body)])),
                words: words.skip(2).map(|token| token.word(self.text)).collect(),
                text: String::from_utf8_lossy(&self.text[name.end as usize..end as usize]).into_owned(),
            });
        }
        if let ("pragma", [_, pragma, _, name, ..]) = (keyword.as_str(), rest)
            && pragma.is_word(&["pop_macro"])
        {
            let name = name.word(self.text).trim_matches('"').to_owned();
            let token = self.file.tokens.len();
            self.file.definitions.push(Definition {
                name,
                token,
                fingerprint: None,
                words: Vec::new(),
                text: String::new(),
            });
        }
        if let ("include", [_, name]) = (keyword.as_str(), rest) {
            self.file.includes.push(name.word(self.text).trim_matches('"').to_owned());
        }
        let directive = match keyword.as_str() {
            "if" if rest.len() == 2 && rest[1].hash == hash("0") => Directive::IfZero,
            "if" | "ifdef" | "ifndef" => Directive::If,
            "else" | "elif" | "elifdef" | "elifndef" => Directive::Else,
            "endif" => Directive::EndIf,
            "include" | "include_next" => Directive::Include,
            _ => Directive::Other,
        };
        self.file.tokens.push(Token { kind: Kind::Directive(directive), end, hash: fingerprint(rest), ..first });
    }

    /// The next token of this line.
    fn token(&mut self, in_directive: bool) -> Option<Token> {
        let first = loop {
            match self.peek_in_line()? {
                b' ' | b'\t' | 0x0b | 0x0c | 0 => self.skip(),
                b'/' if matches!(self.peek_second(), Some(b'/' | b'*')) => self.comment(in_directive),
                byte => break byte,
            }
        };
        let start = self.past_splices(self.at) as u32;
        self.spelling.clear();
        self.take();
        let in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
        let kind = match first {
            b'"' | b'\'' => {
                self.quoted(first);
                Kind::Literal
            }
            b'0'..=b'9' => {
                while self.peek().is_some_and(|byte| {
                    in_word(byte) || byte == b'.' || (byte == b'\'' && self.peek_second().is_some_and(in_word))
                }) {
                    self.take();
                }
                Kind::Literal
            }
            _ if in_word(first) => {
                while self.peek().is_some_and(in_word) {
                    self.take();
                }
                Kind::Word
            }
            _ => Kind::Punctuation(first),
        };
        Some(Token { kind, start, end: self.at as u32, hash: hash(&String::from_utf8_lossy(&self.spelling)) })
    }

    /// A quote that is not closed, as in `#error don't`, ends with its line.
    fn quoted(&mut self, quote: u8) {
        while let Some(byte) = self.peek_in_line() {
            self.take();
            if byte == quote {
                break;
            }
            if byte == b'\\' && self.peek_in_line().is_some() {
                self.take();
            }
        }
    }

    fn comment(&mut self, in_directive: bool) {
        self.skip();
        let is_line = self.peek() == Some(b'/');
        self.skip();
        let start = (self.peek() == Some(b'@')).then(|| self.past_splices(self.at) + 1);
        let opening = self.at;
        let goes_on = |lexer: &Self| match is_line {
            true => lexer.peek_in_line().is_some(),
            false => lexer.peek().is_some_and(|byte| byte != b'*' || lexer.peek_second() != Some(b'/')),
        };
        while goes_on(self) {
            self.skip();
        }
        let gap = self.file.tokens.len();
        let first = (opening..self.at)
            .find(|&at| !b" \t\r\n*!".contains(&self.text[at]) && (at, self.text[at]) != (opening, b'/'));
        if let Some(start) = start {
            self.file.comments.push(Comment { content: start..self.at, is_line, gap, in_directive });
        } else if let Some(at) = first.filter(|&at| self.text[at] == b'@') {
            self.file.loose_comments.push(Comment { content: at + 1..self.at, is_line, gap, in_directive });
        }
        if !is_line {
            self.skip();
            self.skip();
        }
    }
}
