//! What `suggest` reports, in each format.

use std::io::{self, Write};

use retrocheck_batch::results::{CheckResults, CheckedRun};
use retrocheck_batch::wording::{counted, escape, number};
use retrocheck_explain::Violation;
use retrocheck_monitor::Verdict;
use retrocheck_suggest::{Suggestion, contract};
use serde_json::json;

use crate::report::output::csv::{missing_cells, write_records};
use crate::report::output::jsonl::write_line;
use crate::report::output::omissions::Omissions;
use crate::report::output::table::TextTable;

/// How many of the runs that break a rare rule the text report lists.
pub const LISTED_RUNS: usize = 5;

pub struct Suggestions<'a> {
    /// The best first.
    pub suggestions: &'a [Suggestion<'a>],
    pub left_out: usize,
}

impl Suggestions<'_> {
    pub fn write_text(&self, out: &mut dyn Write, results: &CheckResults, listed: &[Vec<Violation>]) -> io::Result<()> {
        let (rare, holding): (Vec<_>, Vec<_>) = self.suggestions.iter().partition(|suggestion| suggestion.is_rare());
        let place = |it: &Suggestion| {
            escape(&format!("{}() at {}:{}", it.site.function, it.site.file.display(), it.site.line)).into_owned()
        };
        for (position, best) in holding.iter().enumerate() {
            if holding[..position].iter().all(|better| better.site != best.site) {
                let mut own = Vec::from_iter(holding.iter().filter(|it| it.site == best.site));
                own.sort_by_key(|it| it.rule.clause);
                let clauses = own.iter().map(|it| format!("{}  // {}", escape(&it.clause()), support(it)));
                writeln!(out, "// {}\n{}\n", place(best), contract(&Vec::from_iter(clauses)))?;
            }
        }
        if !rare.is_empty() {
            writeln!(out, "// Rules that all but a few runs keep. Are those runs right?\n")?;
        }
        for suggestion in &rare {
            let (broken, column) = (suggestion.counts.breaking, column(results, suggestion));
            writeln!(out, "// {}: kept by {}, broken by {}", place(suggestion), support(suggestion), number(broken))?;
            writeln!(out, "//   {}", escape(&suggestion.clause()))?;
            let mut table = TextTable::default();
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

    pub fn write_jsonl(&self, out: &mut dyn Write, results: &CheckResults) -> io::Result<()> {
        self.suggestions.iter().zip(1..).try_for_each(|(it, rank): (_, usize)| {
            let broken_by = breaking(results, it).map(|run| json!({ "run": run.id, "label": run.label }));
            let mut row = json!({
                "rank": rank,
                "assertion": it.name,
                "function": it.site.function,
                "file": it.site.file.to_string_lossy(),
                "line": it.site.line,
                "annotation": it.clause(),
                "verdict": verdict(it),
                "runs": it.counts.keeping,
                "undecided": it.counts.unresolved + it.counts.unreadable,
                "broken_by": Vec::from_iter(broken_by),
            });
            if let Some(missing) = results.missing.total() {
                row["missing"] = json!(missing);
            }
            write_line(out, &row)
        })
    }

    /// A row for each rule or, if runs break it, for each of those.
    pub fn write_csv(&self, out: &mut dyn Write, results: &CheckResults) -> io::Result<()> {
        let records = self.suggestions.iter().flat_map(|it| {
            let runs = breaking(results, it).map(|run| (run.id.to_string(), run.label.to_string()));
            runs.chain((!it.is_rare()).then(Default::default)).map(|(run, label)| {
                let (file, line, runs) =
                    (it.site.file.display().to_string(), it.site.line.to_string(), it.counts.keeping.to_string());
                let [missing, uncounted, causes] = missing_cells(results.missing.total());
                [
                    it.name.clone(),
                    it.site.function.clone(),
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
        write_records(out, columns, records)
    }
}

fn verdict(suggestion: &Suggestion) -> Verdict {
    if suggestion.is_rare() { Verdict::Violated } else { Verdict::Holds }
}

/// The runs that keep a rule, in words.
fn support(suggestion: &Suggestion) -> String {
    let runs = counted(suggestion.counts.keeping, "run");
    match suggestion.counts.unresolved + suggestion.counts.unreadable {
        0 => runs,
        others => format!("{runs} (undecided in {})", number(others)),
    }
}

fn column(results: &CheckResults, suggestion: &Suggestion) -> Option<usize> {
    results.assertions.iter().position(|assertion| assertion.name == suggestion.name)
}

fn breaking<'a>(results: &'a CheckResults, suggestion: &Suggestion) -> impl Iterator<Item = &'a CheckedRun> + use<'a> {
    let runs = column(results, suggestion).into_iter().flat_map(|column| results.runs_with(column, Verdict::Violated));
    runs.map(|run| &results.runs[run])
}
