//! One page that works offline. It holds the results as JSON, and `web/report/` draws them.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use retrocheck_batch::results::{CheckResults, CheckedRun, RunAnswer};
use retrocheck_batch::store::MissingTotal;
use retrocheck_batch::wording::short_commit;
use retrocheck_explain::{Coverage, Direction, Violation, correlations};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::warnings::Warning;
use crate::report::output::html::STYLES;
use crate::report::output::omissions::Omissions;

const PAGE: &str = include_str!("../../../web/report.html");
/// Joined into one script, so each comes after those that it imports.
const SCRIPTS: [&str; 5] = [
    include_str!("../../../web/dom.js"),
    include_str!("../../../web/verdicts.js"),
    include_str!("../../../web/report/charts.js"),
    include_str!("../../../web/report/runs.js"),
    include_str!("../../../web/report/main.js"),
];

/// The runs, column by column, which is half the size.
#[derive(Serialize)]
struct RunColumns<'a> {
    ids: Vec<String>,
    labels: Vec<&'a str>,
    /// In seconds since 1970.
    started: Vec<u64>,
    builds: Vec<usize>,
    /// Indices into the report's `answers`.
    answers: Vec<usize>,
    cut_short: Vec<usize>,
}

pub fn write(
    out: &mut dyn Write,
    results: &CheckResults,
    listed: &[Vec<Violation>],
    coverage: &Coverage,
    errors: &[String],
    omissions: &Omissions,
) -> io::Result<()> {
    let modules = SCRIPTS.iter().flat_map(|script| script.lines()).filter(|line| !line.starts_with("import "));
    let page =
        PAGE.replace("/* styles */", &STYLES.concat()).replace("/* scripts */", &Vec::from_iter(modules).join("\n"));
    let (before, after) = page.split_once("\"data\"").expect("the page has a place for its data");
    // With no `<`, no text can end the element or open a comment in it.
    let data = data(results, listed, coverage, errors, omissions).to_string().replace('<', "\\u003c");
    write!(out, "{before}{data}{after}")
}

fn data(
    results: &CheckResults,
    listed: &[Vec<Violation>],
    coverage: &Coverage,
    errors: &[String],
    omissions: &Omissions,
) -> Value {
    let (mut answers, mut numbers) = (Vec::<&[RunAnswer]>::new(), FxHashMap::default());
    let all = || results.runs.iter();
    let row_numbers = all().map(|run| {
        *numbers.entry(Arc::as_ptr(&run.answers)).or_insert_with(|| {
            answers.push(&run.answers);
            answers.len() - 1
        })
    });
    let seconds = |run: &CheckedRun| run.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let runs = RunColumns {
        answers: row_numbers.collect(),
        ids: all().map(|run| run.id.to_string()).collect(),
        labels: all().map(|run| &*run.label).collect(),
        started: all().map(seconds).collect(),
        builds: all().map(|run| run.build).collect(),
        cut_short: (0..results.runs.len()).filter(|&run| !results.runs[run].complete).collect(),
    };
    let assertions = results.assertions.iter().zip(listed).enumerate().map(|(index, (assertion, listed))| {
        let values = listed.iter().map(|it| json!({ "run": it.run, "values": it.values, "visits": it.visits }));
        json!({
            "name": assertion.name,
            "tags": assertion.tags(),
            "file": assertion.file.to_string_lossy(),
            "line": assertion.line,
            "text": assertion.text,
            "traits": correlations::find(results, coverage, index),
            "listed": Vec::from_iter(values),
        })
    });
    let builds =
        results.builds.iter().map(|it| json!({ "id": it.id, "commit": it.commit.as_deref().map(short_commit) }));

    let (covered_runs, counts) = coverage.count(0..results.runs.len());
    let called = coverage.branches.iter().zip(counts).filter(|(branch, _)| branch.direction == Direction::Called);
    let functions = called.map(|(branch, runs)| {
        let line = &branch.line;
        json!({ "name": line.function, "file": line.file, "line": line.number, "runs": runs, "covered": branch.is_annotated })
    });
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "errors": errors,
        "warnings": Vec::from_iter(Warning::all(results).iter().map(ToString::to_string)),
        "missing": results.missing.total().map(MissingTotal::headline),
        "omissions": omissions.lines(),
        "assertions": Vec::from_iter(assertions),
        "builds": Vec::from_iter(builds),
        "answers": answers,
        "runs": runs,
        "surveyed": covered_runs,
        "functions": Vec::from_iter(functions),
    })
}
