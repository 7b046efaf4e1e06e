//! The type checker: from the tree as written, and what one place of one unit has in sight, to [`crate::typed`].

mod build;
mod memory;
mod names;
mod operators;
mod quantifiers;
mod ranges;
mod types;

use retrocheck_program::source::{Meaning, Scope, SourceModel};

use crate::diagnostics::{Message, Problem, Span};
use crate::limits;
use crate::syntax::literals::Literal;
use crate::syntax::tokens::{Token, span_of, spell};
use crate::syntax::{self, Form, Node, Word};
use crate::typed::{Conversion, Expr, Kind, MAX_DEPTH, Sort, VariableId};
pub use names::is_built_in;
use types::Ty;

type Checked<T> = Result<T, Problem>;

/// The condition in `tokens`, whose macros are expanded. `source` is the text that their spans point into.
pub fn condition(tokens: &[Token], source: &str, model: &SourceModel, scope: Scope) -> Checked<Expr> {
    let mut checker = Checker { tokens, source, model, scope, bound: Vec::new(), variables: 0, copied: 0 };
    let node = syntax::parse(tokens, &|name| match checker.meaning(name) {
        Some(meaning) => matches!(meaning, Meaning::Typedef(_)),
        None => names::built_in_type(name).is_some(),
    })?;
    let condition = checker.truth(&node)?;
    if build::nodes(&condition).any(|(_, depth)| depth > MAX_DEPTH) {
        let text = format!("this assertion nests more than {MAX_DEPTH} operations deep");
        return Err(Problem::Syntax(Message::new(checker.span(&node), text)));
    }
    Ok(condition)
}

struct Checker<'a> {
    tokens: &'a [Token],
    source: &'a str,
    model: &'a SourceModel,
    scope: Scope,
    /// The variables of the binders around the present node, innermost last.
    bound: Vec<(String, Operand)>,
    variables: u32,
    copied: usize,
}

/// What an expression denotes, before C turns an object into its value and an array into a pointer.
#[derive(Clone)]
struct Operand {
    ty: Ty,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    Value(Expr),
    Memory {
        address: Expr,
    },
    BitField {
        address: Expr,
        shift: u32,
        bits: u32,
    },
    /// A string literal, which has no address.
    Text(Vec<i64>),
}

/// A boolean, a number or a pointer.
struct Value {
    ty: Ty,
    expr: Expr,
}

impl Operand {
    fn value(ty: Ty, expr: Expr) -> Self {
        Self { ty, storage: Storage::Value(expr) }
    }

    fn boolean(expr: Expr) -> Self {
        Self::value(Ty::Boolean, expr)
    }

    fn memory(ty: Ty, address: Expr) -> Self {
        Self { ty, storage: Storage::Memory { address } }
    }

    fn null() -> Self {
        Self::value(Ty::Void.pointer(), build::pointer(Kind::Null))
    }
}

impl Checker<'_> {
    fn operand(&mut self, node: &Node) -> Checked<Operand> {
        match &node.form {
            Form::Literal(value) => Ok(literal(value)),
            Form::Bool(value) => Ok(Operand::boolean(build::boolean(*value))),
            Form::Null => Ok(Operand::null()),
            Form::Name(name) => self.name(name, node),
            Form::Unary(operator, operand) => self.unary(*operator, operand),
            Form::Arithmetic(operator, left, right) => self.arithmetic(*operator, left, right),
            Form::BitImplies { both_ways, left, right } => self.bit_implies(*both_ways, left, right),
            Form::Logic(connective, operands) => self.logic(*connective, operands),
            Form::Chain(relations, operands) => self.chain(relations, operands),
            Form::Choose(operands) => self.choose(operands),
            Form::Comma(first, second) => self.let_binding("", first, second),
            Form::Index(left, right) => self.index(left, right),
            Form::Member { record, member, through_pointer } => self.member(record, member, *through_pointer),
            Form::Call(callee) => self.call(callee, node),
            Form::Cast(target, operand) => self.cast(target, operand, node),
            Form::SizeOfType(name) => self.size_of(&self.resolve(name)?, node),
            Form::OffsetOf(record, designator) => self.offset_of(record, designator),
            Form::Let { name, value, body } => self.let_binding(&name.text, value, body),
            Form::Quantified { quantifier, variables, body } => self.quantified(*quantifier, variables, body),
        }
    }

    fn value(&mut self, node: &Node) -> Checked<Value> {
        let operand = self.operand(node)?;
        self.load(operand, node)
    }

    fn truth(&mut self, node: &Node) -> Checked<Expr> {
        Ok(build::truth(self.value(node)?.expr))
    }

    fn new_variable(&mut self) -> VariableId {
        self.variables += 1;
        VariableId(self.variables - 1)
    }

    /// An array or a struct is bound by its address.
    fn let_binding(&mut self, name: &str, value: &Node, body: &Node) -> Checked<Operand> {
        let variable = self.new_variable();
        let stand_in = |sort| Expr { sort, kind: Kind::Variable(variable) };
        let (meaning, value) = match self.operand(value)? {
            Operand { ty: ty @ (Ty::Array(..) | Ty::Record(_)), storage: Storage::Memory { address } } => {
                (Operand::memory(ty, stand_in(Sort::Pointer)), address)
            }
            operand => {
                let Value { ty, expr } = self.load(operand, value)?;
                (Operand::value(ty, stand_in(expr.sort)), expr)
            }
        };
        self.bound.push((name.to_owned(), meaning));
        let Value { ty, expr } = self.value(body)?;
        self.bound.pop();
        Ok(Operand::value(
            ty,
            Expr { sort: expr.sort, kind: Kind::Let { variable, value: value.into(), body: expr.into() } },
        ))
    }

    /// Counts a copy of `expr`, since copies within copies double at each level.
    fn count_copy(&mut self, expr: &Expr, node: &Node) -> Checked<()> {
        self.copied += build::nodes(expr).count();
        if self.copied > limits::COPIED_NODES {
            let text = "this assertion is too large once its chains and ranges are written out";
            return Err(Problem::Syntax(Message::new(self.span(node), text)));
        }
        Ok(())
    }

    fn span(&self, node: &Node) -> Span {
        span_of(&self.tokens[node.tokens.clone()])
    }

    fn word_span(&self, word: &Word) -> Span {
        self.tokens[word.token].span.clone()
    }

    fn text(&self, node: &Node) -> String {
        spell(&self.tokens[node.tokens.clone()], self.source)
    }

    fn mismatch(&self, node: &Node, expected: &str, found: &Ty) -> Problem {
        let text = format!("expected {expected}, but `{}` is {}", self.text(node), found.describe(self.model));
        Problem::Type(Message::new(self.span(node), text))
    }
}

fn literal(literal: &Literal) -> Operand {
    match literal {
        Literal::Integer { value, bytes, signed } => {
            Operand::value(Ty::Int { bytes: *bytes, signed: *signed }, build::integer(value.clone()))
        }
        Literal::Real { value, format } => {
            let exact = Expr { sort: Sort::Real, kind: Kind::Real(value.clone()) };
            match format {
                Some(format) => Operand::value(Ty::Float(*format), build::convert(Conversion::Round(*format), exact)),
                None => Operand::value(Ty::Real, exact),
            }
        }
        Literal::String { elements, bytes, signed } => {
            let element = Ty::Int { bytes: *bytes, signed: *signed };
            let ty = Ty::Array(element.into(), Some(elements.len() as u64 + 1));
            Operand { ty, storage: Storage::Text([elements.as_slice(), &[0]].concat()) }
        }
    }
}
