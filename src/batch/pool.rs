//! The threads that check runs. Each has a `Worker` of its own, since Z3's objects cannot change threads.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::thread::available_parallelism;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use retrocheck_replay::Worker;

use super::guard::guarded;

/// Z3 recurses on deep terms, and a stack overflow cannot be caught. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 512 << 20;

thread_local! {
    static WORKER: Cell<Option<Box<Worker>>> = const { Cell::new(None) };
}

pub struct Pool(ThreadPool);

impl Pool {
    /// Starts no more threads than there are tasks.
    pub fn new(jobs: Option<NonZeroUsize>, tasks: usize) -> Result<Self> {
        let jobs = jobs.or_else(|| available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let builder = ThreadPoolBuilder::new().num_threads(jobs.min(tasks).max(1)).stack_size(STACK_BYTES);
        Ok(Self(builder.build().context("cannot start the threads that check runs; try fewer with --jobs")?))
    }

    /// Keeps the items' order. Shows its progress if standard error is a terminal.
    pub fn map<T: Send, R: Send>(&self, doing: &'static str, items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let progress = progress_bar(doing, items.len());
        let work = |item| {
            let result = work(item);
            progress.inc(1);
            result
        };
        // One run may take a million times as long as the next, so none is tied to another.
        let results = self.0.install(|| items.into_par_iter().with_max_len(1).map(work).collect());
        progress.finish_and_clear();
        results
    }
}

impl Drop for Pool {
    /// Workers must go before Z3's own thread-locals do, and before the process starts to exit.
    fn drop(&mut self) {
        self.0.broadcast(|_| drop(WORKER.take()));
    }
}

/// Lends this thread's worker. One that panicked is dropped, so its state cannot reach another run.
pub fn with_worker<T>(work: impl FnOnce(&mut Worker) -> T) -> Result<T> {
    guarded(|| {
        let mut worker = WORKER.take().unwrap_or_else(|| Box::new(Worker::new()));
        let result = work(&mut worker);
        WORKER.set(Some(worker));
        Ok(result)
    })
}

fn progress_bar(doing: &'static str, length: usize) -> ProgressBar {
    let bar = ProgressBar::new(length as u64);
    // Log lines would tear the bar.
    if bar.is_hidden() || tracing::dispatcher::has_been_set() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len}  {elapsed}");
    bar.set_style(style.expect("the template is valid").progress_chars("=> "));
    bar.set_message(doing);
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}
