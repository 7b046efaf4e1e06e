//! `retrocheck pack`: many small files become a few large ones.

use anyhow::Result;
use retrocheck_batch::store;
use retrocheck_batch::wording::counted;

use super::upkeep::report_upkeep;
use crate::args::StoreArgs;
use crate::status::Status;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    let store = store::open(&options.store.path())?;
    let mut upkeep = store::begin_upkeep(&store, &Terminal)?;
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
    Ok(report_upkeep(&upkeep))
}
