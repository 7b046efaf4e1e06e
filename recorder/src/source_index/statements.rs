//! The walk over a function's statements, which finds its places.

use retrocheck_program::source::{LoopTest, Place, Role, SourceFunctionId, Statement, StatementKind};

use super::declarations::Walk;
use super::gaps::{Body, Gap};
use super::libclang::{Cursor, Kind};
use super::marks::{Form, Marker};

/// A prefix makes what it joins one level deeper. Past this depth an `if` gets none, so that a long chain of
/// `else if` still fits clang's stack.
const MAX_MARKED_IF_DEPTH: u32 = 256;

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
            let body = self.body.as_ref().filter(|_| index < marked);
            let gaps = body.map_or([None, None], |body| body.between(block, previous, next));
            if let Some(statement) = previous {
                self.statement(statement, Form::Statement, gaps[0]);
            }
            self.places(gaps.into_iter().flatten(), Form::Statement, next);
            previous = next;
        }
        self.scope = outer;
    }

    /// `form` is that of a marker that would go just before the statement. `end` is the gap after it, if certain.
    fn statement(&mut self, node: Cursor<'a>, form: Form, end: Option<Gap>) {
        match node.kind() {
            Kind::Block => self.block(node, false),
            Kind::Declarations => node.children().into_iter().for_each(|child| self.declaration(child)),
            Kind::Attributed => {
                let children = node.children();
                for (index, &child) in children.iter().enumerate() {
                    self.statement(child, Form::Prefix, end.filter(|_| index + 1 == children.len()));
                }
            }
            Kind::If | Kind::Switch | Kind::Loop | Kind::Do => self.control(node, end),
            Kind::Label | Kind::Case => {
                if let [before @ .., labelled] = &node.children()[..] {
                    if let Some(body) = &self.body {
                        self.places(body.before(node, before.last().copied(), *labelled, false), form, Some(*labelled));
                    }
                    self.statement(*labelled, form, end);
                }
            }
            Kind::Outlined => {}
            _ => self.expression(node),
        }
    }

    fn control(&mut self, node: Cursor<'a>, end: Option<Gap>) {
        let (outer, children) = (self.scope, node.children());
        self.depth += 1;
        for (index, &child) in children.iter().enumerate() {
            let is_governed = match node.kind() {
                Kind::If => index > 0,
                Kind::Do => index == 0,
                _ => index + 1 == children.len(),
            };
            if !is_governed {
                self.statement(child, Form::Prefix, None);
                continue;
            }
            if matches!(node.kind(), Kind::Loop | Kind::Do) {
                self.loop_clauses(node, child);
            }
            let words: &[&str] = if node.kind() == Kind::Do { &["while", "("] } else { &["else"] };
            let end = match children.get(index + 1) {
                Some(&next) => self.body.as_ref().and_then(|body| body.ahead_of(child, words, next)),
                None => end,
            };
            let previous = index.checked_sub(1).map(|index| children[index]);
            let has_braces = self.arm(node, previous, child, node.kind() == Kind::If && index == 2, end);
            if node.kind() == Kind::If
                && children.len() == 2
                && let Some(end) = end.filter(|&end| has_braces && self.may_enclose(end))
                && let Some(span) = self.body.as_ref().and_then(|body| body.statement_span(node))
            {
                self.place(end, Form::Else { depth: self.depth }, Role::AbsentElse(span.start), None);
            }
        }
        self.depth -= 1;
        self.scope = outer;
    }

    fn loop_clauses(&mut self, node: Cursor<'a>, governed: Cursor<'a>) {
        let Some(body) = &self.body else { return };
        let Some(([test, step], span)) = body.loop_clauses(node).zip(body.statement_span(governed)) else { return };
        for (gap, role) in [(test, Role::Test(span.start)), (step, Role::Step)] {
            gap.into_iter().for_each(|gap| self.place(gap, Form::Comma, role, None));
        }
    }

    /// Walks a statement that `parent` governs, and says whether it has braces in the marked copy.
    fn arm(
        &mut self,
        parent: Cursor<'a>,
        previous: Option<Cursor<'a>>,
        arm: Cursor<'a>,
        is_else: bool,
        end: Option<Gap>,
    ) -> bool {
        let is_marked = arm.kind() != Kind::Block && (arm.kind() != Kind::If || self.depth <= MAX_MARKED_IF_DEPTH);
        let body = self.body.as_ref().filter(|_| is_marked);
        let start = body.and_then(|body| body.before(parent, previous, arm, is_else).pop());
        let (scope, opening) = (self.scope, self.markers.len());
        self.places(start, Form::Prefix, Some(arm));
        self.statement(arm, Form::Prefix, end);
        // Braces would nest through a whole chain of `else if`, and in C89 would end the scope of a new tag.
        let may_have_braces = !(is_else && arm.kind() == Kind::If) && self.scope == scope;
        self.scope = scope;
        match start.zip(end) {
            Some((start, end)) if may_have_braces && self.may_enclose(start) && self.may_enclose(end) => {
                self.markers[opening].form = Form::Open;
                self.place(end, Form::Close { depth: self.depth }, Role::EndOfBody(start.span.end), None);
                true
            }
            _ => arm.kind() == Kind::Block,
        }
    }

    /// Braces and `else` depend on one another, so they go only where no other inclusion can rule one of them out.
    fn may_enclose(&mut self, gap: Gap) -> bool {
        let Some(body) = &self.body else { return false };
        let file = self.files.keep(body.file);
        gap.marker_offset == gap.span.start && self.files.times_compiled(file, gap.marker_offset) == 1
    }

    fn places(&mut self, gaps: impl IntoIterator<Item = Gap>, form: Form, next: Option<Cursor<'a>>) {
        for gap in gaps {
            let next = self.body.as_ref().zip(next).and_then(|(body, next)| {
                let in_block = form == Form::Statement;
                Some(Statement { span: body.statement_span(next)?, kind: kind_of(body, next)?, in_block })
            });
            self.place(gap, form, Role::Written, next);
        }
    }

    fn place(&mut self, gap: Gap, form: Form, role: Role, next: Option<Statement>) {
        let Some(body) = &self.body else { return };
        let (function, file) = (SourceFunctionId(self.model.functions.len() as u32 - 1), self.files.keep(body.file));
        let scope = self.scope;
        self.markers.push(Marker { file, offset: gap.marker_offset, form });
        self.model.places.push(Place { function, marker: 0, file, gap: gap.span, role, scope, macros: 0, next });
    }
}

fn kind_of<'a>(body: &Body<'a>, statement: Cursor<'a>) -> Option<StatementKind> {
    let (governed, test) = match statement.kind() {
        Kind::Do => (statement.children().first().copied(), LoopTest::AfterBody),
        Kind::Loop if matches!(body.loop_clauses(statement), Some([None, _])) => {
            (statement.children().pop(), LoopTest::Absent)
        }
        Kind::Loop => (statement.children().pop(), LoopTest::BeforeBody),
        Kind::Label => return Some(StatementKind::Label(statement.name())),
        Kind::Attributed if let Some(inner) = statement.children().pop() => return kind_of(body, inner),
        _ => return Some(StatementKind::Other),
    };
    Some(StatementKind::Loop { body: body.statement_span(governed?)?, test })
}
