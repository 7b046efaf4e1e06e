//! `--format` and `--output`: in what form a report comes, and where it goes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use retrocheck_util::paths::{folder_of, has_extension};

use super::omissions::Omissions;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReportFormat {
    /// For people, in the terminal
    Text,
    /// JSON Lines, for programs
    Jsonl,
    /// One page that works offline
    Html,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for a CI server
    #[value(alias = "xml")]
    Junit,
    /// For a spreadsheet
    Csv,
}

/// Of a list that is not of verdicts.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum ListFormat {
    /// For people
    #[default]
    Text,
    /// JSON Lines, for programs
    Jsonl,
}

#[derive(Clone, clap::Args)]
pub struct ReportDestination {
    /// How to report [default: what the extension of --output names, or else text]
    #[arg(long, value_enum)]
    format: Option<ReportFormat>,

    /// Write the report to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ReportDestination {
    pub fn format(&self) -> ReportFormat {
        let named = || ReportFormat::from_str(self.file()?.extension()?.to_str()?, true).ok();
        self.format.or_else(named).unwrap_or(ReportFormat::Text)
    }

    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// A slip in `--output` should not show only after a long check.
    pub fn check_output(&self) -> Result<()> {
        let Some(path) = self.file() else { return Ok(()) };
        let folder = folder_of(path);
        ensure!(folder.is_dir(), "cannot write {}: there is no folder `{}`", path.display(), folder.display());
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        let is_source = has_extension(path, &["c", "h", "acsl"]);
        ensure!(!is_source, "--output {} would put the report in place of source code", path.display());
        Ok(())
    }

    /// Whether what the user must not miss goes to standard error too: unless the report is text on standard output.
    pub fn needs_warnings(&self) -> bool {
        self.format() != ReportFormat::Text || self.file().is_some()
    }

    pub fn warn_of(&self, omissions: &Omissions) {
        if self.needs_warnings() {
            omissions.warn();
        }
    }

    /// To `--output`, or to standard output.
    pub fn send(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let Some(path) = self.file() else { return terminal::to_stdout(write) };
        let written =
            File::create(path).map(BufWriter::new).and_then(|mut out| write(&mut out).and_then(|()| out.flush()));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}
