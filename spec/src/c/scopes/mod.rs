//! A function as a flat list of phrases, with the variables that it declares and where each is in scope.

mod extents;
mod unseen;

use rustc_hash::FxHashMap;

use super::declarations::{Declaration, is_keyword, split};
use super::expansion::{Lookup, expand};
use super::{
    CFile, Function, Kind, Token, Tokens, combine, follow_condition, function_name, hash, looks_like_macro, signature,
};
use extents::{closers, simple_end, statement_end};

/// A simple statement, the head of another, or one declarator.
#[derive(Clone)]
pub struct Phrase {
    /// If `tokens` is a declarator, its declaration's specifiers. Otherwise empty.
    pub specifiers: Tokens,
    pub tokens: Tokens,
}

/// Any name that a function declares: enumerators and typedefs hide others as variables do.
pub struct Variable {
    pub name: String,
    pub hash: u64,
    /// The token of its name, or of the macro that declares it.
    pub token: usize,
    /// The last token of its scope.
    pub end: usize,
    /// Equal for variables that are declared under the same branches of `#if` within their function.
    pub conditions: u64,
    /// Its position among the parameters.
    pub parameter: Option<usize>,
}

/// What is known of the names that a function uses.
#[derive(Clone, Copy)]
pub struct Names<'a, 'text> {
    pub macros: Lookup<'a, 'text>,
    /// Whether a word is known to be no macro.
    pub is_declared: &'a dyn Fn(u64) -> bool,
    /// Whether a word may be a macro whose text is not known.
    pub is_unseen: &'a dyn Fn(&str) -> bool,
}

impl Names<'_, '_> {
    /// For text that is read as it is written.
    pub const PLAIN: Self = Self { macros: &|_| None, is_declared: &|_| true, is_unseen: &|_| false };
}

#[derive(Default)]
pub struct Scopes {
    pub phrases: Vec<Phrase>,
    pub variables: Vec<Variable>,
    pub declarations: Vec<Declaration>,
    /// For each use of a macro whose text is not known, the scope of what it may declare.
    pub unseen: Vec<Tokens>,
    /// Indexes of variables, in order.
    by_name: FxHashMap<u64, Vec<usize>>,
}

impl Scopes {
    pub fn new(text: &[u8], code: &CFile, function: &Function, names: Names) -> Self {
        let tokens = &code.tokens[..function.body.end];
        let mut scanner = Scanner { text, tokens, names: Some(names), conditions: Vec::new(), scopes: Self::default() };
        scanner.parameters(function);
        scanner.statements(function.body.start + 1);
        scanner.scopes
    }

    /// The variables of that name which are in scope at a token, innermost first.
    pub fn visible(&self, name: u64, token: usize) -> impl Iterator<Item = usize> {
        let namesakes = self.by_name.get(&name).map_or(&[][..], Vec::as_slice);
        let earlier = &namesakes[..namesakes.partition_point(|&index| self.variables[index].token <= token)];
        earlier.iter().rev().copied().filter(move |&index| token <= self.variables[index].end)
    }

    /// Like `visible`, for the gap before token `gap`.
    pub fn visible_before(&self, name: u64, gap: usize) -> impl Iterator<Item = usize> {
        self.visible(name, gap).filter(move |&index| self.variables[index].token < gap)
    }
}

struct Scanner<'a, 'text> {
    text: &'a [u8],
    tokens: &'a [Token],
    /// `None` in text whose macros are expanded.
    names: Option<Names<'a, 'text>>,
    /// The branches of `#if` that are open.
    conditions: Vec<u64>,
    scopes: Scopes,
}

impl Scanner<'_, '_> {
    fn declare(&mut self, name: String, token: usize, end: usize, parameter: Option<usize>) {
        let hash = hash(&name);
        self.scopes.by_name.entry(hash).or_default().push(self.scopes.variables.len());
        self.scopes.variables.push(Variable {
            name,
            hash,
            token,
            end,
            conditions: combine(self.conditions.iter().copied()),
            parameter,
        });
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
            follow_condition(&mut self.conditions, token);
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

    /// Scans a simple statement. `loop_end` ends the scope of what a macro declares, if the macro is a loop's head.
    fn simple(&mut self, range: Tokens, block_end: usize, loop_end: usize) {
        let (text, tokens) = (self.text, self.tokens);
        let declaration = Declaration::parse(text, tokens, range.clone());
        let mut declared = Vec::new();
        // In `int size`, a `size` that was a macro in the build may be none today.
        let first = range.clone().find(|&at| !is_keyword(&tokens[at]));
        let is_name =
            declaration.iter().flat_map(|it| &it.declarators).any(|it| Some(it.name) == first && !it.is_function);
        let starts_with_macro = self.starts_with_macro(&range) && !is_name;
        let mut is_unseen = self.has_unseen_macro(&range, declaration.as_ref());
        if !starts_with_macro {
            let written = self.written_names(&range, declaration.as_ref());
            declared.extend(written.map(|name| (tokens[name].word(text), name, block_end)));
            if declaration.is_none() {
                declared.extend(self.unseen_macro_arguments(&range).map(|name| (name, range.start, block_end)));
            }
        }
        // A macro may also stand for one declarator, or for its name, or end the statement and start another.
        if let Some(expanded) = self.expanded(range.clone())
            && (starts_with_macro || declaration.is_some() || expanded.contains(';'))
        {
            let is_head = CFile::new(expanded.as_bytes()).tokens.first().is_some_and(|it| it.is_word(&["for", "if"]));
            let end = if is_head { loop_end } else { block_end };
            let (mut hidden, has_unseen) =
                left_open(&expanded, self.names.map(|it| Names { is_unseen: it.is_unseen, ..Names::PLAIN }));
            is_unseen |= has_unseen;
            hidden.retain(|name| declared.iter().all(|(written, ..)| written != name));
            declared.splice(..0, hidden.into_iter().map(|name| (name, range.start, end)));
        }
        if is_unseen {
            let is_arm = tokens[..range.start].last().is_some_and(|it| it.is(b')') || it.is_word(&["else", "do"]));
            let is_head = tokens.get(range.end).is_some_and(|next| !next.is(b';'));
            self.scopes.unseen.extend((!is_arm).then_some(range.start..block_end));
            self.scopes.unseen.extend(is_head.then_some(range.start..loop_end));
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
}

/// Whether a macro declares a name that stays in scope, or leaves a statement to another macro. `definition` is all
/// that follows the macro's name.
pub fn may_declare(definition: &str) -> bool {
    let body = definition.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(definition, |(_, body)| body);
    let (declared, has_unseen) = left_open(body, Some(Names { is_unseen: &looks_like_macro, ..Names::PLAIN }));
    !declared.is_empty() || has_unseen
}

/// The names that expanded code declares and leaves in scope, and whether an unseen macro may add to them.
fn left_open(code: &str, names: Option<Names>) -> (Vec<String>, bool) {
    let (text, tokens) = (code.as_bytes(), CFile::new(code.as_bytes()).tokens);
    let mut scanner = Scanner { text, tokens: &tokens, names, conditions: Vec::new(), scopes: Scopes::default() };
    scanner.statements(0);
    let Scopes { variables, unseen, .. } = scanner.scopes;
    let open = variables.into_iter().filter(|it| it.end >= tokens.len()).map(|it| it.name);
    (open.collect(), unseen.iter().any(|it| it.end >= tokens.len()))
}
