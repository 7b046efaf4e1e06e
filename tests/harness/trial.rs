//! One case at one level: record it without its annotations, then check them on the stored runs.

use std::fs;
use std::process::Output;

use anyhow::{Context, Result, ensure};
use retrocheck_traces::Store;
use retrocheck_traces::protocol::order;

use crate::case::{Case, Execution, Level};
use crate::compiled::same_rows;
use crate::matrix;
use crate::support::{CLANG, RETROCHECK, Row, Sandbox, parse_rows, without_annotations};

const COMPILE: [&str; 2] = ["-w", "-Iharness"];
const LINK: [&str; 2] = ["-lm", "-pthread"];

/// The test's name chooses its row of the matrix.
pub fn run(name: &str, case: &Case, level: Level) -> Result<()> {
    ensure!(!case.executions.is_empty(), "the case has no RUN line");
    let sandbox = Sandbox::new();
    let row = matrix::flags(name.bytes().map(u64::from).sum());
    record(case, level, &row, &sandbox).with_context(|| format!("with {}", row.join(" ")))?;
    if case.has_one_trace {
        compare_traces(case, &sandbox)?;
    }
    let [rows, compiled] = ["never", "all"].map(|policy| check(case, policy, &sandbox));
    let (rows, compiled) = (rows?, compiled?);
    let faults: Vec<String> = (case.executions.iter().enumerate())
        .flat_map(|(index, execution)| faults(execution, &label(index), &rows))
        .collect();
    ensure!(faults.is_empty(), "with {}\n{}", row.join(" "), faults.join("\n"));
    same_rows(&rows, &compiled).with_context(|| format!("with {}", row.join(" ")))
}

fn label(execution: usize) -> String {
    format!("run{execution}")
}

fn record(case: &Case, level: Level, row: &[String], sandbox: &Sandbox) -> Result<()> {
    let source = match &case.built_from {
        Some(older) => fs::read(older).with_context(|| format!("cannot read {}", older.display()))?,
        None => case.source.clone(),
    };
    sandbox.write("case.c", without_annotations(&source));
    sandbox.write("harness/see.h", include_str!("see.h"));
    sandbox.write("harness/dawdle.h", include_str!("dawdle.h"));

    let level = format!("--record={}", level.name());
    let mut recorder = vec![RETROCHECK, "cc", &level];
    recorder.extend(case.flags.iter().map(String::as_str));
    build(case, row, &recorder, "recorded", sandbox)?;

    // The plain build gets the flags that are clang's, and the header that `cc` would supply.
    let mut plain = vec![CLANG, "-Iinclude"];
    let is_ours = |flag: &str| flag.starts_with("--record") || flag.starts_with("--private");
    plain.extend(case.flags.iter().map(String::as_str).filter(|flag| !is_ours(flag)));
    sandbox.write("include/retrocheck.h", succeed(&[RETROCHECK, "header"], sandbox)?.stdout);
    build(case, row, &plain, "plain", sandbox)?;

    for (index, execution) in case.executions.iter().enumerate() {
        let [recorded, plain] = ["recorded", "plain"].map(|program| {
            // A trace has addresses, so two can be equal only if the kernel does not choose those at random.
            let mut command =
                sandbox.command(if case.has_one_trace { "setarch".into() } else { sandbox.path(program) });
            if case.has_one_trace {
                command.arg("--addr-no-randomize").arg(sandbox.path(program));
            }
            (command.args(&execution.arguments))
                .env("RETROCHECK_STORE", sandbox.path("store"))
                .env("RETROCHECK_LABEL", label(index))
                .write_stdin(execution.stdin.as_str())
                .output()
        });
        let (recorded, plain) = (recorded?, plain?);
        ensure!(recorded == plain, "RUN {}: recording changed the program\n{recorded:?}\n{plain:?}", execution.text);
    }
    Ok(fs::remove_file(sandbox.path("recorded"))?)
}

fn build(case: &Case, row: &[String], compiler: &[&str], program: &str, sandbox: &Sandbox) -> Result<()> {
    let row: Vec<&str> = row.iter().map(String::as_str).collect();
    // Ours come first, so that a case's FLAGS can override them.
    let with_defaults = |compiler: &[&str]| -> Vec<String> {
        let (command, flags) = compiler.split_at(if compiler[0] == RETROCHECK { 2 } else { 1 });
        [command, &COMPILE, &row, flags].concat().into_iter().map(str::to_owned).collect()
    };
    let mut link = with_defaults(compiler);
    link.push("case.c".into());
    for (part, compiler) in [("SECOND_UNIT", compiler), ("UNRECORDED_UNIT", &[CLANG])] {
        if case.mentions(part) {
            let object = format!("{program}-{part}.o");
            let mut compile = with_defaults(compiler);
            compile.extend([&format!("-D{part}"), "-c", "case.c", "-o", &object].map(str::to_owned));
            succeed(&compile, sandbox)?;
            link.push(object);
        }
    }
    link.extend(["-o", program].into_iter().chain(LINK).map(str::to_owned));
    succeed(&link, sandbox).map(drop)
}

fn succeed(command: &[impl AsRef<str>], sandbox: &Sandbox) -> Result<Output> {
    let command: Vec<&str> = command.iter().map(AsRef::as_ref).collect();
    let output = sandbox.command(command[0]).args(&command[1..]).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{}` ended with {}\n{errors}", command.join(" "), output.status);
    Ok(output)
}

/// Drops what looks like the tickets of a short run, which depend on how its threads were scheduled.
fn without_tickets(stream: &[u8]) -> Vec<u8> {
    let (mut kept, mut bytes) = (Vec::new(), stream.iter());
    while let Some(&byte) = bytes.next() {
        kept.push(byte);
        if [order::EVENT_ARRIVED, order::EVENT_DEPARTED].contains(&byte) {
            bytes.next();
        }
    }
    kept
}

fn compare_traces(case: &Case, sandbox: &Sandbox) -> Result<()> {
    let store = Store::open(&sandbox.path("store"))?;
    let runs = store.runs()?.runs;
    // Sorted, since threads and processes may begin in any order.
    let streams_of = |execution: usize| -> Result<Vec<Vec<u8>>> {
        let mut streams = Vec::new();
        for run in runs.iter().filter(|run| *run.label == label(execution)) {
            for mut stream in store.trace(run)?.streams {
                let blocks = std::iter::from_fn(|| stream.next_block().transpose());
                streams.push(without_tickets(&blocks.collect::<Result<Vec<_>, _>>()?.concat()));
            }
        }
        streams.sort();
        Ok(streams)
    };
    let first = streams_of(0)?;
    ensure!(!first.is_empty() && case.executions.len() > 1, "there are no two traces to compare");
    for (index, execution) in case.executions.iter().enumerate().skip(1) {
        let other = streams_of(index)?;
        ensure!(other == first, "RUN {}: the trace differs from the first\n{first:02x?}\n{other:02x?}", execution.text);
    }
    Ok(())
}

/// `policy` says which functions replay compiles.
fn check(case: &Case, policy: &str, sandbox: &Sandbox) -> Result<Vec<Row>> {
    sandbox.write("case.c", &case.source);
    let arguments = ["check", "case.c", "--store", "store", "--format", "jsonl", "--no-cache"];
    let output = sandbox.command(RETROCHECK).args(arguments).env("RETROCHECK_COMPILE", policy).output()?;
    let mut rows = parse_rows(&output.stdout).context("check did not print JSON Lines")?;

    let status = status_for(&rows);
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.code() == Some(status), "check ended with {}, not {status}\n{errors}", output.status);
    rows.sort_by(|a, b| (a.seq, &a.verdict).cmp(&(b.seq, &b.verdict)));
    Ok(rows)
}

fn status_for(rows: &[Row]) -> i32 {
    let is_answered =
        |name: &str| rows.iter().any(|row| row.assertion == name && !matches!(&*row.verdict, "unknown" | "unreached"));
    if rows.iter().any(|row| row.verdict == "violated") {
        1
    } else if rows.iter().any(|row| row.verdict == "unknown" && !is_answered(&row.assertion)) {
        3
    } else {
        0
    }
}

fn faults(execution: &Execution, label: &str, rows: &[Row]) -> Vec<String> {
    let mut faults = Vec::new();
    for (name, expected) in &execution.expected {
        let rows: Vec<&Row> = rows.iter().filter(|row| row.label == label && row.assertion == *name).collect();
        let subject = format!("RUN {}: {name}", execution.text);
        if rows.len() != expected.len() {
            faults.push(format!("{subject}: {} verdicts, not {}", rows.len(), expected.len()));
            continue;
        }
        for (row, expected) in rows.iter().zip(expected) {
            let reason = row.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            faults.extend(expected.fault(&row.verdict).map(|fault| format!("{subject}: {fault}{reason}")));
        }
    }
    faults
}
