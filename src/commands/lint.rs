//! `retrocheck lint`: today's annotations against today's code, with no runs.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use retrocheck_batch::wording::counted;
use retrocheck_lint::{DATABASE_NAME, Lints, lint};
use retrocheck_spec::ReadOptions;

use crate::status::Status;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Source files and folders that hold the annotations
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// A compile_commands.json, or its folder [default: the nearest above each file, there or in `build`]
    #[arg(short = 'p', long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,

    /// The flags to compile with, in place of any compile_commands.json that is not named
    #[arg(last = true, value_name = "CLANG ARGUMENTS")]
    flags: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<Status> {
    let spec = retrocheck_spec::read_despite_mistakes(&options.paths, &ReadOptions::default());
    let lints = lint(&spec, options.compile_commands.as_deref(), &options.flags);
    let Lints { mistakes, warnings, compile_errors: failures } =
        lints.inspect_err(|_| terminal::diagnostics(spec.mistakes()))?;
    let mut messages = mistakes.clone();
    messages.merge(&warnings);
    terminal::diagnostics(&messages);
    failures.iter().for_each(|failure| terminal::message("error", failure));
    if !failures.is_empty() {
        terminal::message("help", format_args!("give the compiler's flags after `--`, or in a {DATABASE_NAME}"));
    }
    let errors = mistakes.len() + failures.len();
    let counts = [(spec.assertions().len(), "assertion"), (errors, "error"), (warnings.len(), "warning")];
    terminal::to_stdout(|out| writeln!(out, "{}", counts.map(|(count, noun)| counted(count, noun)).join(", ")))?;
    Ok(if errors == 0 { Status::Success } else { Status::Error })
}
