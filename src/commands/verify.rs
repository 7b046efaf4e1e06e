//! `retrocheck verify`: whether the stored runs are intact and replay to their end.

use anyhow::Result;
use retrocheck_batch::results::ReplayStatus;
use retrocheck_batch::store::StoredRuns;
use retrocheck_batch::verify;
use retrocheck_traces::StoreError;

use crate::args::{BatchArgs, SelectionArgs, StoreArgs};
use crate::report::output::destination::ListFormat;
use crate::report::output::omissions::Omissions;
use crate::report::verification;
use crate::status::Status;
use crate::terminal;

/// How many places the text report lists under a heading, without `--all`.
const LISTED_PLACES: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,

    /// List every line in the text report, and not just the 20 commonest of each kind
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    let (selection, batch_options) = (options.selection.get(), options.batch.options());
    let (stored, damaged_files) =
        StoredRuns::read_sparing(&options.store.path(), &selection, &batch_options, StoreError::is_damage)?;
    let verified = verify(&stored, &batch_options);
    let limit = if options.all { usize::MAX } else { LISTED_PLACES };
    terminal::to_stdout(|out| {
        Omissions::of_store(&stored).tell(out, options.format)?;
        match options.format {
            ListFormat::Text => verification::write_text(out, &verified, &damaged_files, limit),
            ListFormat::Jsonl => verification::write_jsonl(out, &verified, &damaged_files, stored.missing.total()),
        }
    })?;

    let all_replay = damaged_files.is_empty() && verified.iter().all(|run| run.replay_status() != ReplayStatus::Failed);
    Ok(match (terminal::problems(&stored.problems), all_replay) {
        (true, _) => Status::Error,
        (false, true) if stored.missing.any() => Status::Hole,
        (false, true) => Status::Success,
        (false, false) => Status::Failure,
    })
}
