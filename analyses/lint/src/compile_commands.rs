//! `compile_commands.json`: the flags that a project compiles each file with.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retrocheck_util::paths::has_extension;
use retrocheck_util::text;
use serde::Deserialize;

pub const DATABASE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct DatabaseEntry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

#[derive(Clone)]
pub struct CompileCommand {
    /// Relative paths among the words start here.
    pub directory: PathBuf,
    pub words: Vec<OsString>,
}

/// The commands by the canonical paths of their files.
pub struct Database(HashMap<PathBuf, Vec<CompileCommand>>);

impl Database {
    /// The nearest database in a folder above the file, or in such a folder's `build`.
    pub fn find(file: &Path) -> Option<PathBuf> {
        file.ancestors()
            .skip(1)
            .flat_map(|folder| [folder.join(DATABASE_NAME), folder.join("build").join(DATABASE_NAME)])
            .find(|path| path.is_file())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(path: &Path) -> Result<Self> {
        let (bytes, path) = (text::read(path)?, std::path::absolute(path)?);
        let entries: Vec<DatabaseEntry> = serde_json::from_slice(&bytes)?;
        let mut commands = HashMap::<_, Vec<_>>::new();
        for DatabaseEntry { directory, file, arguments, command } in entries {
            let words = arguments.or_else(|| shlex::split(&command?));
            let words = words.with_context(|| {
                format!("the entry for {} has no `arguments` or well-quoted `command`", file.display())
            })?;
            let directory = path.parent().unwrap_or(&path).join(directory);
            let file = directory.join(file);
            let words = words.into_iter().skip(1).map(OsString::from).collect();
            commands.entry(file.canonicalize().unwrap_or(file)).or_default().push(CompileCommand { directory, words });
        }
        Ok(Self(commands))
    }

    /// The commands that compile a file. One that is not listed, such as a header, borrows one from the nearest C file.
    pub fn commands(&self, file: &Path) -> &[CompileCommand] {
        let shared =
            |other: &Path| file.components().zip(other.components()).take_while(|(one, other)| one == other).count();
        let of_c = self.0.iter().filter(|(other, _)| has_extension(other, &["c"]));
        let nearest = || of_c.max_by_key(|(other, _)| (shared(other), other.file_stem() == file.file_stem(), *other));
        self.0
            .get(file)
            .map(Vec::as_slice)
            .or_else(|| nearest().map(|(_, commands)| &commands[..1]))
            .unwrap_or_default()
    }
}
