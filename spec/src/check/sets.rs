//! Sets. A range stands for a fresh variable, so that `&rows[0 .. n].total` is checked like any expression.

use super::types::Ty;
use super::{Checked, Operand, TypeChecker, Value, build};
use crate::diagnostics::Problem;
use crate::syntax::{Form, Node};
use crate::typed::{Connective, Expr, Kind, Operator, PointerFact, Quantifier, Relation, Sort, Variable};

/// A variable with its least and greatest value.
pub type Each = (Variable, Expr, Expr);

/// The values of `element` wherever `guard` is true. A set is a union of these.
#[derive(Clone)]
pub struct SetPart {
    /// Outermost first.
    pub each: Vec<Each>,
    pub guard: Option<Expr>,
    pub element: Operand,
}

/// Quantifies `body` over the variables, where the guard is true.
pub fn over(quantifier: Quantifier, each: Vec<Each>, guard: Option<Expr>, body: Expr) -> Expr {
    let connective = if quantifier == Quantifier::ForAll { Connective::Implies } else { Connective::And };
    let body = guard.into_iter().fold(body, |body, guard| build::logic(connective, guard, body));
    each.into_iter().rfold(body, |body, each| build::quantified(quantifier, each, body))
}

impl TypeChecker<'_> {
    pub(super) fn without_sets<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.each.take();
        let checked = check(self);
        self.each = outer;
        checked
    }

    pub(super) fn misplaced_set(&self, node: &Node) -> Problem {
        Problem::unsupported(self.span(node), "a set in this place")
    }

    /// The parts whose union is a set, each with its node. Any other expression is a singleton.
    pub(super) fn set_parts<'n>(&mut self, node: &'n Node) -> Checked<Vec<(SetPart, &'n Node)>> {
        let set_part = match &node.form {
            Form::Union(parts) => {
                return parts.iter().try_fold(Vec::new(), |mut set_parts, part| {
                    set_parts.extend(self.set_parts(part)?);
                    Ok(set_parts)
                });
            }
            Form::Comprehension { element, variables, guard } => {
                self.without_sets(|checker| checker.comprehension(element, variables, guard))?
            }
            _ => {
                let outer = self.each.replace(Vec::new());
                let element = self.operand(node);
                let each = std::mem::replace(&mut self.each, outer).unwrap_or_default();
                SetPart { each, guard: None, element: element? }
            }
        };
        Ok(vec![(set_part, node)])
    }

    fn any_between(&mut self, low: Expr, high: Expr, node: &Node) -> Checked<Expr> {
        let (id, misplaced) = (self.new_variable(), self.misplaced_set(node));
        self.each.as_mut().ok_or(misplaced)?.push((Variable { id, name: "index".to_owned() }, low, high));
        Ok(build::variable(id, Sort::Integer))
    }

    /// Checks `low .. high`. `whole` gives the defaults for missing bounds.
    pub(super) fn range(
        &mut self,
        bounds: [&Option<Box<Node>>; 2],
        whole: Option<[Expr; 2]>,
        node: &Node,
    ) -> Checked<Operand> {
        let mut bound = |side: usize| match (bounds[side], &whole) {
            (Some(bound), _) => self.without_sets(|checker| checker.whole_number(bound)),
            (None, Some(whole)) => Ok(whole[side].clone()),
            (None, None) => Err(Problem::unsupported(self.span(node), "a range with no end")),
        };
        let (low, high) = (bound(0)?, bound(1)?);
        Ok(Operand::value(Ty::Integer, self.any_between(low, high, node)?))
    }

    /// Checks an offset or index into `base`. An open range extends to the end of its array, or else of its block.
    pub(super) fn offsets(&mut self, base: &Operand, node: &Node) -> Checked<Operand> {
        let (low, high) = match &node.form {
            Form::Range(low, high) if low.is_none() || high.is_none() => (low, high),
            _ => return self.operand(node),
        };
        let whole = match &base.ty {
            Ty::Array(_, Some(length)) => Some([build::integer(0), build::integer(i128::from(*length) - 1)]),
            Ty::Array(element, _) | Ty::Pointer(element) => {
                let (stride, copy) = (self.size(element, node)?.max(1), self.copy(base, node)?);
                let start = self.load(copy, node)?.expr;
                let fact = |fact| Expr { sort: Sort::Integer, kind: Kind::Pointer(fact, start.clone().into()) };
                let elements = |bytes| build::arithmetic(Operator::Divide, bytes, build::integer(stride));
                let rest =
                    build::arithmetic(Operator::Subtract, fact(PointerFact::BlockLength), fact(PointerFact::Offset));
                let last = build::arithmetic(Operator::Subtract, elements(rest), build::integer(1));
                let or_none = |bound, otherwise: i32| {
                    build::choose(build::truth(start.clone()), bound, build::integer(otherwise))
                };
                Some([or_none(build::negate(elements(fact(PointerFact::Offset))), 0), or_none(last, -1)])
            }
            _ => None,
        };
        self.range([low, high], whole, node)
    }

    /// A few values inside a larger set, as in `a + {0, 2}`.
    pub(super) fn any_of(&mut self, nodes: &[Node], node: &Node) -> Checked<Operand> {
        let index = self.any_between(build::integer(0), build::integer(nodes.len() as i64 - 1), node)?;
        let values =
            self.without_sets(|checker| nodes.iter().map(|each| checker.value(each)).collect::<Checked<Vec<_>>>())?;
        let is_alike =
            |pair: &[Value]| pair[0].ty == pair[1].ty || pair.iter().all(|each| each.expr.sort == Sort::Integer);
        if !values.windows(2).all(is_alike) || values.len() > crate::limits::MAX_NESTING {
            return Err(self.misplaced_set(node));
        }
        let chosen = values.into_iter().enumerate().rev().map(|(at, value)| (at, value.ty, value.expr)).reduce(
            |later, (at, ty, expr)| {
                (
                    at,
                    ty,
                    build::choose(build::compare(Relation::Equal, index.clone(), build::integer(at)), expr, later.2),
                )
            },
        );
        Ok(chosen.map_or(Operand::value(Ty::Integer, index.clone()), |(_, ty, expr)| Operand::value(ty, expr)))
    }

    pub(super) fn membership(&mut self, element: &Node, set: &Node) -> Checked<Operand> {
        let operand = self.operand(element)?;
        self.is_among((operand, element), set).map(Operand::boolean)
    }

    pub(super) fn subset(&mut self, smaller: &Node, larger: &Node) -> Checked<Expr> {
        let mut tests = Vec::new();
        for (SetPart { each, guard, element }, node) in self.set_parts(smaller)? {
            let test = self.is_among((element, node), larger)?;
            self.count_copy(&test, larger)?;
            tests.push(over(Quantifier::ForAll, each, guard, test));
        }
        Ok(build::join(Connective::And, tests))
    }

    /// The element is written out for each comparison, so that a quantifier can draw its bounds from `i \in (0 .. n)`.
    fn is_among(&mut self, (operand, node): (Operand, &Node), set: &Node) -> Checked<Expr> {
        let mut tests = Vec::new();
        let connective = match &set.form {
            Form::Range(low, high) => {
                for (relation, bound) in [(Relation::GreaterOrEqual, low), (Relation::LessOrEqual, high)] {
                    let Some(bound) = bound else { continue };
                    let sides = [
                        (self.copy(&operand, node)?, node),
                        (Operand::value(Ty::Integer, self.whole_number(bound)?), &**bound),
                    ];
                    tests.push(self.link(relation, sides)?);
                }
                Connective::And
            }
            Form::Union(parts) => {
                for part in parts {
                    tests.push(self.is_among((operand.clone(), node), part)?);
                }
                Connective::Or
            }
            _ => {
                for (SetPart { each, guard, element }, part) in self.set_parts(set)? {
                    let sides = [(self.copy(&operand, node)?, node), (element, part)];
                    tests.push(over(Quantifier::Exists, each, guard, self.link(Relation::Equal, sides)?));
                }
                Connective::Or
            }
        };
        Ok(build::join(connective, tests))
    }
}
