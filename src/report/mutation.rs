//! What `mutate` reports, in each format.

use std::io::{self, Write};

use anyhow::Result;
use retrocheck_replay::Verdict;
use retrocheck_spec::Assertion;
use serde_json::json;

use super::table::Table;
use super::{ReportFormat, ReportOptions, html, jsonl, junit, sarif, spreadsheet};
use crate::mutate::{self, Fate, Mutant, Trial, cover};
use crate::results::{Answer, CheckedBuild, CheckedRun, Results};
use crate::terminal::{counted, escape, number};

const APART: [Fate; 4] = [Fate::Crashed, Fate::TimedOut, Fate::NotBuilt, Fate::Unchecked];

pub struct Mutation<'a> {
    pub assertions: &'a [Assertion],
    pub mutants: &'a [Mutant],
    pub trials: &'a [Trial],
    /// Of the original.
    pub runs: usize,
}

fn in_words(fate: Fate) -> &'static str {
    match fate {
        Fate::Caught => "caught",
        Fate::Survived => "survived",
        Fate::Crashed => "crashed",
        Fate::TimedOut => "timed out",
        Fate::NotBuilt => "did not build",
        Fate::Unchecked => "could not be checked",
    }
}

/// Rounded down, so that 100% means all.
fn share((caught, all): (usize, usize)) -> String {
    format!("{} of {} ({}%)", number(caught), number(all), (caught * 100).checked_div(all).unwrap_or(0))
}

fn title(mutant: &Mutant) -> String {
    format!("{}:{}: {}", mutant.file.display(), mutant.line, mutant.summary())
}

impl Mutation<'_> {
    pub fn write(&self, report: &ReportOptions) -> Result<()> {
        report.send(|out| match report.format() {
            ReportFormat::Text => self.write_text(out),
            ReportFormat::Jsonl => self.write_jsonl(out),
            ReportFormat::Html => self.write_html(out),
            ReportFormat::Sarif => self.write_sarif(out),
            ReportFormat::Junit => self.write_junit(out),
            ReportFormat::Csv => self.write_csv(out),
        })
    }

    fn all(&self) -> impl Iterator<Item = (&Mutant, &Trial)> {
        self.mutants.iter().zip(self.trials)
    }

    fn names(&self, assertions: &[usize]) -> Vec<&str> {
        assertions.iter().map(|&assertion| self.assertions[assertion].name.as_str()).collect()
    }

    fn names_with(&self, trial: &Trial, verdict: Verdict) -> Vec<&str> {
        self.names(&trial.assertions_with(verdict))
    }

    fn outcome(&self, trial: &Trial) -> String {
        let mut text = in_words(trial.fate).to_owned();
        if trial.fate == Fate::Caught {
            return format!("{text} by {}", self.names_with(trial, Verdict::Violated).join(", "));
        }
        text.extend(trial.reason.iter().map(|reason| format!(": {reason}")));
        text.extend(
            trial.differs.map(|differs| if differs { ", with other output" } else { ", with the same output" }),
        );
        for verdict in [Verdict::Possible, Verdict::Unknown] {
            let names = self.names_with(trial, verdict);
            text.extend((!names.is_empty()).then(|| format!("; newly {verdict}: {}", names.join(", "))));
        }
        text
    }

    /// The survivors come first, so that the totals are what stays on the screen.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut survivors =
            Vec::from_iter(self.all().filter(|(_, it)| matches!(it.fate, Fate::Survived | Fate::Unchecked)));
        survivors.sort_by_key(|(_, trial)| trial.differs);
        for (mutant, trial) in survivors {
            writeln!(out, "{}: {}", escape(&title(mutant)), escape(&self.outcome(trial)))?;
            mutant.diff().lines().try_for_each(|line| writeln!(out, "{}", escape(&line.replace('\t', "    "))))?;
            writeln!(out)?;
        }

        let mut catchers = Vec::from_iter(self.trials.iter().map(|trial| trial.assertions_with(Verdict::Violated)));
        catchers.retain(|catchers| !catchers.is_empty());
        let mut table = Table::default();
        table.push(["assertion", "", "caught", "by it alone"].map(Into::into));
        for (index, assertion) in self.assertions.iter().enumerate() {
            let caught = catchers.iter().filter(|catchers| catchers.contains(&index));
            let counts = [caught.clone().count(), caught.filter(|catchers| catchers.len() == 1).count()];
            let [all, alone] = counts.map(|count| number(count).to_string());
            table.push([
                assertion.name.clone(),
                format!("{}:{}", assertion.file.display(), assertion.line),
                all,
                alone,
            ]);
        }
        table.write(out, "")?;
        if !catchers.is_empty() {
            let cover = cover::smallest(catchers);
            let size = if cover.is_smallest { "The smallest" } else { "A small" };
            writeln!(out, "\n{size} set that catches as much: {}", escape(&self.names(&cover.assertions).join(", ")))?;
        }

        let count = |fate| self.trials.iter().filter(|trial| trial.fate == fate).count();
        let fates = [Fate::Caught, Fate::Survived].into_iter().chain(APART.into_iter().filter(|&fate| count(fate) > 0));
        let fates = Vec::from_iter(fates.map(|fate| format!("{} {}", number(count(fate)), in_words(fate))));
        let (mutants, runs) = (counted(self.mutants.len(), "mutant"), counted(self.runs, "run"));
        writeln!(out, "\n{mutants}, on {runs}: {}", fates.join(", "))?;
        writeln!(out, "Caught {} that ran to their end", share(mutate::score(self.trials.iter())))?;
        if self.trials.iter().any(|trial| trial.differs == Some(true)) {
            let differing = self.trials.iter().filter(|trial| trial.differs == Some(true));
            writeln!(out, "Caught {} that ran to their end with other output", share(mutate::score(differing)))?;
        }
        Ok(())
    }

    fn write_jsonl(&self, out: &mut dyn Write) -> io::Result<()> {
        self.all().try_for_each(|(mutant, trial)| {
            let row = json!({
                "file": mutant.file.to_string_lossy(),
                "line": mutant.line,
                "function": mutant.change.function,
                "change": mutant.summary(),
                "fate": trial.fate,
                "caught_by": self.names_with(trial, Verdict::Violated),
                "possible": self.names_with(trial, Verdict::Possible),
                "unknown": self.names_with(trial, Verdict::Unknown),
                "differs": trial.differs,
                "reason": trial.reason,
                "diff": mutant.diff(),
            });
            jsonl::write_line(out, &row)
        })
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let records = self.all().map(|(mutant, trial)| {
            [
                mutant.file.display().to_string(),
                mutant.line.to_string(),
                mutant.change.function.clone().unwrap_or_default(),
                mutant.summary(),
                json!(trial.fate).as_str().unwrap_or_default().to_owned(),
                self.names_with(trial, Verdict::Violated).join(" "),
                trial.differs.map(|differs| differs.to_string()).unwrap_or_default(),
            ]
        });
        spreadsheet::write_records(out, ["file", "line", "function", "change", "fate", "caught_by", "differs"], records)
    }

    fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let cases = self.all().map(|(mutant, trial)| junit::Case {
            name: title(mutant),
            file: mutant.file.display().to_string(),
            line: mutant.line,
            ending: match trial.fate {
                Fate::Caught => None,
                Fate::Survived => Some("failure"),
                _ => Some("skipped"),
            },
            message: self.outcome(trial),
            details: mutant.diff(),
        });
        junit::write_cases(out, &Vec::from_iter(cases))
    }

    fn write_sarif(&self, out: &mut dyn Write) -> io::Result<()> {
        let rule = json!({ "id": "survivor", "shortDescription": { "text": "No assertion catches this change" } });
        let findings = self.all().filter(|(_, trial)| trial.fate == Fate::Survived).map(|(mutant, trial)| {
            json!({
                "ruleId": "survivor",
                "level": if trial.differs == Some(false) { "note" } else { "warning" },
                "message": sarif::message(&format!("{}: {}", mutant.summary(), self.outcome(trial))),
                "locations": [sarif::location(&mutant.file, mutant.line)],
                "properties": { "diff": mutant.diff() },
            })
        });
        sarif::write_log(out, vec![rule], findings.collect(), &[])
    }

    /// The page of `check`, with each mutant in place of a run.
    fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let runs = self.all().map(|(mutant, trial)| {
            let answer = |assertion: usize| match trial.news.get(assertion) {
                Some(&verdict) => Answer { verdict, reason: None },
                None => Answer { verdict: Verdict::Unknown, reason: Some(self.outcome(trial).into()) },
            };
            let label = format!("{}: {}", title(mutant), self.outcome(trial));
            CheckedRun::imagined(&label, (0..self.assertions.len()).map(answer).collect())
        });
        let build = CheckedBuild { id: "mutants".to_owned(), commit: None, has_inputs: true };
        let listed = Vec::from_iter(self.assertions.iter().map(|_| Vec::new()));
        html::write(out, &Results::of_one_build(self.assertions, build, runs.collect()), &listed, &[])
    }
}
