//! A function's body as a tree of statements, in which braces around a single statement make no difference.

use super::declarations::{STATEMENTS, is_keyword};
use super::{Kind, Token, Tokens, closing, fingerprint};
use crate::limits;

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// The tokens between the braces.
    pub tokens: Tokens,
    pub is_braced: bool,
}

#[derive(Debug)]
pub struct Statement {
    pub shape: Shape,
    pub tokens: Tokens,
    /// All but the arms: `if (x)`, the `while (x);` of a `do`, the whole of a simple statement.
    pub head: Tokens,
    pub head_fingerprint: u64,
    pub fingerprint: u64,
    pub arms: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Simple,
    Directive,
    Label,
    Case,
    Compound,
    If,
    Switch,
    /// `for`, `while`, or a macro with a body.
    Loop,
    Do,
}

impl Block {
    /// The body that opens at `brace` and ends with `tokens`. `None` where macros or `#if` hide its structure.
    pub fn parse(tokens: &[Token], brace: usize) -> Option<Self> {
        let mut parser = Parser { tokens, at: brace, depth: 0 };
        parser.arm().filter(|_| parser.at == tokens.len())
    }

    /// Its statements at every depth, in no particular order.
    pub fn nested(&self) -> impl Iterator<Item = &Statement> {
        let mut pending = Vec::from_iter(&self.statements);
        std::iter::from_fn(move || {
            pending.pop().inspect(|statement| pending.extend(statement.arms.iter().flat_map(|arm| &arm.statements)))
        })
    }

    /// The index of the token that follows the gap before statement `index`.
    pub fn gap(&self, index: usize) -> usize {
        self.statements.get(index).map_or(self.tokens.end, |statement| statement.tokens.start)
    }
}

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    depth: usize,
}

impl Parser<'_> {
    fn arm(&mut self) -> Option<Block> {
        self.depth += 1;
        if self.depth > limits::MAX_STATEMENT_NESTING {
            return None;
        }
        let is_braced = self.tokens.get(self.at)?.is(b'{');
        self.at += usize::from(is_braced);
        let start = self.at;
        let mut statements: Vec<Statement> = Vec::new();
        let is_prefix =
            |statement: &Statement| matches!(statement.shape, Shape::Label | Shape::Case | Shape::Directive);
        while if is_braced { !self.tokens.get(self.at)?.is(b'}') } else { statements.last().is_none_or(is_prefix) } {
            statements.push(self.statement()?);
        }
        let tokens = start..self.at;
        self.at += usize::from(is_braced);
        self.depth -= 1;
        Some(Block { statements, tokens, is_braced })
    }

    fn statement(&mut self) -> Option<Statement> {
        let start = self.at;
        let first = self.tokens.get(start)?;
        let mut arms = Vec::new();
        if first.is_word(&["do"]) {
            self.at += 1;
            arms.push(self.arm()?);
        }
        let head_start = self.at;
        let shape = if arms.is_empty() { self.head()? } else { self.through(b';').map(|()| Shape::Do)? };
        let head = head_start..self.at;
        if matches!(shape, Shape::Compound | Shape::If | Shape::Switch | Shape::Loop) {
            arms.push(self.arm()?);
        }
        if shape == Shape::If && self.tokens.get(self.at)?.is_word(&["else"]) {
            self.at += 1;
            arms.push(self.arm()?);
        }
        Some(Statement {
            shape,
            head_fingerprint: fingerprint(&self.tokens[head.clone()]),
            fingerprint: fingerprint(&self.tokens[start..self.at]),
            tokens: start..self.at,
            head,
            arms,
        })
    }

    fn head(&mut self) -> Option<Shape> {
        let [first, second, ..] = &self.tokens[self.at..] else { return None };
        if first.is_directive() {
            self.at += 1;
            return Some(Shape::Directive);
        }
        if first.is(b'{') {
            return Some(Shape::Compound);
        }
        if first.is_word(&["else"]) {
            return None;
        }
        if first.is_word(&["case", "default"]) {
            return self.through(b':').map(|()| Shape::Case);
        }
        if first.kind == Kind::Word && second.is(b':') {
            self.at += 2;
            return Some(Shape::Label);
        }
        // A macro that is a whole statement, as flex's `YY_BREAK` is.
        if first.kind == Kind::Word
            && !is_keyword(first)
            && (second.is(b'{') || second.is(b'}') || second.is_word(STATEMENTS))
        {
            self.at += 1;
            return Some(if second.is(b'{') { Shape::Loop } else { Shape::Simple });
        }
        if first.kind == Kind::Word && second.is(b'(') && !first.is_word(&["return", "__attribute__"]) {
            let after = closing(self.tokens, self.at + 1)? + 1;
            let next = self.tokens.get(after)?;
            let shape = match () {
                () if first.is_word(&["if"]) => Some(Shape::If),
                () if first.is_word(&["switch"]) => Some(Shape::Switch),
                () if first.is_word(&["for", "while"]) || next.is(b'{') || next.kind == Kind::Word => Some(Shape::Loop),
                () if next.is(b'}') => Some(Shape::Simple),
                () => None,
            };
            if shape.is_some() {
                self.at = after;
                return shape;
            }
        }
        self.through(b';').map(|()| Shape::Simple)
    }

    /// Moves past the next `end` that is outside all brackets.
    fn through(&mut self, end: u8) -> Option<()> {
        let mut depth = 0;
        loop {
            let token = self.tokens.get(self.at)?;
            self.at += 1;
            depth += token.nesting();
            if depth < 0 {
                return None;
            }
            if depth == 0 && token.is(end) {
                return Some(());
            }
        }
    }
}
