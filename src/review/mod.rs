//! Builds a specification from real runs, a step at a time. The terminal and the page take the same steps.
//!
//! Invariants: all that a review knows is in the source, as comments, so it can stop anywhere; and an annotation is
//! written only after it has been checked on all runs.

mod clause;
pub mod dialog;
mod lines;
mod progress;
mod steps;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use retrocheck_spec::{Reading, Spec};
use retrocheck_traces::Run;
use serde::{Deserialize, Serialize};

pub use self::steps::Step;
use crate::annotations::AnnotationOptions;
use crate::batch::CheckOptions;
use crate::sources::{self, Draft};
use crate::store::Stored;
use crate::terminal::local_time;

pub struct Review<'a> {
    pub annotations: &'a AnnotationOptions,
    pub stored: &'a Stored,
    pub options: &'a CheckOptions,
}

/// Just before a line of one of today's files.
#[derive(Clone, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// Of the file, as it was when the line was chosen.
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
    /// As the files are now.
    pub fn spec(&self) -> Spec {
        self.annotations.read_all(Reading::default())
    }

    /// Only a file that was given may be opened, and only as it was seen.
    fn open(&self, spec: &Spec, Place { file, version, .. }: &Place) -> Result<Draft> {
        let given = spec.paths().iter().find(|path| *path == Path::new(file));
        let draft = Draft::open(given.with_context(|| format!("{file} is not among the given sources"))?)?;
        let is_as_seen = sources::version(draft.text()) == *version;
        ensure!(is_as_seen, "{file} has changed since its line was chosen, so nothing was checked or written");
        Ok(draft)
    }
}
