//! `retrocheck completions`: prints a shell's completion script.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(options: &Options) -> Result<Status> {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Cli::command(), "retrocheck", &mut script);
    terminal::to_stdout(|out| out.write_all(&script))?;
    Ok(Status::Success)
}
