//! One copy of the project, in which mutants are built, run and checked in turn.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use retrocheck_batch::child::{self, FinishedChild};
use retrocheck_batch::read_build;
use retrocheck_batch::store::{MissingRuns, first_of_each_build};
use retrocheck_program::Build;
use retrocheck_traces::format::RUNS_FOLDER;
use retrocheck_traces::{Run, Store};
use retrocheck_util::paths::has_extension;
use tempfile::TempDir;

use crate::mutants::Mutant;
use crate::results::{MutantFate, MutantResult};
use crate::scratch;
use crate::setup::MutationSetup;
use crate::verdicts::VerdictSummary;

const ORIGINAL_TIME_LIMIT: Duration = Duration::from_secs(24 * 3600);
/// Each step of a mutant may take this many times as long as the original's, plus one of the slacks below.
const SLOWDOWN: u32 = 10;
const RUN_TIME_SLACK: Duration = Duration::from_secs(2);
const TOOL_TIME_SLACK: Duration = Duration::from_secs(60);

/// A runner's folders: `work` has the copy and its store, and `snapshot` has both as they were after the first build.
struct ProjectCopy<'a> {
    setup: &'a MutationSetup,
    folder: TempDir,
    copy: PathBuf,
}

/// A copy of the project, and what the original did in it, with which each mutant is compared.
pub struct MutantRunner<'a> {
    project_copy: ProjectCopy<'a>,
    built: FinishedChild,
    ran: FinishedChild,
    runs: Vec<Run>,
    time_to_check: Duration,
    pub verdicts: VerdictSummary,
    /// Whether the original printed the same and had the same status twice. If not, outputs are not compared.
    pub is_deterministic: bool,
}

impl ProjectCopy<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn store(&self) -> PathBuf {
        self.path("work/store")
    }

    fn shell(&self, script: &str, limit: Duration) -> Result<FinishedChild> {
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

    fn build(&self, limit: Duration) -> Result<FinishedChild> {
        let built = self.shell(&self.setup.commands.build, limit)?;
        // Programs that the build itself ran are not the runs that were asked for.
        let _ = fs::remove_dir_all(self.store().join(RUNS_FOLDER));
        Ok(built)
    }

    fn run(&self, limit: Duration) -> Result<(FinishedChild, Vec<Run>, MissingRuns)> {
        let limits = format!("ulimit -c 0; ulimit -d {} 2>/dev/null", self.setup.options.max_memory >> 10);
        let ran = self.shell(&format!("{limits}\n{}", self.setup.commands.run), limit)?;
        let listing = Store::open(&self.store()).and_then(|store| store.runs_on(std::num::NonZero::<usize>::MIN));
        let (runs, missing) = listing.map(|listing| (listing.runs, listing.missing)).unwrap_or_default();
        Ok((ran, runs, missing.into()))
    }

    /// Runs `check` in a process of its own, since a check forks and the jobs here are threads.
    fn check(&self, limit: Duration) -> Result<(FinishedChild, Option<VerdictSummary>)> {
        let rows = self.path("work/rows.jsonl");
        let mut check = Command::new("/proc/self/exe");
        check.current_dir(&self.copy).args(["check", "--no-cache", "-j1", "--store"]).arg(self.store());
        let checked = child::run(check.arg("--output").arg(&rows).args(&self.setup.check), limit)?;
        let verdicts = checked.status.and_then(|_| VerdictSummary::read(&rows, self.setup.assertions).ok());
        Ok((checked, verdicts))
    }

    fn restore(&self) -> Result<()> {
        scratch::mirror(&self.path("snapshot"), &self.path("work")).context("cannot restore the scratch copy")
    }
}

impl<'a> MutantRunner<'a> {
    /// Builds, runs and checks the original.
    pub fn new(setup: &'a MutationSetup) -> Result<Self> {
        let folder = TempDir::new_in(&setup.scratch)?;
        let copy = folder.path().join("work/copy").join(setup.project.file_name().unwrap_or_default());
        let project_copy = ProjectCopy { setup, folder, copy };
        ["bin", "work/tmp"].iter().try_for_each(|name| fs::create_dir_all(project_copy.path(name)))?;
        std::os::unix::fs::symlink(std::env::current_exe()?, project_copy.path("bin/retrocheck"))?;
        scratch::copy_project(&setup.project, &project_copy.copy, setup.scratch.path())?;
        scratch::touch_sources(&project_copy.copy)?;
        let built = project_copy.build(ORIGINAL_TIME_LIMIT)?;
        if !built.is_success() {
            let remedy = "it runs in a copy of the current folder, so start in one that holds all that it needs";
            bail!(built.failure("--build fails before anything is changed", Some(remedy)));
        }
        scratch::mirror(&project_copy.path("work"), &project_copy.path("snapshot"))?;
        let (first, ..) = project_copy.run(ORIGINAL_TIME_LIMIT)?;
        project_copy.restore()?;
        let (ran, runs, missing) = project_copy.run(ORIGINAL_TIME_LIMIT)?;
        if let Some(missing) = missing.describe() {
            bail!("before anything is changed, {missing}");
        }
        if runs.is_empty() {
            let remedy = "--build must compile with `retrocheck cc`, and --run must start what it built";
            bail!(ran.failure("--run recorded no run", Some(remedy)));
        }
        let (checked, verdicts) = project_copy.check(ORIGINAL_TIME_LIMIT)?;
        let verdicts = verdicts.filter(|_| matches!(checked.status.and_then(|it| it.code()), Some(0 | 1 | 3)));
        let verdicts = verdicts.ok_or_else(|| checked.failure("the check fails before anything is changed", None))?;
        let is_deterministic = (first.output, first.status) == (ran.output, ran.status);
        Ok(Self { project_copy, built, ran, runs, time_to_check: checked.took, verdicts, is_deterministic })
    }

    pub fn copy(&self) -> &Path {
        &self.project_copy.copy
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// The original's builds. Call this before the first mutant, which replaces the store.
    pub fn builds(&self) -> Result<Vec<Build>> {
        let store = Store::open(&self.project_copy.store())?;
        first_of_each_build(&self.runs).iter().map(|run| Ok(read_build(&store, run)?)).collect()
    }

    /// Builds, runs and checks one mutant.
    pub fn try_mutant(&self, mutant: &Mutant) -> Result<MutantResult> {
        let Self { project_copy, ran: original, .. } = self;
        project_copy.restore()?;
        let file = project_copy.copy.join(&mutant.file);
        ensure!(
            file.canonicalize()?.starts_with(project_copy.copy.canonicalize()?),
            "{} leaves the copy",
            file.display()
        );
        fs::write(file, mutant.text())?;
        if !has_extension(&mutant.file, &["c"]) {
            // Many a Makefile does not know who includes what.
            scratch::touch_sources(&project_copy.copy)?;
        }
        if !project_copy.build(self.built.took * SLOWDOWN + TOOL_TIME_SLACK)?.is_success() {
            return Ok(MutantFate::NotBuilt.into());
        }
        let (ran, runs, missing) = project_copy
            .run(project_copy.setup.commands.time_limit.unwrap_or(original.took * SLOWDOWN + RUN_TIME_SLACK))?;
        let Some(status) = ran.status else { return Ok(MutantFate::TimedOut.into()) };
        let cut_short = |runs: &[Run]| runs.iter().filter(|run| !run.complete).count();
        if cut_short(&runs) > cut_short(&self.runs) || (ran.status != original.status && tells_of_a_signal(status)) {
            return Ok(MutantFate::Crashed.into());
        }
        if let Some(missing) = missing.total() {
            // The missing runs may be the ones that catch the mutant, so it must not count as a survivor.
            return Ok(MutantResult::unchecked(&missing.headline()));
        }
        let [ours, originals] = [&runs, &self.runs].map(|runs| BTreeSet::from_iter(runs.iter().map(|it| &it.modules)));
        if runs.len() == self.runs.len() && ours == originals {
            return Ok(MutantResult::unchecked("--build did not rebuild the program"));
        }
        let verdicts = if runs.is_empty() {
            VerdictSummary::none(project_copy.setup.assertions)
        } else {
            match project_copy.check(self.time_to_check * SLOWDOWN + TOOL_TIME_SLACK)? {
                (_, Some(verdicts)) => verdicts,
                (FinishedChild { status: None, .. }, _) => {
                    return Ok(MutantResult::unchecked("the check took too long"));
                }
                (checked, _) => {
                    let error = checked.output_tail.lines().find_map(|line| line.strip_prefix("error: "));
                    return Ok(MutantResult::unchecked(error.unwrap_or("the check failed")));
                }
            }
        };
        let differs = self.is_deterministic.then_some((ran.output, ran.status) != (original.output, original.status));
        Ok(MutantResult::checked(verdicts.since(&self.verdicts), differs))
    }
}

/// Whether a signal ended the process, or its last command: a shell reports that as 128 plus the signal's number.
fn tells_of_a_signal(status: ExitStatus) -> bool {
    status.signal().is_some() || status.code().is_some_and(|code| (129..160).contains(&code))
}
