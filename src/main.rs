//! The `retrocheck` command.
//!
//! `cli` names the subcommands, and each is a module of `commands`. A command turns its `args` into values, calls
//! `retrocheck_batch` or one of the analyses, and hands the data that comes back to `report`. Only this crate prints,
//! and it does so through `terminal`. `dialog` is `review` in the terminal, and `view` is the viewer's server.
//!
//! Invariants: standard output holds only the answer; every report on a store says how many runs are missing from it;
//! and whatever could not be read or checked is named on standard error and ends in [`Status::Error`].

mod args;
mod cli;
mod commands;
mod dialog;
mod report;
mod status;
mod terminal;
mod view;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::{Cli, Command};
use crate::status::Status;

fn main() -> ExitCode {
    run(Cli::from_arguments(std::env::args_os().collect())).unwrap_or_else(|error| {
        terminal::error(&error);
        Status::Error.into()
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    start_logging(cli.verbose)?;
    match cli.command {
        Command::Cc(options) => commands::cc::run(commands::cc::Language::C, options),
        Command::Cxx(options) => commands::cc::run(commands::cc::Language::Cxx, options),
        Command::Check(options) => commands::check::run(&options).map(Into::into),
        Command::Show(options) => commands::show::run(&options).map(Into::into),
        Command::View(options) => commands::view::run(&options).map(Into::into),
        Command::Review(options) => commands::review::run(&options).map(Into::into),
        Command::Suggest(options) => commands::suggest::run(&options).map(Into::into),
        Command::Mutate(options) => commands::mutate::run(&options).map(Into::into),
        Command::Explore(options) => commands::explore::run(&options).map(Into::into),
        Command::Lint(options) => commands::lint::run(&options).map(Into::into),
        Command::Verify(options) => commands::verify::run(&options).map(Into::into),
        Command::Runs(options) => commands::runs::run(&options).map(Into::into),
        Command::Merge(options) => commands::merge::run(&options).map(Into::into),
        Command::Pack(options) => commands::pack::run(&options).map(Into::into),
        Command::Prune(options) => commands::prune::run(&options).map(Into::into),
        Command::Strip(options) => commands::strip::run(&options).map(Into::into),
        Command::Header => commands::header::run().map(Into::into),
        Command::Completions(options) => commands::completions::run(&options, Cli::command()).map(Into::into),
        Command::Manual(options) => commands::manual::run(&options, Cli::command()).map(Into::into),
    }
}

fn start_logging(verbosity: u8) -> Result<()> {
    let filter = match (verbosity, std::env::var("RETROCHECK_LOG")) {
        (0, Ok(filter)) if !filter.is_empty() => {
            filter.parse().context("RETROCHECK_LOG should be like `debug` or `retrocheck_replay=trace`")?
        }
        (0, _) => return Ok(()),
        (1, _) => Targets::new().with_default(Level::DEBUG),
        _ => Targets::new().with_default(Level::TRACE),
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
    Ok(())
}
