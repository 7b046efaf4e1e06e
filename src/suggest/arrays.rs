//! Rules about the elements of an array: their order and bounds, and what a result is to them.

use retrocheck_program::source::Type;
use retrocheck_replay::story::{Interval, Sort};

use super::evidence::{Evidence, Standing};
use super::rule::Relation::{Eq, Ge, Gt, Le, Lt};
use super::rule::{Atom, Clause, Kind, Relation, Rule, unchanged};
use super::slice::Slice;

/// Fewer pairs of neighbours are often in order by chance.
const FEWEST_PAIRS: usize = 4;

pub fn rules(evidence: &Evidence) -> Vec<Rule> {
    let mut rules = Vec::new();
    for slice in evidence.indices(|it| !it.is_scalar()).into_iter().filter_map(|array| Slice::of(evidence, array)) {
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

/// To Z3, what is said of an array is a bare claim. One with `<` includes the one with `<=`.
fn claim(slice: &Slice, name: &str, relation: Relation, other: Option<usize>) -> String {
    let one =
        |relation: Relation| format!("({name} {} {} {})", slice.array, relation as usize, other.unwrap_or(slice.array));
    format!("(and {} {})", one(relation), one(relation.loosened()))
}

/// That a few runs have two equal values is no news.
fn standing(slice: &Slice, relation: Relation, is_broken: impl Fn(usize) -> Option<bool>) -> Option<Standing> {
    slice.evidence.standing(is_broken).filter(|&it| it == Standing::Unbroken || relation == relation.loosened())
}

fn rule(
    slice: &Slice,
    other: Option<usize>,
    premises: &[Atom],
    standing: Standing,
    formula: String,
    text: impl Fn(Clause) -> String,
) -> Rule {
    let variables = Vec::from_iter([slice.array].into_iter().chain(slice.counter()).chain(other));
    Rule::about(slice.evidence, Kind::Array, &variables, premises, standing, |clause| (text(clause), formula.clone()))
}

fn has_exception(slice: &Slice, call: usize, relation: Relation, limit: Interval) -> Option<bool> {
    Some(slice.elements(call)?.iter().any(|&element| relation.decide(element, limit) == Some(false)))
}

fn each(slice: &Slice, clause: Clause, relation: Relation, right: &str) -> String {
    let (i, length) = (&slice.index, slice.length(clause));
    format!("\\forall integer {i}; 0 <= {i} < {length} ==> {} {} {right}", slice.element(i, clause), relation.symbol())
}

fn sorted(slice: &Slice, relation: Relation) -> Option<Rule> {
    let pairs = slice.evidence.calls().filter_map(|call| slice.elements(call)).map(|it| it.len().saturating_sub(1));
    (pairs.sum::<usize>() >= FEWEST_PAIRS).then_some(())?;
    let is_out_of_order = |pair: &[Interval]| relation.decide(pair[0], pair[1]) == Some(false);
    let standing = standing(slice, relation, |call| Some(slice.elements(call)?.windows(2).any(is_out_of_order)))?;
    Some(rule(slice, None, &[], standing, claim(slice, "sorted", relation, None), |clause| {
        let (i, length) = (&slice.index, slice.length(clause));
        let (left, right) = (slice.element(&format!("{i} - 1"), clause), slice.element(i, clause));
        format!("\\forall integer {i}; 0 < {i} < {length} ==> {left} {} {right}", relation.symbol())
    }))
}

fn signed(slice: &Slice, relation: Relation) -> Option<Rule> {
    let is_unsigned =
        matches!(slice.evidence.source.ty(slice.variable().gauge.ty), Type::Integer { signed: false, .. });
    (!(is_unsigned && relation == Ge)).then_some(())?;
    let standing = standing(slice, relation, |call| has_exception(slice, call, relation, [0.0; 2]))?;
    Some(rule(slice, None, &[], standing, claim(slice, "each", relation, None), |clause| {
        each(slice, clause, relation, "0")
    }))
}

fn bounded(slice: &Slice, relation: Relation, result: usize) -> Option<Rule> {
    let (calls, variable) = (slice.evidence.calls(), &slice.evidence.variables[result]);
    // A bound that elements seldom reach is a matter of sizes, and no rule.
    let is_reached = |&call: &usize| {
        let pair = slice.elements(call).zip(variable.at(call));
        pair.is_some_and(|(elements, value)| elements.iter().any(|&it| Eq.decide(it, value) != Some(false)))
    };
    (calls.clone().filter(is_reached).count() * 2 > calls.len()).then_some(())?;
    let standing = standing(slice, relation, |call| has_exception(slice, call, relation, variable.at(call)?))?;
    let text = |clause| each(slice, clause, relation, &variable.gauge.text);
    Some(rule(slice, Some(result), &[], standing, claim(slice, "each", relation, Some(result)), text))
}

fn contained(slice: &Slice, result: usize) -> Option<Rule> {
    let variable = &slice.evidence.variables[result];
    let standing = standing(slice, Eq, |call| {
        let (elements, value) = (slice.whole(call).filter(|it| !it.is_empty())?, variable.at(call)?);
        Some(elements.iter().all(|&element| Eq.decide(element, value) == Some(false)))
    })?;
    let is_ever_empty = slice.evidence.calls().any(|call| slice.elements(call).is_some_and(<[_]>::is_empty));
    let premises = Vec::from_iter(slice.counter().filter(|_| is_ever_empty).map(|it| Atom::with(it, Gt, 0.0)));
    Some(rule(slice, Some(result), &premises, standing, claim(slice, "some", Eq, Some(result)), |clause| {
        let (i, length, name) = (&slice.index, slice.length(clause), &variable.gauge.text);
        format!("\\exists integer {i}; 0 <= {i} < {length} && {} == {name}", slice.element(i, clause))
    }))
}

fn summed(slice: &Slice, result: usize) -> Option<Rule> {
    let variable = &slice.evidence.variables[result];
    let sum = |call| Some(slice.whole(call)?.iter().fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]));
    let standing = standing(slice, Eq, |call| Some(Eq.decide(sum(call)?, variable.at(call)?) == Some(false)))?;
    Some(rule(slice, Some(result), &[], standing, claim(slice, "total", Eq, Some(result)), |clause| {
        let (i, length, name) = (&slice.index, slice.length(clause), &variable.gauge.text);
        format!("{name} == \\sum(0, {length} - 1, \\lambda integer {i}; {})", slice.element(i, clause))
    }))
}

/// That the elements are there on entry, and that they stay as they are.
fn framed(slice: &Slice) -> Vec<Rule> {
    let (variable, mut rules) = (slice.variable(), Vec::new());
    if variable.is_after || !variable.guards.is_empty() {
        return rules;
    }
    let text = &variable.gauge.text;
    if let (Sort::Array { length: None }, Some(counter)) = (variable.gauge.sort, slice.counter()) {
        let valid = format!("\\valid_read({text} + (0 .. {} - 1))", slice.length(Clause::Requires));
        let pointer = slice.evidence.indices(|it| it.gauge.sort == Sort::Pointer && it.gauge.text == *text);
        let non_null =
            String::from_iter(pointer.first().map(|pointer| format!("(=> (> v{counter} 0) (= v{pointer} 1))")));
        let formula = format!("(and (valid {} 0 0) {non_null})", slice.array);
        rules.push(Rule::plain(Kind::NonNull, Clause::Requires, valid, formula));
    }
    if !variable.is_changed {
        let same = each(slice, Clause::Ensures, Eq, &format!("\\old({text}[{}])", slice.index));
        rules.push(Rule::plain(Kind::Unchanged, Clause::Ensures, same, unchanged(slice.array)));
    }
    rules
}
