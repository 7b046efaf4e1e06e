//! The options that say which annotations a command is about.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use retrocheck_spec::{Reading, Spec};

use crate::choice::Choice;
use crate::terminal::{self, Advice};

#[derive(clap::Args)]
pub struct AnnotationOptions {
    /// Source files and folders that hold the annotations
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    choice: Choice,

    /// Check C's own assert(...) statements too, as if -DNDEBUG had not removed them
    #[arg(long)]
    c_asserts: bool,
}

impl AnnotationOptions {
    pub fn of(paths: &[PathBuf]) -> Self {
        Self { paths: paths.to_vec(), choice: Choice::default(), c_asserts: false }
    }

    /// Fails if there is no assertion. Other mistakes wait for binding, so that the user gets them together with those
    /// that only a build shows.
    pub fn read(&self, reading: Reading) -> Result<Spec> {
        let spec = self.read_any(reading)?;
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
    pub fn read_any(&self, reading: Reading) -> Result<Spec> {
        let mut spec = self.read_all(reading);
        terminal::diagnostics(spec.warnings());
        if !spec.assertions().is_empty() {
            self.choice.apply(&mut spec).inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
        }
        Ok(spec)
    }

    /// With no regard to `--only` and `--skip`, and no word of warnings.
    pub fn read_all(&self, reading: Reading) -> Spec {
        retrocheck_spec::read_despite_mistakes(&self.paths, &Reading { c_asserts: self.c_asserts, ..reading })
    }

    /// All but the paths, for a `check` in another process.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.choice.arguments().chain(self.c_asserts.then(|| "--c-asserts".to_owned()))
    }

    pub fn chooses(&self, assertion: &retrocheck_spec::Assertion) -> bool {
        self.choice.has(assertion)
    }
}
