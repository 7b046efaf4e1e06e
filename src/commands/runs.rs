//! `retrocheck runs`: what is in the store.

use anyhow::Result;
use retrocheck_batch::store::StoredRuns;

use crate::args::{BatchArgs, SelectionArgs, StoreArgs};
use crate::report::output::destination::ListFormat;
use crate::report::output::omissions::Omissions;
use crate::status::Status;
use crate::{report, terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

pub fn run(options: &Options) -> Result<Status> {
    let stored = StoredRuns::read_even_if_all_missing(
        &options.store.path(),
        &options.selection.get(),
        &BatchArgs::default().options(),
    )?;
    terminal::to_stdout(|out| {
        report::runs::write(out, &stored.store, &Vec::from_iter(&stored.runs), stored.missing.total(), options.format)?;
        Omissions::of_store(&stored).tell(out, options.format)
    })?;
    Ok(if terminal::problems(&stored.problems) { Status::Error } else { Status::Success })
}
