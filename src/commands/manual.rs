//! `retrocheck manual`: writes a manual page for the command and for each subcommand.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueHint;
use clap_mangen::Man;

use crate::status::Status;

#[derive(clap::Args)]
pub struct Options {
    /// Where to put them, such as ~/.local/share/man/man1. It is made if need be
    #[arg(value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

pub fn run(Options { folder }: &Options, command: clap::Command) -> Result<Status> {
    let mut command = command.disable_help_subcommand(true);
    // This gives the subcommands their full names, and the global options.
    command.build();
    let write = || {
        fs::create_dir_all(folder)?;
        [&command].into_iter().chain(command.get_subcommands()).try_for_each(|command| {
            let page = Man::new(command.clone()).source(concat!("retrocheck ", env!("CARGO_PKG_VERSION")));
            // An empty date is left out of the title line, where the source would then pass for it.
            page.date("\"\"").generate_to(folder).map(drop)
        })
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(Status::Success)
}
