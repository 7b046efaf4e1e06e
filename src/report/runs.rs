//! Lists of runs, for `runs` and for `prune --dry-run`.

use std::io::{self, Write};

use indicatif::BinaryBytes;
use retrocheck_batch::commit_of;
use retrocheck_batch::store::MissingTotal;
use retrocheck_batch::wording::{counted, local_time, short_commit};
use retrocheck_traces::{ModuleId, Run, RunId, Store};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::report::output::destination::ListFormat;
use crate::report::output::jsonl::write_line;
use crate::report::output::omissions::sampling_rate;
use crate::report::output::table::TextTable;

/// Each build's id and commit.
type Builds<'a> = FxHashMap<&'a [ModuleId], (String, Option<String>)>;

#[derive(Serialize)]
struct RunRow<'a> {
    run: RunId,
    label: &'a str,
    seq: u64,
    started: Option<jiff::Timestamp>,
    program: &'a str,
    build: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
    complete: bool,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    one_in: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<&'a MissingTotal>,
}

pub fn write(
    out: &mut dyn Write,
    store: &Store,
    runs: &[&Run],
    missing: Option<&MissingTotal>,
    format: ListFormat,
) -> io::Result<()> {
    let mut builds = Builds::default();
    for run in runs {
        builds.entry(&run.modules).or_insert_with(|| (run.build(), commit_of(store, run)));
    }
    match format {
        ListFormat::Text => write_table(out, runs, &builds),
        ListFormat::Jsonl => runs.iter().try_for_each(|run| {
            let (build, commit) = &builds[&*run.modules];
            let row = RunRow {
                run: run.id,
                label: &run.label,
                seq: run.seq,
                started: run.started.try_into().ok(),
                program: &run.program,
                build,
                commit: commit.as_deref(),
                complete: run.complete,
                bytes: run.stored_bytes,
                one_in: sampling_rate(run.one_in),
                missing,
            };
            write_line(out, &row)
        }),
    }
}

fn write_table(out: &mut dyn Write, runs: &[&Run], builds: &Builds) -> io::Result<()> {
    let mut table = TextTable::default();
    let commit = if builds.values().any(|(_, commit)| commit.is_some()) { "COMMIT" } else { "" };
    table.push(["STARTED", "RUN", "BUILD", commit, "PROGRAM", "SEQ", "COMPLETE", "LABEL"].map(String::from));
    for run in runs {
        let (build, commit) = &builds[&*run.modules];
        table.push([
            local_time(run.started),
            run.id.to_string(),
            build.clone(),
            commit.as_deref().map(short_commit).unwrap_or_default(),
            run.program.to_string(),
            run.seq.to_string(),
            if run.complete { "yes" } else { "no" }.to_owned(),
            run.label.to_string(),
        ]);
    }
    table.write(out, "")?;

    let bytes = BinaryBytes(runs.iter().fold(0, |sum, run| run.stored_bytes.saturating_add(sum)));
    writeln!(out, "{} of {}, {bytes} of traces", counted(runs.len(), "run"), counted(builds.len(), "build"))
}
