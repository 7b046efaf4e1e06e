//! `retrocheck view`: a page that shows a whole run.

use std::io;

use anyhow::{Result, ensure};
use retrocheck_spec::Reading;

use crate::annotations::AnnotationOptions;
use crate::batch::{self, CheckOptions};
use crate::report::omissions::Omissions;
use crate::review::Review;
use crate::selection::Selection;
use crate::store::StoreOptions;
use crate::view::{self, Server, Watched};
use crate::{Status, terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    annotations: AnnotationOptions,

    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    selection: Selection,

    /// The port on 127.0.0.1, which keeps the address the same at each start [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    #[command(flatten)]
    batch: CheckOptions,
}

pub fn run(mut options: Options) -> Result<Status> {
    options.batch.is_read_only = true;
    let stored = options.store.read(&options.selection, |store| batch::list(store, &options.batch))?;
    if std::env::var_os(view::IS_ANSWERING).is_some() {
        let review = Review { annotations: &options.annotations, stored: &stored, options: &options.batch };
        let answer = view::answer(review, serde_json::from_reader(io::stdin().lock())?)?;
        let (problems, omissions) = (stored.problems.texts(), Omissions::of_store(&stored));
        let page = serde_json::json!({ "answer": answer, "problems": problems, "omissions": omissions.lines() });
        return terminal::to_stdout(|out| writeln!(out, "{page}")).map(|()| Status::Success);
    }
    let spec = options.annotations.read_any(Reading::default())?;
    ensure!(spec.mistakes().is_empty(), spec.mistakes().clone());
    // Else `pack` and `prune` would wait for as long as the page is served.
    drop(stored);
    let sources = options.annotations.paths.iter().chain(spec.included_paths()).cloned().collect();
    let watched = Watched { sources, store: options.store.path() };
    let server = Server::bind(options.port.unwrap_or(0), watched)?;
    terminal::to_stdout(|out| writeln!(out, "{}", server.address()))?;
    terminal::message("note", "open that address in a browser on this machine; Ctrl-C stops serving it");
    server.serve().map(|()| Status::Success)
}
