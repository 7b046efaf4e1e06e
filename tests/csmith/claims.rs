//! Assertions whose truth a plain run has shown.

use fastrand::Rng;

use crate::probes::{Number, Probe};

/// How many probes of each kind get assertions of their own.
const VISITED: usize = 4;
const UNVISITED: usize = 2;
const FINAL: usize = 3;

pub struct Claim {
    pub line: usize,
    pub condition: String,
    /// The only verdict other than `possible` and `unknown` that is right.
    pub truth: &'static str,
}

/// In the order of their lines.
pub fn claims(probes: &[Probe], visits: &[Vec<Number>], random: &mut Rng) -> Vec<Claim> {
    let mut seen: Vec<(&Probe, &Vec<Number>)> = probes.iter().zip(visits).collect();
    random.shuffle(&mut seen);
    let (finals, inner): (Vec<_>, Vec<_>) = seen.into_iter().partition(|(probe, _)| probe.is_final);
    let (unvisited, mut visited): (Vec<_>, Vec<_>) = inner.into_iter().partition(|(_, values)| values.is_empty());
    // A variable that changes between visits says more than one that never does.
    visited.sort_by_key(|(_, values)| values.iter().all(|value| *value == values[0]));

    let mut claims = Vec::new();
    let mut claim = |probe: &Probe, condition, truth| claims.push(Claim { line: probe.line, condition, truth });
    for (probe, _) in unvisited.iter().take(UNVISITED) {
        claim(probe, format!("{} == 0", probe.variable), "unreached");
    }
    for (probe, values) in visited.iter().take(VISITED).chain(finals.iter().take(FINAL)) {
        let (Some(low), Some(high)) = (values.iter().min(), values.iter().max()) else { continue };
        let (variable, one) = (&probe.variable, values[random.usize(..values.len())]);
        claim(probe, format!("{low} <= {variable} <= {high}"), "holds");
        claim(probe, format!("{variable} != {one}"), "violated");
    }
    if let Some((end, _)) = finals.first() {
        let equalities: Vec<String> =
            finals.iter().map(|(it, values)| format!("{} == {}", it.variable, values[0])).collect();
        let all = conjunction(&equalities);
        claim(end, format!("!{all}"), "violated");
        claim(end, all, "holds");
    }
    claims.sort_by_key(|claim| claim.line);
    claims
}

/// Balanced, so that hundreds of terms stay within the limit on nesting.
fn conjunction(terms: &[String]) -> String {
    match terms {
        [only] => format!("({only})"),
        _ => {
            let (left, right) = terms.split_at(terms.len() / 2);
            format!("({} && {})", conjunction(left), conjunction(right))
        }
    }
}
