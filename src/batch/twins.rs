//! Sorts runs by build and by trace. Runs that have both in common are replayed once.

use retrocheck_traces::{Run, parallel};
use rustc_hash::FxHashMap;

use super::BatchOptions;
use super::guard::guarded;
use super::pool::Failure;
use crate::store::Stored;

pub struct Twins<'a> {
    /// Build by build, and oldest first within one.
    pub traces: Vec<Distinct<'a>>,
    /// For each run, an index into `traces`.
    pub of_run: Vec<usize>,
    /// Why some traces have no fingerprint.
    pub failures: Vec<Failure>,
}

pub struct Distinct<'a> {
    /// The first that has this trace.
    pub run: &'a Run,
    /// An index into [`Stored::builds`].
    pub build: usize,
    /// `None` if the trace cannot be read to its end.
    pub fingerprint: Option<u128>,
}

impl<'a> Twins<'a> {
    pub fn find(Stored { store, runs, builds, .. }: &'a Stored, options: &BatchOptions) -> Self {
        let fingerprint = |run: &Run| guarded(|| Ok(store.fingerprint(run)?));
        let fingerprints = parallel::map(runs, options.jobs(), fingerprint);
        let mut twins = Self { traces: vec![], of_run: vec![0; runs.len()], failures: vec![] };
        let builds: FxHashMap<_, _> = builds.iter().enumerate().map(|(index, run)| (&run.modules, index)).collect();
        let mut sorted = Vec::with_capacity(runs.len());
        for (index, (run, fingerprint)) in runs.iter().zip(fingerprints).enumerate() {
            let build = builds[&run.modules];
            sorted.push((build, index, fingerprint.map_err(|error| twins.failures.push(error.into())).ok()));
        }
        sorted.sort_by_key(|&(build, ..)| build);

        for of_build in sorted.chunk_by(|a, b| a.0 == b.0) {
            let mut seen = FxHashMap::with_capacity_and_hasher(of_build.len(), Default::default());
            for &(build, index, fingerprint) in of_build {
                let new = twins.traces.len();
                twins.of_run[index] = fingerprint.map_or(new, |fingerprint| *seen.entry(fingerprint).or_insert(new));
                if twins.of_run[index] == new {
                    twins.traces.push(Distinct { run: &runs[index], build, fingerprint });
                }
            }
        }
        twins
    }
}
