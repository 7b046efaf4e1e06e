//! Reads the chosen runs of a store, and keeps account of what in it could not be used.

pub mod max_size;
mod missing;
mod problems;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use retrocheck_traces::{Listing, Run, Store, StoreError, Upkeep};
use rustc_hash::FxHashSet;

pub use self::missing::{MissingRuns, MissingTotal};
pub use self::problems::Problems;
use crate::cache::Cache;
use crate::feedback::{Feedback, Severity};
use crate::options::BatchOptions;
use crate::selection::Selection;
use crate::wording::{Advice, counted, number};

const HOW_TO_RECORD: &str = "build the program with `retrocheck cc` and run it; \
                             if its runs go to another folder, name that with --store or RETROCHECK_STORE";
const NAMED_FOREIGN_FILES: usize = 20;

/// The runs of a store that a command is about.
pub struct StoredRuns {
    pub store: Arc<Store>,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// The first of those runs from each build.
    pub builds: Vec<Run>,
    /// The first run of each build that has no chosen run. Annotations may name what only those builds have.
    pub other_builds: Vec<Run>,
    /// Runs that could not be stored, and might have been chosen.
    pub missing: MissingRuns,
    pub problems: Problems,
}

impl StoredRuns {
    /// Reads the chosen runs of the store at `path`. Fails unless there is one.
    pub fn read(path: &Path, selection: &Selection, options: &BatchOptions) -> Result<Self> {
        let stored = Self::read_even_if_all_missing(path, selection, options)?;
        if let Some(missing) = stored.missing.describe().filter(|_| stored.runs.is_empty()) {
            let has_problems = stored.problems.report(options.feedback);
            bail!("{}, and {missing}", if has_problems { "no run could be read" } else { "there is no run to read" });
        }
        Ok(stored)
    }

    /// As [`Self::read`], but there may be no run if some are missing.
    pub fn read_even_if_all_missing(path: &Path, selection: &Selection, options: &BatchOptions) -> Result<Self> {
        Self::read_sparing(path, selection, options, |_| false).map(|(stored, _)| stored)
    }

    /// As [`Self::read_even_if_all_missing`], but the errors that `spare` picks are handed back and are no problems.
    pub fn read_sparing(
        path: &Path,
        selection: &Selection,
        options: &BatchOptions,
        spare: fn(&StoreError) -> bool,
    ) -> Result<(Self, Vec<StoreError>)> {
        let (store, feedback) = (open(path)?, options.feedback);
        store.hold_still(|| feedback.message(Severity::Note, "waiting for `pack` or `prune` to finish"));
        let Listing { mut runs, mut missing, problems: errors, foreign } = list(&store, options)?;
        warn_of_foreign(&foreign, feedback);
        let problems = Problems::default();
        let (spared, others): (Vec<_>, Vec<_>) = errors.into_iter().partition(spare);
        others.iter().for_each(|problem| problems.add(problem));

        let (stored_runs, mut other_builds) = (runs.len(), first_of_each_build(&runs));
        selection.apply(&store, &mut runs, feedback)?;
        selection.apply_to_missing(&runs, &mut missing);
        if runs.is_empty() && spared.is_empty() && missing.is_empty() {
            let (path, has_problems) = (store.path().display(), problems.report(feedback));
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
        Ok((Self { store: store.into(), runs, builds, other_builds, missing: missing.into(), problems }, spared))
    }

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

    /// Narrows it to the runs with these indices. The other builds stay, so that annotations bind as they do for all
    /// runs.
    pub fn only(&self, runs: &[usize]) -> Self {
        let runs = Vec::from_iter(runs.iter().map(|&run| self.runs[run].clone()));
        let builds = first_of_each_build(&runs);
        let is_other = |other: &&Run| builds.iter().all(|build| other.modules != build.modules);
        let other_builds = self.other_builds.iter().chain(&self.builds).filter(is_other).cloned().collect();
        let (missing, problems) = (MissingRuns::default(), self.problems.clone());
        Self { store: Arc::clone(&self.store), runs, builds, other_builds, missing, problems }
    }
}

/// Opens a store. If there is none, the error says how to make one.
pub fn open(path: &Path) -> Result<Store> {
    Store::open(path).map_err(|error| match error {
        StoreError::Missing { .. } | StoreError::NotAStore { .. } => Advice::new(error, HOW_TO_RECORD).into(),
        _ => error.into(),
    })
}

/// Lists the store, with the help of the cache if there is one.
fn list(store: &Store, options: &BatchOptions) -> Result<Listing, StoreError> {
    match Cache::open(store.path(), options.cache) {
        Some(cache) => store.runs_recalling(options.jobs, cache.memos(), |memos| cache.keep_memos(memos)),
        None => store.runs_on(options.jobs),
    }
}

pub fn first_of_each_build(runs: &[Run]) -> Vec<Run> {
    let mut seen = FxHashSet::default();
    runs.iter().filter(|run| seen.insert(&run.modules)).cloned().collect()
}

/// Takes the store for `pack` or `prune`, once other commands are done with it.
pub fn begin_upkeep<'a>(store: &'a Store, feedback: &dyn Feedback) -> Result<Upkeep<'a>> {
    let waiting = || feedback.message(Severity::Note, "waiting for other commands to finish with the store");
    Ok(Upkeep::begin(store, waiting)?)
}

/// Names the first few of the files in a store that are not retrocheck's.
pub fn warn_of_foreign(files: &[PathBuf], feedback: &dyn Feedback) {
    for file in files.iter().take(NAMED_FOREIGN_FILES) {
        let text = format!("{} is not one of retrocheck's files, and is left alone", file.display());
        feedback.message(Severity::Warning, &text);
    }
    if files.len() > NAMED_FOREIGN_FILES {
        feedback.message(Severity::Warning, &format!("and {} more", number(files.len() - NAMED_FOREIGN_FILES)));
    }
}
