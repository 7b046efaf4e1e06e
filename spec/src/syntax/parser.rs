//! The parser's entry points, and its cursor over the tokens.

use super::tokens::{Kind, Token, span_of};
use super::{Form, Node, Word};
use crate::diagnostics::{Message, Problem, Span};
use crate::limits;

pub(super) type Parsed<T> = Result<T, Problem>;

/// Which names are types. `None` where there is no build to ask, and so macros are not expanded either.
pub type Typedefs<'a> = Option<&'a dyn Fn(&str) -> bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Acsl,
    /// Ghost code and C's `assert`: comparisons do not chain, and arithmetic wraps and rounds.
    C,
}

/// Parses one expression. `tokens` ends with the token that follows it, such as the clause's `;`.
pub fn parse(tokens: &[Token], dialect: Dialect, typedefs: Typedefs) -> Parsed<Node> {
    Parser::whole(tokens, dialect, typedefs, Parser::expression)
}

/// Parses expressions between commas.
pub fn parse_list(tokens: &[Token], typedefs: Typedefs) -> Parsed<Vec<Node>> {
    Parser::whole(tokens, Dialect::Acsl, typedefs, |parser| {
        let mut nodes = vec![parser.expression()?];
        while parser.eat(",") {
            nodes.push(parser.expression()?);
        }
        Ok(nodes)
    })
}

pub(super) struct Parser<'a> {
    pub tokens: &'a [Token],
    pub dialect: Dialect,
    pub typedefs: Typedefs<'a>,
    pub at: usize,
    depth: usize,
    /// The variables of the binders around `at`, which hide typedefs.
    pub bound: Vec<String>,
    pub quantified: usize,
    /// The `|` that ends the element of a set in comprehension, and so is no operator.
    pub bar: Option<usize>,
}

impl<'a> Parser<'a> {
    /// Runs `parse`, which must take all tokens but the last.
    pub fn whole<T>(
        tokens: &'a [Token],
        dialect: Dialect,
        typedefs: Typedefs<'a>,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if tokens.len() > limits::MAX_TOKENS {
            let text = format!("this annotation has more than {} tokens", limits::MAX_TOKENS);
            return Err(Problem::Syntax(Message::new(span_of(tokens), text)));
        }
        let mut parser =
            Parser { tokens, dialect, typedefs, at: 0, depth: 0, bound: Vec::new(), quantified: 0, bar: None };
        let parsed = parse(&mut parser)?;
        if parser.at_end() { Ok(parsed) } else { Err(parser.unexpected("an operator or `;`")) }
    }

    pub fn ahead(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    pub fn at_end(&self) -> bool {
        self.at + 1 >= self.tokens.len()
    }

    pub fn span(&self) -> Span {
        self.peek().span.clone()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text) && !self.at_end();
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Parsed<Word> {
        if self.peek().kind != Kind::Word || self.at_end() {
            return Err(self.unexpected(what));
        }
        self.at += 1;
        Ok(Word { text: self.tokens[self.at - 1].text.clone(), token: self.at - 1 })
    }

    /// Items between commas, up to and with `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn is_typedef(&self, name: &str) -> bool {
        self.typedefs.is_some_and(|is_typedef| is_typedef(name))
    }

    pub fn mistake(&self, text: impl Into<String>) -> Problem {
        Problem::Syntax(Message::new(self.span(), text))
    }

    pub fn unexpected(&self, expected: &str) -> Problem {
        let found = self.peek().text.as_str();
        let changes = || Message::new(self.span(), format!("an annotation cannot change anything, but `{found}` does"));
        match found {
            "\\with" => Problem::unsupported(self.span(), "`\\with`"),
            _ if self.dialect == Dialect::C => self.mistake(format!("expected {expected}, found `{found}`")),
            "=" => Problem::Syntax(changes().help("did you mean `==`?")),
            "++" | "--" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" => {
                Problem::Syntax(changes())
            }
            _ if self.peek().kind == Kind::Invalid && found.contains(['"', '\'']) => {
                self.mistake("this quote is not closed")
            }
            _ => self.mistake(format!("expected {expected}, found `{found}`")),
        }
    }

    fn too_deep(&self) -> Problem {
        self.mistake(format!("this annotation nests more than {} levels deep", limits::MAX_NESTING))
    }

    /// A node of the tokens from `start` to here.
    pub fn node(&self, start: usize, form: Form) -> Parsed<Node> {
        let height = form.operands().iter().map(|operand| operand.height + 1).max().unwrap_or(0);
        if height > limits::MAX_NESTING {
            return Err(self.too_deep());
        }
        let constant = self.tokens[start].constant;
        let is_constant = constant.is_some() && constant == self.tokens[self.at.saturating_sub(1)].constant;
        Ok(Node { form, tokens: start..self.at, is_constant, height })
    }

    /// Runs `parse` one level deeper. Every recursion goes through here.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > limits::MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
