//! Checks many runs on all cores.
//!
//! Runs with the same build and trace count as one `distinct` trace. A `query` fills a `table` of verdicts with a row
//! for each of those: from the cache where it can, and by replay for the rest. `tasks` runs other work on the traces.
//! Forked runs are replayed in `families`.

mod builds;
mod distinct;
mod evaluator;
mod families;
mod query;
mod table;
mod tasks;
mod verify;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use retrocheck_monitor::Checker;
use retrocheck_spec::{Assertion, Diagnostics, Spec};
use rustc_hash::FxHashMap;

use self::distinct::DistinctTraces;
use self::query::VerdictQuery;
use crate::cache::Cache;
use crate::options::BatchOptions;
use crate::pool::TaskFailure;
use crate::results::{CheckResults, CheckedBuild, CheckedRun, RunAnswer};
use crate::store::StoredRuns;

pub use self::builds::{BoundBuild, blame_build, read_build};
pub use self::distinct::DistinctTrace;
pub use self::evaluator::TraceEvaluator;
pub use self::tasks::TraceTask;
pub use self::verify::verify;

/// Stored runs with the annotations bound to their builds, ready for replay.
pub struct Batch<'a> {
    assertions: &'a [Assertion],
    /// From reading the annotations, and then from binding them to each build.
    warnings: Diagnostics,
    stored: &'a StoredRuns,
    options: &'a BatchOptions,
    distinct: DistinctTraces<'a>,
    /// In the order of [`StoredRuns::builds`].
    builds: Vec<Result<BoundBuild<'a>, TaskFailure>>,
    cache: Option<Cache>,
}

impl<'a> Batch<'a> {
    /// Fails on a mistake in the annotations.
    pub fn prepare(spec: &'a Spec, stored: &'a StoredRuns, options: &'a BatchOptions) -> Result<Self> {
        let distinct = DistinctTraces::find(stored, options);
        // Replay may stop short of a damaged block, or give verdicts that do not mention it.
        distinct.failures.iter().for_each(|failure| failure.report(&stored.problems));
        let cache = Cache::open(stored.store.path(), options.cache);
        let builds = BoundBuild::all(spec, stored, cache.as_ref(), options)?;
        let mut warnings = spec.warnings().clone();
        builds.iter().flatten().for_each(|build| warnings.merge(&build.bound.warnings));
        Ok(Self { assertions: spec.assertions(), warnings, stored, options, distinct, builds, cache })
    }

    pub fn assertions(&self) -> &'a [Assertion] {
        self.assertions
    }

    pub fn options(&self) -> &'a BatchOptions {
        self.options
    }

    /// Each build of the runs, or why it cannot be read.
    pub fn builds(&self) -> &[Result<BoundBuild<'a>, TaskFailure>] {
        &self.builds
    }

    /// The runs' distinct traces, build by build, and oldest first within one.
    pub fn traces(&self) -> &[DistinctTrace<'a>] {
        &self.distinct.traces
    }

    /// For each run, an index into [`Self::traces`].
    pub fn trace_of_run(&self) -> &[usize] {
        &self.distinct.of_run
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

    /// The verdict of every assertion in every run.
    pub fn check(&self) -> CheckResults<'a> {
        let traces = self.distinct.traces.iter().collect();
        let table = VerdictQuery::<Checker, _>::new(self, traces, |_, _| true).answer();

        let mut shared = FxHashMap::<_, Arc<[RunAnswer]>>::default();
        let runs = self.stored.runs.iter().zip(&self.distinct.of_run).map(|(run, &trace)| {
            let answers = shared.entry(table.row(trace)).or_insert_with_key(|row| {
                row.iter().map(|id| table.entry(id.expect("every cell was wanted")).answer.clone()).collect()
            });
            CheckedRun::of(run, self.distinct.traces[trace].build, Arc::clone(answers))
        });
        let (builds, missing, warnings) = (self.checked_builds(), self.stored.missing.clone(), self.warnings.clone());
        CheckResults { assertions: self.assertions, builds, runs: runs.collect(), missing, warnings }
    }

    /// The builds as reports name them.
    pub fn checked_builds(&self) -> Vec<CheckedBuild> {
        let builds = self.stored.builds.iter().zip(&self.builds).map(|(run, bound)| CheckedBuild {
            id: run.build(),
            commit: bound.as_ref().ok().and_then(BoundBuild::commit),
            has_inputs: bound.as_ref().is_ok_and(BoundBuild::has_inputs),
        });
        builds.collect()
    }

    /// What `E` finds beside the verdict, for each pair of a run and an assertion, in the pairs' order.
    ///
    /// Only those runs are replayed, and only if the cache lacks the answer. A failed replay gives the default.
    pub fn details<'s, E: TraceEvaluator<'s>>(&'s self, pairs: &[(usize, usize)]) -> Vec<E::Details> {
        let mut wanted = BTreeMap::<usize, BTreeSet<usize>>::new();
        for &(run, assertion) in pairs {
            wanted.entry(self.distinct.of_run[run]).or_default().insert(assertion);
        }
        let (rows, wanted): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let traces = rows.iter().map(|&trace| &self.distinct.traces[trace]).collect();
        let is_wanted = |row: usize, assertion| wanted[row].contains(&assertion);
        let table = VerdictQuery::<E, _>::new(self, traces, is_wanted).answer();

        let details = pairs.iter().map(|&(run, assertion)| {
            let row = rows.partition_point(|&trace| trace < self.distinct.of_run[run]);
            table.entry(table.row(row)[assertion].expect("the cell was wanted")).details.clone()
        });
        details.collect()
    }
}
