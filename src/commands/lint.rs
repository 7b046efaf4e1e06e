//! `retrocheck lint`: today's annotations against today's code, with no runs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retrocheck_program::{Build, Unit};
use retrocheck_recorder::{RecorderError, survey_as_built};
use retrocheck_spec::{Reading, Spec};

use crate::Status;
use crate::compile_commands::{self, Command, Database};
use crate::paths::has_extension;
use crate::terminal::{self, counted};

#[derive(clap::Args)]
pub struct Options {
    /// Source files and folders that hold the annotations
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// A compile_commands.json, or its folder [default: the nearest above each file, there or in `build`]
    #[arg(short = 'p', long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,

    /// The flags to compile with, in place of any compile_commands.json that is not named
    #[arg(last = true, value_name = "CLANG ARGUMENTS")]
    flags: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<Status> {
    let spec = retrocheck_spec::read_despite_mistakes(&options.paths, &Reading::default());
    let mut surveyor =
        Surveyor { options, home: std::env::current_dir()?, databases: HashMap::new(), build: Build::default() };
    let failures = surveyor.survey_all(&spec).inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    let (mistakes, mut warnings) = match surveyor.build.units.is_empty() || !failures.is_empty() {
        // Without all the declarations, good names would pass for mistakes.
        true => (spec.mistakes().clone(), Default::default()),
        false => spec.lint(&surveyor.build),
    };
    warnings.merge(spec.warnings());
    let mut messages = mistakes.clone();
    messages.merge(&warnings);
    terminal::diagnostics(&messages);
    failures.iter().for_each(|failure| terminal::message("error", failure));
    if !failures.is_empty() {
        terminal::message(
            "help",
            format_args!("give the compiler's flags after `--`, or in a {}", compile_commands::NAME),
        );
    }
    let errors = mistakes.len() + failures.len();
    let counts = [(spec.assertions().len(), "assertion"), (errors, "error"), (warnings.len(), "warning")];
    terminal::to_stdout(|out| writeln!(out, "{}", counts.map(|(count, noun)| counted(count, noun)).join(", ")))?;
    Ok(if errors == 0 { Status::Success } else { Status::Error })
}

/// Makes a build of today's files that has their declarations and no code.
struct Surveyor<'a> {
    options: &'a Options,
    home: PathBuf,
    databases: HashMap<PathBuf, Database>,
    build: Build,
}

impl Surveyor<'_> {
    /// Gives why each file that had to compile did not.
    fn survey_all(&mut self, spec: &Spec) -> Result<Vec<String>> {
        let is_c = |path: &&PathBuf| !has_extension(path, &["h", "acsl"]);
        let (sources, mut headers): (Vec<_>, Vec<_>) = spec.paths().iter().partition(is_c);
        headers.retain(|path| spec.is_annotated(path));
        let mut failures = Vec::new();
        // A file with no annotations may still define what another's are about.
        for path in sources.into_iter().filter(|path| spec.is_annotated(path) || spec.has_clauses_for_other_files()) {
            failures.extend(self.survey(path)?.filter(|_| spec.is_annotated(path)));
        }
        // A header need not compile by itself, if other files take it in.
        let has_units = !self.build.units.is_empty();
        for path in headers {
            let canonical = path.canonicalize()?;
            let mut files = self.build.units.iter().flat_map(|unit| &unit.source.files);
            if !files.any(|file| Path::new(&file.path) == canonical) {
                failures.extend(self.survey(path)?.filter(|_| !has_units));
            }
        }
        Ok(failures)
    }

    /// Adds a unit for each way that the file is compiled, or gives why it does not compile.
    fn survey(&mut self, path: &Path) -> Result<Option<String>> {
        let canonical = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        for Command { directory, words } in self.commands(&canonical)? {
            // libclang has no directory of its own to read relative paths in.
            std::env::set_current_dir(&directory).with_context(|| format!("cannot enter {}", directory.display()))?;
            let source = survey_as_built(
                canonical
                    .strip_prefix(&directory)
                    .map_or(canonical.clone(), |near| Path::new(".").join(near))
                    .as_path(),
                words,
            );
            std::env::set_current_dir(&self.home)?;
            match source {
                Ok(source) => self.build.units.push(Unit { source, ..Unit::default() }),
                Err(RecorderError::Survey { detail, .. }) => {
                    return Ok(Some(format!("{} does not compile: {detail}", path.display())));
                }
                Err(other) => return Err(other.into()),
            }
        }
        Ok(None)
    }

    fn commands(&mut self, file: &Path) -> Result<Vec<Command>> {
        let flags = &self.options.flags;
        let path = match &self.options.compile_commands {
            Some(path) if path.is_dir() => Some(path.join(compile_commands::NAME)),
            Some(path) => Some(path.clone()),
            None => Database::find(file).filter(|_| flags.is_empty()),
        };
        let mut commands = Vec::new();
        if let Some(path) = path {
            if !self.databases.contains_key(&path) {
                self.databases.insert(path.clone(), Database::read(&path)?);
            }
            commands.extend_from_slice(self.databases[&path].commands(file));
        }
        if commands.is_empty() {
            commands.push(Command { directory: self.home.clone(), words: Vec::new() });
        }
        commands.iter_mut().for_each(|command| command.words.extend_from_slice(flags));
        Ok(commands)
    }
}
