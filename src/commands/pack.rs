//! `retrocheck pack`: many small files become a few large ones.

use anyhow::Result;

use crate::Status;
use crate::store::{self, StoreOptions};
use crate::terminal::{self, counted};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    let store = options.store.open()?;
    let mut upkeep = store::begin_upkeep(&store)?;
    let changes = upkeep.pack()?;
    let (runs, packs) = (counted(changes.packed_runs, "run"), counted(changes.new_packs, "pack"));
    terminal::to_stdout(|out| match changes.removed_files {
        0 => writeln!(out, "nothing to pack"),
        files => writeln!(out, "wrote {runs} to {packs}, and removed {}", counted(files, "file")),
    })?;
    let left = upkeep.fixed_runs().len();
    if left > 0 {
        let runs = counted(left, "run");
        terminal::message("note", format_args!("left {runs} whose process is still running or has a damaged file"));
    }
    Ok(store::report_upkeep(&upkeep))
}
