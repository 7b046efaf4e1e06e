//! Checks many runs on all cores.
//!
//! Runs with the same build and trace are `twins`, and count as one. An `inquiry` takes what it can from the `cache`, and
//! has the rest replayed by a `pool` of processes.
//!
//! Whatever goes wrong with one run or one build makes those verdicts `unknown` and, unless it is a spent budget, is
//! added to the problems. The other runs are still checked.

mod builds;
mod cache;
mod expedition;
mod guard;
mod inquiry;
mod measure;
mod options;
mod pool;
mod sheet;
mod story;
mod survey;
mod twins;
mod verify;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use retrocheck_replay::Verdict;
use retrocheck_spec::{Assertion, Diagnostics, Spec};
use retrocheck_traces::{Listing, Store, StoreError};
use rustc_hash::FxHashMap;

use self::builds::BoundBuild;
pub use self::builds::read_build;
use self::cache::Cache;
pub use self::expedition::Expedition;
use self::inquiry::Inquiry;
pub use self::measure::Observed;
pub use self::options::{BatchOptions, CheckOptions, parse_time};
use self::pool::Failure;
pub use self::pool::{catch_interrupts, end_on_interrupt, progress_bar, was_interrupted};
pub use self::story::{Explained, narrate};
pub use self::survey::Extent;
use self::twins::Twins;
pub use self::verify::verify;
use crate::results::{Answer, CheckedBuild, CheckedRun, Results, Violation};
use crate::store::Stored;
use crate::survey::Survey;

/// Lists the store with the help of the cache.
pub fn list(store: &Store, options: &CheckOptions) -> Result<Listing, StoreError> {
    let jobs = options.batch.jobs();
    match options.cache(store) {
        Some(cache) => store.runs_recalling(jobs, cache.memos(), |memos| cache.keep_memos(memos)),
        None => store.runs_on(jobs),
    }
}

pub struct Batch<'a> {
    assertions: &'a [Assertion],
    /// Those of the annotations themselves, and then of each build.
    pub warnings: Diagnostics,
    stored: &'a Stored,
    options: &'a BatchOptions,
    twins: Twins<'a>,
    builds: Vec<Result<BoundBuild<'a>, Failure>>,
    cache: Option<Cache>,
}

impl<'a> Batch<'a> {
    /// Fails on a mistake in the annotations.
    pub fn prepare(spec: &'a Spec, stored: &'a Stored, check: &'a CheckOptions) -> Result<Self> {
        let options = &check.batch;
        let twins = Twins::find(stored, options);
        // Replay may stop short of a damaged block, or give verdicts that do not mention it.
        twins.failures.iter().for_each(|failure| failure.report(&stored.problems));
        let builds = BoundBuild::all(spec, stored, options)?;
        let cache = check.cache(&stored.store);
        let mut warnings = spec.warnings().clone();
        builds.iter().flatten().for_each(|build| warnings.merge(&build.bound.warnings));
        Ok(Self { assertions: spec.assertions(), warnings, stored, options, twins, builds, cache })
    }

    /// Fails on an expression of `--show` that means nothing at any assertion.
    pub fn check_shown(&self, expressions: &[String]) -> Result<()> {
        let bindings = self.builds.iter().flatten().flat_map(|build| &build.bound.bindings);
        let sites = Vec::from_iter(bindings.flat_map(|binding| &binding.sites));
        for (index, expression) in expressions.iter().enumerate() {
            let mut attempts = sites.iter().filter_map(|site| site.shown.get(index));
            if let Some(Err(why)) = attempts.next()
                && attempts.all(Result::is_err)
            {
                bail!("--show {expression}: {why}");
            }
        }
        Ok(())
    }

    pub fn check(&self) -> Results<'a> {
        let traces = self.twins.traces.iter().collect();
        let sheet = Inquiry { batch: self, traces, is_wanted: |_, _| true, explain: false }.answer();

        let mut shared = FxHashMap::<_, Arc<[Answer]>>::default();
        let runs = self.stored.runs.iter().zip(&self.twins.of_run).map(|(run, &trace)| {
            let answers = shared.entry(sheet.row(trace)).or_insert_with_key(|row| {
                row.iter().map(|id| sheet.outcome(id.expect("every cell was wanted")).answer.clone()).collect()
            });
            CheckedRun::of(run, self.twins.traces[trace].build, Arc::clone(answers))
        });
        let (builds, missing, warnings) = (self.builds(), self.stored.missing.clone(), self.warnings.clone());
        Results {
            assertions: self.assertions,
            builds,
            runs: runs.collect(),
            missing,
            survey: Survey::default(),
            warnings,
        }
    }

    pub fn builds(&self) -> Vec<CheckedBuild> {
        let builds = self.stored.builds.iter().zip(&self.builds).map(|(run, bound)| CheckedBuild {
            id: run.build(),
            commit: bound.as_ref().ok().and_then(BoundBuild::commit),
            has_inputs: bound.as_ref().is_ok_and(BoundBuild::has_inputs),
        });
        builds.collect()
    }

    /// For each assertion, its first violating runs with the values that their traces force.
    ///
    /// Those values cost solver calls, so they come from a second replay of just these runs.
    pub fn explain(&self, results: &Results, limit: usize) -> Vec<Vec<Violation>> {
        let listed = |assertion| results.runs_with(assertion, Verdict::Violated).take(limit);
        let mut wanted = BTreeMap::<usize, BTreeSet<usize>>::new();
        for assertion in 0..self.assertions.len() {
            for run in listed(assertion) {
                wanted.entry(self.twins.of_run[run]).or_default().insert(assertion);
            }
        }
        let (rows, wanted): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let traces = rows.iter().map(|&trace| &self.twins.traces[trace]).collect();
        let is_wanted = |row: usize, assertion| wanted[row].contains(&assertion);
        let sheet = Inquiry { batch: self, traces, is_wanted, explain: true }.answer();

        let violation = |run: usize, assertion: usize| {
            let cell = rows.binary_search(&self.twins.of_run[run]).ok().and_then(|row| sheet.row(row)[assertion]);
            let outcome = cell.map(|id| sheet.outcome(id));
            let values = outcome.iter().flat_map(|it| &it.forced).map(ToString::to_string).collect();
            Violation { run, values, visits: outcome.iter().flat_map(|it| &it.failures).map(Into::into).collect() }
        };
        (0..self.assertions.len()).map(|each| listed(each).map(|run| violation(run, each)).collect()).collect()
    }
}
