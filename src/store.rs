//! Finding the store, and keeping account of what in it could not be used.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail, ensure};
use retrocheck_traces::format::DEFAULT_STORE;
use retrocheck_traces::{Listing, Run, Store, StoreError, Upkeep};
use rustc_hash::FxHashSet;

use crate::Status;
use crate::missing::MissingRuns;
use crate::selection::Selection;
use crate::terminal::{self, Advice, counted};

const HOW_TO_RECORD: &str = "build the program with `retrocheck cc` and run it; \
                             if its runs go to another folder, name that with --store or RETROCHECK_STORE";
const NAMED_FOREIGN_FILES: usize = 20;

#[derive(clap::Args)]
pub struct StoreOptions {
    /// The folder of recorded runs [default: $RETROCHECK_STORE, or else .retrocheck]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

pub struct Stored {
    pub store: Arc<Store>,
    /// The chosen ones, oldest first.
    pub runs: Vec<Run>,
    /// The first run of each of their builds.
    pub builds: Vec<Run>,
    /// The same for the builds that have no chosen run.
    pub other_builds: Vec<Run>,
    /// Those that might have been chosen, had they been stored.
    pub missing: MissingRuns,
    pub problems: Problems,
}

impl Stored {
    /// The index of the run that has this label or, if none has, whose id starts so.
    pub fn find(&self, name: &str) -> Result<usize> {
        let (name, all) = (name.trim(), || self.runs.iter().enumerate());
        let mut found = Vec::from_iter(all().filter(|(_, run)| !name.is_empty() && *run.label == *name));
        if found.is_empty() {
            let start = name.to_ascii_lowercase();
            found.extend(all().filter(|(_, run)| run.id.to_string().starts_with(&start)));
        }
        match found[..] {
            [(index, _)] => Ok(index),
            [] => bail!(Advice::new(format!("no run has the id or label `{name}`"), "`retrocheck runs` lists them")),
            [.., (_, latest)] => {
                let problem =
                    format!("`{name}` could be any of {}, the latest being {}", counted(found.len(), "run"), latest.id);
                bail!(Advice::new(
                    problem,
                    "give more of a run's id; `retrocheck runs --label TEXT` lists those with a label"
                ))
            }
        }
    }

    /// The other builds stay at hand, so that annotations bind as they do for all runs.
    pub fn only(&self, runs: &[usize]) -> Self {
        let runs = Vec::from_iter(runs.iter().map(|&run| self.runs[run].clone()));
        let builds = first_of_each_build(&runs);
        let is_other = |other: &&Run| builds.iter().all(|build| other.modules != build.modules);
        let other_builds = self.other_builds.iter().chain(&self.builds).filter(is_other).cloned().collect();
        let (missing, problems) = (MissingRuns::default(), self.problems.clone());
        Self { store: Arc::clone(&self.store), runs, builds, other_builds, missing, problems }
    }
}

impl StoreOptions {
    pub fn at(path: PathBuf) -> Self {
        Self { store: Some(path) }
    }

    pub fn open(&self) -> Result<Store> {
        Store::open(&self.path()).map_err(|error| match error {
            StoreError::Missing { .. } | StoreError::NotAStore { .. } => Advice::new(error, HOW_TO_RECORD).into(),
            _ => error.into(),
        })
    }

    /// Fails unless there is a run.
    pub fn read(
        &self,
        selection: &Selection,
        list: impl FnOnce(&Store) -> Result<Listing, StoreError>,
    ) -> Result<Stored> {
        let stored = self.read_even_if_all_missing(selection, list)?;
        if let Some(missing) = stored.missing.describe().filter(|_| stored.runs.is_empty()) {
            let problem = if stored.problems.report() { "no run could be read" } else { "there is no run to read" };
            bail!("{problem}, and {missing}");
        }
        Ok(stored)
    }

    /// Fails unless there is a run, or one is missing.
    pub fn read_even_if_all_missing(
        &self,
        selection: &Selection,
        list: impl FnOnce(&Store) -> Result<Listing, StoreError>,
    ) -> Result<Stored> {
        self.read_sparing(selection, list, |_| false).map(|(stored, _)| stored)
    }

    /// The errors that `spare` picks are handed back, and do not count as problems.
    pub fn read_sparing(
        &self,
        selection: &Selection,
        list: impl FnOnce(&Store) -> Result<Listing, StoreError>,
        spare: fn(&StoreError) -> bool,
    ) -> Result<(Stored, Vec<StoreError>)> {
        let store = self.open()?;
        store.hold_still(|| terminal::message("note", "waiting for `pack` or `prune` to finish"));
        let Listing { mut runs, mut missing, problems: errors, foreign } = list(&store)?;
        warn_of_foreign(&foreign);
        let problems = Problems::default();
        let (spared, others): (Vec<_>, Vec<_>) = errors.into_iter().partition(spare);
        others.iter().for_each(|problem| problems.add(problem));

        let (stored_runs, mut other_builds) = (runs.len(), first_of_each_build(&runs));
        selection.apply(&store, &mut runs)?;
        selection.apply_to_missing(&runs, &mut missing);
        if runs.is_empty() && spared.is_empty() && missing.is_empty() {
            let (path, has_problems) = (store.path().display(), problems.report());
            if stored_runs > 0 {
                let problem =
                    format!("none of the store's {} has {}", counted(stored_runs, "run"), selection.describe());
                bail!(Advice::new(problem, "`retrocheck runs` lists them"));
            }
            ensure!(!has_problems, "no run in the store `{path}` could be read");
            bail!(Advice::new(format!("the store `{path}` has no runs"), HOW_TO_RECORD));
        }
        let builds = first_of_each_build(&runs);
        let chosen: FxHashSet<_> = builds.iter().map(|run| &run.modules).collect();
        other_builds.retain(|run| !chosen.contains(&run.modules));
        tracing::debug!(store = ?store.path(), runs = runs.len(), "chose runs");
        Ok((Stored { store: store.into(), runs, builds, other_builds, missing: missing.into(), problems }, spared))
    }

    pub fn path(&self) -> PathBuf {
        // An empty variable counts as unset, as it does for a recorded program.
        let from_environment = || std::env::var_os("RETROCHECK_STORE").filter(|path| !path.is_empty());
        self.store.clone().or_else(|| from_environment().map(PathBuf::from)).unwrap_or_else(|| DEFAULT_STORE.into())
    }
}

pub fn first_of_each_build(runs: &[Run]) -> Vec<Run> {
    let mut seen = FxHashSet::default();
    runs.iter().filter(|run| seen.insert(&run.modules)).cloned().collect()
}

/// Takes the store for `pack` or `prune`.
pub fn begin_upkeep(store: &Store) -> Result<Upkeep<'_>> {
    Ok(Upkeep::begin(store, || terminal::message("note", "waiting for other commands to finish with the store"))?)
}

/// Names the files that were left because they could not be used.
pub fn report_upkeep(upkeep: &Upkeep) -> Status {
    warn_of_foreign(upkeep.foreign());
    let problems = BTreeSet::from_iter(upkeep.problems().iter().map(ToString::to_string));
    problems.iter().for_each(|problem| terminal::message("error", problem));
    if upkeep.problems().iter().any(StoreError::is_damage) {
        terminal::message(
            "help",
            "damaged files stay as they are; `retrocheck prune --damaged` keeps what can be read of them, and deletes the rest",
        );
    }
    if problems.is_empty() { Status::Success } else { Status::Error }
}

fn warn_of_foreign(files: &[PathBuf]) {
    for file in files.iter().take(NAMED_FOREIGN_FILES) {
        terminal::message(
            "warning",
            format_args!("{} is not one of retrocheck's files, and is left alone", file.display()),
        );
    }
    if files.len() > NAMED_FOREIGN_FILES {
        terminal::message("warning", format_args!("and {} more", terminal::number(files.len() - NAMED_FOREIGN_FILES)));
    }
}

/// What kept some runs from being listed or checked. Many runs may share one problem.
#[derive(Clone, Default)]
pub struct Problems(Arc<Mutex<BTreeSet<String>>>);

impl Problems {
    pub fn add(&self, problem: impl Display) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(problem.to_string());
    }

    pub fn texts(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Names each problem on standard error, and tells whether there was any.
    #[must_use = "a problem must show in the exit status"]
    pub fn report(&self) -> bool {
        let problems = self.texts();
        for problem in &problems {
            terminal::message("error", problem);
        }
        if !problems.is_empty() {
            let count = counted(problems.len(), "error");
            terminal::message("note", format!("after {count}, some runs may be left out or `unknown`"));
        }
        !problems.is_empty()
    }
}
