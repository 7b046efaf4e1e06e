//! Reads the builds that the runs came from, and binds the annotations to each.

use anyhow::{Result, ensure};
use retrocheck_program::{Build, Level};
use retrocheck_replay::Checker;
use retrocheck_replay::story::{Explainer, Narrator};
use retrocheck_spec::{Bound, Diagnostics, Spec};
use retrocheck_traces::{Run, Store, parallel};

use super::BatchOptions;
use super::guard::guarded;
use super::pool::Failure;
use crate::store::Stored;
use crate::terminal;

pub struct BoundBuild<'a> {
    pub first_run: &'a Run,
    pub build: Build,
    pub bound: Bound,
}

impl<'a> BoundBuild<'a> {
    /// Fails on a mistake in the annotations. A build that cannot be read only keeps its own runs from being checked.
    pub fn all(spec: &Spec, stored: &'a Stored, options: &BatchOptions) -> Result<Vec<Result<Self, Failure>>> {
        let Stored { store, builds: first_runs, other_builds, problems, .. } = stored;
        let read = |runs| Vec::from_iter(parallel::map(runs, options.jobs(), |run| read_build(store, run)));
        let builds = read(first_runs);
        builds.iter().filter_map(|build| build.as_ref().err()).for_each(|failure| failure.report(problems));

        // A name that any stored build has is no mistake, even if none of that build's runs was chosen.
        let chosen = Vec::from_iter(builds.iter().flatten());
        let bind_with_others = || {
            let others = read(other_builds);
            bind(spec, &Vec::from_iter(builds.iter().chain(&others).flatten()), chosen.len())
        };
        let bounds = match other_builds.is_empty() {
            true => bind(spec, &chosen, chosen.len()),
            false if spec.has_undefined_function(&chosen) => bind_with_others(),
            false => bind(spec, &chosen, chosen.len()).or_else(|_| bind_with_others()),
        };
        let mut bounds = bounds?.into_iter();
        let builds = builds.into_iter().zip(first_runs).map(|(build, first_run)| {
            let build = build?;
            let bound = bounds.next().filter(|bound| bound.bindings.len() == spec.assertions().len());
            let unbound = || Failure::Error("a bug in retrocheck: an assertion was not bound to a build".to_owned());
            Ok(Self { first_run, build, bound: bound.ok_or_else(unbound)? })
        });
        Ok(builds.collect())
    }

    pub fn has_inputs(&self) -> bool {
        self.build.units.iter().all(|unit| unit.level == Level::Inputs)
    }

    pub fn commit(&self) -> Option<String> {
        self.build.modules.iter().find_map(|module| module.link.commit.clone())
    }

    /// For just these assertions, in this order.
    pub fn checker(&self, assertions: &[usize]) -> Result<Checker, Failure> {
        of_build(self.first_run, || Ok(Checker::new(&self.build, self.bound_for(assertions))?))
    }

    pub fn explainer(&self, assertions: &[usize]) -> Result<Explainer<'_>, Failure> {
        of_build(self.first_run, || Ok(Explainer::new(&self.build, self.bound_for(assertions))?))
    }

    pub fn narrator(&self) -> Result<Narrator<'_>, Failure> {
        of_build(self.first_run, || Ok(Narrator::new(&self.build)?))
    }

    /// Whether one of them has something to `--show`.
    pub fn shows(&self, assertions: &[usize]) -> bool {
        assertions
            .iter()
            .flat_map(|&assertion| &self.bound.bindings[assertion].sites)
            .any(|site| !site.shown.is_empty())
    }

    fn bound_for(&self, assertions: &[usize]) -> Bound {
        let bindings = assertions.iter().map(|&assertion| self.bound.bindings[assertion].clone()).collect();
        Bound { bindings, ..self.bound.clone() }
    }
}

pub fn read_build(store: &Store, run: &Run) -> Result<Build, Failure> {
    of_build(run, || {
        let modules = run.modules.iter().map(|module| store.module(module)).collect::<Result<Vec<_>, _>>()?;
        let build = Build::decode(&modules)?;
        tracing::debug!(build = run.build(), units = build.units.len(), "read a build");
        Ok(build)
    })
}

/// Puts an error or a panic down to the run's build.
pub fn of_build<T>(run: &Run, work: impl FnOnce() -> Result<T>) -> Result<T, Failure> {
    guarded(work).map_err(|error| Failure::of(&error, format!("build {}: {}", run.build(), terminal::describe(&error))))
}

/// Warns of the first `chosen` builds.
fn bind(spec: &Spec, builds: &[&Build], chosen: usize) -> Result<Vec<Bound>> {
    if builds.is_empty() {
        // With no build to ask, every name would pass for a mistake.
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        return Ok(Vec::new());
    }
    let bounds = guarded(|| Ok(spec.bind(builds)?))?;
    let mut warnings = Diagnostics::default();
    bounds.iter().take(chosen).for_each(|bound| warnings.merge(&bound.warnings));
    terminal::diagnostics(&warnings);
    Ok(bounds)
}
