//! Compiles today's files as far as their declarations, which is all that binding annotations needs.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retrocheck_program::{Build, Unit};
use retrocheck_recorder::{RecorderError, index_source_as_built};
use retrocheck_spec::Spec;
use retrocheck_util::paths::has_extension;

use crate::compile_commands::{CompileCommand, DATABASE_NAME, Database};

/// Makes a build of today's files that has their declarations and no code.
pub struct DeclarationReader<'a> {
    database: Option<&'a Path>,
    flags: &'a [OsString],
    /// The working folder, to return to after each file.
    working_folder: PathBuf,
    databases: HashMap<PathBuf, Database>,
    pub build: Build,
}

impl<'a> DeclarationReader<'a> {
    pub fn new(database: Option<&'a Path>, flags: &'a [OsString]) -> Result<Self> {
        Ok(Self {
            database,
            flags,
            working_folder: std::env::current_dir()?,
            databases: HashMap::new(),
            build: Build::default(),
        })
    }

    /// Adds the spec's files to the build. Gives an error message for each one that had to compile and did not.
    pub fn read_all(&mut self, spec: &Spec) -> Result<Vec<String>> {
        let is_c = |path: &&PathBuf| !has_extension(path, &["h", "acsl"]);
        let (sources, mut headers): (Vec<_>, Vec<_>) = spec.paths().iter().partition(is_c);
        headers.retain(|path| spec.is_annotated(path));
        let mut failures = Vec::new();
        // A file with no annotations may still define what another's are about.
        for path in sources.into_iter().filter(|path| spec.is_annotated(path) || spec.has_clauses_for_other_files()) {
            failures.extend(self.read(path)?.filter(|_| spec.is_annotated(path)));
        }
        // A header need not compile by itself, if other files take it in.
        let has_units = !self.build.units.is_empty();
        for path in headers {
            let canonical = path.canonicalize()?;
            let mut files = self.build.units.iter().flat_map(|unit| &unit.source.files);
            if !files.any(|file| Path::new(&file.path) == canonical) {
                failures.extend(self.read(path)?.filter(|_| !has_units));
            }
        }
        Ok(failures)
    }

    /// Adds a unit for each way that the file is compiled, or gives why it does not compile.
    fn read(&mut self, path: &Path) -> Result<Option<String>> {
        let canonical = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        for CompileCommand { directory, words } in self.commands(&canonical)? {
            // libclang has no directory of its own to read relative paths in.
            std::env::set_current_dir(&directory).with_context(|| format!("cannot enter {}", directory.display()))?;
            let source = index_source_as_built(
                canonical
                    .strip_prefix(&directory)
                    .map_or(canonical.clone(), |near| Path::new(".").join(near))
                    .as_path(),
                words,
            );
            std::env::set_current_dir(&self.working_folder)?;
            match source {
                Ok(source) => self.build.units.push(Unit { source, ..Unit::default() }),
                Err(RecorderError::Index { detail, .. }) => {
                    return Ok(Some(format!("{} does not compile: {detail}", path.display())));
                }
                Err(other) => return Err(other.into()),
            }
        }
        Ok(None)
    }

    fn commands(&mut self, file: &Path) -> Result<Vec<CompileCommand>> {
        let flags = self.flags;
        let path = match self.database {
            Some(path) if path.is_dir() => Some(path.join(DATABASE_NAME)),
            Some(path) => Some(path.to_owned()),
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
            commands.push(CompileCommand { directory: self.working_folder.clone(), words: Vec::new() });
        }
        commands.iter_mut().for_each(|command| command.words.extend_from_slice(flags));
        Ok(commands)
    }
}
