//! Compiles and runs programs around the user's file, in a temporary folder.

use std::cell::Cell;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use retrocheck_batch::results::ReplayStatus;
use retrocheck_batch::selection::Selection;
use retrocheck_batch::store::StoredRuns;
use retrocheck_batch::{Batch, BatchOptions, child, verify};
use retrocheck_explain::{ExplanationDepth, Moment, explain_run};
use retrocheck_monitor::Verdict;
use retrocheck_program::source::SourceModel;
use retrocheck_spec::Spec;
use retrocheck_util::paths::{folder_of, has_extension};
use tempfile::TempDir;

use super::RENAME_MAIN;

const TIME_TO_COMPILE: Duration = Duration::from_secs(600);
const TIME_TO_RUN: Duration = Duration::from_secs(10);
const PROGRAM: &str = "retrocheck-explore.c";

pub struct BuildFolder<'a> {
    pub(crate) file: &'a Path,
    /// The compiler's arguments, apart from the program and its output.
    pub(crate) flags: Vec<OsString>,
    pub(crate) options: BatchOptions,
    folder: TempDir,
    /// How many were built so far. Each gets a subfolder with its number.
    programs: Cell<usize>,
}

impl<'a> BuildFolder<'a> {
    pub fn new(file: &'a Path, arguments: &[OsString], options: BatchOptions) -> Result<Self> {
        let has_sources = arguments.iter().any(|it| has_extension(Path::new(it), &["c"]));
        let mut flags = vec!["-iquote".into(), folder_of(file).into()];
        flags.extend(has_sources.then(|| RENAME_MAIN.into()).into_iter().chain(arguments.iter().cloned()));
        Ok(Self { file, flags, options, folder: TempDir::new()?, programs: Cell::new(0) })
    }

    /// Whether the unit is a harness from this folder, and not one of the user's other files.
    pub(crate) fn has_made(&self, model: &SourceModel) -> bool {
        model.files.first().is_some_and(|file| file.path.ends_with(PROGRAM))
    }

    /// Compiles the C text at that recording level, runs it once, and gives the store with its run.
    pub(crate) fn record(&self, harness: &str, level: &str) -> Result<StoredRuns> {
        let folder = self.folder.path().join(self.programs.replace(self.programs.get() + 1).to_string());
        let [source, binary, store] = [PROGRAM, "program", "store"].map(|name| folder.join(name));
        std::fs::create_dir(&folder)?;
        std::fs::write(&source, harness)?;
        let mut compiler = Command::new("/proc/self/exe");
        compiler
            .arg("cc")
            .arg(&source)
            .args(&self.flags)
            .args([&format!("--record={level}"), "-O0", "-w", "-o"])
            .arg(&binary);
        let compiled = child::run(&mut compiler, TIME_TO_COMPILE)?;
        if !compiled.is_success() {
            let problem = format!("a test of {} does not build", self.file.display());
            let remedy = "give its flags, and the other files and libraries that it needs, after `--`";
            bail!(compiled.failure(problem, Some(remedy)));
        }
        let mut run = Command::new(binary);
        child::run(child::record_into(run.current_dir(folder), &store), TIME_TO_RUN)?;
        StoredRuns::read(&store, &Selection::default(), &self.options)
    }

    /// Runs a test to see whether it really fails the assertion `failing`, or crashes if that is `None`. If so, and its
    /// input meets the `requires`, gives the values that are certain at the failing visit. The search did not
    /// ensure the `open_preconditions`, so those must hold in the test.
    pub(crate) fn confirm(
        &self,
        test: &str,
        spec: &Spec,
        failing: Option<usize>,
        open_preconditions: &[usize],
    ) -> Result<Option<Vec<String>>> {
        let stored = self.record(test, "inputs")?;
        let explained = explain_run(&Batch::prepare(spec, &stored, &self.options)?, 0, ExplanationDepth::Visits)?;
        // The test's `main` is call 1, so a `requires` that fails on entry to call 2 rejects the input itself.
        let is_invalid =
            explained.iter().enumerate().filter(|&(index, _)| spec.is_precondition(index)).any(|(_, it)| {
                let at_entry = |moment: Moment| (moment.call, moment.step) == (2, 0);
                it.failures.iter().any(|failure| failure.moment.is_none_or(at_entry))
            });
        let is_met = |&index: &usize| matches!(explained[index].answer.verdict, Verdict::Holds | Verdict::Unreached);
        let is_invalid = is_invalid || !open_preconditions.iter().all(is_met);
        let Some(explained) = failing.map(|index| &explained[index]) else {
            let verified = verify(&stored, &self.options).remove(0);
            let has_crashed = verified.replay_status() == ReplayStatus::CutShort || verified.has_memory_error();
            return Ok((has_crashed && !is_invalid).then(Vec::new));
        };
        let facts = explained.failures.iter().find(|failure| failure.is_certain).into_iter().flat_map(|it| &it.facts);
        Ok((explained.answer.verdict == Verdict::Violated && !is_invalid)
            .then(|| facts.map(ToString::to_string).collect()))
    }
}
