//! SARIF 2.1.0: a rule for each assertion, and a result for each that does not simply hold, with its runs inside.
//!
//! An assertion that holds has no `pass` result, since GitHub makes an alert of every result whatever its kind.

mod log;
mod text;
mod uri;

use std::io::{self, Write};

use retrocheck_replay::Verdict;
use retrocheck_spec::Assertion;
use serde_json::{Map, Value, json};

use self::log::Notification;
pub use self::log::{Finding, Log, Rule};
use super::jsonl::Row;
use super::omissions::{HOW_TO_FORGET, Omissions};
use super::tally::{Tally, WORST_FIRST};
use super::warnings::Warning;
use crate::results::{Results, Violation};
use crate::terminal::counted;

/// For the runs of all results together. GitHub takes 10 MB, after compression.
const BYTES_FOR_RUNS: usize = 5_000_000;
/// GitHub shows a result's message, and not its properties.
const RUNS_IN_A_MESSAGE: usize = 5;
/// A damaged store may have an error for each run.
const MOST_ERRORS: usize = 100;

const HELP: &str = "retrocheck checked this assertion on recorded runs of the program. `violated` means that a run \
    broke it, `possible` that the run's trace does not settle it, and `unknown` that retrocheck could not tell. \
    `retrocheck show RUN` explains a run.";

pub fn write(
    out: &mut dyn Write,
    results: &Results,
    listed: &[Vec<Violation>],
    errors: &[String],
    omissions: &Omissions,
) -> io::Result<()> {
    let tallies = (0..results.assertions.len()).map(|index| (index, Tally::of_assertion(results, index)));
    let notable = Vec::from_iter(tallies.filter(|(_, tally)| tally.worst() != Some(Verdict::Holds)));
    let share = BYTES_FOR_RUNS / notable.len().max(1);
    let log = Log {
        rules: results.assertions.iter().map(rule).collect(),
        findings: notable.iter().map(|(index, tally)| finding(results, listed, *index, tally, share)).collect(),
        notifications: notifications(results, errors, omissions),
    };
    log.write(out)
}

fn notifications(results: &Results, errors: &[String], omissions: &Omissions) -> Vec<Notification> {
    let (named, others) = errors.split_at(errors.len().min(MOST_ERRORS));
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

fn rule(assertion: &Assertion) -> Rule<'_> {
    Rule {
        id: &assertion.name,
        description: if assertion.text.is_empty() { &assertion.name } else { &assertion.text },
        help: HELP,
        level: level(assertion),
        tags: assertion.tags(),
    }
}

/// It lists the runs that have the assertion's worst verdict, as far as they fit in `bytes`.
fn finding<'a>(
    results: &Results<'a>,
    listed: &[Vec<Violation>],
    index: usize,
    tally: &Tally,
    bytes: usize,
) -> Finding<'a> {
    let assertion = &results.assertions[index];
    let verdict = tally.worst().unwrap_or(Verdict::Unreached);
    let (kind, level) = match verdict {
        Verdict::Violated => ("fail", level(assertion)),
        Verdict::Unreached => ("notApplicable", "none"),
        _ => ("open", "none"),
    };
    let runs = || results.runs_with(index, verdict).filter(|_| verdict != Verdict::Unreached);
    let rows = || runs().map(|run| Row::of(results, listed, index, run));

    let mut message = vec![format!("{}: {}.", assertion.name, tally.to_string().replace("  ", " "))];
    message.extend(rows().take(RUNS_IN_A_MESSAGE).map(|row| describe(&row)));
    if runs().count() > RUNS_IN_A_MESSAGE {
        message.push(format!("And {}.", counted(runs().count() - RUNS_IN_A_MESSAGE, "more run")));
    }
    let counts = Map::from_iter(WORST_FIRST.map(|verdict| (verdict.to_string(), tally.count(verdict).into())));
    Finding {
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
            "runs": tally.count(verdict),
            "counts": counts,
            "listed": first_that_fit(rows().map(|row| json!(row)), bytes),
        }),
    }
}

fn describe(row: &Row) -> String {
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
