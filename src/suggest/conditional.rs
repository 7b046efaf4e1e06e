//! Rules of the form "if this and that, then so", and the rules just beside them that a few runs break.
//!
//! The code's own behaviour has no exceptions, so a rule that fits it exactly hides a bug as well as the code does.
//! What shows the bug is the simpler or rounder rule that someone would have said aloud: the exact one without one of
//! its conditions, or with `<=` for `<`.

use retrocheck_replay::story::Sort;

use super::evidence::{Evidence, Standing, Variable};
use super::rule::Relation::{Eq, Ge, Gt, Le, Lt, Ne};
use super::rule::{Atom, Kind, Rule};

const MOST_PREMISES: usize = 4;
const BEAM: usize = 8;
const RULES_A_CONCLUSION: usize = 6;
const MOST_CONCLUSIONS: usize = 24;
const MOST_ATOMS: usize = 240;
const MOST_THRESHOLDS: usize = 10;
const FEW_VALUES: usize = 6;
/// How many calls must keep a rule for each that breaks it, if it is to be tried as it stands.
const NEARLY_ALL: usize = 20;

/// One bit for each distinct call.
#[derive(Clone)]
struct Calls(Vec<u64>);

impl Calls {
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

struct Test {
    atom: Atom,
    surely: Calls,
    maybe: Calls,
}

/// Premises, with the calls that meet them and keep the conclusion, and those that may meet them and not keep it.
#[derive(Clone)]
struct Draft {
    premises: Vec<usize>,
    keeping: Calls,
    breaking: Calls,
}

/// `equations` are more conclusions.
pub fn rules(evidence: &Evidence, equations: Vec<Atom>) -> Vec<Rule> {
    let divides = |atom: &Atom| {
        let is_ever = |truth| evidence.distinct.iter().any(|&call| atom.truth(evidence, call) == Some(Some(truth)));
        is_ever(true) && is_ever(false)
    };
    let tests = Vec::from_iter(premises(evidence).into_iter().filter(divides).take(MOST_ATOMS).map(|atom| Test {
        surely: Calls::of(evidence, |call| atom.is_surely_true(evidence, call)),
        maybe: Calls::of(evidence, |call| atom.is_broken(evidence, call) == Some(false)),
        atom,
    }));
    let is_state =
        |it: &Variable| it.gauge.sort != Sort::Pointer && (!it.names.is_empty() || it.few_values(3).is_some());
    let outcomes = evidence
        .indices(|it| it.is_after && it.is_scalar() && it.varies() && (it.gauge.text == "\\result" || is_state(it)));
    let outcomes = outcomes.into_iter().flat_map(|outcome| cases(evidence, outcome));
    let conclusions = equations.into_iter().take(MOST_CONCLUSIONS / 2).chain(outcomes).take(MOST_CONCLUSIONS);
    let mut rules = Vec::new();
    for conclusion in conclusions {
        let mut offer = |premises: &[Atom], wanted: Option<Standing>| {
            let applies = |call| premises.iter().all(|premise| premise.is_surely_true(evidence, call));
            let standing = evidence.standing(|call| conclusion.is_broken(evidence, call).filter(|_| applies(call)));
            let standing = standing.filter(|&it| !premises.is_empty() && wanted.is_none_or(|wanted| wanted == it));
            rules.extend(standing.map(|it| Rule::of(evidence, Kind::Conditional, premises, &conclusion, it)));
        };
        for premises in explain(evidence, &tests, &conclusion) {
            offer(&premises, None);
            for (index, premise) in premises.iter().enumerate() {
                let (mut without, mut rounder) = (premises.clone(), premises.clone());
                without.remove(index);
                offer(&without, Some(Standing::Rare));
                rounder[index].relation = premise.relation.loosened();
                if rounder != premises && matches!(conclusion.relation, Eq | Ne) {
                    offer(&rounder, Some(Standing::Rare));
                }
            }
        }
    }
    rules
}

/// The comparisons that tell a variable's few values apart, or else its sign.
fn cases(evidence: &Evidence, index: usize) -> Vec<Atom> {
    let variable = &evidence.variables[index];
    let is_code = variable.gauge.is_of_result() || !variable.names.is_empty();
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

fn premises(evidence: &Evidence) -> Vec<Atom> {
    let is_given = |it: &Variable| it.is_scalar() && it.varies() && (!it.is_after || it.gauge.text == "\\result");
    let mut atoms = Vec::from_iter(evidence.indices(is_given).into_iter().flat_map(|index| cases(evidence, index)));
    let quantities = evidence.indices(|it| it.is_quantity() && !it.is_after);
    for &index in &quantities {
        let [low, high] = evidence.variables[index].range;
        for &limit in evidence.constants.iter().filter(|it| (low..=high).contains(it)).take(MOST_THRESHOLDS) {
            atoms.extend([Ge, Lt, Le, Gt].map(|relation| Atom::with(index, relation, limit)));
        }
    }
    for (position, &left) in quantities.iter().enumerate() {
        for &right in quantities[..position].iter().filter(|&&right| evidence.meet_in_code(left, right)) {
            atoms.extend([Eq, Ge, Lt, Le, Gt].map(|relation| Atom::between(right, relation, left)));
        }
    }
    atoms
}

/// Premises under which the conclusion is true, each set covering calls that the earlier ones do not.
fn explain(evidence: &Evidence, tests: &[Test], conclusion: &Atom) -> Vec<Vec<Atom>> {
    let keeping = Calls::of(evidence, |call| conclusion.is_surely_true(evidence, call));
    let breaking = Calls::of(evidence, |call| conclusion.truth(evidence, call).is_some_and(|it| it != Some(true)));
    let (kept, broken) = (keeping.count() as f64, breaking.count() as f64);
    // Among so many premises, some fit a few calls by luck.
    let is_beyond_chance = |support: usize, premises: usize| {
        support as f64 * ((kept + broken) / kept).ln() > premises as f64 * (tests.len() as f64).ln() + 5.0
    };
    let speaks_of_results = evidence.variables[conclusion.left].gauge.is_of_result();
    let is_usable = |test: &Test| !(speaks_of_results && evidence.variables[test.atom.left].is_after);
    // What one flag nearly decides is worth saying, even where other rules cover the same calls.
    let is_flag = |test: &&Test| is_usable(test) && matches!(test.atom.relation, Eq | Ne);
    let decides = |test: &&Test| {
        let (support, exceptions) = (keeping.shared(&test.surely), breaking.shared(&test.maybe));
        let matters = 3.0 * exceptions as f64 * kept <= support as f64 * broken;
        exceptions * NEARLY_ALL <= support && matters && is_beyond_chance(support, 1)
    };
    let flags = Vec::from_iter(tests.iter().filter(is_flag).filter(decides).map(|test| vec![test.atom.clone()]));
    let mut start = Draft { premises: Vec::new(), keeping, breaking };
    let mut found = Vec::new();
    while found.len() < RULES_A_CONCLUSION && broken > 0.0 {
        let (exact, nearly) = search(tests, &start, is_usable);
        let size = |draft: &Draft| draft.keeping.count();
        let [exact, nearly] = [exact, nearly].map(|it| it.filter(|it| is_beyond_chance(size(it), it.premises.len())));
        let nearly = nearly.filter(|it| found.is_empty() && size(it) * 2 > exact.as_ref().map_or(0, size) * 3);
        for mut draft in exact.iter().cloned().chain(nearly) {
            draft.premises.sort_by_key(|&test| (tests[test].atom.left, ![Ge, Gt].contains(&tests[test].atom.relation)));
            found.push(draft.premises.iter().map(|&test| tests[test].atom.clone()).collect());
        }
        let Some(exact) = exact else { break };
        start.keeping.0.iter_mut().zip(&exact.keeping.0).for_each(|(left, covered)| *left &= !covered);
    }
    [found, flags].concat()
}

/// The premises that cover most calls with no exception, and the one or two that do with few.
fn search(tests: &[Test], start: &Draft, is_usable: impl Fn(&Test) -> bool) -> (Option<Draft>, Option<Draft>) {
    let (mut beam, mut exact, mut nearly) = (vec![start.clone()], (0, None), (0, None));
    let precision = |kept: usize, broken: usize| (kept as f64 / (kept + broken) as f64).ln();
    let base = precision(start.keeping.count(), start.breaking.count());
    let extended = |draft: &Draft, test: usize| Draft {
        premises: [&draft.premises[..], &[test]].concat(),
        keeping: draft.keeping.and(&tests[test].surely),
        breaking: draft.breaking.and(&tests[test].maybe),
    };
    for depth in 1..=MOST_PREMISES {
        let mut steps = Vec::new();
        for draft in &beam {
            let before = draft.breaking.count();
            for (index, test) in tests.iter().enumerate().filter(|(_, test)| is_usable(test)) {
                let (kept, broken) = (draft.keeping.shared(&test.surely), draft.breaking.shared(&test.maybe));
                if kept > exact.0 && broken == 0 {
                    exact = (kept, Some(extended(draft, index)));
                } else if kept > exact.0 && broken < before {
                    steps.push((kept as f64 * (precision(kept, broken) - base), draft, index));
                    if depth <= 2 && kept > nearly.0 && broken * NEARLY_ALL <= kept && base < -0.3 {
                        nearly = (kept, Some(extended(draft, index)));
                    }
                }
            }
        }
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        steps.dedup_by(|a, b| a.0 == b.0);
        beam = steps.into_iter().take(BEAM).map(|(_, draft, index)| extended(draft, index)).collect();
    }
    (exact.1.map(|draft| simplified(tests, start, draft)), nearly.1)
}

/// Without the premises that later ones made needless.
fn simplified(tests: &[Test], start: &Draft, mut draft: Draft) -> Draft {
    for needless in draft.premises.clone() {
        let others = Vec::from_iter(draft.premises.iter().copied().filter(|&test| test != needless));
        let breaking = others.iter().fold(start.breaking.clone(), |calls, &test| calls.and(&tests[test].maybe));
        if breaking.count() == 0 {
            draft.premises = others;
        }
    }
    draft
}
