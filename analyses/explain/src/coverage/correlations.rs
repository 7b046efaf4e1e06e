//! What an assertion's violating runs share, and those in which it holds lack: a branch, a build or a label.

use std::collections::BTreeSet;
use std::fmt;

use retrocheck_batch::results::{CheckResults, CheckedRun};
use retrocheck_batch::wording::{number, short_commit};
use retrocheck_monitor::Verdict;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Coverage;
use crate::source_map::{Direction, TakenBranch};

/// A feature is reported only if at least this share of the violating runs have it.
const MIN_SHARE: f64 = 0.9;
/// That share must also exceed the share among the holding runs by this much.
const MIN_LEAD: f64 = 0.3;
const MAX_BRANCHES: usize = 2;

/// A feature of runs that goes together with violating an assertion.
#[derive(Serialize)]
pub struct Correlation {
    /// The feature in words, such as "fee.c:12 is true".
    what: String,
    /// The line of source, for a branch.
    code: Option<String>,
    /// How many violating runs have the feature, and how many were looked at.
    violating: [usize; 2],
    /// The same for the runs in which the assertion holds.
    holding: [usize; 2],
    is_sampled: bool,
}

impl Correlation {
    /// How much more common the feature is among violating runs. `None` if that is too little to report.
    fn lead(&self) -> Option<f64> {
        let [violating, holding] = [self.violating, self.holding].map(|[some, all]| some as f64 / all as f64);
        Some(violating - holding).filter(|&lead| violating >= MIN_SHARE && lead >= MIN_LEAD)
    }
}

impl fmt::Display for Correlation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [[a, b], [c, d]] = [self.violating, self.holding].map(|counts| counts.map(number));
        let sample = if self.is_sampled { " (a sample)" } else { "" };
        write!(f, "in {a} of {b} violating runs and {c} of {d} that hold{sample}: {}", self.what)?;
        self.code.iter().try_for_each(|code| write!(f, ": {code}"))
    }
}

/// The features that set an assertion's violating runs apart, the strongest first.
pub fn find(results: &CheckResults, coverage: &Coverage, assertion: usize) -> Vec<Correlation> {
    let with = |verdict| Vec::from_iter(results.runs_with(assertion, verdict).map(|run| &results.runs[run]));
    let sides = [with(Verdict::Violated), with(Verdict::Holds)];
    if sides.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut correlations = branches(results, coverage, assertion, &sides);
    // With a single violating run, its build and label would always seem to matter.
    if sides[0].len() > 1 {
        correlations.extend(build(results, &sides).into_iter().chain(label(&sides)).filter(|it| it.lead().is_some()));
    }
    correlations.sort_by(|a, b| b.lead().unwrap_or(0.0).total_cmp(&a.lead().unwrap_or(0.0)));
    correlations
}

/// The runs that violate the assertion, and those in which it holds.
type RunsByVerdict<'a> = [Vec<&'a CheckedRun>; 2];

fn of_runs(what: String, sides: &RunsByVerdict, has: impl Fn(&CheckedRun) -> bool) -> Correlation {
    let [violating, holding] = sides.each_ref().map(|runs| [runs.iter().filter(|run| has(run)).count(), runs.len()]);
    Correlation { what, code: None, violating, holding, is_sampled: false }
}

fn commonest<T: Copy + Ord + std::hash::Hash>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = FxHashMap::<T, usize>::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).map(|(value, _)| value)
}

fn build(results: &CheckResults, sides: &RunsByVerdict) -> Option<Correlation> {
    let index = commonest(sides[0].iter().map(|run| run.build))?;
    let build = &results.builds[index];
    let commit = build.commit.as_deref().map(|commit| format!(" (commit {})", short_commit(commit)));
    Some(of_runs(format!("the build is {}{}", build.id, commit.unwrap_or_default()), sides, |run| run.build == index))
}

/// The violating runs' commonest label or, if that is too rare, the longest run of words that starts all of theirs.
fn label(sides: &RunsByVerdict) -> Option<Correlation> {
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

fn branches(results: &CheckResults, coverage: &Coverage, assertion: usize, sides: &RunsByVerdict) -> Vec<Correlation> {
    let [(violating, in_violating), (holding, in_holding)] =
        [Verdict::Violated, Verdict::Holds].map(|verdict| coverage.count(results.runs_with(assertion, verdict)));
    let is_sampled = violating < sides[0].len() || holding < sides[1].len();
    let all = coverage.branches.iter().zip(in_violating.into_iter().zip(in_holding)).filter_map(|(branch, counts)| {
        let (violating, holding) = ([counts.0, violating], [counts.1, holding]);
        let code = (branch.direction != Direction::Called).then(|| branch.line.code.clone());
        let found = Correlation { what: describe(branch), code, violating, holding, is_sampled };
        Some((found.lead()?, branch, found))
    });
    let mut all = Vec::from_iter(all);
    // A condition says more than the call that follows from it.
    let order = |branch: &TakenBranch| (branch.direction == Direction::Called, !branch.is_annotated);
    all.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (order(a.1), a.1).cmp(&(order(b.1), b.1))));
    // Branches with the same counts most likely follow from one another, so only the first is kept.
    let mut counts = BTreeSet::new();
    let distinct = all.into_iter().map(|(.., found)| found).filter(|it| counts.insert((it.violating, it.holding)));
    distinct.take(MAX_BRANCHES).collect()
}

fn describe(TakenBranch { line, direction, .. }: &TakenBranch) -> String {
    let place = format!("{}:{}", line.file, line.number);
    match direction {
        Direction::Called => format!("{}() at {place} is called", line.function),
        Direction::True => format!("{place} is true"),
        Direction::False => format!("{place} is false"),
        Direction::Chosen => format!("a switch leads to {place}"),
    }
}
