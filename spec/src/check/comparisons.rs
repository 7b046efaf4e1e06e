//! Comparisons, of whole structs and arrays too, and `?:`.

use retrocheck_program::source::Field;

use super::types::Ty;
use super::{Checked, Operand, Storage, TypeChecker, Value, build, memory};
use crate::diagnostics::Problem;
use crate::limits;
use crate::syntax::{Dialect, Form, Node};
use crate::typed::{Connective, Expr, Kind, Quantifier, Relation, Sort, Unchecked, Variable};

type PartTest<'t, C> = dyn FnMut(&mut C, &dyn Fn(&C, Expr) -> Operand) -> Checked<Expr> + 't;

impl TypeChecker<'_> {
    pub(super) fn chain(&mut self, relations: &[Relation], nodes: &[Node]) -> Checked<Operand> {
        let mut left = self.operand(&nodes[0])?;
        let mut links = Vec::new();
        for (index, relation) in relations.iter().enumerate() {
            let right = self.operand(&nodes[index + 1])?;
            let next =
                if index + 1 < relations.len() { self.copy(&right, &nodes[index + 1])? } else { Operand::null() };
            let sides = [(std::mem::replace(&mut left, next), &nodes[index]), (right, &nodes[index + 1])];
            links.push(self.link(*relation, sides)?);
        }
        Ok(Operand::boolean(build::join(Connective::And, links)))
    }

    pub(super) fn copy(&mut self, operand: &Operand, node: &Node) -> Checked<Operand> {
        if let Storage::Value(expr) | Storage::Memory { address: expr } | Storage::BitField { address: expr, .. } =
            &operand.storage
        {
            self.count_copy(expr, node)?;
        }
        Ok(operand.clone())
    }

    pub(super) fn link(
        &mut self,
        relation: Relation,
        [(first, left), (second, right)]: [(Operand, &Node); 2],
    ) -> Checked<Expr> {
        // ACSL compares their contents, where C would compare the addresses of arrays.
        if self.dialect == Dialect::Acsl && first.ty.is_aggregate() && second.ty.is_aggregate() {
            let is_equality = matches!(relation, Relation::Equal | Relation::NotEqual);
            if first.ty != second.ty || !is_equality {
                let what = "comparing whole arrays or structs, but for equality within one type,";
                return Err(Problem::unsupported(self.span(left), what));
            }
            let same = self.same_contents([(first, left), (second, right)], 0)?;
            return Ok(if relation == Relation::Equal { same } else { build::not(same) });
        }
        let first = self.load(first.without_array_state(), left)?;
        let second = self.load(second.without_array_state(), right)?;
        let is_equality = self.dialect == Dialect::Acsl && matches!(relation, Relation::Equal | Relation::NotEqual);
        if is_equality && is_condition(&first, left) && may_be_other_number(&second) {
            return self.compare_with_number(relation, first.expr, second.expr);
        }
        if is_equality && is_condition(&second, right) && may_be_other_number(&first) {
            return self.compare_with_number(relation, second.expr, first.expr);
        }
        let (_, first, second) = self.unify((first, left), (second, right))?;
        Ok(build::compare(relation, first, second))
    }

    /// Compares a condition with a number. C converts the condition to 0 or 1, while Frama-C converts the number to a
    /// boolean. The result is unknown where the two disagree.
    fn compare_with_number(&mut self, relation: Relation, condition: Expr, number: Expr) -> Checked<Expr> {
        let sort = number.sort;
        self.share(number, |checker, number| {
            checker.share(condition, |_, condition| {
                let is_not = |value| {
                    build::compare(Relation::NotEqual, number.clone(), build::widen(build::integer(value), sort))
                };
                let differ = build::join(Connective::And, vec![condition.clone(), is_not(0), is_not(1)]);
                let agreed = build::compare(relation, number, build::widen(condition, sort));
                Ok(build::choose(differ, build::unchecked(Unchecked::TruthOfNumber, Sort::Bool), agreed))
            })
        })
    }

    fn same_contents(
        &mut self,
        [(first, left), (second, right)]: [(Operand, &Node); 2],
        depth: usize,
    ) -> Checked<Expr> {
        let (Storage::Memory { address: one }, Storage::Memory { address: other }) = (&first.storage, &second.storage)
        else {
            return match first.ty.is_aggregate() {
                true => Err(Problem::unsupported(self.span(left), "comparing whole string literals")),
                false => self.link(Relation::Equal, [(first, left), (second, right)]),
            };
        };
        if !first.ty.is_aggregate() {
            return self.link(Relation::Equal, [(first, left), (second, right)]);
        }
        self.share(one.clone(), |checker, one| {
            checker.share(other.clone(), |checker, other| {
                checker.for_all_parts(&first.ty, left, depth, &mut |checker, part| {
                    let side = |address: &Expr, state| Operand { state, ..part(checker, address.clone()) };
                    let sides = [(side(&one, first.state), left), (side(&other, second.state), right)];
                    checker.same_contents(sides, depth + 1)
                })
            })
        })
    }

    /// The conjunction of `test` over the members or elements of a type. `test` is given a function from an object's
    /// address to that part of it.
    pub(super) fn for_all_parts(
        &mut self,
        ty: &Ty,
        node: &Node,
        depth: usize,
        test: &mut PartTest<Self>,
    ) -> Checked<Expr> {
        if depth > limits::MAX_TYPE_NESTING {
            return Err(Problem::unsupported(self.span(node), "looking into a type that nests this deeply"));
        }
        let Ty::Record(id) = ty else {
            let Ty::Array(element, Some(length)) = ty else {
                return Err(Problem::unsupported(self.span(node), "looking into an array of unstated length"));
            };
            let (id, stride) = (self.new_variable(), self.size(element, node)?);
            let index = || build::variable(id, Sort::Integer);
            let body = test(self, &|_, address| {
                Operand::memory(Ty::clone(element), build::advance(address, index(), stride))
            })?;
            let each =
                (Variable { id, name: "index".to_owned() }, build::integer(0), build::integer(i128::from(*length) - 1));
            return Ok(build::quantified(Quantifier::ForAll, each, body));
        };
        self.size(ty, node)?;
        let fields = memory::fields(self.model, *id);
        let end = |field: &Field| field.bit_offset + field.bits.map_or(1, u64::from);
        if fields.windows(2).any(|pair| pair[1].bit_offset < end(&pair[0])) {
            return Err(Problem::unsupported(self.span(node), "looking into a whole union"));
        }
        let mut tests = Vec::new();
        for field in fields {
            tests.push(test(self, &|checker, address| checker.part(address, &field))?);
            self.count_copy(&tests[tests.len() - 1], node)?;
        }
        Ok(build::join(Connective::And, tests))
    }

    /// Converts two numbers, or two pointers, to a common type.
    pub(super) fn unify(
        &self,
        (first, left): (Value, &Node),
        (second, right): (Value, &Node),
    ) -> Checked<(Ty, Expr, Expr)> {
        let null = || build::pointer(Kind::Null);
        match (first.expr.sort, second.expr.sort) {
            (Sort::Pointer, Sort::Pointer) => {
                Ok((if first.expr.kind == Kind::Null { second.ty } else { first.ty }, first.expr, second.expr))
            }
            (Sort::Pointer, _) if build::is_zero(&second.expr) => Ok((first.ty, first.expr, null())),
            (_, Sort::Pointer) if build::is_zero(&first.expr) => Ok((second.ty, null(), second.expr)),
            (Sort::Pointer, _) => Err(self.mismatch(right, "a pointer", &second.ty)),
            _ => {
                let ty = first.ty.common(&second.ty);
                Ok((ty.clone(), self.number(first, left, &ty)?, self.number(second, right, &ty)?))
            }
        }
    }

    pub(super) fn choose(&mut self, [condition, left, right]: &[Node; 3]) -> Checked<Operand> {
        let condition = self.truth(condition)?;
        let (first, second) = (self.operand(left)?, self.operand(right)?);
        let chosen = |then, otherwise| build::choose(condition, then, otherwise);
        if let (Ty::Record(_), Storage::Memory { address: then }, Storage::Memory { address: otherwise }) =
            (&first.ty, &first.storage, &second.storage)
            && first.ty == second.ty
        {
            if first.state != second.state {
                return Err(Problem::unsupported(self.span(left), "choosing between structs of two states"));
            }
            return Ok(Operand {
                state: first.state,
                ..Operand::memory(second.ty, chosen(then.clone(), otherwise.clone()))
            });
        }
        let (first, second) = (self.load(first, left)?, self.load(second, right)?);
        if (first.expr.sort, second.expr.sort) == (Sort::Bool, Sort::Bool) {
            return Ok(Operand::boolean(chosen(first.expr, second.expr)));
        }
        let (ty, then, otherwise) = self.unify((first, left), (second, right))?;
        Ok(Operand::value(ty, chosen(then, otherwise)))
    }
}

/// C's `true` and a constant macro are numbers, wherever they stand.
fn is_condition(value: &Value, node: &Node) -> bool {
    value.ty == Ty::Boolean && !node.is_constant && !matches!(&node.form, Form::Name(name) if name == "true")
}

/// Whether it may be a number other than 0 and 1.
fn may_be_other_number(value: &Value) -> bool {
    let is_bit = matches!(&value.expr.kind, Kind::Integer(it) if *it == 0.into() || *it == 1.into());
    matches!(value.expr.sort, Sort::Integer | Sort::Real) && value.ty != Ty::Flag && !is_bit
}
