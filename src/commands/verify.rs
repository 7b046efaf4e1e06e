//! `retrocheck verify`: whether the stored runs are intact and replay to their end.

use anyhow::Result;
use retrocheck_traces::StoreError;

use crate::batch::BatchOptions;
use crate::report::omissions::Omissions;
use crate::report::{Format, verification};
use crate::results::Standing;
use crate::selection::Selection;
use crate::store::StoreOptions;
use crate::{Status, batch, terminal};

/// How many places the text report lists under a heading, without `--all`.
const LISTED_PLACES: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    selection: Selection,

    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// List every line in the text report, and not just the 20 commonest of each kind
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    batch: BatchOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    let (stored, damaged_files) = options.store.read_sparing(
        &options.selection,
        |store| store.runs_on(options.batch.jobs()),
        StoreError::is_damage,
    )?;
    let verified = batch::verify(&stored, &options.batch);
    let limit = if options.all { usize::MAX } else { LISTED_PLACES };
    terminal::to_stdout(|out| {
        Omissions::of_store(&stored).tell(out, options.format)?;
        match options.format {
            Format::Text => verification::write_text(out, &verified, &damaged_files, limit),
            Format::Jsonl => verification::write_jsonl(out, &verified, &damaged_files, stored.missing.total()),
        }
    })?;

    let all_replay = damaged_files.is_empty() && verified.iter().all(|run| run.standing() != Standing::Failed);
    Ok(match (stored.problems.report(), all_replay) {
        (true, _) => Status::Error,
        (false, true) if stored.missing.any() => Status::Hole,
        (false, true) => Status::Success,
        (false, false) => Status::Failure,
    })
}
