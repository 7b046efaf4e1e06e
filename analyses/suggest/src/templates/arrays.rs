//! Rules about the elements of an array: their order and bounds, and what a result is to them.

use retrocheck_program::source::Type;

use crate::evidence::{Evidence, RuleStatus};
use crate::observe::{Interval, VariableSort};
use crate::rule::CompareOp::{self, Eq, Ge, Gt, Le, Lt};
use crate::rule::{Atom, ClauseKind, Rule, RuleKind, unchanged};
use crate::slice::ArraySlice;

/// An array counts as sorted only if this many pairs of neighbours were seen. Fewer are often in order by chance.
const MIN_PAIRS: usize = 4;

pub fn rules(evidence: &Evidence) -> Vec<Rule> {
    let mut rules = Vec::new();
    for slice in evidence.indices(|it| !it.is_scalar()).into_iter().filter_map(|array| ArraySlice::of(evidence, array))
    {
        if slice.variable().varies() {
            rules.extend([Le, Lt, Ge, Gt].into_iter().filter_map(|relation| sorted(&slice, relation)));
            rules.extend([Ge, Gt].into_iter().filter_map(|relation| signed(&slice, relation)));
            for result in evidence.indices(|it| it.is_after && it.is_quantity()) {
                rules.extend([Le, Ge].into_iter().filter_map(|relation| bounded(&slice, relation, result)));
                rules.extend(contained(&slice, result).into_iter().chain(summed(&slice, result)));
            }
        }
        rules.extend(framed(&slice));
    }
    rules
}

/// The SMT formula of a rule about an array: an uninterpreted predicate, with which `<` still implies `<=`.
fn claim(slice: &ArraySlice, name: &str, relation: CompareOp, other: Option<usize>) -> String {
    let one = |relation: CompareOp| {
        format!("({name} {} {} {})", slice.array, relation as usize, other.unwrap_or(slice.array))
    };
    format!("(and {} {})", one(relation), one(relation.loosened()))
}

/// As [`Evidence::status`], but a strict order is never a rare rule: that a few runs have equal values is no news.
fn status(slice: &ArraySlice, relation: CompareOp, is_broken: impl Fn(usize) -> Option<bool>) -> Option<RuleStatus> {
    slice.evidence.status(is_broken).filter(|&it| it == RuleStatus::Unbroken || relation == relation.loosened())
}

fn rule(
    slice: &ArraySlice,
    other: Option<usize>,
    premises: &[Atom],
    status: RuleStatus,
    formula: String,
    text: impl Fn(ClauseKind) -> String,
) -> Rule {
    let variables = Vec::from_iter([slice.array].into_iter().chain(slice.counter()).chain(other));
    Rule::about(slice.evidence, RuleKind::Array, &variables, premises, status, |clause| (text(clause), formula.clone()))
}

/// Whether some element is certainly not in that relation to `limit`, in one call.
fn has_exception(slice: &ArraySlice, call: usize, relation: CompareOp, limit: Interval) -> Option<bool> {
    Some(slice.elements(call)?.iter().any(|&element| relation.decide(element, limit) == Some(false)))
}

/// The text of the rule that every element is in that relation to `right`.
fn each(slice: &ArraySlice, clause: ClauseKind, relation: CompareOp, right: &str) -> String {
    let (i, length) = (&slice.index, slice.length(clause));
    format!("\\forall integer {i}; 0 <= {i} < {length} ==> {} {} {right}", slice.element(i, clause), relation.symbol())
}

/// That each element is in that relation to the next.
fn sorted(slice: &ArraySlice, relation: CompareOp) -> Option<Rule> {
    let pairs = slice.evidence.calls().filter_map(|call| slice.elements(call)).map(|it| it.len().saturating_sub(1));
    (pairs.sum::<usize>() >= MIN_PAIRS).then_some(())?;
    let is_out_of_order = |pair: &[Interval]| relation.decide(pair[0], pair[1]) == Some(false);
    let status = status(slice, relation, |call| Some(slice.elements(call)?.windows(2).any(is_out_of_order)))?;
    Some(rule(slice, None, &[], status, claim(slice, "sorted", relation, None), |clause| {
        let (i, length) = (&slice.index, slice.length(clause));
        let (left, right) = (slice.element(&format!("{i} - 1"), clause), slice.element(i, clause));
        format!("\\forall integer {i}; 0 < {i} < {length} ==> {left} {} {right}", relation.symbol())
    }))
}

/// That each element is in that relation to 0.
fn signed(slice: &ArraySlice, relation: CompareOp) -> Option<Rule> {
    let is_unsigned = matches!(slice.evidence.source.ty(slice.variable().info.ty), Type::Integer { signed: false, .. });
    (!(is_unsigned && relation == Ge)).then_some(())?;
    let status = status(slice, relation, |call| has_exception(slice, call, relation, [0.0; 2]))?;
    Some(rule(slice, None, &[], status, claim(slice, "each", relation, None), |clause| {
        each(slice, clause, relation, "0")
    }))
}

/// That each element is in that relation to a result.
fn bounded(slice: &ArraySlice, relation: CompareOp, result: usize) -> Option<Rule> {
    let (calls, variable) = (slice.evidence.calls(), &slice.evidence.variables[result]);
    // A bound that the elements seldom reach only shows that one is a larger number, and is not worth a rule.
    let is_reached = |&call: &usize| {
        let pair = slice.elements(call).zip(variable.at(call));
        pair.is_some_and(|(elements, value)| elements.iter().any(|&it| Eq.decide(it, value) != Some(false)))
    };
    (calls.clone().filter(is_reached).count() * 2 > calls.len()).then_some(())?;
    let status = status(slice, relation, |call| has_exception(slice, call, relation, variable.at(call)?))?;
    let text = |clause| each(slice, clause, relation, &variable.info.text);
    Some(rule(slice, Some(result), &[], status, claim(slice, "each", relation, Some(result)), text))
}

/// That a result is one of the elements.
fn contained(slice: &ArraySlice, result: usize) -> Option<Rule> {
    let variable = &slice.evidence.variables[result];
    let status = status(slice, Eq, |call| {
        let (elements, value) = (slice.whole(call).filter(|it| !it.is_empty())?, variable.at(call)?);
        Some(elements.iter().all(|&element| Eq.decide(element, value) == Some(false)))
    })?;
    let is_ever_empty = slice.evidence.calls().any(|call| slice.elements(call).is_some_and(<[_]>::is_empty));
    let premises = Vec::from_iter(slice.counter().filter(|_| is_ever_empty).map(|it| Atom::with(it, Gt, 0.0)));
    Some(rule(slice, Some(result), &premises, status, claim(slice, "some", Eq, Some(result)), |clause| {
        let (i, length, name) = (&slice.index, slice.length(clause), &variable.info.text);
        format!("\\exists integer {i}; 0 <= {i} < {length} && {} == {name}", slice.element(i, clause))
    }))
}

/// That a result is the sum of the elements.
fn summed(slice: &ArraySlice, result: usize) -> Option<Rule> {
    let variable = &slice.evidence.variables[result];
    let sum = |call| Some(slice.whole(call)?.iter().fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]));
    let status = status(slice, Eq, |call| Some(Eq.decide(sum(call)?, variable.at(call)?) == Some(false)))?;
    Some(rule(slice, Some(result), &[], status, claim(slice, "total", Eq, Some(result)), |clause| {
        let (i, length, name) = (&slice.index, slice.length(clause), &variable.info.text);
        format!("{name} == \\sum(0, {length} - 1, \\lambda integer {i}; {})", slice.element(i, clause))
    }))
}

/// That the elements are readable on entry, and that the function leaves them unchanged.
fn framed(slice: &ArraySlice) -> Vec<Rule> {
    let (variable, mut rules) = (slice.variable(), Vec::new());
    if variable.is_after || !variable.guards.is_empty() {
        return rules;
    }
    let text = &variable.info.text;
    if let (VariableSort::Array { length: None }, Some(counter)) = (variable.info.sort, slice.counter()) {
        let valid = format!("\\valid_read({text} + (0 .. {} - 1))", slice.length(ClauseKind::Requires));
        let pointer = slice.evidence.indices(|it| it.info.sort == VariableSort::Pointer && it.info.text == *text);
        let non_null =
            String::from_iter(pointer.first().map(|pointer| format!("(=> (> v{counter} 0) (= v{pointer} 1))")));
        let formula = format!("(and (valid {} 0 0) {non_null})", slice.array);
        rules.push(Rule::plain(RuleKind::NonNull, ClauseKind::Requires, valid, formula));
    }
    if !variable.is_changed {
        let same = each(slice, ClauseKind::Ensures, Eq, &format!("\\old({text}[{}])", slice.index));
        rules.push(Rule::plain(RuleKind::Unchanged, ClauseKind::Ensures, same, unchanged(slice.array)));
    }
    rules
}
