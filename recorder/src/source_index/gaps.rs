//! Where in a function's text a marker may go.
//!
//! A node is located by the tokens of the file, and a use of a macro is never split: two nodes that share one have
//! no gap between them. Tokens that belong to no node (a macro that expands to nothing, a dropped attribute) are
//! strays, and there may be a gap on either side of them.

use std::rc::Rc;

use retrocheck_program::source::Span;

use super::libclang::{Cursor, File, Kind, Position};
use super::tokens::Tokens;

#[derive(Clone, Copy)]
pub struct Gap {
    pub span: Span,
    /// Where the marker goes: at the start if it can, which is mostly the end of a line and so moves no column.
    pub marker_offset: u32,
}

/// The text of one function.
pub struct Body<'a> {
    pub file: File<'a>,
    pub tokens: Rc<Tokens<'a>>,
    pub span: Span,
}

impl<'a> Body<'a> {
    fn inside(&self, position: Option<Position<'a>>) -> Option<Position<'a>> {
        position.filter(|at| at.file == self.file && (self.span.start..=self.span.end).contains(&at.offset))
    }

    fn first(&self, node: Cursor<'a>) -> Option<usize> {
        Some(self.tokens.index_from(self.inside(node.start())?.offset))
    }

    /// The first token, or the end of the macro that gives it.
    fn opening(&self, node: Cursor<'a>) -> Option<usize> {
        let start = self.inside(node.start())?;
        let index = self.tokens.index_from(start.offset);
        Some(if start.inclusion.is_some() { index } else { self.tokens.end_of_macro(index) })
    }

    /// Clang leaves the `;` out of most statements.
    fn last(&self, node: Cursor<'a>) -> Option<usize> {
        last_token(&self.tokens, self.inside(node.end())?)
    }

    pub fn statement_span(&self, statement: Cursor<'a>) -> Option<Span> {
        let (first, tokens) = (self.first(statement)?, &self.tokens);
        let mut last = self.last(statement).unwrap_or(first).max(first);
        let is_closed = tokens.text(last) == b";" || (tokens.text(last) == b"}" && statement.kind() != Kind::Other);
        if !is_closed && tokens.text(last + 1) == b";" {
            last += 1;
        }
        Some(Span { start: tokens.span(first).start, end: tokens.span(last).end })
    }

    /// Between two neighbours in a block: the gap after the first, then that before the second if it is another.
    /// `None` stands for the brace on that side.
    pub fn between(
        &self,
        block: Cursor<'a>,
        previous: Option<Cursor<'a>>,
        next: Option<Cursor<'a>>,
    ) -> [Option<Gap>; 2] {
        let tokens = &self.tokens;
        let left = previous.map_or_else(|| self.opening(block), |previous| self.last(previous));
        let right = next.map_or_else(|| self.last(block), |next| self.first(next));
        if left.zip(right).is_some_and(|(left, right)| left >= right) {
            return [None, None];
        }
        let after_left = left.and_then(|left| {
            if previous.is_none() || tokens.text(left) == b";" {
                return Some(left);
            }
            let limit = right.unwrap_or_else(|| tokens.index_from(self.span.end));
            let is_closed = left + 1 == limit || tokens.text(left) == b"}";
            tokens.semicolon(left + 1..limit).or(is_closed.then_some(left))
        });
        let before_right = right.and_then(|right| right.checked_sub(1)).filter(|&stray| {
            let may_part = match next.map(Cursor::kind) {
                None => return tokens.text(stray + 1) == b"}",
                // The stray may be an attribute of the declaration.
                Some(Kind::Declarations | Kind::Null) => false,
                Some(_) => !matches!(tokens.text(stray), b"]" | b"__extension__"),
            };
            may_part || tokens.is_include(stray) || tokens.text(stray) == b";"
        });
        // What opens a block with a stray may be a pragma that has to come first.
        let after_left = after_left.filter(|&left| previous.is_some() || tokens.text(left + 1) != b"_Pragma");
        let before_right = before_right.filter(|&index| Some(index) != after_left);
        [after_left, before_right].map(|index| self.gap_after(index?, next))
    }

    /// The gap after `arm`, if just the `words` stand between it and `next`.
    pub fn ahead_of(&self, arm: Cursor<'a>, words: &[&str], next: Cursor<'a>) -> Option<Gap> {
        let index = self.first(next)?.checked_sub(words.len() + 1)?;
        let is_spelt = words.iter().zip(index + 1..).all(|(word, index)| self.tokens.text(index) == word.as_bytes());
        (is_spelt && self.last(arm)? <= index).then(|| self.gap_after(index, None))?
    }

    /// The gaps before the statement that `parent` governs or labels. `previous` is the child that comes before it.
    pub fn before(
        &self,
        parent: Cursor<'a>,
        previous: Option<Cursor<'a>>,
        statement: Cursor<'a>,
        is_else: bool,
    ) -> Vec<Gap> {
        let tokens = &self.tokens;
        let left = self.opening(parent).max(previous.and_then(|previous| self.last(previous)));
        let right = self.first(statement);
        // A label that ends a block gets an empty statement, located at its colon.
        if left.zip(right).is_some_and(|(left, right)| left >= right || tokens.text(right) == b":") {
            return Vec::new();
        }
        let before_right = right.and_then(|right| right.checked_sub(1)).filter(|&index| {
            let starts_in_macro = statement.start().is_some_and(|start| start.inclusion.is_none());
            match statement.kind() {
                Kind::Declarations => tokens.text(index) == b":",
                // The macro may give the `else` too.
                _ => !(is_else && starts_in_macro) || tokens.text(index) == b"else",
            }
        });
        // What follows the colon of a plain label may be its attribute.
        let colon = left
            .map(|left| left + 1)
            .filter(|&colon| parent.kind() == Kind::Case && tokens.text(colon) == b":" && Some(colon) != before_right);
        colon.into_iter().chain(before_right).filter_map(|index| self.gap_after(index, Some(statement))).collect()
    }

    /// The gaps before the condition and the step of a loop. `None` where a macro hides its parentheses, and no gap
    /// for a clause that is empty.
    pub fn loop_clauses(&self, node: Cursor<'a>) -> Option<[Option<Gap>; 2]> {
        let (tokens, children) = (&self.tokens, node.children());
        if let (Kind::Do, &[body, condition]) = (node.kind(), &children[..]) {
            self.ahead_of(body, &["while", "("], condition)?;
            return Some([Some(self.gap_after(self.first(condition)? - 1, None)?), None]);
        }
        let (keyword, (&body, clauses)) = (self.first(node)?, children.split_last()?);
        let end = self.first(body)?;
        match [tokens.text(keyword), tokens.text(keyword + 1)] {
            [b"while", b"("] => Some([Some(self.gap_after(keyword + 1, None)?), None]),
            [b"for", b"("] => {
                let first = tokens.semicolon(keyword + 2..end)?;
                let second = tokens.semicolon(first + 1..end)?;
                // A third belongs to a struct that the first clause defines.
                tokens.semicolon(second + 1..end).is_none().then_some(())?;
                let starts: Vec<usize> = clauses.iter().map(|&clause| self.first(clause)).collect::<Option<_>>()?;
                let gap = |after, end| match starts.iter().any(|start| (after + 1..end).contains(start)) {
                    true => self.gap_after(after, None).map(Some),
                    false => Some(None),
                };
                Some([gap(first, second)?, gap(second, end)?])
            }
            _ => None,
        }
    }

    fn gap_after(&self, index: usize, next: Option<Cursor<'a>>) -> Option<Gap> {
        let (tokens, span) = (&self.tokens, self.tokens.gap_after(index));
        if tokens.text(index + 1) == b"__label__" {
            return None;
        }
        if !tokens.is_include(index) && !tokens.has_leading_pragma(span) {
            return Some(Gap { span, marker_offset: span.start });
        }
        let starts_with_pragma = self.inside(next.and_then(Cursor::start)).is_some_and(|start| start.offset < span.end);
        (!starts_with_pragma && !tokens.is_include(index + 1)).then_some(Gap { span, marker_offset: span.end })
    }
}

/// The token before the `end` of a node.
pub fn last_token(tokens: &Tokens<'_>, end: Position<'_>) -> Option<usize> {
    let index = tokens.index_from(end.offset);
    if end.inclusion.is_some() { index.checked_sub(1) } else { Some(tokens.end_of_macro(index)) }
}
