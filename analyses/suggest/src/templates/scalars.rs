//! Rules about one or two values: bounds, null pointers, order, and what does not change.

use crate::evidence::{Evidence, RuleStatus, ValueColumn};
use crate::observe::VariableSort;
use crate::rule::CompareOp::{self, Eq, Ge, Gt, Le, Lt, Ne};
use crate::rule::{Atom, ClauseKind, Rule, RuleKind, unchanged};
use crate::slice::ArraySlice;

/// A larger bound most likely comes from the type or is an address, so it is not offered.
const MAX_LIMIT: f64 = 1e9;
/// How many calls are paired with each other, to estimate how often a comparison would fail by chance.
const PAIRED_CALLS: usize = 48;
const MAX_ASSIGNED: usize = 8;

pub fn rules(evidence: &Evidence) -> Vec<Rule> {
    let mut rules = Vec::new();
    let mut offer = |kind, atom: Atom, may_be_rare: bool| {
        let status = atom.status(evidence).filter(|&status| may_be_rare || status == RuleStatus::Unbroken);
        rules.extend(status.map(|status| Rule::of(evidence, kind, &[], &atom, status)));
    };
    for (index, variable) in evidence.variables.iter().enumerate() {
        match variable.info.sort {
            VariableSort::Pointer => offer(RuleKind::NonNull, Atom::with(index, Ne, 0.0), true),
            VariableSort::Truth if evidence.distinct.len() > 2 => {
                [Eq, Ne]
                    .into_iter()
                    .for_each(|it| offer(RuleKind::Bound, Atom::with(index, it, 0.0), variable.is_after));
            }
            _ if variable.is_number() && variable.names.is_empty() => bounds(evidence, index, &mut offer),
            _ => variable
                .names
                .iter()
                .for_each(|it| offer(RuleKind::Bound, Atom::with(index, Eq, it.0), variable.is_after)),
        }
    }
    let quantities = evidence.indices(|it| it.is_quantity());
    for (position, &later) in quantities.iter().enumerate() {
        for &earlier in &quantities[..position] {
            let (left, right) = if evidence.variables[later].is_after { (later, earlier) } else { (earlier, later) };
            for atom in [Eq, Lt, Le, Gt, Ge].map(|relation| Atom::between(left, relation, right)) {
                let (by_chance, really) = breakage(evidence, &atom);
                if by_chance * evidence.distinct.len() as f64 >= 1.5 {
                    offer(
                        RuleKind::Order,
                        atom.clone(),
                        atom.relation == atom.relation.loosened() && by_chance > 4.0 * really,
                    );
                }
            }
        }
    }
    for left in evidence.indices(|it| it.is_after && it.varies() && !it.names.is_empty()) {
        let sources = evidence.indices(|it| !it.is_after && it.varies() && it.names == evidence.variables[left].names);
        sources.into_iter().for_each(|right| offer(RuleKind::Order, Atom::between(left, Eq, right), true));
    }
    rules.extend(frame(evidence));
    rules
}

/// Offers rules that compare a number with 0, with its usual values, and with the ends of its range.
fn bounds(evidence: &Evidence, index: usize, offer: &mut impl FnMut(RuleKind, Atom, bool)) {
    let variable = &evidence.variables[index];
    let count = |relation: CompareOp, value: f64| {
        let atom = Atom::with(index, relation, value);
        evidence.distinct.iter().filter(|&&call| atom.is_surely_true(evidence, call)).count()
    };
    offer(RuleKind::Bound, Atom::with(index, Ge, 0.0), true);
    [Gt, Le, Lt].into_iter().for_each(|it| offer(RuleKind::Bound, Atom::with(index, it, 0.0), false));
    let usual = variable
        .few_values(4)
        .filter(|_| evidence.distinct.len() > 2 || variable.range == [0.0; 2])
        .unwrap_or_default();
    for value in usual.into_iter().filter(|value| value.fract() == 0.0 && value.abs() < MAX_LIMIT) {
        offer(RuleKind::Bound, Atom::with(index, Eq, value), variable.is_after);
    }
    for (end, within, strictly, beyond, step) in
        [(variable.range[0], Ge, Gt, Lt, -1.0), (variable.range[1], Le, Lt, Gt, 1.0)]
    {
        if end.abs() >= MAX_LIMIT || end.fract() != 0.0 || !variable.varies() {
            continue;
        }
        if end.abs() <= 1.0 || evidence.own_constants().contains(&end) {
            offer(RuleKind::Bound, Atom::with(index, within, end), false);
        } else if evidence.own_constants().contains(&(end + step)) {
            offer(RuleKind::Bound, Atom::with(index, strictly, end + step), false);
        } else if count(Eq, end) >= 5 || !variable.is_exact {
            offer(RuleKind::Extreme, Atom::with(index, within, end), false);
        }
        // A constant that many results equal and a few get past looks like a clamp with a hole in it.
        for &limit in evidence.constants.iter().filter(|&&it| variable.range[0] < it && it < variable.range[1]).take(32)
        {
            if variable.is_after && (limit, within) != (0.0, Ge) && count(Eq, limit) >= 8 * count(beyond, limit).max(1)
            {
                offer(RuleKind::Bound, Atom::with(index, within, limit), true);
            }
        }
    }
}

/// How often a comparison of two variables would fail by chance, with each side from another call, and how often it
/// really fails. One that chance would keep too shows no relation between them.
fn breakage(evidence: &Evidence, atom: &Atom) -> (f64, f64) {
    let calls = evidence.distinct.iter().step_by(evidence.distinct.len().div_ceil(PAIRED_CALLS).max(1));
    let [lefts, rights] = [atom.left, atom.terms[0].1]
        .map(|it| Vec::from_iter(calls.clone().filter_map(|&call| evidence.variables[it].at(call))));
    let pairs = lefts.iter().flat_map(|&left| rights.iter().map(move |&right| atom.relation.decide(left, right)));
    let (unresolved, broken) = pairs.fold((0, 0), |(unresolved, broken), it| {
        (unresolved + usize::from(it.is_none()), broken + usize::from(it == Some(false)))
    });
    let really = evidence.distinct.iter().filter(|&&call| atom.is_broken(evidence, call) == Some(true)).count();
    // One run that leaves both open is evidence enough, since the rule must then hold for all their values.
    let by_chance = (2 * unresolved + broken) as f64 / (lefts.len() * rights.len()).max(1) as f64;
    (by_chance, really as f64 / evidence.distinct.len() as f64)
}

/// The frame condition: one `assigns` of what the function changes, and an `ensures` for each thing that it does not.
fn frame(evidence: &Evidence) -> Vec<Rule> {
    let memory = |it: &ValueColumn| it.info.is_memory && it.is_scalar() && it.is_read();
    let mut rules = Vec::new();
    let changed = evidence
        .indices(|it| it.is_after && !it.info.is_of_result() && it.is_read())
        .into_iter()
        .map(|it| (it, &evidence.variables[it]));
    let changed = changed.filter_map(|(index, it)| {
        if it.is_scalar() {
            Some(it.info.text.clone())
        } else {
            ArraySlice::of(evidence, index).map(|slice| slice.locations())
        }
    });
    let changed = Vec::from_iter(changed);
    if changed.len() <= MAX_ASSIGNED {
        let list = if changed.is_empty() { "\\nothing".to_owned() } else { changed.join(", ") };
        // The `assigns` implies each of those `ensures`. The `frame` predicate keeps them from implying it in turn.
        let others = evidence.indices(|it| !it.is_after && it.info.is_memory && !it.is_changed);
        let others = String::from_iter(others.into_iter().map(unchanged));
        rules.push(Rule::plain(
            RuleKind::Unchanged,
            ClauseKind::Assigns,
            list,
            format!("(and (frame 0 0 0) {others})"),
        ));
    }
    for index in evidence.indices(|it| memory(it) && !it.is_after && !it.is_changed && it.guards.is_empty()) {
        let text = &evidence.variables[index].info.text;
        rules.push(Rule::plain(
            RuleKind::Unchanged,
            ClauseKind::Ensures,
            format!("{text} == \\old({text})"),
            unchanged(index),
        ));
    }
    rules
}
