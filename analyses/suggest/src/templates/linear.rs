//! Equations with whole coefficients. Each is fitted to a few calls, so that calls which break it do not bend it.

use crate::evidence::{Evidence, RuleStatus, ValueColumn};
use crate::observe::VariableSort;
use crate::rule::{Atom, CompareOp, Rule, RuleKind};

const MAX_VARIABLES: usize = 20;
/// How many random sets of calls to fit through, with one, two and three variables on the right.
const ATTEMPTS: [usize; 3] = [24, 24, 4];
const MAX_FACTOR: f64 = 10_000.0;
const TESTED_CALLS: usize = 200;

/// Gives the rules, and the equations that only some calls keep, the best supported first.
pub fn rules(evidence: &Evidence) -> (Vec<Rule>, Vec<Atom>) {
    let mut variables = evidence.indices(|it| it.is_quantity() && it.info.sort != VariableSort::Real);
    // The values on return come last, and matter most.
    variables.drain(..variables.len().saturating_sub(MAX_VARIABLES));
    let mut random = fastrand::Rng::with_seed(0);
    let tested = random.choose_multiple(evidence.distinct.iter().copied(), TESTED_CALLS);
    let (mut rules, mut partial) = (Vec::new(), Vec::new());
    for (position, &left) in variables.iter().enumerate() {
        let target = &evidence.variables[left];
        for rights in subsets(&variables[..position], if target.is_after { 3 } else { 2 }) {
            let mut atoms = Vec::new();
            for _ in 0..ATTEMPTS[rights.len() - 1] {
                let calls = Vec::from_iter((0..=rights.len()).filter_map(|_| random.choice(&tested).copied()));
                atoms.extend(fit(evidence, left, &rights, &calls).filter(|atom| !atoms.contains(atom)));
            }
            let mut supported = Vec::from_iter(atoms.into_iter().map(|atom| (support(evidence, &atom, &tested), atom)));
            supported.retain(|(support, _)| *support >= (rights.len() + 2).max(tested.len() / 10));
            if target.is_after && !target.is_exact {
                supported.extend(sums(evidence, left, &rights).into_iter().map(|atom| (0, atom)));
            }
            for (support, atom) in supported {
                match atom.status(evidence) {
                    Some(status) if support > 0 || status == RuleStatus::Unbroken => {
                        rules.push(Rule::of(evidence, RuleKind::Linear, &[], &atom, status));
                    }
                    None if support > 0 && target.is_after && is_from_the_code(evidence, &atom) => {
                        partial.push((support, atom))
                    }
                    _ => {}
                }
            }
        }
    }
    partial.sort_by_key(|(support, atom)| (std::cmp::Reverse(*support), atom.terms.len()));
    (rules, partial.into_iter().map(|(_, atom)| atom).collect())
}

/// Whether all the equation's numbers appear in the function. Some equation fits any handful of calls, but seldom with
/// those numbers.
fn is_from_the_code(evidence: &Evidence, atom: &Atom) -> bool {
    let mut numbers = atom.terms.iter().map(|term| term.0).chain([atom.constant]).map(f64::abs);
    numbers.all(|number| number <= 1.0 || evidence.own_constants().iter().any(|it| it.abs() == number))
}

/// All subsets that are not empty and have at most `limit` items.
fn subsets(items: &[usize], limit: usize) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new()];
    for &item in items {
        let longer = all.iter().filter(|subset| subset.len() < limit).map(|subset| [&subset[..], &[item]].concat());
        all.extend(Vec::from_iter(longer));
    }
    all.split_off(1)
}

/// The equation through exactly these calls, by Gauss-Jordan elimination, if its coefficients are small integers.
fn fit(evidence: &Evidence, left: usize, rights: &[usize], calls: &[usize]) -> Option<Atom> {
    let row = |&call: &usize| {
        let values = rights.iter().chain([&left]).map(|&variable| evidence.variables[variable].exactly(call));
        [Some(1.0)].into_iter().chain(values).collect::<Option<Vec<f64>>>()
    };
    let mut rows = calls.iter().map(row).collect::<Option<Vec<_>>>()?;
    let size = rights.len() + 1;
    for column in 0..size {
        let pivot = (column..rows.len()).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs()))?;
        rows.swap(column, pivot);
        let divisor = Some(rows[column][column]).filter(|divisor| divisor.abs() > 1e-9)?;
        let unit = Vec::from_iter(rows[column].iter().map(|value| value / divisor));
        for row in &mut rows {
            let factor = row[column];
            row.iter_mut().zip(&unit).for_each(|(value, unit)| *value -= factor * unit);
        }
        rows[column] = unit;
    }
    let whole = |row: &Vec<f64>| Some(row[size].round() + 0.0).filter(|rounded| (rounded - row[size]).abs() < 1e-3);
    let solution = rows.iter().map(whole).collect::<Option<Vec<_>>>()?;
    let terms = Vec::from_iter(solution[1..].iter().copied().zip(rights.iter().copied()));
    let is_plain = terms.iter().all(|(factor, _)| (1.0..=MAX_FACTOR).contains(&factor.abs()));
    is_plain.then_some(Atom { left, relation: CompareOp::Eq, terms, constant: solution[0] })
}

/// How many calls keep the equation, without those in which some variable has its commonest value: a term that is
/// nearly always 0 would fit any equation.
fn support(evidence: &Evidence, atom: &Atom, calls: &[usize]) -> usize {
    let keeping = Vec::from_iter(calls.iter().filter(|&&call| atom.is_surely_true(evidence, call)));
    let commonest = |variable: &ValueColumn| {
        let mut values = Vec::from_iter(keeping.iter().filter_map(|&&call| variable.exactly(call)));
        values.sort_by(f64::total_cmp);
        values.chunk_by(|a, b| a == b).map(<[f64]>::len).max().unwrap_or(1) - 1
    };
    keeping.len() - atom.variables().map(|variable| commonest(&evidence.variables[variable])).max().unwrap_or(0)
}

/// Guesses the simplest sums, for where the runs give no exact values to fit. The check then judges them.
fn sums(evidence: &Evidence, left: usize, rights: &[usize]) -> Vec<Atom> {
    let atom = |terms, constant| Atom { left, relation: CompareOp::Eq, terms, constant };
    let is_own = |right: usize| evidence.variables[right].info == evidence.variables[left].info;
    match *rights {
        [only] if is_own(only) => [1.0, -1.0].map(|step| atom(vec![(1.0, only)], step)).into(),
        [a, b] if evidence.variables.len() <= 12 || is_own(a) || is_own(b) => {
            [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0)].map(|(x, y)| atom(vec![(x, a), (y, b)], 0.0)).into()
        }
        _ => Vec::new(),
    }
}
