//! SARIF 2.1.0: a rule for each assertion, and a result for each that does not simply hold, with its runs inside.
//!
//! An assertion that holds has no `pass` result, since GitHub makes an alert of every result whatever its kind.

use std::io::{self, Write};

use retrocheck_batch::results::{CheckResults, VerdictCounts, WORST_FIRST};
use retrocheck_batch::wording::counted;
use retrocheck_explain::Violation;
use retrocheck_monitor::Verdict;
use retrocheck_spec::Assertion;
use serde_json::{Map, Value, json};

use super::jsonl::VerdictRow;
use super::warnings::Warning;
use crate::report::output::omissions::{HOW_TO_FORGET, Omissions};
use crate::report::output::sarif::{Notification, SarifLog, SarifResult, SarifRule};

/// The room for listed runs, in all results together. GitHub takes 10 MB, after compression.
const BYTES_FOR_RUNS: usize = 5_000_000;
/// This many runs are also named in a result's message, since GitHub does not show its properties.
const RUNS_IN_A_MESSAGE: usize = 5;
/// A damaged store may have an error for each run.
const MAX_ERRORS: usize = 100;

const HELP: &str = "retrocheck checked this assertion on recorded runs of the program. `violated` means that a run \
    broke it, `possible` that the run's trace does not settle it, and `unknown` that retrocheck could not tell. \
    `retrocheck show RUN` explains a run.";

pub fn write(
    out: &mut dyn Write,
    results: &CheckResults,
    listed: &[Vec<Violation>],
    errors: &[String],
    omissions: &Omissions,
) -> io::Result<()> {
    let all_counts = (0..results.assertions.len()).map(|index| (index, VerdictCounts::of_assertion(results, index)));
    let notable = Vec::from_iter(all_counts.filter(|(_, counts)| counts.worst() != Some(Verdict::Holds)));
    let share = BYTES_FOR_RUNS / notable.len().max(1);
    let log = SarifLog {
        rules: results.assertions.iter().map(rule).collect(),
        findings: notable.iter().map(|(index, counts)| finding(results, listed, *index, counts, share)).collect(),
        notifications: notifications(results, errors, omissions),
    };
    log.write(out)
}

fn notifications(results: &CheckResults, errors: &[String], omissions: &Omissions) -> Vec<Notification> {
    let (named, others) = errors.split_at(errors.len().min(MAX_ERRORS));
    let more = (!others.is_empty()).then(|| format!("and {}", counted(others.len(), "more error")));
    let errors = named.iter().chain(&more).map(|error| Notification::new("error", error));
    let missing = omissions.missing.iter().map(|missing| Notification {
        properties: Some(json!({ "missing": results.missing.total() })),
        ..Notification::new("warning", format!("{missing}; {HOW_TO_FORGET}"))
    });
    let sample = omissions.sample.iter().map(|sample| Notification::new("note", sample));
    let warnings = Warning::all(results).into_iter().map(|Warning { file, line, message }| Notification {
        place: Some((file.into(), line.unwrap_or(1))),
        ..Notification::new("warning", message)
    });
    errors.chain(missing).chain(sample).chain(warnings).collect()
}

fn level(assertion: &Assertion) -> &str {
    assertion.severity().unwrap_or("error")
}

fn rule(assertion: &Assertion) -> SarifRule<'_> {
    SarifRule {
        id: &assertion.name,
        description: if assertion.text.is_empty() { &assertion.name } else { &assertion.text },
        help: HELP,
        level: level(assertion),
        tags: assertion.tags(),
    }
}

/// An assertion's result. It lists the runs that have its worst verdict, as far as they fit in `bytes`.
fn finding<'a>(
    results: &CheckResults<'a>,
    listed: &[Vec<Violation>],
    index: usize,
    counts: &VerdictCounts,
    bytes: usize,
) -> SarifResult<'a> {
    let assertion = &results.assertions[index];
    let verdict = counts.worst().unwrap_or(Verdict::Unreached);
    let (kind, level) = match verdict {
        Verdict::Violated => ("fail", level(assertion)),
        Verdict::Unreached => ("notApplicable", "none"),
        _ => ("open", "none"),
    };
    let runs = || results.runs_with(index, verdict).filter(|_| verdict != Verdict::Unreached);
    let rows = || runs().map(|run| VerdictRow::of(results, listed, index, run));

    let mut message = vec![format!("{}: {}.", assertion.name, counts.to_string().replace("  ", " "))];
    message.extend(rows().take(RUNS_IN_A_MESSAGE).map(|row| describe(&row)));
    if runs().count() > RUNS_IN_A_MESSAGE {
        message.push(format!("And {}.", counted(runs().count() - RUNS_IN_A_MESSAGE, "more run")));
    }
    let by_verdict = Map::from_iter(WORST_FIRST.map(|verdict| (verdict.to_string(), counts.count(verdict).into())));
    SarifResult {
        rule: index,
        kind,
        level,
        message,
        file: &assertion.file,
        line: assertion.line,
        // With the kind in it, whoever dismisses an open question still hears of a later violation.
        identity: format!("{} {kind} {}", assertion.name, assertion.text),
        properties: json!({
            "verdict": verdict,
            "runs": counts.count(verdict),
            "counts": by_verdict,
            "listed": first_that_fit(rows().map(|row| json!(row)), bytes),
        }),
    }
}

fn describe(row: &VerdictRow) -> String {
    let label = if row.label.is_empty() { String::new() } else { format!(" ({})", row.label) };
    let values = row.values.as_deref().filter(|values| !values.is_empty()).map(|values| values.join(", "));
    let why = values.as_deref().or(row.reason.as_deref()).map(|why| format!(": {why}"));
    format!("Run {}{label}{}.", row.run, why.unwrap_or_default())
}

fn first_that_fit(rows: impl Iterator<Item = Value>, bytes: usize) -> Vec<Value> {
    let fitting = rows.scan(bytes, |left, row| {
        *left = left.checked_sub(row.to_string().len() + ",".len())?;
        Some(row)
    });
    fitting.collect()
}
