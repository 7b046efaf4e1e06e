//! Reads the builds that the runs came from, and binds the annotations to each.

use anyhow::{Result, ensure};
use retrocheck_program::{Build, Level};
use retrocheck_spec::{Bound, Diagnostics, Spec};
use retrocheck_traces::{Run, Store, parallel};

use crate::archives::build_of;
use crate::cache::Cache;
use crate::options::BatchOptions;
use crate::pool::{TaskFailure, guarded};
use crate::store::StoredRuns;
use crate::wording::describe;

/// A build with the annotations bound to it.
pub struct BoundBuild<'a> {
    pub first_run: &'a Run,
    pub build: Build,
    pub bound: Bound,
}

impl<'a> BoundBuild<'a> {
    /// Fails on a mistake in the annotations. A build that cannot be read only keeps its own runs from being checked.
    pub(super) fn all(
        spec: &Spec,
        stored: &'a StoredRuns,
        cache: Option<&Cache>,
        options: &BatchOptions,
    ) -> Result<Vec<Result<Self, TaskFailure>>> {
        let StoredRuns { store, builds: first_runs, other_builds, problems, .. } = stored;
        let read = |runs| Vec::from_iter(parallel::map(runs, options.jobs, |run| read_build(store, run)));
        let builds = read(first_runs);
        builds.iter().filter_map(|build| build.as_ref().err()).for_each(|failure| failure.report(problems));

        // A name that any stored build has is no mistake, even if none of that build's runs was chosen.
        let chosen = Vec::from_iter(builds.iter().flatten());
        let bind_with_others = || {
            let others = read(other_builds);
            bind(spec, &Vec::from_iter(builds.iter().chain(&others).flatten()), chosen.len(), cache, options)
        };
        let bounds = match other_builds.is_empty() {
            true => bind(spec, &chosen, chosen.len(), cache, options),
            false if spec.has_undefined_function(&chosen) => bind_with_others(),
            false => bind(spec, &chosen, chosen.len(), cache, options).or_else(|_| bind_with_others()),
        };
        let mut bounds = bounds?.into_iter();
        let builds = builds.into_iter().zip(first_runs).map(|(build, first_run)| {
            let build = build?;
            let bound = bounds.next().filter(|bound| bound.bindings.len() == spec.assertions().len());
            let unbound =
                || TaskFailure::Error("a bug in retrocheck: an assertion was not bound to a build".to_owned());
            Ok(Self { first_run, build, bound: bound.ok_or_else(unbound)? })
        });
        Ok(builds.collect())
    }

    /// Whether every unit was recorded with `--record=inputs`.
    pub fn has_inputs(&self) -> bool {
        self.build.units.iter().all(|unit| unit.level == Level::Inputs)
    }

    pub fn commit(&self) -> Option<String> {
        self.build.modules.iter().find_map(|module| module.link.commit.clone())
    }

    /// The annotations with just these assertions, in this order.
    pub fn bound_for(&self, assertions: &[usize]) -> Bound {
        let bindings = assertions.iter().map(|&assertion| self.bound.bindings[assertion].clone()).collect();
        Bound { bindings, ..self.bound.clone() }
    }
}

/// Reads the build that a run came from.
pub fn read_build(store: &Store, run: &Run) -> Result<Build, TaskFailure> {
    blame_build(run, || {
        let build = build_of(store, run)?;
        tracing::debug!(build = run.build(), units = build.units.len(), "read a build");
        Ok(build)
    })
}

/// Runs `work`, and turns an error or a panic into a failure that names the run's build.
pub fn blame_build<T>(run: &Run, work: impl FnOnce() -> Result<T>) -> Result<T, TaskFailure> {
    guarded(work).map_err(|error| TaskFailure::of(&error, format!("build {}: {}", run.build(), describe(&error))))
}

/// Binds the annotations to all the builds together. Only the warnings of the first `chosen` builds are shown.
fn bind(
    spec: &Spec,
    builds: &[&Build],
    chosen: usize,
    cache: Option<&Cache>,
    options: &BatchOptions,
) -> Result<Vec<Bound>> {
    if builds.is_empty() {
        // With no build to ask, every name would pass for a mistake.
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        return Ok(Vec::new());
    }
    let bounds = guarded(|| Ok(spec.bind(builds, cache.map(|it| it as _))?))?;
    let mut warnings = Diagnostics::default();
    bounds.iter().take(chosen).for_each(|bound| warnings.merge(&bound.warnings));
    options.feedback.diagnostics(&warnings);
    Ok(bounds)
}
