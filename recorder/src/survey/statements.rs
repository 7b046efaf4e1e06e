//! The walk over a function's statements, which finds its places.

use retrocheck_program::source::{Place, SourceFunctionId, Statement, StatementKind};

use super::declarations::Walk;
use super::gaps::Gap;
use super::libclang::{Cursor, Kind};
use super::marks::{Form, Marker};

/// A prefix makes what it joins one level deeper. Past this depth an `if` gets none, so that a long chain of
/// `else if` still fits clang's stack.
const DEEPEST_MARKED_IF: u32 = 256;

impl<'a> Walk<'a> {
    /// `has_value` is for a statement expression, where the last statement gives the value and must stay last.
    pub fn block(&mut self, block: Cursor<'a>, has_value: bool) {
        let (outer, statements) = (self.scope, block.children());
        let marked = match has_value {
            true => statements.iter().rposition(|statement| statement.kind() != Kind::Null).map_or(0, |last| last + 1),
            false => statements.len() + 1,
        };
        let mut previous = None;
        for (index, next) in statements.into_iter().map(Some).chain([None]).enumerate() {
            if let Some(body) = self.body.as_ref().filter(|_| index < marked) {
                self.places(body.between(block, previous, next), Form::Statement, next);
            }
            if let Some(statement) = next {
                self.statement(statement, Form::Statement);
            }
            previous = next;
        }
        self.scope = outer;
    }

    /// `form` is that of a marker that would go just before the statement.
    fn statement(&mut self, node: Cursor<'a>, form: Form) {
        match node.kind() {
            Kind::Block => self.block(node, false),
            Kind::Declarations => node.children().into_iter().for_each(|child| self.declaration(child)),
            Kind::Attributed => node.children().into_iter().for_each(|child| self.statement(child, Form::Prefix)),
            Kind::If | Kind::Switch | Kind::Loop | Kind::Do => self.control(node),
            Kind::Label | Kind::Case => {
                if let [before @ .., labelled] = &node.children()[..] {
                    if let Some(body) = &self.body {
                        self.places(body.before(node, before.last().copied(), *labelled, false), form, Some(*labelled));
                    }
                    self.statement(*labelled, form);
                }
            }
            Kind::Outlined => {}
            _ => self.expression(node),
        }
    }

    fn control(&mut self, node: Cursor<'a>) {
        let (outer, children) = (self.scope, node.children());
        self.depth += 1;
        for (index, &child) in children.iter().enumerate() {
            let is_governed = match node.kind() {
                Kind::If => index > 0,
                Kind::Do => index == 0,
                _ => index + 1 == children.len(),
            };
            let scope = self.scope;
            let is_marked =
                child.kind() != Kind::Block && (child.kind() != Kind::If || self.depth <= DEEPEST_MARKED_IF);
            if let Some(body) = self.body.as_ref().filter(|_| is_governed && is_marked) {
                let previous = index.checked_sub(1).map(|index| children[index]);
                let is_else = node.kind() == Kind::If && index == 2;
                self.places(body.before(node, previous, child, is_else), Form::Prefix, Some(child));
            }
            self.statement(child, Form::Prefix);
            if is_governed {
                self.scope = scope;
            }
        }
        self.depth -= 1;
        self.scope = outer;
    }

    fn places(&mut self, gaps: Vec<Gap>, form: Form, next: Option<Cursor<'a>>) {
        let Some(body) = self.body.as_ref().filter(|_| !gaps.is_empty()) else { return };
        let (function, file) = (SourceFunctionId(self.model.functions.len() as u32 - 1), self.files.keep(body.file));
        let next = next.and_then(|next| Some(Statement { span: body.statement_span(next)?, kind: kind_of(next) }));
        for gap in gaps {
            self.markers.push(Marker { file, offset: gap.marker_offset, form });
            let next = next.clone();
            self.model.places.push(Place {
                function,
                marker: 0,
                file,
                gap: gap.span,
                scope: self.scope,
                macros: 0,
                next,
            });
        }
    }
}

fn kind_of(statement: Cursor<'_>) -> StatementKind {
    match statement.kind() {
        Kind::Loop | Kind::Do => StatementKind::Loop,
        Kind::Label => StatementKind::Label(statement.name()),
        Kind::Attributed => statement.children().pop().map_or(StatementKind::Other, kind_of),
        _ => StatementKind::Other,
    }
}
