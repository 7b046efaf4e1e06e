//! What a review works on, and how it names a place and a run.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use retrocheck_batch::BatchOptions;
use retrocheck_batch::sources::{Annotations, SourceDraft, version};
use retrocheck_batch::store::StoredRuns;
use retrocheck_batch::wording::local_time;
use retrocheck_spec::{ReadOptions, Spec};
use retrocheck_traces::Run;
use serde::{Deserialize, Serialize};

pub struct Review<'a> {
    pub annotations: &'a Annotations,
    pub stored: &'a StoredRuns,
    pub options: &'a BatchOptions,
}

/// The place just before a line of one of today's files.
#[derive(Clone, Deserialize)]
pub struct InsertionPoint {
    pub file: String,
    pub line: u32,
    /// The file's version when the line was chosen.
    pub version: String,
}

#[derive(Serialize)]
pub struct RunName {
    pub id: String,
    pub label: String,
    pub started: String,
}

impl From<&Run> for RunName {
    fn from(run: &Run) -> Self {
        Self { id: run.id.to_string(), label: run.label.to_string(), started: local_time(run.started) }
    }
}

impl Review<'_> {
    /// All annotations, read from the files as they are now.
    pub fn spec(&self) -> Spec {
        self.annotations.read_all(ReadOptions::default())
    }

    /// Opens a file for editing. Fails unless it is among the given sources and has not changed since it was seen.
    pub(crate) fn open(
        &self,
        spec: &Spec,
        InsertionPoint { file, version: seen, .. }: &InsertionPoint,
    ) -> Result<SourceDraft> {
        let given = spec.paths().iter().find(|path| *path == Path::new(file));
        let draft = SourceDraft::open(given.with_context(|| format!("{file} is not among the given sources"))?)?;
        let is_as_seen = version(draft.text()) == *seen;
        ensure!(is_as_seen, "{file} has changed since its line was chosen, so nothing was checked or written");
        Ok(draft)
    }
}
