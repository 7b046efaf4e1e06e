//! One copy of the project, in which mutants are built, run and checked in turn.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use retrocheck_program::Build;
use retrocheck_traces::format::RUNS_FOLDER;
use retrocheck_traces::{Run, Store};
use tempfile::TempDir;

use super::verdicts::Verdicts;
use super::{Fate, Mutant, Trial, scratch};
use crate::batch;
use crate::child::{self, Finished};
use crate::missing::MissingRuns;
use crate::paths::has_extension;
use crate::store::first_of_each_build;
use crate::terminal::{self, Advice};

const FOR_THE_ORIGINAL: Duration = Duration::from_secs(24 * 3600);
/// A mutant has this many times what the original took, and a little more.
const SLOWDOWN: u32 = 10;
const MORE_TO_RUN: Duration = Duration::from_secs(2);
const MORE_FOR_TOOLS: Duration = Duration::from_secs(60);

pub struct Recipe {
    /// Canonical.
    pub project: PathBuf,
    pub build: String,
    pub run: String,
    /// What `check` gets beside the store.
    pub check: Vec<OsString>,
    pub assertions: usize,
    pub time_limit: Option<Duration>,
    pub max_memory: u64,
    /// Holds the benches.
    pub scratch: PathBuf,
}

/// The folders of a bench: the copy and its store, and a snapshot of both after the first build.
struct Room<'a> {
    recipe: &'a Recipe,
    folder: TempDir,
    copy: PathBuf,
}

pub struct Bench<'a> {
    room: Room<'a>,
    built: Finished,
    ran: Finished,
    runs: Vec<Run>,
    time_to_check: Duration,
    pub verdicts: Verdicts,
    /// Whether the original printed the same twice.
    pub is_steady: bool,
}

impl Room<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn store(&self) -> PathBuf {
        self.path("work/store")
    }

    fn shell(&self, script: &str, limit: Duration) -> Result<Finished> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([self.path("bin")].into_iter().chain(std::env::split_paths(&path)))?;
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&self.copy).env("PWD", &self.copy).env("PATH", path);
        // A compiler that is stopped leaves its temporary files.
        shell.env("TMPDIR", self.path("work/tmp"));
        if !std::env::var("CC").is_ok_and(|compiler| compiler.contains("retrocheck")) {
            shell.env("CC", "retrocheck cc");
        }
        child::run(child::record_into(&mut shell, &self.store()), limit)
    }

    fn build(&self, limit: Duration) -> Result<Finished> {
        let built = self.shell(&self.recipe.build, limit)?;
        // Programs that the build itself ran are not the runs that were asked for.
        let _ = fs::remove_dir_all(self.store().join(RUNS_FOLDER));
        Ok(built)
    }

    fn run(&self, limit: Duration) -> Result<(Finished, Vec<Run>, MissingRuns)> {
        let limits = format!("ulimit -c 0; ulimit -d {} 2>/dev/null", self.recipe.max_memory >> 10);
        let ran = self.shell(&format!("{limits}\n{}", self.recipe.run), limit)?;
        let listing = Store::open(&self.store()).and_then(|store| store.runs_on(std::num::NonZero::<usize>::MIN));
        let (runs, missing) = listing.map(|listing| (listing.runs, listing.missing)).unwrap_or_default();
        Ok((ran, runs, missing.into()))
    }

    /// In a process of its own, since a check forks and these are threads.
    fn check(&self, limit: Duration) -> Result<(Finished, Option<Verdicts>)> {
        let rows = self.path("work/rows.jsonl");
        let mut check = Command::new("/proc/self/exe");
        check.current_dir(&self.copy).args(["check", "--no-cache", "-j1", "--store"]).arg(self.store());
        let checked = child::run(check.arg("--output").arg(&rows).args(&self.recipe.check), limit)?;
        let verdicts = checked.status.and_then(|_| Verdicts::read(&rows, self.recipe.assertions).ok());
        Ok((checked, verdicts))
    }

    fn restore(&self) -> Result<()> {
        scratch::mirror(&self.path("snapshot"), &self.path("work")).context("cannot restore the scratch copy")
    }
}

impl<'a> Bench<'a> {
    /// Builds, runs and checks the original.
    pub fn new(recipe: &'a Recipe) -> Result<Self> {
        let folder = TempDir::new_in(&recipe.scratch)?;
        let copy = folder.path().join("work/copy").join(recipe.project.file_name().unwrap_or_default());
        let room = Room { recipe, folder, copy };
        ["bin", "work/tmp"].iter().try_for_each(|name| fs::create_dir_all(room.path(name)))?;
        std::os::unix::fs::symlink(std::env::current_exe()?, room.path("bin/retrocheck"))?;
        scratch::copy_project(&recipe.project, &room.copy, &recipe.scratch)?;
        scratch::touch_sources(&room.copy)?;
        let built = room.build(FOR_THE_ORIGINAL)?;
        if !built.is_success() {
            terminal::quote(&built.last_words);
            let remedy = "it runs in a copy of the current folder, so start in one that holds all that it needs";
            bail!(Advice::new("--build fails before anything is changed", remedy));
        }
        scratch::mirror(&room.path("work"), &room.path("snapshot"))?;
        let (first, ..) = room.run(FOR_THE_ORIGINAL)?;
        room.restore()?;
        let (ran, runs, missing) = room.run(FOR_THE_ORIGINAL)?;
        if let Some(missing) = missing.describe() {
            bail!("before anything is changed, {missing}");
        }
        if runs.is_empty() {
            terminal::quote(&ran.last_words);
            let remedy = "--build must compile with `retrocheck cc`, and --run must start what it built";
            bail!(Advice::new("--run recorded no run", remedy));
        }
        let (checked, verdicts) = room.check(FOR_THE_ORIGINAL)?;
        let verdicts = verdicts.filter(|_| matches!(checked.status.and_then(|it| it.code()), Some(0 | 1 | 3)));
        let verdicts = verdicts.ok_or_else(|| {
            terminal::quote(&checked.last_words);
            anyhow!("the check fails before anything is changed")
        })?;
        let is_steady = (first.output, first.status) == (ran.output, ran.status);
        Ok(Self { room, built, ran, runs, time_to_check: checked.took, verdicts, is_steady })
    }

    pub fn copy(&self) -> &Path {
        &self.room.copy
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Those of the original. Ask before the first mutant.
    pub fn builds(&self) -> Result<Vec<Build>> {
        let store = Store::open(&self.room.store())?;
        first_of_each_build(&self.runs).iter().map(|run| Ok(batch::read_build(&store, run)?)).collect()
    }

    pub fn try_out(&self, mutant: &Mutant) -> Result<Trial> {
        let Self { room, ran: original, .. } = self;
        room.restore()?;
        let file = room.copy.join(&mutant.file);
        ensure!(file.canonicalize()?.starts_with(room.copy.canonicalize()?), "{} leaves the copy", file.display());
        fs::write(file, mutant.text())?;
        if !has_extension(&mutant.file, &["c"]) {
            // Many a Makefile does not know who includes what.
            scratch::touch_sources(&room.copy)?;
        }
        if !room.build(self.built.took * SLOWDOWN + MORE_FOR_TOOLS)?.is_success() {
            return Ok(Fate::NotBuilt.into());
        }
        let (ran, runs, missing) =
            room.run(room.recipe.time_limit.unwrap_or(original.took * SLOWDOWN + MORE_TO_RUN))?;
        let Some(status) = ran.status else { return Ok(Fate::TimedOut.into()) };
        let cut_short = |runs: &[Run]| runs.iter().filter(|run| !run.complete).count();
        if cut_short(&runs) > cut_short(&self.runs) || (ran.status != original.status && tells_of_a_signal(status)) {
            return Ok(Fate::Crashed.into());
        }
        if let Some(missing) = missing.total() {
            // It would seem to survive if those were the runs that catch it.
            return Ok(Trial::unchecked(&missing.headline()));
        }
        let [ours, originals] = [&runs, &self.runs].map(|runs| BTreeSet::from_iter(runs.iter().map(|it| &it.modules)));
        if runs.len() == self.runs.len() && ours == originals {
            return Ok(Trial::unchecked("--build did not rebuild the program"));
        }
        let verdicts = if runs.is_empty() {
            Verdicts::none(room.recipe.assertions)
        } else {
            match room.check(self.time_to_check * SLOWDOWN + MORE_FOR_TOOLS)? {
                (_, Some(verdicts)) => verdicts,
                (Finished { status: None, .. }, _) => return Ok(Trial::unchecked("the check took too long")),
                (checked, _) => {
                    let error = checked.last_words.lines().find_map(|line| line.strip_prefix("error: "));
                    return Ok(Trial::unchecked(error.unwrap_or("the check failed")));
                }
            }
        };
        let differs = self.is_steady.then_some((ran.output, ran.status) != (original.output, original.status));
        Ok(Trial::checked(verdicts.since(&self.verdicts), differs))
    }
}

/// A shell reports a signal as 128 and its number.
fn tells_of_a_signal(status: ExitStatus) -> bool {
    status.signal().is_some() || status.code().is_some_and(|code| (129..160).contains(&code))
}
