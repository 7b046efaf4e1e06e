//! `retrocheck review`: a specification from real runs, a step at a time.

use anyhow::Result;
use retrocheck_spec::Reading;

use crate::annotations::AnnotationOptions;
use crate::batch::{self, CheckOptions};
use crate::report::omissions::Omissions;
use crate::review::Review;
use crate::review::dialog::Dialog;
use crate::selection::Selection;
use crate::store::StoreOptions;
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationOptions,

    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    selection: Selection,

    /// Show each run's first call of this function, and not its first few calls
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    #[command(flatten)]
    batch: CheckOptions,
}

pub fn run(options: &Options) -> Result<Status> {
    options.annotations.read_any(Reading::default())?;
    let stored = options.store.read(&options.selection, |store| batch::list(store, &options.batch))?;
    terminal::to_stdout(|out| Omissions::of_store(&stored).write(out, ""))?;
    let review = Review { annotations: &options.annotations, stored: &stored, options: &options.batch };
    let held = Dialog::new(review, options.function.as_deref()).hold();
    let status = if stored.problems.report() { Status::Error } else { Status::Success };
    held.map(|()| status)
}
