//! `retrocheck completions`: prints a shell's completion script.

use anyhow::Result;
use clap_complete::Shell;

use crate::status::Status;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(options: &Options, mut command: clap::Command) -> Result<Status> {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, "retrocheck", &mut script);
    terminal::to_stdout(|out| out.write_all(&script))?;
    Ok(Status::Success)
}
