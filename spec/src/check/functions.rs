//! ACSL's built-in functions and predicates.

use super::states::in_state;
use super::types::Ty;
use super::{Checked, Operand, TypeChecker, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::builtins::Builtin;
use crate::syntax::{Form, Node, Word};
use crate::typed::{
    Connective, Conversion, Expr, Fold, Kind, Operator, PointerFact, Relation, Requirement, Sort, StateLabel, Variable,
};

impl TypeChecker<'_> {
    /// The parser has counted the arguments.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        label: Option<&Word>,
        arguments: &[Node],
        node: &Node,
    ) -> Checked<Operand> {
        let state = label.map_or(Ok(self.now), |label| self.moment(label))?.state;
        let expr = match (builtin, arguments) {
            (Builtin::Result, _) => return self.result(node),
            (Builtin::Valid, [set]) => self.requirement(Requirement::Writable, set, state)?,
            (Builtin::ValidRead, [set]) => self.requirement(Requirement::Readable, set, state)?,
            (Builtin::Initialized, [set]) => self.requirement(Requirement::Initialised, set, state)?,
            (Builtin::Separated, sets) => self.separated(sets, node)?,
            (Builtin::Subset, [smaller, larger]) => self.subset(smaller, larger)?,
            (Builtin::Freeable, [pointer]) => self.fact(PointerFact::Freeable, Sort::Bool, pointer, state)?,
            (Builtin::BaseAddress, [pointer]) => self.fact(PointerFact::Base, Sort::Pointer, pointer, state)?,
            (Builtin::Offset, [pointer]) => self.fact(PointerFact::Offset, Sort::Integer, pointer, state)?,
            (Builtin::BlockLength, [pointer]) => self.fact(PointerFact::BlockLength, Sort::Integer, pointer, state)?,
            (_, [low, high, lambda]) => self.fold(builtin, [low, high], lambda)?,
            (Builtin::Minimum, [left, right]) => self.extreme(Relation::LessOrEqual, left, right)?,
            (Builtin::Maximum, [left, right]) => self.extreme(Relation::GreaterOrEqual, left, right)?,
            (Builtin::PlusInfinity, _) => build::infinity(),
            (Builtin::MinusInfinity, _) => build::negate(build::infinity()),
            (Builtin::Minimum | Builtin::Maximum, _) | (_, [] | [_, _, ..]) => {
                return Err(Problem::unsupported(self.span(node), "the least or greatest of a set"));
            }
            (_, [only]) => {
                let value = self.value(only)?;
                let is_exact = builtin == Builtin::Absolute && !value.ty.is_real();
                let number = self.number(value, only, if is_exact { &Ty::Integer } else { &Ty::Real })?;
                self.share(number, |_, number| Ok(of_number(builtin, &number)))?
            }
        };
        let ty = match expr.sort {
            Sort::Bool => Ty::Boolean,
            Sort::Integer => Ty::Integer,
            Sort::Real => Ty::Real,
            Sort::Pointer => self.platform.char().pointer(),
        };
        Ok(Operand::value(ty, expr))
    }

    fn fact(&mut self, fact: PointerFact, sort: Sort, node: &Node, state: StateLabel) -> Checked<Expr> {
        let value = self.value(node)?;
        let (pointer, there) = (self.address(value, node)?.1, in_state(self.now.state, state));
        self.share(pointer, |_, pointer| Ok(there(Expr { sort, kind: Kind::Pointer(fact, pointer.into()) })))
    }

    fn extreme(&mut self, keeps_left: Relation, left: &Node, right: &Node) -> Checked<Expr> {
        let (first, second) = (self.value(left)?, self.value(right)?);
        let ty = if first.ty.is_real() || second.ty.is_real() { Ty::Real } else { Ty::Integer };
        let (first, second) = (self.number(first, left, &ty)?, self.number(second, right, &ty)?);
        self.share(first, |checker, first| {
            checker.share(second, |_, second| {
                Ok(build::choose(build::compare(keeps_left, first.clone(), second.clone()), first, second))
            })
        })
    }

    fn fold(&mut self, builtin: Builtin, [low, high]: [&Node; 2], lambda: &Node) -> Checked<Expr> {
        let (low, high) = (self.whole_number(low)?.into(), self.whole_number(high)?.into());
        let mistake = Message::new(self.span(lambda), "expected a function of one integer")
            .help("write `\\lambda integer k; ...`");
        let (name, body) = match &lambda.form {
            Form::Lambda { variables, body } => match &variables[..] {
                [(ty, name)] if self.resolve(ty)?.sort() == Sort::Integer => (name.text.clone(), body),
                _ => return Err(Problem::Type(mistake)),
            },
            Form::Name(_) => {
                return Err(Problem::unsupported(self.span(lambda), "a function that is not a `\\lambda`"));
            }
            _ => return Err(Problem::Type(mistake)),
        };
        let id = self.new_variable();
        self.bound.push((name.clone(), Operand::value(Ty::Integer, build::variable(id, Sort::Integer))));
        let value = self.value(body)?;
        self.bound.pop();
        let body = match (builtin, value.ty.is_real()) {
            (Builtin::Count, _) => build::widen(build::truth(value.expr), Sort::Integer),
            (_, true) => value.expr,
            (_, false) => self.number(value, body, &Ty::Integer)?,
        };
        let fold = match builtin {
            Builtin::Product => Fold::Product,
            Builtin::Minimum => Fold::Minimum,
            Builtin::Maximum => Fold::Maximum,
            _ => Fold::Sum,
        };
        Ok(Expr {
            sort: body.sort,
            kind: Kind::Fold { fold, variable: Variable { id, name }, low, high, body: body.into() },
        })
    }
}

/// A function of one number, which is a real for all but `\abs`.
fn of_number(builtin: Builtin, number: &Expr) -> Expr {
    let is = |relation, other| build::compare(relation, number.clone(), build::widen(other, number.sort));
    let (up, down) = (build::infinity, || build::negate(build::infinity()));
    let whole = || build::convert(Conversion::Truncate, number.clone());
    let rounded = |relation, step| build::arithmetic(step, whole(), build::widen(is(relation, whole()), Sort::Integer));
    match builtin {
        Builtin::Floor => rounded(Relation::Less, Operator::Subtract),
        Builtin::Ceiling => rounded(Relation::Greater, Operator::Add),
        Builtin::IsNan => is(Relation::NotEqual, number.clone()),
        Builtin::IsFinite => build::logic(Connective::And, is(Relation::Greater, down()), is(Relation::Less, up())),
        Builtin::IsInfinite => build::logic(Connective::Or, is(Relation::Equal, down()), is(Relation::Equal, up())),
        Builtin::IsPlusInfinity => is(Relation::Equal, up()),
        Builtin::IsMinusInfinity => is(Relation::Equal, down()),
        _ => build::choose(is(Relation::Less, build::integer(0)), build::negate(number.clone()), number.clone()),
    }
}
