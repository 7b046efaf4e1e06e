//! What `mutate` reports, in each format.

mod page;
mod records;
mod text;

use anyhow::Result;
use retrocheck_batch::wording::{counted, escape, number};
use retrocheck_monitor::Verdict;
use retrocheck_mutate::{Mutant, MutantFate, MutantResult, cover, score};
use retrocheck_spec::Assertion;

use crate::report::output::destination::{ReportDestination, ReportFormat};

/// The totals name these only if some mutant has them.
const OTHER_FATES: [MutantFate; 4] =
    [MutantFate::Crashed, MutantFate::TimedOut, MutantFate::NotBuilt, MutantFate::Unchecked];
/// The lines of a diff that name its files and its place.
const DIFF_HEAD: usize = 3;

pub struct MutationReport<'a> {
    pub assertions: &'a [Assertion],
    pub mutants: &'a [Mutant],
    pub results: &'a [MutantResult],
    /// How many runs the original recorded.
    pub runs: usize,
}

fn in_words(fate: MutantFate) -> &'static str {
    match fate {
        MutantFate::Caught => "caught",
        MutantFate::Survived => "survived",
        MutantFate::Crashed => "crashed",
        MutantFate::TimedOut => "timed out",
        MutantFate::NotBuilt => "did not build",
        MutantFate::Unchecked => "could not be checked",
    }
}

/// Rounded down, so that 100% means all.
fn share((caught, all): (usize, usize)) -> String {
    format!("{} of {} ({}%)", number(caught), number(all), (caught * 100).checked_div(all).unwrap_or(0))
}

fn title(mutant: &Mutant) -> String {
    format!("{}:{}: {}", mutant.file.display(), mutant.line, mutant.summary())
}

fn diff_lines(mutant: &Mutant) -> Vec<String> {
    mutant.diff().lines().map(|line| escape(&line.replace('\t', "    ")).into_owned()).collect()
}

impl MutationReport<'_> {
    pub fn write(&self, destination: &ReportDestination) -> Result<()> {
        destination.send(|out| match destination.format() {
            ReportFormat::Text => self.write_text(out),
            ReportFormat::Jsonl => self.write_jsonl(out),
            ReportFormat::Html => self.write_html(out),
            ReportFormat::Sarif => self.write_sarif(out),
            ReportFormat::Junit => self.write_junit(out),
            ReportFormat::Csv => self.write_csv(out),
        })
    }

    fn all(&self) -> impl Iterator<Item = (&Mutant, &MutantResult)> {
        self.mutants.iter().zip(self.results)
    }

    fn names(&self, assertions: &[usize]) -> Vec<&str> {
        assertions.iter().map(|&assertion| self.assertions[assertion].name.as_str()).collect()
    }

    fn names_with(&self, result: &MutantResult, verdict: Verdict) -> Vec<&str> {
        self.names(&result.assertions_with(verdict))
    }

    fn outcome(&self, result: &MutantResult) -> String {
        let mut text = in_words(result.fate).to_owned();
        if result.fate == MutantFate::Caught {
            return format!("{text} by {}", self.names_with(result, Verdict::Violated).join(", "));
        }
        text.extend(result.reason.iter().map(|reason| format!(": {reason}")));
        text.extend(
            result.differs.map(|differs| if differs { ", with other output" } else { ", with the same output" }),
        );
        for verdict in [Verdict::Possible, Verdict::Unknown] {
            match &self.names_with(result, verdict)[..] {
                [] => {}
                names @ ([_] | [_, _]) => text += &format!("; newly {verdict}: {}", names.join(", ")),
                names => text += &format!("; newly {verdict}: {}", counted(names.len(), "assertion")),
            }
        }
        text
    }

    /// The mutants that survived or could not be checked. Those whose output differs come last.
    fn survivors(&self) -> Vec<(&Mutant, &MutantResult)> {
        let mut survivors = Vec::from_iter(self.all().filter(|(_, it)| it.fate.is_missed()));
        survivors.sort_by_key(|(_, result)| result.differs);
        survivors
    }

    /// For each mutant that was caught, the assertions that caught it.
    fn catchers(&self) -> Vec<Vec<usize>> {
        self.results
            .iter()
            .map(|result| result.assertions_with(Verdict::Violated))
            .filter(|it| !it.is_empty())
            .collect()
    }

    /// The table of how many mutants each assertion caught, with its heading.
    fn catches(&self) -> Vec<[String; 4]> {
        let catchers = self.catchers();
        let rows = self.assertions.iter().enumerate().map(|(index, assertion)| {
            let caught = catchers.iter().filter(|catchers| catchers.contains(&index));
            let counts = [caught.clone().count(), caught.filter(|catchers| catchers.len() == 1).count()];
            let [all, alone] = counts.map(|count| number(count).to_string());
            [assertion.name.clone(), format!("{}:{}", assertion.file.display(), assertion.line), all, alone]
        });
        [["assertion", "", "caught", "by it alone"].map(Into::into)].into_iter().chain(rows).collect()
    }

    fn smallest_set(&self) -> Option<String> {
        let cover = Some(cover::smallest(self.catchers())).filter(|cover| !cover.assertions.is_empty())?;
        let size = if cover.is_smallest { "The smallest" } else { "A small" };
        Some(format!("{size} set that catches as much: {}", self.names(&cover.assertions).join(", ")))
    }

    /// The fates, the share that was caught, and maybe that share among those with other output.
    fn totals(&self) -> Vec<String> {
        let count = |fate| self.results.iter().filter(|result| result.fate == fate).count();
        let fates = [MutantFate::Caught, MutantFate::Survived]
            .into_iter()
            .chain(OTHER_FATES.into_iter().filter(|&fate| count(fate) > 0));
        let fates = Vec::from_iter(fates.map(|fate| format!("{} {}", number(count(fate)), in_words(fate))));
        let mut lines = vec![
            format!(
                "{}, on {}: {}",
                counted(self.mutants.len(), "mutant"),
                counted(self.runs, "run"),
                fates.join(", ")
            ),
            format!("Caught {} that ran to their end", share(score(self.results.iter()))),
        ];
        let differing = score(self.results.iter().filter(|result| result.differs == Some(true)));
        lines.extend(
            (differing.1 > 0).then(|| format!("Caught {} that ran to their end with other output", share(differing))),
        );
        lines
    }
}
