//! Finding the store, and keeping account of what in it could not be used.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use retrocheck_traces::format::DEFAULT_STORE;
use retrocheck_traces::{Run, Store, StoreError};

use crate::terminal::{self, Advice, counted};

const HOW_TO_RECORD: &str = "build the program with `retrocheck cc` and run it; \
                             if its runs go to another folder, name that with --store or RETROCHECK_STORE";

#[derive(clap::Args)]
pub struct StoreOptions {
    /// The folder of recorded runs [default: $RETROCHECK_STORE, or else .retrocheck]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

pub struct Stored {
    pub store: Store,
    /// Oldest first.
    pub runs: Vec<Run>,
    pub problems: Problems,
}

impl StoreOptions {
    /// Fails unless there is a run.
    pub fn open(&self) -> Result<Stored> {
        self.open_sparing(|_| false).map(|(stored, _)| stored)
    }

    /// Damaged files are handed back, and do not count as problems.
    pub fn open_despite_damage(&self) -> Result<(Stored, Vec<StoreError>)> {
        self.open_sparing(is_damage)
    }

    fn open_sparing(&self, spare: fn(&StoreError) -> bool) -> Result<(Stored, Vec<StoreError>)> {
        let path = self.path();
        let store = match Store::open(&path) {
            Ok(store) => store,
            Err(error @ (StoreError::Missing { .. } | StoreError::NotAStore { .. })) => {
                bail!(Advice::new(error, HOW_TO_RECORD))
            }
            Err(error) => bail!(error),
        };
        let listing = store.runs()?;
        let problems = Problems::default();
        let (spared, others): (Vec<_>, Vec<_>) = listing.problems.into_iter().partition(spare);
        others.iter().for_each(|problem| problems.add(problem));

        if listing.runs.is_empty() && spared.is_empty() {
            if problems.report() {
                bail!("no run in the store `{}` could be read", path.display());
            }
            bail!(Advice::new(format!("the store `{}` has no runs", path.display()), HOW_TO_RECORD));
        }
        tracing::debug!(store = ?path, runs = listing.runs.len(), "listed the store");
        Ok((Stored { store, runs: listing.runs, problems }, spared))
    }

    fn path(&self) -> PathBuf {
        // An empty variable counts as unset, as it does for a recorded program.
        let from_environment = || std::env::var_os("RETROCHECK_STORE").filter(|path| !path.is_empty());
        self.store.clone().or_else(|| from_environment().map(PathBuf::from)).unwrap_or_else(|| DEFAULT_STORE.into())
    }
}

/// Whether the store itself is at fault, and not this reader's version or permissions.
pub fn is_damage(error: &StoreError) -> bool {
    matches!(error, StoreError::Damaged { .. } | StoreError::MissingModule(_) | StoreError::MissingParent { .. })
}

/// What kept some runs from being listed or checked. Many runs may share one problem.
#[derive(Default)]
pub struct Problems(Mutex<BTreeSet<String>>);

impl Problems {
    pub fn add(&self, problem: impl Display) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(problem.to_string());
    }

    /// Names each problem on standard error, and tells whether there was any.
    #[must_use = "a problem must show in the exit status"]
    pub fn report(self) -> bool {
        let problems = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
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
