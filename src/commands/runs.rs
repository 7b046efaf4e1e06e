//! `retrocheck runs`: what is in the store.

use anyhow::Result;
use retrocheck_traces::Store;

use crate::report::omissions::Omissions;
use crate::report::{self, Format};
use crate::selection::Selection;
use crate::store::StoreOptions;
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    selection: Selection,

    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(options: &Options) -> Result<Status> {
    let stored = options.store.read_even_if_all_missing(&options.selection, Store::runs)?;
    terminal::to_stdout(|out| {
        report::runs::write(out, &stored.store, &Vec::from_iter(&stored.runs), stored.missing.total(), options.format)?;
        Omissions::of_store(&stored).tell(out, options.format)
    })?;
    Ok(if stored.problems.report() { Status::Error } else { Status::Success })
}
