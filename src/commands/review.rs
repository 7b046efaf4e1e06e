//! `retrocheck review`: a specification from real runs, a step at a time.

use anyhow::Result;
use retrocheck_batch::store::StoredRuns;
use retrocheck_review::Review;
use retrocheck_spec::ReadOptions;

use crate::args::{AnnotationArgs, CachedBatchArgs, SelectionArgs, StoreArgs};
use crate::dialog::Dialog;
use crate::report::output::omissions::Omissions;
use crate::status::Status;
use crate::terminal::{self, Terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationArgs,

    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    /// Show each run's first call of this function, and not its first few calls
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    #[command(flatten)]
    batch: CachedBatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    let (annotations, batch_options) = (options.annotations.get(), options.batch.options());
    annotations.read_any(ReadOptions::default(), &Terminal)?;
    let stored = StoredRuns::read(&options.store.path(), &options.selection.get(), &batch_options)?;
    terminal::to_stdout(|out| Omissions::of_store(&stored).write(out, ""))?;
    let review = Review { annotations: &annotations, stored: &stored, options: &batch_options };
    let ended = Dialog::new(review, options.function.as_deref()).run();
    let status = if terminal::problems(&stored.problems) { Status::Error } else { Status::Success };
    ended.map(|()| status)
}
