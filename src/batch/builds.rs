//! Reads the builds that the runs came from, and binds the annotations to each.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use retrocheck_program::{Build, Level};
use retrocheck_replay::Checker;
use retrocheck_spec::{Bound, Diagnostics, Spec};
use retrocheck_traces::{Run, Store};

use super::guard::guarded;
use super::pool::Pool;
use crate::store::Problems;
use crate::terminal;

pub struct Builds {
    builds: Vec<BoundBuild>,
    /// For each run, an index into `builds`.
    of_run: Vec<usize>,
}

pub struct BoundBuild {
    /// Or why none of this build's runs can be checked.
    pub checker: Result<Checker, String>,
    pub has_inputs: bool,
}

impl Builds {
    /// Fails on a mistake in the annotations. A build that cannot be read only lacks a checker.
    pub fn prepare(spec: &Spec, store: &Store, runs: &[Run], problems: &Problems, pool: &Pool) -> Result<Self> {
        let (first_runs, of_run) = group_by_build(runs);
        let builds = pool.map("reading builds", first_runs.clone(), |run| {
            guarded(|| read_build(store, run)).inspect_err(|error| problems.add(blame(run, error)))
        });

        let mut bounds = bind(spec, &builds.iter().flatten().collect::<Vec<_>>())?.into_iter();
        let builds = builds.into_iter().map(|build| {
            let build = build?;
            Ok((build, bounds.next().context("the annotations were not bound to it")?))
        });
        let builds = pool.map("loading builds", builds.zip(first_runs).collect(), |(build, run)| load(build, run));
        Ok(Self { builds, of_run })
    }

    /// The index and the build of the run at that index.
    pub fn of_run(&self, run: usize) -> (usize, &BoundBuild) {
        (self.of_run[run], &self.builds[self.of_run[run]])
    }
}

/// The first run of each build, and for each run the index of its build among those.
pub fn group_by_build(runs: &[Run]) -> (Vec<&Run>, Vec<usize>) {
    let mut first_runs = Vec::new();
    let mut indices = HashMap::new();
    let index_of = |run| {
        let run: &Run = run;
        *indices.entry(&run.modules).or_insert_with(|| {
            first_runs.push(run);
            first_runs.len() - 1
        })
    };
    let of_run = runs.iter().map(index_of).collect();
    (first_runs, of_run)
}

pub fn read_build(store: &Store, run: &Run) -> Result<Build> {
    let modules = run.modules.iter().map(|module| store.module(module)).collect::<Result<Vec<_>, _>>()?;
    let build = Build::decode(&modules)?;
    tracing::debug!(build = run.build(), units = build.units.len(), "read a build");
    Ok(build)
}

fn bind(spec: &Spec, builds: &[&Build]) -> Result<Vec<Bound>> {
    if builds.is_empty() {
        // With no build to ask, every name would pass for a mistake.
        ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
        return Ok(Vec::new());
    }
    let bounds = guarded(|| Ok(spec.bind(builds)?))?;
    let mut warnings = Diagnostics::default();
    bounds.iter().for_each(|bound| warnings.merge(&bound.warnings));
    terminal::diagnostics(&warnings);
    Ok(bounds)
}

fn load(build: Result<(Build, Bound)>, run: &Run) -> BoundBuild {
    let has_inputs = build.as_ref().is_ok_and(|(build, _)| build.units.iter().all(|unit| unit.level == Level::Inputs));
    let checker = build.and_then(|(build, bound)| guarded(|| Ok(Checker::new(&build, bound)?)));
    BoundBuild { checker: checker.map_err(|error| blame(run, &error)), has_inputs }
}

pub fn blame(run: &Run, error: &anyhow::Error) -> String {
    format!("build {}: {}", run.build(), terminal::describe(error))
}
