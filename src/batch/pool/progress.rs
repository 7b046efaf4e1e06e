//! The progress bar. It has no thread of its own, since the pool forks.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shows only if standard error is a terminal, and clears itself when dropped.
pub fn progress_bar(doing: &'static str, length: usize) -> ProgressBar {
    let bar = ProgressBar::new(length as u64).with_finish(ProgressFinish::AndClear);
    // Log lines would tear the bar.
    if bar.is_hidden() || tracing::dispatcher::has_been_set() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len}  {elapsed}");
    bar.set_style(style.expect("the template is valid").progress_chars("=> "));
    bar.set_message(doing);
    bar
}
