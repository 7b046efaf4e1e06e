//! Builds a specification from real runs, a step at a time. The terminal and the page take the same steps.
//!
//! Invariants: all that a review knows is in the source, as comments, so it can stop anywhere; and an annotation is
//! written only after it has been checked on all runs.

mod clause;
pub mod dialog;
mod progress;
mod steps;

use std::path::Path;

use anyhow::{Context, Result};
use retrocheck_spec::{Reading, Spec};
use retrocheck_traces::Run;
use serde::{Deserialize, Serialize};

pub use self::steps::Step;
use crate::annotations::AnnotationOptions;
use crate::batch::CheckOptions;
use crate::sources::Draft;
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

    /// Only a file that was given may be opened.
    fn open(&self, spec: &Spec, file: &str) -> Result<Draft> {
        let given = spec.paths().iter().find(|path| *path == Path::new(file));
        Draft::open(given.with_context(|| format!("{file} is not among the given sources"))?)
    }
}
