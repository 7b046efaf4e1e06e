//! `\forall` and `\exists`, as nested loops over ranges.

use super::ranges::{self, BoundSearch, Conjunct, Side, mentions};
use super::sets::SetPart;
use super::types::Ty;
use super::{Checked, Operand, TypeChecker, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::{Node, TypeName, Word};
use crate::typed::{
    BigInt, Connective, Expr, Kind, Operator, Quantifier, Relation, Scalar, Sort, Variable, VariableId,
};

/// A type of up to this many bits is small enough to be a range by itself.
const MAX_ENUMERABLE_BITS: u32 = 16;

struct QuantifiedVariable<'a> {
    id: VariableId,
    word: &'a Word,
    /// The width and signedness of a C type.
    width: Option<(u32, bool)>,
}

struct VariableRange {
    variable: Variable,
    low: Expr,
    high: Expr,
    /// What the guard tests before it evaluates the bounds, where either can fail.
    premises: Vec<Expr>,
}

impl TypeChecker<'_> {
    pub(super) fn quantified(
        &mut self,
        quantifier: Quantifier,
        variables: &[(TypeName, Word)],
        node: &Node,
    ) -> Checked<Operand> {
        let binders = self.binders(variables)?;
        let body = self.truth(node)?;
        self.bound.truncate(self.bound.len() - binders.len());
        let (ranges, within_types) = self.ranges(quantifier, binders, &body, node)?;
        let connective = if quantifier == Quantifier::ForAll { Connective::Implies } else { Connective::And };
        let guarded = |guards: Vec<Expr>, expr| match guards.is_empty() {
            true => expr,
            false => build::logic(connective, build::join(Connective::And, guards), expr),
        };
        let nest = |body, VariableRange { variable, low, high, premises }| {
            guarded(premises, build::quantified(quantifier, (variable, low, high), body))
        };
        Ok(Operand::boolean(ranges.into_iter().rfold(guarded(within_types, body), nest)))
    }

    pub(super) fn comprehension(
        &mut self,
        element: &Node,
        variables: &[(TypeName, Word)],
        node: &Node,
    ) -> Checked<SetPart> {
        let binders = self.binders(variables)?;
        let guard = self.truth(node)?;
        let element = self.operand(element)?;
        self.bound.truncate(self.bound.len() - binders.len());
        let (ranges, mut guards) = self.ranges(Quantifier::Exists, binders, &guard, node)?;
        guards.push(guard);
        let each = ranges.into_iter().map(|VariableRange { variable, low, high, premises }| {
            let or_empty = |bound, otherwise: i32| match premises.is_empty() {
                true => bound,
                false => {
                    build::choose(build::join(Connective::And, premises.clone()), bound, build::integer(otherwise))
                }
            };
            (variable, or_empty(low, 1), or_empty(high, 0))
        });
        Ok(SetPart { each: each.collect(), guard: Some(build::join(Connective::And, guards)), element })
    }

    fn binders<'w>(&mut self, variables: &'w [(TypeName, Word)]) -> Checked<Vec<QuantifiedVariable<'w>>> {
        variables.iter().map(|(name, word)| self.binder(name, word)).collect()
    }

    fn binder<'w>(&mut self, name: &TypeName, word: &'w Word) -> Checked<QuantifiedVariable<'w>> {
        let ty = self.resolve(name)?;
        let width = match ty {
            Ty::Integer => None,
            Ty::Flag | Ty::Boolean => Some((1, false)),
            Ty::Int { bytes, signed } => Some((bytes * 8, signed)),
            _ => {
                let what = format!("quantifying over {}", ty.describe(self.model));
                return Err(Problem::unsupported(self.word_span(word), what));
            }
        };
        let id = self.new_variable();
        self.bound
            .push((word.text.clone(), Operand::value(if ty == Ty::Boolean { Ty::Flag } else { ty }, value_of(id))));
        Ok(QuantifiedVariable { id, word, width })
    }

    /// The ranges, outermost first, and the tests that keep the variables within their C types.
    fn ranges(
        &mut self,
        quantifier: Quantifier,
        mut open: Vec<QuantifiedVariable>,
        body: &Expr,
        node: &Node,
    ) -> Checked<(Vec<VariableRange>, Vec<Expr>)> {
        let conjuncts = ranges::conjuncts(body, quantifier == Quantifier::Exists);
        let (mut ranges, mut within_types) = (Vec::new(), Vec::new());
        while !open.is_empty() {
            // The variable that the guard bounds first goes outermost, so that bounds are read in the guard's order.
            let found = (0..open.len()).filter_map(|index| Some((index, range(&conjuncts, &open, &open[index])?)));
            let Some((index, (_, range))) = found.min_by_key(|(_, (last_conjunct, _))| *last_conjunct) else {
                let name = &open[0].word.text;
                let message = Message::new(self.word_span(open[0].word), format!("the guard does not bound `{name}`"));
                let connective = if quantifier == Quantifier::ForAll { "==>" } else { "&&" };
                return Err(Problem::Unsupported(
                    message.help(format!("start with `0 <= {name} < LIMIT {connective}`")),
                ));
            };
            for copy in range.premises.iter().chain([&range.low, &range.high]) {
                self.count_copy(copy, node)?;
            }
            within_types.extend(within_type(&open.remove(index), &range));
            ranges.push(range);
        }
        Ok((ranges, within_types))
    }
}

fn value_of(variable: VariableId) -> Expr {
    build::variable(variable, Sort::Integer)
}

fn limit((bits, signed): (u32, bool), side: Side) -> BigInt {
    let half = BigInt::from(1) << (bits - u32::from(signed));
    match side {
        Side::High => half - 1,
        Side::Low if signed => -half,
        Side::Low => 0.into(),
    }
}

/// The range of `binder` in terms of no open variable, and the index of the last conjunct that it rests on.
fn range(
    conjuncts: &[Conjunct],
    open: &[QuantifiedVariable],
    binder: &QuantifiedVariable,
) -> Option<(usize, VariableRange)> {
    let implicit = |id, side| {
        let (bits, signed) = open.iter().find(|binder| binder.id == id)?.width?;
        (bits <= MAX_ENUMERABLE_BITS || (side == Side::Low && !signed))
            .then(|| build::integer(limit((bits, signed), side)))
    };
    let ids: Vec<VariableId> = open.iter().map(|binder| binder.id).collect();
    // A bound from a later conjunct would skip values for which this one fails the visit.
    let fails_for_some = |conjunct: &Conjunct| {
        build::nodes(conjunct.expr).any(|(node, _)| node.can_fail_by_itself() && mentions(node, &ids))
    };
    let conjuncts = &conjuncts[..conjuncts.iter().position(fails_for_some).unwrap_or(conjuncts.len())];
    let mut search = BoundSearch::new(conjuncts, &ids, &implicit);
    let (low, high) = (search.bound(binder.id, Side::Low)?, search.bound(binder.id, Side::High)?);
    let last = search.used.iter().copied().max().unwrap_or(0);
    let closed = conjuncts[..last].iter().filter(|conjunct| !mentions(conjunct.expr, &ids));
    let mut premises: Vec<Expr> = closed
        .map(|conjunct| if conjunct.truth { conjunct.expr.clone() } else { build::not(conjunct.expr.clone()) })
        .collect();
    if !premises.iter().chain([&low, &high]).any(Expr::can_fail) {
        premises.clear();
    }
    Some((
        last,
        VariableRange { variable: Variable { id: binder.id, name: binder.word.text.clone() }, low, high, premises },
    ))
}

/// The tests that keep a variable within its C type, where its range may go beyond it.
fn within_type(binder: &QuantifiedVariable, range: &VariableRange) -> Vec<Expr> {
    let Some(width) = binder.width else { return Vec::new() };
    let mut tests = Vec::new();
    let (least, most) = (limit(width, Side::Low), limit(width, Side::High));
    if furthest(&range.low, Side::Low).is_none_or(|low| low < least) {
        tests.push(build::compare(Relation::GreaterOrEqual, value_of(binder.id), build::integer(least)));
    }
    if furthest(&range.high, Side::High).is_none_or(|high| high > most) {
        tests.push(build::compare(Relation::LessOrEqual, value_of(binder.id), build::integer(most)));
    }
    tests
}

/// How far the types of its operands let a bound go.
fn furthest(expr: &Expr, side: Side) -> Option<BigInt> {
    match &expr.kind {
        Kind::Integer(value) => Some(value.clone()),
        Kind::Load { scalar: Scalar::Integer { bytes, signed }, .. } => Some(limit((bytes * 8, *signed), side)),
        Kind::Arithmetic(Operator::Subtract, left, right) => match &right.kind {
            Kind::Integer(amount) => Some(furthest(left, side)? - amount),
            _ => None,
        },
        _ => None,
    }
}
