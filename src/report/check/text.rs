//! The report for people: a line of counts for each assertion, then the runs that broke it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use retrocheck_batch::results::{CheckResults, VerdictCounts};
use retrocheck_batch::wording::{counted, escape, local_time, number};
use retrocheck_explain::{Coverage, OpenRun, Violation, correlations};
use retrocheck_monitor::{OpenValue, Verdict};

use super::history::BuildHistory;
use super::warnings::{VACUOUS, Warning};
use crate::report::output::omissions::Omissions;
use crate::report::output::table::{TextTable, visit_cells};

const LISTED_REASONS: usize = 3;

/// `listed` has, for each assertion, those of its violating runs that are to be shown.
pub fn write(
    out: &mut dyn Write,
    results: &CheckResults,
    listed: &[Vec<Violation>],
    open: &[OpenRun],
    coverage: &Coverage,
    omissions: &Omissions,
    all: bool,
) -> io::Result<()> {
    omissions.write(out, "")?;
    if !omissions.lines().is_empty() {
        writeln!(out)?;
    }
    let names: Vec<_> = results.assertions.iter().map(|assertion| escape(&assertion.name)).collect();
    let places: Vec<_> = (results.assertions.iter())
        .map(|assertion| format!("{}:{}", escape(&assertion.file.to_string_lossy()), assertion.line))
        .collect();
    let name_width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let place_width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);

    let history = BuildHistory::of(results, all);
    for (assertion, listed) in listed.iter().enumerate() {
        let counts = VerdictCounts::of_assertion(results, assertion);
        let severity =
            results.assertions[assertion].severity().map_or(String::new(), |severity| format!("{severity}: "));
        writeln!(out, "{:name_width$}  {:place_width$}  {severity}{counts}", names[assertion], places[assertion])?;
        write_violations(out, results, assertion, listed)?;
        history.write_span(out, assertion, listed.len())?;
        history.write_by_build(out, assertion, &counts)?;
        correlations::find(results, coverage, assertion)
            .iter()
            .try_for_each(|it| writeln!(out, "  {}", escape(&it.to_string())))?;
        write_reasons(out, results, assertion)?;
        if results.is_vacuous(assertion) {
            writeln!(out, "  {VACUOUS}")?;
        }
        write_causes(out, results, assertion, open)?;
    }
    history.write_builds(out)
}

pub fn write_warnings(out: &mut dyn Write, results: &CheckResults) -> io::Result<()> {
    if !results.warnings.is_empty() {
        writeln!(out)?;
    }
    Warning::of_sources(results).try_for_each(|warning| writeln!(out, "warning: {}", escape(&warning.to_string())))
}

pub fn write_violations(
    out: &mut dyn Write,
    results: &CheckResults,
    assertion: usize,
    listed: &[Violation],
) -> io::Result<()> {
    let mut table = TextTable::default();
    for Violation { run, values, visits } in listed {
        let run = &results.runs[*run];
        let cut_short = if run.complete { "" } else { "(cut short)" };
        table.push([
            local_time(run.started),
            format!("run {}", run.id),
            run.label.to_string(),
            cut_short.to_owned(),
            if visits.is_empty() { values.join(", ") } else { String::new() },
        ]);
    }
    for (line, violation) in table.lines().zip(listed) {
        writeln!(out, "  {line}")?;
        let mut visits = TextTable::default();
        violation.visits.iter().for_each(|visit| visits.push(visit_cells(visit)));
        visits.write(out, "    ")?;
    }
    let total = results.runs_with(assertion, Verdict::Violated).count();
    if total > listed.len() {
        writeln!(out, "  and {} more; --all lists them", number(total - listed.len()))?;
    }
    Ok(())
}

fn write_reasons(out: &mut dyn Write, results: &CheckResults, assertion: usize) -> io::Result<()> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for run in results.runs_with(assertion, Verdict::Unknown) {
        if let Some(reason) = &results.runs[run].answers[assertion].reason {
            *counts.entry(reason).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));

    let (commonest, others) = counts.split_at(counts.len().min(LISTED_REASONS));
    for &(reason, count) in commonest {
        writeln!(out, "  unknown in {}: {}", counted(count, "run"), escape(reason))?;
    }
    if !others.is_empty() {
        let runs = counted(others.iter().map(|&(_, count)| count).sum(), "run");
        writeln!(out, "  unknown in {runs} for other reasons; --format jsonl gives each")?;
    }
    Ok(())
}

/// For each level of recording, one run stands for all in which the assertion is `possible`.
fn write_causes(out: &mut dyn Write, results: &CheckResults, assertion: usize, open: &[OpenRun]) -> io::Result<()> {
    let has_inputs = |run: usize| results.builds[results.runs[run].build].has_inputs;
    for level in [false, true] {
        let mut runs = results.runs_with(assertion, Verdict::Possible).filter(|&run| has_inputs(run) == level);
        let Some(first) = runs.next() else { continue };
        let (count, id) = (counted(1 + runs.count(), "run"), results.runs[first].id);
        let values = open.iter().find(|it| (it.assertion, it.run) == (assertion, id)).map_or(&[][..], |it| &it.values);
        let hint = if !level && OpenValue::may_be_settled_at_inputs(values) {
            "the path does not settle it; to keep the values too, build with --record=inputs".to_owned()
        } else if values.is_empty() {
            format!("`retrocheck show {id}` says why")
        } else {
            "it depends on a value that the trace does not give".to_owned()
        };
        writeln!(out, "  possible in {count}: {hint}")?;
        values.iter().try_for_each(|value| writeln!(out, "    in run {id}, {}", escape(&value.to_string())))?;
    }
    Ok(())
}
