//! Standard output and standard error. Users' text is escaped before it reaches either.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use retrocheck_batch::child::ChildFailure;
use retrocheck_batch::store::Problems;
use retrocheck_batch::wording::{Advice, describe, escape};
use retrocheck_batch::{Feedback, ProgressSink, Severity};
use retrocheck_recorder::RecorderError;
use retrocheck_spec::Diagnostics;

/// Writes the command's answer. A reader that has seen enough, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub fn error(error: &anyhow::Error) {
    if let Some(mistakes) = error.downcast_ref::<Diagnostics>() {
        return diagnostics(mistakes);
    }
    let text = describe(error);
    if error.is::<RecorderError>() {
        // Among a build's output, it must be plain who speaks. It may quote lines of clang's.
        return quote(&format!("retrocheck: error: {text}"));
    }
    let child = error.downcast_ref::<ChildFailure>();
    child.iter().for_each(|child| quote(&child.output_tail));
    message("error", text);
    let remedy = error.downcast_ref::<Advice>().map(|advice| advice.remedy).or(child.and_then(|child| child.remedy));
    remedy.iter().for_each(|remedy| message("help", remedy));
}

/// One line on standard error.
pub fn message(kind: &str, text: impl Display) {
    to_stderr(&format!("{kind}: {}", escape(&text.to_string())));
}

pub fn diagnostics(diagnostics: &Diagnostics) {
    quote(&diagnostics.to_string());
}

/// Another program's lines, or a message of several, on standard error.
fn quote(text: &str) {
    text.lines().for_each(|line| to_stderr(&escape(line)));
}

fn to_stderr(line: &str) {
    // There is nowhere left to report a failure, and `eprintln!` would panic.
    let _ = writeln!(io::stderr(), "{line}");
}

/// Names each problem on standard error, and tells whether there was any.
#[must_use = "a problem must show in the exit status"]
pub fn problems(problems: &Problems) -> bool {
    problems.report(&Terminal)
}

/// Shows on standard error what a batch has to say while it works.
pub struct Terminal;

impl Feedback for Terminal {
    fn message(&self, severity: Severity, text: &str) {
        let kind = match severity {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        message(kind, text);
    }

    fn diagnostics(&self, messages: &Diagnostics) {
        diagnostics(messages);
    }

    /// The bar shows only on a terminal, and clears itself when dropped.
    fn progress(&self, activity: &'static str, total: usize) -> ProgressSink {
        let bar = ProgressBar::new(total as u64).with_finish(ProgressFinish::AndClear);
        // Log lines would tear the bar.
        if bar.is_hidden() || tracing::dispatcher::has_been_set() {
            return Box::new(|_| ());
        }
        let style = ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len}  {elapsed}");
        bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        bar.set_message(activity);
        Box::new(move |done| bar.set_position(done as u64))
    }
}
