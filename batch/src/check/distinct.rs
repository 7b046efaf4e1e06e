//! Deduplication: runs that have the same build and the same trace are replayed once.

use retrocheck_traces::{Run, parallel};
use rustc_hash::FxHashMap;

use crate::options::BatchOptions;
use crate::pool::{TaskFailure, guarded};
use crate::store::StoredRuns;

pub struct DistinctTraces<'a> {
    /// Build by build, and oldest first within one.
    pub traces: Vec<DistinctTrace<'a>>,
    /// For each run, an index into `traces`.
    pub of_run: Vec<usize>,
    /// Why some traces have no fingerprint.
    pub failures: Vec<TaskFailure>,
}

pub struct DistinctTrace<'a> {
    /// The oldest run that has this trace.
    pub run: &'a Run,
    /// An index into [`StoredRuns::builds`].
    pub build: usize,
    /// A hash of the trace. `None` if it cannot be read to its end, and then it is neither shared nor cached.
    pub fingerprint: Option<u128>,
}

impl<'a> DistinctTraces<'a> {
    pub fn find(StoredRuns { store, runs, builds, .. }: &'a StoredRuns, options: &BatchOptions) -> Self {
        let fingerprint = |run: &Run| guarded(|| Ok(store.fingerprint(run)?));
        let fingerprints = parallel::map(runs, options.jobs, fingerprint);
        let mut distinct = Self { traces: vec![], of_run: vec![0; runs.len()], failures: vec![] };
        let builds: FxHashMap<_, _> = builds.iter().enumerate().map(|(index, run)| (&run.modules, index)).collect();
        let mut sorted = Vec::with_capacity(runs.len());
        for (index, (run, fingerprint)) in runs.iter().zip(fingerprints).enumerate() {
            let build = builds[&run.modules];
            sorted.push((build, index, fingerprint.map_err(|error| distinct.failures.push(error.into())).ok()));
        }
        sorted.sort_by_key(|&(build, ..)| build);

        for of_build in sorted.chunk_by(|a, b| a.0 == b.0) {
            let mut seen = FxHashMap::with_capacity_and_hasher(of_build.len(), Default::default());
            for &(build, index, fingerprint) in of_build {
                let new = distinct.traces.len();
                distinct.of_run[index] = fingerprint.map_or(new, |fingerprint| *seen.entry(fingerprint).or_insert(new));
                if distinct.of_run[index] == new {
                    distinct.traces.push(DistinctTrace { run: &runs[index], build, fingerprint });
                }
            }
        }
        distinct
    }
}
