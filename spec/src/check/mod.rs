//! The type checker: from the tree as written, and what one point of one unit has in scope, to [`crate::typed`].

mod arithmetic;
pub mod build;
mod c_asserts;
mod calls;
mod comparisons;
mod constants;
mod conversions;
mod definitions;
mod functions;
mod ghost;
mod libc;
mod locations;
mod memory;
mod names;
mod operands;
mod overloads;
mod platform;
mod probes;
mod quantifiers;
mod ranges;
mod sets;
mod states;
mod type_invariants;
mod types;
mod view;

use retrocheck_program::source::{Meaning, SourceModel};

use crate::diagnostics::{Message, Problem, Span};
use crate::limits;
use crate::read::written::{Fragment, Grammar};
use crate::syntax::tokens::{Token, span_of, spell};
use crate::syntax::{self, Dialect, Form, Node, Typedefs, Unary, Word};
use crate::typed::{Expr, Kind, Sort, StateLabel, VariableId};
pub use c_asserts::assumed_side_effect;
pub use definitions::Logic;
pub use names::is_built_in;
use operands::{Operand, Storage, Value};
use platform::Platform;
use sets::Each;
pub use type_invariants::Holder;
use types::Ty;
pub use view::{Moment, Parameter, Unit, View, parameters};

pub type Checked<T> = Result<T, Problem>;

/// Checks one fragment, whose macros are expanded.
pub struct TypeChecker<'a> {
    unit: &'a Unit<'a>,
    model: &'a SourceModel,
    view: &'a View<'a>,
    logic: &'a mut Logic,
    fragment: &'a Fragment,
    tokens: &'a [Token],
    dialect: Dialect,
    platform: Platform,
    /// The state that the present node reads.
    now: Moment,
    /// The variables of the binders around the present node, innermost last.
    bound: Vec<(String, Operand)>,
    /// The variables that stand for the ranges met so far, where the present node may be a set.
    each: Option<Vec<Each>>,
    variables: u32,
    copied: usize,
}

impl<'a> TypeChecker<'a> {
    pub fn new(
        unit: &'a Unit<'a>,
        view: &'a View<'a>,
        logic: &'a mut Logic,
        fragment: &'a Fragment,
        tokens: &'a [Token],
    ) -> Self {
        let dialect = if matches!(fragment.grammar, Grammar::Ghost | Grammar::C) { Dialect::C } else { Dialect::Acsl };
        let (model, now, bound) = (unit.model, view.start, Vec::new());
        let platform = *logic.platforms.entry(unit.id).or_insert_with(|| Platform::of(model));
        Self {
            unit,
            model,
            view,
            logic,
            fragment,
            tokens,
            dialect,
            platform,
            now,
            bound,
            each: None,
            variables: 0,
            copied: 0,
        }
    }

    /// The fragment as a boolean.
    pub fn condition(mut self) -> Checked<Expr> {
        let node = self.parse(|tokens, typedefs| syntax::parse(tokens, self.dialect, typedefs))?;
        let condition = if self.is_c_assert() { self.c_assert(&node)? } else { self.truth(&node)? };
        self.finish(condition)
    }

    /// The fragment as an integer.
    pub fn measure(mut self) -> Checked<Expr> {
        let node = self.parse(|tokens, typedefs| syntax::parse(tokens, self.dialect, typedefs))?;
        let measure = self.whole_number(&node)?;
        self.finish(measure)
    }

    fn parse<T>(&self, parse: impl FnOnce(&[Token], Typedefs) -> Checked<T>) -> Checked<T> {
        let is_typedef = |name: &str| match self.meaning(name) {
            _ if self.view.parameter(name).is_some() => false,
            Some(meaning) => matches!(meaning, Meaning::Typedef(_)),
            None => names::built_in_type(name).is_some(),
        };
        parse(&self.with_constants_marked(Some(&is_typedef)), Some(&is_typedef))
    }

    /// Checks a finished tree's depth, and wraps it so that it is read in the view's starting state.
    fn finish(&self, expr: Expr) -> Checked<Expr> {
        if build::nodes(&expr).any(|(_, depth)| depth > limits::MAX_OPERATIONS) {
            let text = format!("this annotation nests more than {} operations deep", limits::MAX_OPERATIONS);
            return Err(Problem::Syntax(Message::new(span_of(self.tokens), text)));
        }
        Ok(if self.view.start.state == StateLabel::Here { expr } else { build::at(self.view.start.state, expr) })
    }

    fn operand(&mut self, node: &Node) -> Checked<Operand> {
        if node.is_constant && self.dialect == Dialect::Acsl {
            return self.constant(node);
        }
        let is_elementwise = match &node.form {
            Form::Unary(operator, _) => *operator != Unary::SizeOf,
            Form::Index(..) | Form::Member { .. } | Form::Arithmetic(..) | Form::Cast(..) | Form::At(..) => true,
            form => matches!(form, Form::Range(..) | Form::Union(_)),
        };
        if is_elementwise { self.denotation(node) } else { self.without_sets(|checker| checker.denotation(node)) }
    }

    fn denotation(&mut self, node: &Node) -> Checked<Operand> {
        match &node.form {
            Form::Literal(value) => self.literal(value, node),
            Form::Bool(value) => Ok(Operand::boolean(build::boolean(*value))),
            Form::Null => Ok(Operand::null()),
            Form::Name(name) => self.name(name, node),
            Form::Unary(operator, operand) => self.unary(*operator, operand),
            Form::Arithmetic(operator, left, right) => self.arithmetic(*operator, left, right),
            Form::BitImplies { both_ways, left, right } => self.bit_implies(*both_ways, left, right),
            Form::Logic(connective, operands) => self.connect(*connective, operands),
            Form::Chain(relations, operands) => self.chain(relations, operands),
            Form::Choose(operands) => self.choose(operands),
            Form::Comma(first, second) => self.let_binding("", first, second),
            Form::Index(left, right) => self.index(left, right),
            Form::Member { record, member, through_pointer } => self.member(record, member, *through_pointer),
            Form::Call { callee, labels, arguments } => self.call(callee, labels, arguments, node),
            Form::Builtin { builtin, label, arguments } => self.builtin(*builtin, label.as_ref(), arguments, node),
            Form::At(operand, label) => self.at(operand, label),
            Form::Inside(function) => self.inside(function),
            Form::In(element, set) => self.membership(element, set),
            Form::Range(low, high) => self.range([low, high], None, node),
            Form::Union(elements) => self.any_of(elements, node),
            Form::Comprehension { .. } => Err(self.misplaced_set(node)),
            Form::Lambda { .. } => Err(Problem::unsupported(self.span(node), "`\\lambda` outside a sum or the like")),
            Form::Assign(..) | Form::Step(..) => {
                Err(Problem::unsupported(self.span(node), "an assignment inside an expression"))
            }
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

    fn whole_number(&mut self, node: &Node) -> Checked<Expr> {
        let value = self.value(node)?;
        self.integer(value, node)
    }

    fn new_variable(&mut self) -> VariableId {
        self.variables += 1;
        VariableId(self.variables - 1)
    }

    /// Calls `body` with an expression that it may copy freely, while `value` is evaluated once, in the current state.
    fn share(&mut self, value: Expr, body: impl FnOnce(&mut Self, Expr) -> Checked<Expr>) -> Checked<Expr> {
        if value.operands().is_empty() && !matches!(value.kind, Kind::Text(_)) {
            return body(self, value);
        }
        let variable = self.new_variable();
        let body = body(self, build::variable(variable, value.sort))?;
        Ok(build::let_in(variable, value, body))
    }

    /// Checks `\let`. An array or a struct is bound by its address.
    fn let_binding(&mut self, name: &str, value: &Node, body: &Node) -> Checked<Operand> {
        let variable = self.new_variable();
        let (meaning, value) = match self.operand(value)? {
            Operand { ty: ty @ (Ty::Array(..) | Ty::Record(_)), storage: Storage::Memory { address }, state } => {
                let object = Operand::memory(ty, build::variable(variable, Sort::Pointer));
                (Operand { state: state.or(Some(self.now.state)), ..object }, address)
            }
            operand => {
                let Value { ty, expr } = self.load(operand, value)?;
                (Operand::value(ty, build::variable(variable, expr.sort)), expr)
            }
        };
        self.bound.push((name.to_owned(), meaning));
        let mut body = match self.operand(body)? {
            object @ Operand { ty: Ty::Record(_), .. } => object,
            operand => self.load(operand, body).map(|Value { ty, expr }| Operand::value(ty, expr))?,
        };
        self.bound.pop();
        body.storage = body.storage.map(|expr| build::let_in(variable, value, expr));
        Ok(body)
    }

    /// Charges a copy of `expr` to the size limit, since copies within copies double at each level.
    fn count_copy(&mut self, expr: &Expr, node: &Node) -> Checked<()> {
        self.copied += build::nodes(expr).count();
        if self.copied > limits::MAX_COPIED_NODES {
            let text = "this annotation is too large once its chains and ranges are written out";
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
        let file = self.unit.spec.files[self.fragment.file].text.content();
        spell(&self.tokens[node.tokens.clone()], self.fragment.own_text.as_deref().unwrap_or(file))
    }

    fn mismatch(&self, node: &Node, expected: &str, found: &Ty) -> Problem {
        let text = format!("expected {expected}, but `{}` is {}", self.text(node), found.describe(self.model));
        Problem::Type(Message::new(self.span(node), text))
    }
}
