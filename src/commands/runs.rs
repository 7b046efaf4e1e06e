//! `retrocheck runs`: what is in the store.

use std::collections::HashSet;
use std::io::{self, Write};

use anyhow::Result;
use indicatif::BinaryBytes;
use retrocheck_traces::Run;
use serde::Serialize;

use crate::Status;
use crate::report::{Format, jsonl, table::Table};
use crate::store::StoreOptions;
use crate::terminal::{self, counted};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    store: StoreOptions,

    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(options: &Options) -> Result<Status> {
    let stored = options.store.open()?;
    terminal::to_stdout(|out| match options.format {
        Format::Text => write_table(out, &stored.runs),
        Format::Jsonl => stored.runs.iter().try_for_each(|run| jsonl::write_line(out, &Row::of(run))),
    })?;
    Ok(if stored.problems.report() { Status::Error } else { Status::Success })
}

fn write_table(out: &mut dyn Write, runs: &[Run]) -> io::Result<()> {
    let mut table = Table::default();
    table.push(["STARTED", "RUN", "BUILD", "PROGRAM", "SEQ", "COMPLETE", "LABEL"].map(String::from));
    for run in runs {
        table.push([
            terminal::local_time(run.started),
            run.id.clone(),
            run.build(),
            run.program.clone(),
            run.seq.to_string(),
            if run.complete { "yes" } else { "no" }.to_owned(),
            run.label.clone(),
        ]);
    }
    table.write(out, "")?;

    let builds: HashSet<_> = runs.iter().map(|run| &run.modules).collect();
    let bytes = BinaryBytes(runs.iter().fold(0, |sum, run| run.stored_bytes.saturating_add(sum)));
    writeln!(out, "{} of {}, {bytes} of traces", counted(runs.len(), "run"), counted(builds.len(), "build"))
}

#[derive(Serialize)]
struct Row<'a> {
    run: &'a str,
    label: &'a str,
    seq: u64,
    started: Option<String>,
    program: &'a str,
    build: String,
    complete: bool,
    bytes: u64,
}

impl<'a> Row<'a> {
    fn of(run: &'a Run) -> Self {
        Self {
            run: &run.id,
            label: &run.label,
            seq: run.seq,
            started: jiff::Timestamp::try_from(run.started).ok().map(|time| time.to_string()),
            program: &run.program,
            build: run.build(),
            complete: run.complete,
            bytes: run.stored_bytes,
        }
    }
}
