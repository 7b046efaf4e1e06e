//! How the project is built, run and checked, for the original and for every mutant.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use retrocheck_batch::sources::Annotations;
use retrocheck_batch::wording::Advice;
use retrocheck_batch::{BatchOptions, interrupt};
use retrocheck_spec::Spec;
use retrocheck_util::paths::within;
use tempfile::TempDir;

/// The user's shell commands, which run in a copy of the project.
pub struct ProjectCommands {
    pub build: String,
    pub run: String,
    /// For `run` on a mutant. `None` goes by what the original took.
    pub time_limit: Option<Duration>,
}

pub struct MutationSetup {
    /// The current folder, as a canonical path.
    pub project: PathBuf,
    pub(crate) commands: ProjectCommands,
    /// The arguments of `check`, apart from the store.
    pub(crate) check: Vec<OsString>,
    /// How many assertions that check has.
    pub(crate) assertions: usize,
    pub(crate) options: BatchOptions,
    /// Holds the copies of the project. Its path is canonical, and it is deleted when this is dropped.
    pub(crate) scratch: TempDir,
}

impl MutationSetup {
    /// Fails if a command would reach past the copy, to the user's own files or store.
    pub fn new(
        commands: ProjectCommands,
        annotations: &Annotations,
        spec: &Spec,
        options: BatchOptions,
    ) -> Result<Self> {
        let project = Path::new(".").canonicalize()?;
        for (option, command) in [("--build", &commands.build), ("--run", &commands.run)] {
            let words = shlex::split(command).unwrap_or_default();
            let paths =
                words.iter().filter_map(|word| Some(&word[word.find('/')?..]).filter(|path| is_whole(word, path)));
            let is_ours =
                |path: &&str| Path::new(path).starts_with(&project) && !Path::new(path).ends_with("retrocheck");
            if let Some(path) = paths.into_iter().find(is_ours) {
                let problem = format!("{option} names {path}, which is your own file and not the scratch copy's");
                return Err(Advice::new(problem, "give the path relative to the current folder").into());
            }
            let problem = format!("{option} sets RETROCHECK_STORE");
            ensure!(
                !command.contains("RETROCHECK_STORE="),
                Advice::new(problem, "leave it out: each mutant gets a store of its own")
            );
        }
        let mut check = Vec::from_iter(annotations.arguments().chain(options.arguments()).map(OsString::from));
        for path in &annotations.paths {
            check.push(within(&project, path).map_or(path.canonicalize()?, |path| Path::new(".").join(path)).into());
        }
        // So that the scratch folder is deleted after Ctrl-C too.
        interrupt::catch();
        let scratch = TempDir::with_prefix_in("retrocheck-mutate-", std::env::temp_dir().canonicalize()?)?;
        Ok(Self { project, commands, check, assertions: spec.assertions().len(), options, scratch })
    }
}

/// Whether the end of a word is an absolute path, as in `/src`, `-I/src` and `>/out`, and not the rest of `lib/src`.
fn is_whole(word: &str, path: &str) -> bool {
    let start = &word[..word.len() - path.len()];
    start.is_empty() || start.ends_with(['=', '<', '>']) || (start.len() == 2 && start.starts_with('-'))
}
