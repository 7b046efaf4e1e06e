//! SARIF 2.1.0: a rule for each assertion, a result for each violating run, and one for what is left open.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use retrocheck_replay::Verdict;
use retrocheck_spec::Assertion;
use serde_json::{Value, json};

use super::jsonl::Row;
use super::omissions::{HOW_TO_FORGET, Omissions};
use super::tally::Tally;
use super::warnings::Warning;
use crate::results::{Results, Violation};
use crate::terminal::{counted, escape};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn write(
    out: &mut dyn Write,
    results: &Results,
    listed: &[Vec<Violation>],
    errors: &[String],
    omissions: &Omissions,
) -> io::Result<()> {
    let rules = results.assertions.iter().map(|assertion| {
        let mut tags = assertion.tags().to_vec();
        tags.sort_unstable();
        tags.dedup();
        json!({
            "id": assertion.name,
            "shortDescription": { "text": if assertion.text.is_empty() { &assertion.name } else { &assertion.text } },
            "defaultConfiguration": { "level": level(assertion) },
            "properties": { "tags": tags },
        })
    });
    let findings = (0..results.assertions.len()).flat_map(|assertion| findings(results, listed, assertion));
    let errors = errors.iter().map(|error| json!({ "level": "error", "message": message(error) }));
    let missing = omissions.missing.iter().map(|missing| {
        let (text, properties) = (format!("{missing}; {HOW_TO_FORGET}"), json!({ "missing": results.missing.total() }));
        json!({ "level": "warning", "message": message(&text), "properties": properties })
    });
    let sample = omissions.sample.iter().map(|sample| json!({ "level": "note", "message": message(sample) }));
    let warnings = Warning::all(results).into_iter().map(|it| {
        let place = location(Path::new(&it.file), it.line.unwrap_or(1));
        json!({ "level": "warning", "message": message(&it.message), "locations": [place] })
    });
    let notifications = Vec::from_iter(errors.chain(missing).chain(sample).chain(warnings));
    write_log(out, rules.collect(), findings.collect(), &notifications)
}

pub fn write_log(
    out: &mut dyn Write,
    rules: Vec<Value>,
    findings: Vec<Value>,
    notifications: &[Value],
) -> io::Result<()> {
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": { "name": "retrocheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules },
            },
            "invocations": [{
                "executionSuccessful": notifications.iter().all(|it| it["level"] != "error"),
                "toolExecutionNotifications": notifications,
            }],
            "results": findings,
        }],
    });
    serde_json::to_writer(&mut *out, &log)?;
    writeln!(out)
}

fn level(assertion: &Assertion) -> &str {
    assertion.severity().unwrap_or("error")
}

/// In a message, square brackets make a link and braces a placeholder.
pub fn message(text: &str) -> Value {
    let text = escape(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

pub fn location(file: &Path, line: u32) -> Value {
    let scheme = if file.is_absolute() { "file://" } else { "" };
    let uri = format!("{scheme}{}", percent_encode(file.as_os_str().as_bytes(), NOT_IN_A_PATH));
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line } } })
}

fn findings(results: &Results, listed: &[Vec<Violation>], index: usize) -> Vec<Value> {
    let assertion = &results.assertions[index];
    let finding = |kind: &str, text: String, properties: Value| {
        json!({
            "ruleId": assertion.name,
            "ruleIndex": index,
            "kind": kind,
            "level": if kind == "fail" { level(assertion) } else { "none" },
            "message": message(&text),
            "locations": [location(&assertion.file, assertion.line)],
            "properties": properties,
        })
    };
    let violations = results.runs_with(index, Verdict::Violated).map(|run| {
        let row = Row::of(results, listed, index, run);
        let label = if row.label.is_empty() { String::new() } else { format!(" ({})", row.label) };
        let values = row.values.as_deref().filter(|values| !values.is_empty()).map(|it| format!(": {}", it.join(", ")));
        let text = format!("{} is violated in run {}{label}{}", assertion.name, row.run, values.unwrap_or_default());
        let mut found = finding("fail", text, json!(row));
        found["partialFingerprints"] = json!({ "assertionAndRun/v1": format!("{}:{}", assertion.name, row.run) });
        found
    });
    let tally = Tally::of_assertion(results, index);
    let open = [Verdict::Possible, Verdict::Unknown].into_iter().filter(|&it| tally.count(it) > 0).map(|verdict| {
        let text = format!("{} is {verdict} in {}", assertion.name, counted(tally.count(verdict), "run"));
        finding("open", text, json!({ "verdict": verdict, "runs": tally.count(verdict) }))
    });
    let unreached = (tally.worst() == Some(Verdict::Unreached)).then(|| {
        let properties = json!({ "verdict": Verdict::Unreached, "runs": results.runs.len() });
        finding("notApplicable", format!("{} was {tally}", assertion.name), properties)
    });
    violations.chain(open).chain(unreached).collect()
}
