//! How far a review has come, and which run it should take next.

use std::cmp::Reverse;

use anyhow::Result;
use retrocheck_batch::wording::escape;
use retrocheck_batch::{Batch, read_build};
use retrocheck_explain::path_keys;
use retrocheck_monitor::Verdict;
use retrocheck_program::Level;
use retrocheck_traces::Run;
use retrocheck_util::text::{decode_line, lines};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::clause::premises;
use crate::review::{Review, RunName};

/// The most uncovered runs whose paths are compared to find the commonest.
const SAMPLE: usize = 2000;

const RECORD_INPUTS: &str = "These runs were recorded without their inputs, so an assertion about values may stay \
                             possible, which covers no run. Build with --record=inputs, and record again.";

#[derive(Serialize)]
pub struct ReviewProgress {
    pub runs: usize,
    /// The number of runs in which some assertion holds or is violated.
    pub covered: usize,
    pub violated: usize,
    pub findings: Vec<WrongRun>,
    /// The names of the assertions that still lack their conditions.
    pub drafts: Vec<String>,
    /// What to do if the runs that are left were recorded without their inputs.
    pub advice: Option<&'static str>,
    pub next: Option<NextRun>,
}

/// The run to review next: one with the commonest path among the uncovered runs.
#[derive(Serialize)]
pub struct NextRun {
    #[serde(skip)]
    pub index: usize,
    run: RunName,
    /// How many uncovered runs take its path, and how many were compared.
    pub alike: [usize; 2],
}

/// A run that a person has judged wrong.
#[derive(Serialize)]
pub struct WrongRun {
    pub run: String,
    pub place: String,
    pub note: String,
}

impl WrongRun {
    /// The comment with which the source keeps this judgement.
    pub fn comment(run: &Run, note: &str) -> String {
        format!("// review: run {} is wrong: {}", run.id, escape(note.trim())).trim_end().to_owned()
    }

    fn read(line: &str, place: impl FnOnce() -> String) -> Option<Self> {
        let (run, note) = line.trim().strip_prefix("// review: run ")?.split_once(" is wrong:")?;
        Some(Self { run: run.to_owned(), place: place(), note: note.trim().to_owned() })
    }
}

impl Review<'_> {
    /// Checks all runs with the files as they are now. `skipped` has the ids of runs that must not be offered next.
    pub fn progress(&self, skipped: &[String]) -> Result<ReviewProgress> {
        let mut spec = self.spec();
        spec.choose(|assertion| self.annotations.filter.has(assertion));
        let (mut findings, mut drafts) = (Vec::new(), Vec::new());
        for path in spec.paths() {
            for (number, line) in (1..).zip(lines(&std::fs::read(path).unwrap_or_default()).map(decode_line)) {
                findings.extend(WrongRun::read(&line, || format!("{}:{number}", path.display())));
                if premises(&line) == Some("") {
                    let here = spec.assertions().iter().filter(|it| spec.written_at(it) == (path, number));
                    drafts.extend(here.map(|it| it.name.clone()));
                }
            }
        }

        let batch = Batch::prepare(&spec, self.stored, self.options)?;
        let runs = batch.check().runs;
        let has = |run: usize, verdict| runs[run].answers.iter().any(|answer| answer.verdict == verdict);
        let (covered, mut open): (Vec<_>, Vec<_>) =
            (0..runs.len()).partition(|&run| has(run, Verdict::Holds) || has(run, Verdict::Violated));
        let passed_over: FxHashSet<_> = skipped.iter().chain(findings.iter().map(|it| &it.run)).collect();
        let first_open = open.first().copied();
        open.retain(|&run| !passed_over.contains(&runs[run].id.to_string()));
        // A run with a `possible` verdict already has an assertion about it, so the others come first.
        if open.iter().any(|&run| !has(run, Verdict::Possible)) {
            open.retain(|&run| !has(run, Verdict::Possible));
        }
        let sample = Vec::from_iter(open.iter().copied().step_by(open.len().div_ceil(SAMPLE).max(1)));
        let (paths, mut counts) = (path_keys(&batch, &sample), FxHashMap::<_, usize>::default());
        paths.values().for_each(|path| *counts.entry(path).or_default() += 1);
        let commonest = paths.iter().map(|(&run, path)| (counts[path], Reverse(run))).max();
        let at_hand = commonest.map(|(_, Reverse(run))| run).or(first_open);
        let build = at_hand.and_then(|run| read_build(&self.stored.store, &self.stored.runs[run]).ok());
        let lacks_inputs = build.is_some_and(|build| build.units.iter().any(|unit| unit.level == Level::Path));
        Ok(ReviewProgress {
            runs: runs.len(),
            covered: covered.len(),
            violated: covered.iter().filter(|&&run| has(run, Verdict::Violated)).count(),
            findings,
            drafts,
            advice: lacks_inputs.then_some(RECORD_INPUTS),
            next: commonest.map(|(count, Reverse(index))| NextRun {
                index,
                run: RunName::from(&self.stored.runs[index]),
                alike: [count, sample.len()],
            }),
        })
    }
}
