//! What `suggest` reports, in each format.

use std::io::{self, Write};

use anyhow::Result;
use retrocheck_replay::Verdict;
use retrocheck_spec::{Assertion, Spec};
use serde_json::json;

use super::omissions::Omissions;
use super::table::Table;
use super::{ReportFormat, ReportOptions, jsonl, spreadsheet};
use crate::batch::{Batch, CheckOptions};
use crate::results::{CheckedRun, Results, Violation};
use crate::store::Stored;
use crate::suggest::Suggestion;
use crate::suggest::homes::contract;
use crate::terminal::{counted, escape, number};

const LISTED_RUNS: usize = 5;

pub struct Suggestions<'a> {
    /// The best first.
    pub suggestions: &'a [Suggestion<'a>],
    pub left_out: usize,
}

impl Suggestions<'_> {
    /// `spec` has the suggestions as its assertions.
    pub fn write(&self, report: &ReportOptions, mut spec: Spec, stored: &Stored, options: &CheckOptions) -> Result<()> {
        let named = |name: &str| self.suggestions.iter().find(|suggestion| suggestion.name == name);
        let is_own_format =
            matches!(report.destination.format(), ReportFormat::Text | ReportFormat::Jsonl | ReportFormat::Csv);
        spec.choose(|assertion| !is_own_format || named(&assertion.name).is_some_and(Suggestion::is_rare));
        // The lines of the drafts are in no file.
        let at_home =
            |it: &Assertion| Assertion { line: named(&it.name).map_or(it.line, |it| it.home.line), ..it.clone() };
        let assertions = Vec::from_iter(spec.assertions().iter().map(at_home));
        let batch = Batch::prepare(&spec, stored, options)?;
        let mut results = Results { assertions: &assertions, warnings: Default::default(), ..batch.check() };
        if is_own_format {
            report.destination.warn_of(&Omissions::of_results(&results));
        }
        match report.destination.format() {
            ReportFormat::Text => {
                report.destination.send(|out| self.write_text(out, &results, &batch.explain(&results, LISTED_RUNS)))
            }
            ReportFormat::Jsonl => report.destination.send(|out| self.write_jsonl(out, &results)),
            ReportFormat::Csv => report.destination.send(|out| self.write_csv(out, &results)),
            _ => {
                batch.survey(&mut results, report.survey(false));
                report.write(&results, &batch.explain(&results, report.listed_runs(false, false)), &stored.problems)
            }
        }
    }

    fn write_text(&self, out: &mut dyn Write, results: &Results, listed: &[Vec<Violation>]) -> io::Result<()> {
        let (rare, holding): (Vec<_>, Vec<_>) = self.suggestions.iter().partition(|suggestion| suggestion.is_rare());
        let place = |it: &Suggestion| {
            escape(&format!("{}() at {}:{}", it.home.function, it.home.file.display(), it.home.line)).into_owned()
        };
        for (position, best) in holding.iter().enumerate() {
            if holding[..position].iter().all(|better| better.home != best.home) {
                let mut own = Vec::from_iter(holding.iter().filter(|it| it.home == best.home));
                own.sort_by_key(|it| it.rule.clause);
                let clauses = own.iter().map(|it| format!("{}  // {}", escape(&it.clause()), behind(it)));
                writeln!(out, "// {}\n{}\n", place(best), contract(&Vec::from_iter(clauses)))?;
            }
        }
        if !rare.is_empty() {
            writeln!(out, "// Rules that all but a few runs keep. Are those runs right?\n")?;
        }
        for suggestion in &rare {
            let (broken, column) = (suggestion.outcome.breaking, column(results, suggestion));
            writeln!(out, "// {}: kept by {}, broken by {}", place(suggestion), behind(suggestion), number(broken))?;
            writeln!(out, "//   {}", escape(&suggestion.clause()))?;
            let mut table = Table::default();
            for Violation { run, values, .. } in column.iter().flat_map(|&column| &listed[column]) {
                table.push([
                    results.runs[*run].id.to_string(),
                    results.runs[*run].label.to_string(),
                    values.join(", "),
                ]);
            }
            table.write(out, "//     ")?;
            if broken > LISTED_RUNS {
                writeln!(out, "//     and {} more", number(broken - LISTED_RUNS))?;
            }
            writeln!(out)?;
        }
        let (holding, rare) = (counted(holding.len(), "annotation"), counted(rare.len(), "rule"));
        writeln!(
            out,
            "// From {}: {holding} that no run breaks, and {rare} that a few do.",
            counted(results.runs.len(), "run")
        )?;
        Omissions::of_results(results).write(out, "// ")?;
        if self.left_out > 0 {
            writeln!(out, "// A higher --top shows {} more.", number(self.left_out))?;
        }
        if !results.builds.iter().all(|build| build.has_inputs) {
            writeln!(out, "// Runs recorded with --record=inputs give many more.")?;
        }
        Ok(())
    }

    fn write_jsonl(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        self.suggestions.iter().zip(1..).try_for_each(|(it, rank): (_, usize)| {
            let broken_by = breaking(results, it).map(|run| json!({ "run": run.id, "label": run.label }));
            let mut row = json!({
                "rank": rank,
                "assertion": it.name,
                "function": it.home.function,
                "file": it.home.file.to_string_lossy(),
                "line": it.home.line,
                "annotation": it.clause(),
                "verdict": verdict(it),
                "runs": it.outcome.keeping,
                "undecided": it.outcome.open + it.outcome.unreadable,
                "broken_by": Vec::from_iter(broken_by),
            });
            if let Some(missing) = results.missing.total() {
                row["missing"] = json!(missing);
            }
            jsonl::write_line(out, &row)
        })
    }

    /// A row for each rule or, if runs break it, for each of those.
    fn write_csv(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        let records = self.suggestions.iter().flat_map(|it| {
            let runs = breaking(results, it).map(|run| (run.id.to_string(), run.label.to_string()));
            runs.chain((!it.is_rare()).then(Default::default)).map(|(run, label)| {
                let (file, line, runs) =
                    (it.home.file.display().to_string(), it.home.line.to_string(), it.outcome.keeping.to_string());
                let [missing, uncounted, causes] = spreadsheet::missing_cells(results.missing.total());
                [
                    it.name.clone(),
                    it.home.function.clone(),
                    file,
                    line,
                    it.clause(),
                    verdict(it).to_string(),
                    runs,
                    run,
                    label,
                    missing,
                    uncounted,
                    causes,
                ]
            })
        });
        let columns = [
            "assertion",
            "function",
            "file",
            "line",
            "annotation",
            "verdict",
            "runs",
            "run",
            "label",
            "missing",
            "missing_uncounted",
            "missing_causes",
        ];
        spreadsheet::write_records(out, columns, records)
    }
}

fn verdict(suggestion: &Suggestion) -> Verdict {
    if suggestion.is_rare() { Verdict::Violated } else { Verdict::Holds }
}

fn behind(suggestion: &Suggestion) -> String {
    let runs = counted(suggestion.outcome.keeping, "run");
    match suggestion.outcome.open + suggestion.outcome.unreadable {
        0 => runs,
        others => format!("{runs} (undecided in {})", number(others)),
    }
}

fn column(results: &Results, suggestion: &Suggestion) -> Option<usize> {
    results.assertions.iter().position(|assertion| assertion.name == suggestion.name)
}

fn breaking<'a>(results: &'a Results, suggestion: &Suggestion) -> impl Iterator<Item = &'a CheckedRun> + use<'a> {
    let runs = column(results, suggestion).into_iter().flat_map(|column| results.runs_with(column, Verdict::Violated));
    runs.map(|run| &results.runs[run])
}
