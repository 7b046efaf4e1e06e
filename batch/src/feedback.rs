//! How a batch speaks to the user while it works, without knowing of the terminal.

use retrocheck_spec::Diagnostics;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// Is told how many items are done so far, and is dropped when the work ends.
pub type ProgressSink = Box<dyn Fn(usize) + Sync>;

/// Receives what cannot wait for the result. An implementation must start no thread, since the pool forks.
pub trait Feedback: Sync {
    /// `text` may quote a user's labels and paths, unescaped.
    fn message(&self, severity: Severity, text: &str);

    /// Warnings or mistakes in the annotations.
    fn diagnostics(&self, diagnostics: &Diagnostics);

    /// Work on `total` items begins. `activity` is a phrase such as "checking runs".
    fn progress(&self, activity: &'static str, total: usize) -> ProgressSink;
}
