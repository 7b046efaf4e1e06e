//! `retrocheck strip`: a binary that can be shipped without its source.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use retrocheck_batch::wording::escape;
use retrocheck_recorder::strip::take_archive;
use retrocheck_traces::Store;
use tempfile::NamedTempFile;

use crate::args::StoreArgs;
use crate::status::Status;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Executables and shared libraries that `retrocheck cc` linked; each is changed in place
    #[arg(value_name = "BINARY", required = true)]
    binaries: Vec<PathBuf>,

    #[command(flatten)]
    store: StoreArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    for binary in &options.binaries {
        let archive =
            strip(binary, &options.store.path()).with_context(|| format!("cannot strip {}", binary.display()))?;
        let outcome = match archive {
            Some(archive) => format!("its archive is now only in {}", archive.display()),
            None => "it was stripped already".to_owned(),
        };
        terminal::to_stdout(|out| writeln!(out, "{}", escape(&format!("{}: {outcome}", binary.display()))))?;
    }
    Ok(Status::Success)
}

/// The archive is safe in the store before the binary loses it, and the binary changes in one step.
fn strip(binary: &Path, store: &Path) -> Result<Option<PathBuf>> {
    // A library's name is often a link, which must stay one.
    let binary = binary.canonicalize()?;
    let metadata = binary.metadata()?;
    anyhow::ensure!(metadata.is_file(), "it is not a file");
    let mut bytes = fs::read(&binary)?;
    let Some(parts) = take_archive(&mut bytes)? else { return Ok(None) };
    let archive = Store::create(store)?.add_module(&parts)?;

    let mut stripped = NamedTempFile::new_in(binary.parent().unwrap_or(&binary))?;
    stripped.write_all(&bytes)?;
    stripped.as_file().set_permissions(metadata.permissions())?;
    stripped.as_file().sync_all()?;
    stripped.persist(&binary)?;
    Ok(Some(archive))
}
