//! Which annotations a command is about, and how they are read.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use retrocheck_spec::{ReadOptions, Spec};

use super::filter::AssertionFilter;
use crate::feedback::Feedback;
use crate::wording::Advice;

#[derive(Default)]
pub struct Annotations {
    /// Source files and folders.
    pub paths: Vec<PathBuf>,
    pub filter: AssertionFilter,
    /// Whether C's own `assert(...)` statements count as assertions.
    pub c_asserts: bool,
}

impl Annotations {
    /// Fails if there is no assertion. Other mistakes wait for binding, so that the user gets them together with those
    /// that only a build shows.
    pub fn read(&self, reading: ReadOptions, feedback: &dyn Feedback) -> Result<Spec> {
        let spec = self.read_any(reading, feedback)?;
        if spec.assertions().is_empty() {
            ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
            let paths: Vec<String> = self.paths.iter().map(|path| format!("`{}`", path.display())).collect();
            bail!(Advice::new(
                format!("found no assertion in {}", paths.join(", ")),
                "write one as a comment in the C source, such as `//@ assert name: x > 0;`, or name the files that have them",
            ));
        }
        Ok(spec)
    }

    /// As [`Self::read`], but there may be no assertion yet.
    pub fn read_any(&self, reading: ReadOptions, feedback: &dyn Feedback) -> Result<Spec> {
        let mut spec = self.read_all(reading);
        feedback.diagnostics(spec.warnings());
        if !spec.assertions().is_empty() {
            self.filter.apply(&mut spec, feedback).inspect_err(|_| feedback.diagnostics(spec.mistakes()))?;
        }
        Ok(spec)
    }

    /// Reads every annotation, whatever the filter says, and shows no warnings.
    pub fn read_all(&self, reading: ReadOptions) -> Spec {
        retrocheck_spec::read_despite_mistakes(&self.paths, &ReadOptions { c_asserts: self.c_asserts, ..reading })
    }

    /// The command-line options, without the paths, that give a `check` in another process the same annotations.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.filter.arguments().chain(self.c_asserts.then(|| "--c-asserts".to_owned()))
    }
}
