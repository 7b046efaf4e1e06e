//! Compiles and runs programs around the user's file, in a temporary folder.

use std::cell::Cell;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use retrocheck_program::source::SourceModel;
use retrocheck_replay::Verdict;
use retrocheck_replay::story::Depth;
use retrocheck_spec::Spec;
use tempfile::TempDir;

use super::program::RENAME_MAIN;
use crate::batch::{self, Batch, CheckOptions};
use crate::child;
use crate::paths::{folder_of, has_extension};
use crate::results::Standing;
use crate::selection::Selection;
use crate::store::{StoreOptions, Stored};
use crate::terminal::{self, Advice};

const TIME_TO_COMPILE: Duration = Duration::from_secs(600);
const TIME_TO_RUN: Duration = Duration::from_secs(10);
const PROGRAM: &str = "retrocheck-explore.c";

pub struct Workshop<'a> {
    pub file: &'a Path,
    /// All that clang gets beside a program.
    pub flags: Vec<OsString>,
    pub options: CheckOptions,
    folder: TempDir,
    programs: Cell<usize>,
}

impl<'a> Workshop<'a> {
    pub fn new(file: &'a Path, arguments: &[OsString], options: CheckOptions) -> Result<Self> {
        let has_sources = arguments.iter().any(|it| has_extension(Path::new(it), &["c"]));
        let mut flags = vec!["-iquote".into(), folder_of(file).into()];
        flags.extend(has_sources.then(|| RENAME_MAIN.into()).into_iter().chain(arguments.iter().cloned()));
        Ok(Self { file, flags, options, folder: TempDir::new()?, programs: Cell::new(0) })
    }

    /// Whether the unit is that of one of these programs.
    pub fn has_made(&self, model: &SourceModel) -> bool {
        model.files.first().is_some_and(|file| file.path.ends_with(PROGRAM))
    }

    /// Gives a store with the program's run.
    pub fn record(&self, program: &str, level: &str) -> Result<Stored> {
        let folder = self.folder.path().join(self.programs.replace(self.programs.get() + 1).to_string());
        let [source, binary, store] = [PROGRAM, "program", "store"].map(|name| folder.join(name));
        std::fs::create_dir(&folder)?;
        std::fs::write(&source, program)?;
        let mut compiler = Command::new("/proc/self/exe");
        compiler
            .arg("cc")
            .arg(&source)
            .args(&self.flags)
            .args([&format!("--record={level}"), "-O0", "-w", "-o"])
            .arg(&binary);
        let compiled = child::run(&mut compiler, TIME_TO_COMPILE)?;
        if !compiled.is_success() {
            terminal::quote(&compiled.last_words);
            let problem = format!("a test of {} does not build", self.file.display());
            bail!(Advice::new(problem, "give its flags, and the other files and libraries that it needs, after `--`"));
        }
        let mut run = Command::new(binary);
        child::run(child::record_into(run.current_dir(folder), &store), TIME_TO_RUN)?;
        StoreOptions::at(store).read(&Selection::default(), |store| batch::list(store, &self.options))
    }

    /// If the test's input is valid and fails that assertion, or else crashes: what is certain at the failing visit.
    pub fn confirm(&self, test: &str, spec: &Spec, failing: Option<usize>) -> Result<Option<Vec<String>>> {
        let stored = self.record(test, "inputs")?;
        let explained = Batch::prepare(spec, &stored, &self.options)?.explain_run(0, Depth::Visits)?;
        // The test is call 1.
        let is_invalid =
            explained.iter().enumerate().filter(|&(index, _)| spec.is_precondition(index)).any(|(_, it)| {
                let at_entry = |moment: retrocheck_replay::story::Moment| (moment.call, moment.step) == (2, 0);
                it.failures.iter().any(|failure| failure.moment.is_none_or(at_entry))
            });
        let Some(explained) = failing.map(|index| &explained[index]) else {
            let verified = batch::verify(&stored, self.options.batch()).remove(0);
            let has_crashed = verified.standing() == Standing::CutShort || verified.has_memory_error();
            return Ok((has_crashed && !is_invalid).then(Vec::new));
        };
        let facts = explained.failures.iter().find(|failure| failure.is_certain).into_iter().flat_map(|it| &it.facts);
        Ok((explained.answer.verdict == Verdict::Violated && !is_invalid)
            .then(|| facts.map(ToString::to_string).collect()))
    }
}
