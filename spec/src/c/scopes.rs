//! A function as a flat list of phrases, with the variables that it declares and where each is in sight.

use rustc_hash::FxHashMap;

use super::declarations::{Declaration, STATEMENTS, is_keyword, split};
use super::expansion::{Lookup, expand};
use super::{CFile, Function, Kind, Token, Tokens, closing, function_name, hash, signature};

/// A simple statement, the head of another, or one declarator.
#[derive(Clone)]
pub struct Phrase {
    /// Of the declaration that `tokens` is a declarator of. Otherwise empty.
    pub specifiers: Tokens,
    pub tokens: Tokens,
}

/// Any name that a function declares: enumerators and typedefs hide others as variables do.
pub struct Variable {
    pub name: String,
    pub hash: u64,
    /// The token of its name, or of the macro that declares it.
    pub token: usize,
    /// The last token that has it in sight.
    pub end: usize,
    /// Its position among the parameters.
    pub parameter: Option<usize>,
}

/// What is known of the names that a function uses.
#[derive(Clone, Copy)]
pub struct Names<'a, 'text> {
    pub macros: Lookup<'a, 'text>,
    /// Whether a word is known to be no macro.
    pub is_declared: &'a dyn Fn(u64) -> bool,
}

#[derive(Default)]
pub struct Scopes {
    pub phrases: Vec<Phrase>,
    pub variables: Vec<Variable>,
    pub declarations: Vec<Declaration>,
    /// Indexes of variables, in order.
    by_name: FxHashMap<u64, Vec<usize>>,
}

impl Scopes {
    pub fn new(text: &[u8], code: &CFile, function: &Function, names: Names) -> Self {
        let tokens = &code.tokens[..function.body.end];
        let mut scanner = Scanner { text, tokens, names: Some(names), scopes: Self::default() };
        scanner.parameters(function);
        scanner.statements(function.body.start + 1);
        scanner.scopes
    }

    /// The variables of that name which are in sight at a token, innermost first.
    pub fn visible(&self, name: u64, token: usize) -> impl Iterator<Item = usize> {
        let namesakes = self.by_name.get(&name).map_or(&[][..], Vec::as_slice);
        let earlier = &namesakes[..namesakes.partition_point(|&index| self.variables[index].token <= token)];
        earlier.iter().rev().copied().filter(move |&index| token <= self.variables[index].end)
    }

    /// The same for the gap before token `gap`.
    pub fn visible_before(&self, name: u64, gap: usize) -> impl Iterator<Item = usize> {
        self.visible(name, gap).filter(move |&index| self.variables[index].token < gap)
    }
}

struct Scanner<'a, 'text> {
    text: &'a [u8],
    tokens: &'a [Token],
    /// `None` in text whose macros are expanded.
    names: Option<Names<'a, 'text>>,
    scopes: Scopes,
}

impl Scanner<'_, '_> {
    fn declare(&mut self, name: String, token: usize, end: usize, parameter: Option<usize>) {
        let hash = hash(&name);
        self.scopes.by_name.entry(hash).or_default().push(self.scopes.variables.len());
        self.scopes.variables.push(Variable { name, hash, token, end, parameter });
    }

    fn phrase(&mut self, tokens: Tokens) {
        self.scopes.phrases.push(Phrase { specifiers: 0..0, tokens });
    }

    fn is_macro(&self, token: &Token) -> bool {
        token.kind == Kind::Word && self.names.is_some_and(|names| (names.macros)(&token.word(self.text)).is_some())
    }

    fn starts_with_macro(&self, range: &Tokens) -> bool {
        self.tokens[range.clone()].iter().find(|token| !is_keyword(token)).is_some_and(|first| self.is_macro(first))
    }

    /// The text with its macros expanded, if it has any.
    fn expanded(&self, range: Tokens) -> Option<String> {
        let (macros, tokens) = (self.names?.macros, &self.tokens[range]);
        let bytes = tokens.first()?.start as usize..tokens.last()?.end as usize;
        tokens.iter().any(|token| self.is_macro(token)).then(|| expand(&self.text[bytes], macros))
    }

    fn parameters(&mut self, function: &Function) {
        let (head, end) = (function.head.start, self.tokens.len());
        if self.starts_with_macro(&function.head)
            && let Some(text) = self.expanded(function.head.clone())
            && let tokens = CFile::new(text.as_bytes()).tokens
            && let Some(name) = function_name(text.as_bytes(), &tokens, 0)
        {
            for (position, parameter) in signature::parameters(&tokens, name).into_iter().enumerate() {
                let name = signature::parameter_name(parameter, text.as_bytes());
                name.into_iter().for_each(|name| self.declare(name.word(text.as_bytes()), head, end, Some(position)));
            }
            return self.phrase(function.head.clone());
        }
        for (position, parameter) in signature::parameters(self.tokens, head).into_iter().enumerate() {
            let index = |wanted: &Token| self.tokens.partition_point(|token| token.start < wanted.start);
            // In the style of K&R, a name stands alone.
            let alone = parameter.first().filter(|only| parameter.len() == 1 && only.kind == Kind::Word);
            let Some(name) = signature::parameter_name(parameter, self.text).or(alone) else { continue };
            let (token, first) = (index(name), index(&parameter[0]));
            self.declare(name.word(self.text), token, end, Some(position));
            self.phrase(first..first + parameter.len());
        }
    }

    fn statements(&mut self, mut at: usize) {
        let (tokens, closers) = (self.tokens, closers(self.tokens, at));
        let mut blocks = Vec::new();
        while let Some(token) = tokens.get(at) {
            let next = tokens.get(at + 1).map(|token| token.kind);
            let block_end = blocks.last().copied().unwrap_or(tokens.len());
            let head_end = closers.get(&(at + 1)).copied().filter(|_| next == Some(Kind::Punctuation(b'(')));
            at = 1 + match (token.kind, head_end) {
                (Kind::Punctuation(b'{'), _) => {
                    blocks.push(closers.get(&at).copied().unwrap_or(tokens.len()));
                    at
                }
                (Kind::Punctuation(b'}'), _) => {
                    blocks.pop();
                    at
                }
                (Kind::Punctuation(b';') | Kind::Directive(_), _) => at,
                _ if token.is_word(&["else", "do"]) => at,
                (Kind::Word, _) if next == Some(Kind::Punctuation(b':')) => at + 1,
                (_, Some(close)) if token.is_word(&["if", "while", "switch"]) => {
                    self.phrase(at..close + 1);
                    close
                }
                (_, Some(close)) if token.is_word(&["for"]) => {
                    let end = statement_end(tokens, &closers, close + 1);
                    split(tokens, at + 2..close, b';').into_iter().for_each(|part| self.simple(part, end, end));
                    close
                }
                _ => {
                    let end = simple_end(tokens, &closers, at);
                    self.simple(at..end, block_end, statement_end(tokens, &closers, end));
                    end - usize::from(tokens.get(end).is_none_or(|token| !token.is(b':')))
                }
            };
        }
    }

    /// `loop_end` ends the scope of what a macro declares, if the macro is the head of a loop.
    fn simple(&mut self, range: Tokens, block_end: usize, loop_end: usize) {
        let (text, tokens) = (self.text, self.tokens);
        let declaration = Declaration::parse(text, tokens, range.clone());
        let mut declared = Vec::new();
        let starts_with_macro = self.starts_with_macro(&range);
        if !starts_with_macro {
            let written = self.written_names(&range, declaration.as_ref());
            declared.extend(written.map(|name| (tokens[name].word(text), name, block_end)));
            if declaration.is_none() {
                declared.extend(self.unseen_macro_arguments(&range).map(|name| (name, range.start, block_end)));
            }
        }
        // A macro may also stand for one declarator, or for its name.
        if (starts_with_macro || declaration.is_some())
            && let Some(expanded) = self.expanded(range.clone())
        {
            let is_head = CFile::new(expanded.as_bytes()).tokens.first().is_some_and(|it| it.is_word(&["for", "if"]));
            let end = if is_head { loop_end } else { block_end };
            let mut hidden = open_names(&expanded);
            hidden.retain(|name| declared.iter().all(|(written, ..)| written != name));
            declared.splice(..0, hidden.into_iter().map(|name| (name, range.start, end)));
        }
        declared.into_iter().for_each(|(name, token, end)| self.declare(name, token, end, None));
        match declaration.filter(|it| !it.declarators.is_empty() || it.tagged.is_some()) {
            Some(declaration) => {
                let phrase =
                    |tokens: &Tokens| Phrase { specifiers: declaration.specifiers.clone(), tokens: tokens.clone() };
                self.scopes.phrases.extend(declaration.declarators.iter().map(|it| phrase(&it.tokens)));
                self.scopes.declarations.push(declaration);
            }
            None => self.phrase(range),
        }
    }

    /// The token of each name that a statement declares as it is written, in order.
    fn written_names(&self, range: &Tokens, declaration: Option<&Declaration>) -> impl Iterator<Item = usize> + use<> {
        let tokens = self.tokens;
        // An `enum` may be defined inside a struct, or in an expression.
        let enums = range.clone().filter(|&at| tokens[at].is_word(&["enum"]));
        let enums = enums.filter_map(|at| Declaration::parse(self.text, tokens, at..range.end));
        let mut names = Vec::from_iter(enums.flat_map(|it| it.enumerators(tokens)).map(|it| it.start));
        if let Some(declaration) = declaration {
            // An `extern` declaration matters only where it hides a local.
            let is_own = |name: &usize| {
                !declaration.has(tokens, &["extern"]) || self.scopes.visible(tokens[*name].hash, *name).next().is_some()
            };
            names.extend(declaration.declarators.iter().filter(|it| !it.is_function).map(|it| it.name).filter(is_own));
        }
        names.sort_unstable();
        names.into_iter()
    }

    /// In `word(a, b)`, where nothing says what `word` is, it may be a macro that declares `a` or `b`.
    fn unseen_macro_arguments(&self, range: &Tokens) -> impl Iterator<Item = String> {
        let (tokens, start) = (&self.tokens[..range.end], range.start);
        let is_local = move |token: &Token| self.scopes.visible(token.hash, start).next().is_some();
        let is_unknown = |word: &Token| {
            let is_name = word.kind == Kind::Word && !is_keyword(word) && !is_local(word);
            is_name && self.names.is_some_and(|names| !(names.is_declared)(word.hash))
        };
        let close = closing(tokens, start + 1).filter(|_| tokens[start + 1].is(b'(') && is_unknown(&tokens[start]));
        let arguments = close.into_iter().flat_map(move |close| split(tokens, start + 2..close, b','));
        let words = arguments.filter(|it| it.len() == 1).map(move |it| &tokens[it.start]);
        words.filter(move |word| word.kind == Kind::Word && !is_local(word)).map(|word| word.word(self.text))
    }
}

/// The names that code without macros declares, and that are still in sight at its end.
pub fn open_names(code: &str) -> Vec<String> {
    let (text, tokens) = (code.as_bytes(), CFile::new(code.as_bytes()).tokens);
    let mut scanner = Scanner { text, tokens: &tokens, names: None, scopes: Scopes::default() };
    scanner.statements(0);
    scanner.scopes.variables.into_iter().filter(|it| it.end >= tokens.len()).map(|it| it.name).collect()
}

/// For each opening bracket from `start` on, the one that closes it.
fn closers(tokens: &[Token], start: usize) -> FxHashMap<usize, usize> {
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
fn simple_end(tokens: &[Token], closers: &FxHashMap<usize, usize>, start: usize) -> usize {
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
fn statement_end(tokens: &[Token], closers: &FxHashMap<usize, usize>, mut at: usize) -> usize {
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
