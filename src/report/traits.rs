//! What an assertion's violating runs share, and those in which it holds lack: a branch, a build or a label.

use std::collections::BTreeSet;
use std::fmt;

use retrocheck_replay::Verdict;
use retrocheck_replay::story::{Branch, Turn};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::history::short_commit;
use crate::results::{CheckedRun, Results};
use crate::terminal::number;

/// A trait is one that this share of the violating runs have, which is that much more than of the others.
const LEAST_SHARE: f64 = 0.9;
const LEAST_LEAD: f64 = 0.3;
const MOST_BRANCHES: usize = 2;

#[derive(Serialize)]
pub struct Trait {
    what: String,
    /// The line of source, for a branch.
    code: Option<String>,
    /// How many have it, and how many were looked at.
    violating: [usize; 2],
    holding: [usize; 2],
    is_sampled: bool,
}

impl Trait {
    fn lead(&self) -> Option<f64> {
        let [violating, holding] = [self.violating, self.holding].map(|[some, all]| some as f64 / all as f64);
        Some(violating - holding).filter(|&lead| violating >= LEAST_SHARE && lead >= LEAST_LEAD)
    }
}

impl fmt::Display for Trait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [[a, b], [c, d]] = [self.violating, self.holding].map(|counts| counts.map(number));
        let sample = if self.is_sampled { " (a sample)" } else { "" };
        write!(f, "in {a} of {b} violating runs and {c} of {d} that hold{sample}: {}", self.what)?;
        self.code.iter().try_for_each(|code| write!(f, ": {code}"))
    }
}

/// The most telling first.
pub fn find(results: &Results, assertion: usize) -> Vec<Trait> {
    let with = |verdict| Vec::from_iter(results.runs_with(assertion, verdict).map(|run| &results.runs[run]));
    let sides = [with(Verdict::Violated), with(Verdict::Holds)];
    if sides.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut traits = branches(results, &sides);
    // Of one run, everything is a trait.
    if sides[0].len() > 1 {
        traits.extend(build(results, &sides).into_iter().chain(label(&sides)).filter(|it| it.lead().is_some()));
    }
    traits.sort_by(|a, b| b.lead().unwrap_or(0.0).total_cmp(&a.lead().unwrap_or(0.0)));
    traits
}

type Sides<'a> = [Vec<&'a CheckedRun>; 2];

fn of_runs(what: String, sides: &Sides, has: impl Fn(&CheckedRun) -> bool) -> Trait {
    let [violating, holding] = sides.each_ref().map(|runs| [runs.iter().filter(|run| has(run)).count(), runs.len()]);
    Trait { what, code: None, violating, holding, is_sampled: false }
}

fn commonest<T: Copy + Ord + std::hash::Hash>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = FxHashMap::<T, usize>::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).map(|(value, _)| value)
}

fn build(results: &Results, sides: &Sides) -> Option<Trait> {
    let index = commonest(sides[0].iter().map(|run| run.build))?;
    let build = &results.builds[index];
    let commit = build.commit.as_deref().map(|commit| format!(" (commit {})", short_commit(commit)));
    Some(of_runs(format!("the build is {}{}", build.id, commit.unwrap_or_default()), sides, |run| run.build == index))
}

/// One label, or else the words with which all of theirs start.
fn label(sides: &Sides) -> Option<Trait> {
    let label = commonest(sides[0].iter().map(|run| &*run.label)).filter(|label| !label.is_empty())?;
    let whole = of_runs(format!("the label is `{label}`"), sides, |run| *run.label == *label);
    if whole.lead().is_some() {
        return Some(whole);
    }
    let starts =
        label.char_indices().filter(|(_, it)| !it.is_alphanumeric()).map(|(at, it)| &label[..at + it.len_utf8()]);
    let start = starts.take_while(|start| sides[0].iter().all(|run| run.label.starts_with(start))).last()?;
    Some(of_runs(format!("the label starts with `{start}`"), sides, |run| run.label.starts_with(start)))
}

fn branches(results: &Results, sides: &Sides) -> Vec<Trait> {
    let survey = &results.survey;
    let [(violating, in_violating), (holding, in_holding)] =
        sides.each_ref().map(|runs| survey.count(runs.iter().map(|run| run.course)));
    let is_sampled = violating < sides[0].len() || holding < sides[1].len();
    let all = survey.branches.iter().zip(in_violating.into_iter().zip(in_holding)).filter_map(|(branch, counts)| {
        let (violating, holding) = ([counts.0, violating], [counts.1, holding]);
        let code = (branch.turn != Turn::Called).then(|| branch.line.code.clone());
        let found = Trait { what: describe(branch), code, violating, holding, is_sampled };
        Some((found.lead()?, branch, found))
    });
    let mut all = Vec::from_iter(all);
    // A condition says more than the call that follows from it.
    let order = |branch: &Branch| (branch.turn == Turn::Called, !branch.is_annotated);
    all.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (order(a.1), a.1).cmp(&(order(b.1), b.1))));
    // Branches that as many runs took most likely follow from one another.
    let mut counts = BTreeSet::new();
    let distinct = all.into_iter().map(|(.., found)| found).filter(|it| counts.insert((it.violating, it.holding)));
    distinct.take(MOST_BRANCHES).collect()
}

fn describe(Branch { line, turn, .. }: &Branch) -> String {
    let place = format!("{}:{}", line.file, line.number);
    match turn {
        Turn::Called => format!("{}() at {place} is called", line.function),
        Turn::True => format!("{place} is true"),
        Turn::False => format!("{place} is false"),
        Turn::Chosen => format!("a switch leads to {place}"),
    }
}
