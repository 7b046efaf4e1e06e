//! Rules of the form "if this and that, then so", and the rules just beside them that a few runs break.
//!
//! The code's own behaviour has no exceptions, so a rule that fits it exactly hides a bug as well as the code does.
//! What shows the bug is the simpler or rounder rule that someone would have said aloud: the exact one without one of
//! its conditions, or with `<=` for `<`.

use crate::evidence::{Evidence, RuleStatus, ValueColumn};
use crate::observe::VariableSort;
use crate::rule::CompareOp::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::rule::{Atom, Rule, RuleKind};

const MAX_PREMISES: usize = 4;
/// How many conjunctions of each length the search goes on from.
const BEAM_WIDTH: usize = 8;
const MAX_RULES_PER_CONCLUSION: usize = 6;
const MAX_CONCLUSIONS: usize = 24;
const MAX_ATOMS: usize = 240;
const MAX_THRESHOLDS: usize = 10;
const FEW_VALUES: usize = 6;
/// How many calls must keep a rule for each that breaks it, if it is to be tried as it stands.
const NEARLY_ALL: usize = 20;

/// A set of the distinct calls, with one bit for each.
#[derive(Clone)]
struct CallSet(Vec<u64>);

impl CallSet {
    fn of(evidence: &Evidence, has: impl Fn(usize) -> bool) -> Self {
        let word = |calls: &[usize]| calls.iter().fold(0, |word, &call| word << 1 | u64::from(has(call)));
        Self(evidence.distinct.chunks(64).map(word).collect())
    }

    fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn shared(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }
}

/// A possible premise, with the calls in which it is certainly true, and those in which it may be.
struct Premise {
    atom: Atom,
    surely: CallSet,
    maybe: CallSet,
}

/// Premises, with the calls that meet them and keep the conclusion, and those that may meet them and not keep it.
#[derive(Clone)]
struct Conjunction {
    premises: Vec<usize>,
    keeping: CallSet,
    breaking: CallSet,
}

/// `equations` are linear equations that only some calls keep, for which premises are sought too.
pub fn rules(evidence: &Evidence, equations: Vec<Atom>) -> Vec<Rule> {
    let divides = |atom: &Atom| {
        let is_ever = |truth| evidence.distinct.iter().any(|&call| atom.truth(evidence, call) == Some(Some(truth)));
        is_ever(true) && is_ever(false)
    };
    let predicates =
        Vec::from_iter(premises(evidence).into_iter().filter(divides).take(MAX_ATOMS).map(|atom| Premise {
            surely: CallSet::of(evidence, |call| atom.is_surely_true(evidence, call)),
            maybe: CallSet::of(evidence, |call| atom.is_broken(evidence, call) == Some(false)),
            atom,
        }));
    let is_state = |it: &ValueColumn| {
        it.info.sort != VariableSort::Pointer && (!it.names.is_empty() || it.few_values(3).is_some())
    };
    let outcomes = evidence
        .indices(|it| it.is_after && it.is_scalar() && it.varies() && (it.info.text == "\\result" || is_state(it)));
    let outcomes = outcomes.into_iter().flat_map(|outcome| cases(evidence, outcome));
    let conclusions = equations.into_iter().take(MAX_CONCLUSIONS / 2).chain(outcomes).take(MAX_CONCLUSIONS);
    let mut rules = Vec::new();
    for conclusion in conclusions {
        let mut offer = |premises: &[Atom], wanted: Option<RuleStatus>| {
            let applies = |call| premises.iter().all(|premise| premise.is_surely_true(evidence, call));
            let status = evidence.status(|call| conclusion.is_broken(evidence, call).filter(|_| applies(call)));
            let status = status.filter(|&it| !premises.is_empty() && wanted.is_none_or(|wanted| wanted == it));
            rules.extend(status.map(|it| Rule::of(evidence, RuleKind::Conditional, premises, &conclusion, it)));
        };
        for premises in find_premises(evidence, &predicates, &conclusion) {
            offer(&premises, None);
            for (index, premise) in premises.iter().enumerate() {
                let (mut without, mut rounder) = (premises.clone(), premises.clone());
                without.remove(index);
                offer(&without, Some(RuleStatus::Rare));
                rounder[index].relation = premise.relation.loosened();
                if rounder != premises && matches!(conclusion.relation, Eq | Ne) {
                    offer(&rounder, Some(RuleStatus::Rare));
                }
            }
        }
    }
    rules
}

/// The comparisons that tell a variable's few values apart, or else its sign.
fn cases(evidence: &Evidence, index: usize) -> Vec<Atom> {
    let variable = &evidence.variables[index];
    let is_code = variable.info.is_of_result() || !variable.names.is_empty();
    let values =
        variable.few_values(if is_code { FEW_VALUES } else { 3 }).filter(|_| variable.is_number() && variable.is_exact);
    let mut values = values.unwrap_or(vec![0.0]);
    values.retain(|value| value.fract() == 0.0 && (value.abs() <= 1.0 || evidence.constants.contains(value)));
    if variable.few_values(2).is_some() && variable.is_exact {
        values.truncate(1);
    }
    let mut atoms =
        Vec::from_iter(values.into_iter().flat_map(|it| [Eq, Ne].map(|relation| Atom::with(index, relation, it))));
    if variable.is_quantity() && variable.range[0] < 0.0 {
        atoms.extend([Lt, Ge].map(|relation| Atom::with(index, relation, 0.0)));
    }
    atoms
}

/// Every comparison that may serve as a premise.
fn premises(evidence: &Evidence) -> Vec<Atom> {
    let is_given = |it: &ValueColumn| it.is_scalar() && it.varies() && (!it.is_after || it.info.text == "\\result");
    let mut atoms = Vec::from_iter(evidence.indices(is_given).into_iter().flat_map(|index| cases(evidence, index)));
    let quantities = evidence.indices(|it| it.is_quantity() && !it.is_after);
    for &index in &quantities {
        let [low, high] = evidence.variables[index].range;
        for &limit in evidence.constants.iter().filter(|it| (low..=high).contains(it)).take(MAX_THRESHOLDS) {
            atoms.extend([Ge, Lt, Le, Gt].map(|relation| Atom::with(index, relation, limit)));
        }
    }
    for (position, &left) in quantities.iter().enumerate() {
        for &right in quantities[..position].iter().filter(|&&right| evidence.share_a_statement(left, right)) {
            atoms.extend([Eq, Ge, Lt, Le, Gt].map(|relation| Atom::between(right, relation, left)));
        }
    }
    atoms
}

/// Premises under which the conclusion is true, each set covering calls that the earlier ones do not.
fn find_premises(evidence: &Evidence, predicates: &[Premise], conclusion: &Atom) -> Vec<Vec<Atom>> {
    let keeping = CallSet::of(evidence, |call| conclusion.is_surely_true(evidence, call));
    let breaking = CallSet::of(evidence, |call| conclusion.truth(evidence, call).is_some_and(|it| it != Some(true)));
    let (kept, broken) = (keeping.count() as f64, breaking.count() as f64);
    // Among so many premises, some fit a few calls by luck.
    let is_beyond_chance = |support: usize, premises: usize| {
        support as f64 * ((kept + broken) / kept).ln() > premises as f64 * (predicates.len() as f64).ln() + 5.0
    };
    let speaks_of_results = evidence.variables[conclusion.left].info.is_of_result();
    let is_usable = |predicate: &Premise| !(speaks_of_results && evidence.variables[predicate.atom.left].is_after);
    // A single equality that nearly decides the conclusion is worth a rule, even where others cover the same calls.
    let is_flag = |predicate: &&Premise| is_usable(predicate) && matches!(predicate.atom.relation, Eq | Ne);
    let decides = |predicate: &&Premise| {
        let (support, exceptions) = (keeping.shared(&predicate.surely), breaking.shared(&predicate.maybe));
        let matters = 3.0 * exceptions as f64 * kept <= support as f64 * broken;
        exceptions * NEARLY_ALL <= support && matters && is_beyond_chance(support, 1)
    };
    let flags =
        Vec::from_iter(predicates.iter().filter(is_flag).filter(decides).map(|predicate| vec![predicate.atom.clone()]));
    let mut start = Conjunction { premises: Vec::new(), keeping, breaking };
    let mut found = Vec::new();
    while found.len() < MAX_RULES_PER_CONCLUSION && broken > 0.0 {
        let (exact, nearly) = search(predicates, &start, is_usable);
        let size = |conjunction: &Conjunction| conjunction.keeping.count();
        let [exact, nearly] = [exact, nearly].map(|it| it.filter(|it| is_beyond_chance(size(it), it.premises.len())));
        let nearly = nearly.filter(|it| found.is_empty() && size(it) * 2 > exact.as_ref().map_or(0, size) * 3);
        for mut conjunction in exact.iter().cloned().chain(nearly) {
            conjunction.premises.sort_by_key(|&predicate| {
                (predicates[predicate].atom.left, ![Ge, Gt].contains(&predicates[predicate].atom.relation))
            });
            found.push(conjunction.premises.iter().map(|&predicate| predicates[predicate].atom.clone()).collect());
        }
        let Some(exact) = exact else { break };
        start.keeping.0.iter_mut().zip(&exact.keeping.0).for_each(|(left, covered)| *left &= !covered);
    }
    [found, flags].concat()
}

/// A beam search. Gives the conjunction that covers the most calls with no exception, and the one of at most two
/// premises that covers the most with few exceptions.
fn search(
    predicates: &[Premise],
    start: &Conjunction,
    is_usable: impl Fn(&Premise) -> bool,
) -> (Option<Conjunction>, Option<Conjunction>) {
    let (mut beam, mut exact, mut nearly) = (vec![start.clone()], (0, None), (0, None));
    let precision = |kept: usize, broken: usize| (kept as f64 / (kept + broken) as f64).ln();
    let base = precision(start.keeping.count(), start.breaking.count());
    let extended = |conjunction: &Conjunction, predicate: usize| Conjunction {
        premises: [&conjunction.premises[..], &[predicate]].concat(),
        keeping: conjunction.keeping.and(&predicates[predicate].surely),
        breaking: conjunction.breaking.and(&predicates[predicate].maybe),
    };
    for depth in 1..=MAX_PREMISES {
        let mut steps = Vec::new();
        for conjunction in &beam {
            let before = conjunction.breaking.count();
            for (index, predicate) in predicates.iter().enumerate().filter(|(_, predicate)| is_usable(predicate)) {
                let (kept, broken) =
                    (conjunction.keeping.shared(&predicate.surely), conjunction.breaking.shared(&predicate.maybe));
                if kept > exact.0 && broken == 0 {
                    exact = (kept, Some(extended(conjunction, index)));
                } else if kept > exact.0 && broken < before {
                    steps.push((kept as f64 * (precision(kept, broken) - base), conjunction, index));
                    if depth <= 2 && kept > nearly.0 && broken * NEARLY_ALL <= kept && base < -0.3 {
                        nearly = (kept, Some(extended(conjunction, index)));
                    }
                }
            }
        }
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        steps.dedup_by(|a, b| a.0 == b.0);
        beam = steps.into_iter().take(BEAM_WIDTH).map(|(_, conjunction, index)| extended(conjunction, index)).collect();
    }
    (exact.1.map(|conjunction| simplified(predicates, start, conjunction)), nearly.1)
}

/// Drops the premises that later ones made needless.
fn simplified(predicates: &[Premise], start: &Conjunction, mut conjunction: Conjunction) -> Conjunction {
    for needless in conjunction.premises.clone() {
        let others = Vec::from_iter(conjunction.premises.iter().copied().filter(|&predicate| predicate != needless));
        let breaking =
            others.iter().fold(start.breaking.clone(), |calls, &predicate| calls.and(&predicates[predicate].maybe));
        if breaking.count() == 0 {
            conjunction.premises = others;
        }
    }
    conjunction
}
