//! Checks many runs on all cores.
//!
//! Whatever goes wrong with one run or one build makes those verdicts `unknown` and is added to the problems. The
//! other runs are still checked.

mod builds;
mod guard;
mod pool;
mod twins;
mod verify;

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use retrocheck_replay::{Finding, Verdict};
use retrocheck_spec::{Assertion, Spec};
use retrocheck_traces::{Run, Store, Trace};

use self::builds::Builds;
use self::guard::guarded;
use self::pool::{Pool, with_worker};
use self::twins::Twins;
pub use self::verify::verify;
use crate::results::{Answer, CheckedRun, Results, Violation};
use crate::store::Problems;
use crate::terminal;

pub struct Batch<'a> {
    assertions: &'a [Assertion],
    store: &'a Store,
    runs: &'a [Run],
    problems: &'a Problems,
    builds: Builds,
    pool: Pool,
}

impl<'a> Batch<'a> {
    /// Fails on a mistake in the annotations.
    pub fn prepare(
        spec: &'a Spec,
        store: &'a Store,
        runs: &'a [Run],
        problems: &'a Problems,
        jobs: Option<NonZeroUsize>,
    ) -> Result<Self> {
        let pool = Pool::new(jobs, runs.len())?;
        let builds = Builds::prepare(spec, store, runs, problems, &pool)?;
        Ok(Self { assertions: spec.assertions(), store, runs, problems, builds, pool })
    }

    pub fn check(&self) -> Results<'a> {
        let twins = Twins::new();
        let runs = self.pool.map("checking runs", (0..self.runs.len()).collect(), |run| CheckedRun {
            run: &self.runs[run],
            has_inputs: self.builds.of_run(run).1.has_inputs,
            answers: self.answer(run, &twins),
        });
        Results { assertions: self.assertions, runs }
    }

    /// For each assertion, its first violating runs with the values that their traces force.
    ///
    /// Those values cost solver calls, so they come from a second replay of just these runs.
    pub fn explain(&self, results: &Results, limit: usize) -> Vec<Vec<Violation<'a>>> {
        let listed = |assertion| results.runs_with(assertion, Verdict::Violated).take(limit);
        let runs: BTreeSet<usize> = (0..self.assertions.len()).flat_map(listed).collect();
        let explained = self.pool.map("finding values", Vec::from_iter(runs), |run| {
            let findings = self.trace(run).and_then(|trace| self.replay(run, trace, true));
            (run, findings.inspect_err(|error| self.problems.add(terminal::describe(error))).unwrap_or_default())
        });
        let explained: HashMap<usize, Vec<Finding>> = explained.into_iter().collect();

        let violation = |run: usize, assertion: usize| Violation {
            run: &self.runs[run],
            forced: explained[&run].get(assertion).map(|finding| finding.forced.clone()).unwrap_or_default(),
        };
        (0..self.assertions.len()).map(|each| listed(each).map(|run| violation(run, each)).collect()).collect()
    }

    fn answer(&self, run: usize, twins: &Twins<Arc<[Answer]>>) -> Arc<[Answer]> {
        let trace = match self.trace(run) {
            Ok(trace) => trace,
            Err(error) => return self.give_up(&error),
        };
        twins.share(self.builds.of_run(run).0, trace, |trace| {
            // Replay may stop short of a damaged block, or give verdicts that do not mention it.
            if let Err(error) = guarded(|| read_through(&trace)) {
                self.problems.add(terminal::describe(&error));
            }
            match self.replay(run, trace, false) {
                Ok(findings) => findings.iter().map(Answer::from).collect(),
                Err(error) => self.give_up(&error),
            }
        })
    }

    fn trace(&self, run: usize) -> Result<Trace> {
        guarded(|| Ok(self.store.trace(&self.runs[run])?))
    }

    fn replay(&self, run: usize, trace: Trace, explain: bool) -> Result<Vec<Finding>> {
        let _span = tracing::debug_span!("run", id = self.runs[run].id).entered();
        let checker = self.builds.of_run(run).1.checker.as_ref().map_err(|reason| anyhow!("{reason}"))?;
        let findings = with_worker(|worker| checker.check(worker, trace, explain))?;
        ensure!(findings.len() == self.assertions.len(), "a bug in retrocheck: an assertion has no verdict");
        tracing::debug!(explain, "replayed");
        Ok(findings)
    }

    fn give_up(&self, error: &anyhow::Error) -> Arc<[Answer]> {
        let reason = terminal::describe(error);
        self.problems.add(&reason);
        vec![Answer { verdict: Verdict::Unknown, reason: Some(reason.into()) }; self.assertions.len()].into()
    }
}

fn read_through(trace: &Trace) -> Result<()> {
    for mut stream in trace.streams.iter().cloned() {
        while stream.next_block()?.is_some() {}
    }
    Ok(())
}
