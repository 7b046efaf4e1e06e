//! `compile_commands.json`: the flags that a project compiles each file with.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::paths::has_extension;

pub const NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

#[derive(Clone)]
pub struct Command {
    /// Relative paths among the words start here.
    pub directory: PathBuf,
    pub words: Vec<OsString>,
}

/// The commands by the canonical paths of their files.
pub struct Database(HashMap<PathBuf, Vec<Command>>);

impl Database {
    /// The nearest one above a file, there or in a folder `build`.
    pub fn find(file: &Path) -> Option<PathBuf> {
        file.ancestors()
            .skip(1)
            .flat_map(|folder| [folder.join(NAME), folder.join("build").join(NAME)])
            .find(|path| path.is_file())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(path: &Path) -> Result<Self> {
        let (bytes, path) = (std::fs::read(path)?, std::path::absolute(path)?);
        let entries: Vec<Entry> = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))?;
        let mut commands = HashMap::<_, Vec<_>>::new();
        for Entry { directory, file, arguments, command } in entries {
            let words = arguments.or_else(|| shlex::split(&command?));
            let words = words.with_context(|| {
                format!("the entry for {} has no `arguments` or well-quoted `command`", file.display())
            })?;
            let directory = path.parent().unwrap_or(&path).join(directory);
            let file = directory.join(file);
            let words = words.into_iter().skip(1).map(OsString::from).collect();
            commands.entry(file.canonicalize().unwrap_or(file)).or_default().push(Command { directory, words });
        }
        Ok(Self(commands))
    }

    /// Those of a file. One that is not listed, such as a header, borrows the first of the nearest C file that is.
    pub fn commands(&self, file: &Path) -> &[Command] {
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
