//! `retrocheck view`: a page that shows a whole run.

use std::io;

use anyhow::{Result, ensure};
use retrocheck_batch::store::StoredRuns;
use retrocheck_review::Review;
use retrocheck_spec::ReadOptions;

use crate::args::{AnnotationArgs, CachedBatchArgs, SelectionArgs, StoreArgs};
use crate::report::output::omissions::Omissions;
use crate::status::Status;
use crate::terminal::{self, Terminal};
use crate::view::{self, Server, WatchedFiles};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationArgs,

    #[command(flatten)]
    store: StoreArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    /// The port on 127.0.0.1, which keeps the address the same at each start [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    #[command(flatten)]
    batch: CachedBatchArgs,
}

pub fn run(options: &Options) -> Result<Status> {
    let (annotations, batch_options) = (options.annotations.get(), options.batch.read_only_options());
    let stored = StoredRuns::read(&options.store.path(), &options.selection.get(), &batch_options)?;
    if std::env::var_os(view::IS_ANSWERING).is_some() {
        let review = Review { annotations: &annotations, stored: &stored, options: &batch_options };
        let answer = view::answer(review, serde_json::from_reader(io::stdin().lock())?)?;
        let (problems, omissions) = (stored.problems.texts(), Omissions::of_store(&stored));
        let page = serde_json::json!({ "answer": answer, "problems": problems, "omissions": omissions.lines() });
        return terminal::to_stdout(|out| writeln!(out, "{page}")).map(|()| Status::Success);
    }
    let spec = annotations.read_any(ReadOptions::default(), &Terminal)?;
    ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
    // Else `pack` and `prune` would wait for as long as the page is served.
    drop(stored);
    let sources = annotations.paths.iter().chain(spec.included_paths()).cloned().collect();
    let watched = WatchedFiles { sources, store: options.store.path() };
    let server = Server::bind(options.port.unwrap_or(0), watched)?;
    terminal::to_stdout(|out| writeln!(out, "{}", server.address()))?;
    terminal::message("note", "open that address in a browser on this machine; Ctrl-C stops serving it");
    server.serve().map(|()| Status::Success)
}
