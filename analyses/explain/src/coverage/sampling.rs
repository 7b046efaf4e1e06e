//! Learns which branches runs took. That is one more replay, so a report that can do with a sample gets one.

use std::collections::BTreeSet;

use retrocheck_batch::Batch;
use retrocheck_batch::results::CheckResults;
use retrocheck_monitor::Verdict;
use rustc_hash::FxHashMap;

use super::Coverage;
use super::run_coverage::RunCoverage;
use crate::source_map::SourceMap;
use crate::tracer::Tracer;

/// A sample has at most this many distinct traces that violate an assertion, and as many in which it holds.
const SAMPLE_PER_VERDICT: usize = 200;
/// The most distinct traces that a sample takes with no regard to their verdicts.
const SAMPLE_OF_ALL: usize = 1000;
/// A sample leaves out each trace that is longer than its share of this.
const SAMPLE_BYTES: u64 = 64 << 20;

/// Which runs a report needs the branches of.
#[derive(Clone, Copy, PartialEq)]
pub enum CoverageScope {
    Nothing,
    /// For each assertion that is violated in some runs and holds in others, those runs.
    Contrasts {
        is_sampled: bool,
    },
    /// Some of all runs, and of each assertion's violating and holding ones.
    Sample,
    All,
}

/// Finds the branches that the runs in `scope` took. A run whose replay fails is left out.
pub fn measure_coverage(batch: &Batch, results: &CheckResults, scope: CoverageScope) -> Coverage {
    let is_sampled = matches!(scope, CoverageScope::Sample | CoverageScope::Contrasts { is_sampled: true });
    let run_coverages = run_coverages(batch, traces_in_scope(batch, results, scope, is_sampled), is_sampled);
    let (mut coverage, mut set_of_trace) = (Coverage::default(), FxHashMap::default());
    let build_of = |trace: usize| batch.traces()[trace].build;
    for of_build in run_coverages.chunk_by(|a, b| build_of(a.0) == build_of(b.0)) {
        let Ok(build) = &batch.builds()[build_of(of_build[0].0)] else { continue };
        let map = SourceMap::new(&build.build);
        let (branch_decoder, mut branches) = (map.branch_decoder(&build.bound), FxHashMap::default());
        for (trace, run_coverage) in of_build {
            let mut branch = |&branch_id| {
                *branches.entry(branch_id).or_insert_with(|| coverage.add_branch(branch_decoder(branch_id)))
            };
            let taken = run_coverage.branch_ids.iter().map(&mut branch).collect();
            set_of_trace.insert(*trace, coverage.add_branch_set(taken));
        }
    }
    coverage.set_of_run = batch.trace_of_run().iter().map(|trace| set_of_trace.get(trace).copied()).collect();
    coverage
}

/// Maps each of the runs that could be replayed to a key that is equal for the same path through the same build.
pub fn path_keys(batch: &Batch, runs: &[usize]) -> FxHashMap<usize, (usize, u64)> {
    let trace_of = |run: usize| batch.trace_of_run()[run];
    let run_coverages =
        FxHashMap::from_iter(run_coverages(batch, runs.iter().map(|&run| trace_of(run)).collect(), false));
    let key = |trace: usize| Some((batch.traces()[trace].build, run_coverages.get(&trace)?.path));
    runs.iter().filter_map(|&run| Some((run, key(trace_of(run))?))).collect()
}

fn traces_in_scope(batch: &Batch, results: &CheckResults, scope: CoverageScope, is_sampled: bool) -> BTreeSet<usize> {
    let pick = |traces: BTreeSet<usize>, limit: usize| {
        let step = if is_sampled { traces.len().div_ceil(limit).max(1) } else { 1 };
        traces.into_iter().step_by(step)
    };
    let mut chosen = BTreeSet::new();
    if matches!(scope, CoverageScope::Sample | CoverageScope::All) {
        chosen.extend(pick((0..batch.traces().len()).collect(), SAMPLE_OF_ALL));
    }
    for assertion in
        (0..batch.assertions().len()).filter(|_| !matches!(scope, CoverageScope::Nothing | CoverageScope::All))
    {
        let sides = [Verdict::Violated, Verdict::Holds].map(|verdict| move || results.runs_with(assertion, verdict));
        if scope == CoverageScope::Sample || sides.iter().all(|side| side().next().is_some()) {
            let traces = sides.map(|side| side().map(|run| batch.trace_of_run()[run]).collect());
            chosen.extend(traces.into_iter().flat_map(|traces| pick(traces, SAMPLE_PER_VERDICT)));
        }
    }
    chosen
}

/// The coverage of each trace that could be replayed, in order. `skips_long` leaves out those that are too long for a
/// sample.
fn run_coverages(batch: &Batch, traces: BTreeSet<usize>, skips_long: bool) -> Vec<(usize, RunCoverage)> {
    let traces = Vec::from_iter(traces);
    let max_bytes = skips_long.then(|| SAMPLE_BYTES / traces.len().max(1) as u64);
    batch.map_traces_cached("branches", "comparing runs", &traces, max_bytes, |task| {
        let trace = task.trace()?;
        task.replay(|it| Ok(Tracer::new(&it.build)?), |tracer, worker| tracer.run_coverage(worker, &trace))
    })
}
