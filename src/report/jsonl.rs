//! JSON Lines: an object for each assertion and run.

use std::io::{self, Write};

use serde::Serialize;

use crate::results::Results;

#[derive(Serialize)]
struct Row<'a> {
    assertion: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tags: &'a [String],
    file: &'a str,
    line: u32,
    run: &'a str,
    label: &'a str,
    seq: u64,
    verdict: String,
    complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    for (index, assertion) in results.assertions.iter().enumerate() {
        let file = assertion.file.to_string_lossy();
        for checked in &results.runs {
            let (run, answer) = (checked.run, &checked.answers[index]);
            let row = Row {
                assertion: &assertion.name,
                tags: assertion.tags(),
                file: &file,
                line: assertion.line,
                run: &run.id,
                label: &run.label,
                seq: run.seq,
                verdict: answer.verdict.to_string(),
                complete: run.complete,
                reason: answer.reason.as_deref(),
            };
            write_line(out, &row)?;
        }
    }
    Ok(())
}

pub fn write_line(out: &mut dyn Write, row: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, row)?;
    out.write_all(b"\n")
}
