//! The formats for programs, with a record for each mutant or each survivor.

use std::io::{self, Write};

use retrocheck_replay::Verdict;
use serde_json::json;

use super::{DIFF_HEAD, Mutation, diff_lines, title};
use crate::mutate::Fate;
use crate::report::{jsonl, junit, sarif, spreadsheet};

impl Mutation<'_> {
    pub(super) fn write_jsonl(&self, out: &mut dyn Write) -> io::Result<()> {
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

    pub(super) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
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

    pub(super) fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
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

    pub(super) fn write_sarif(&self, out: &mut dyn Write) -> io::Result<()> {
        let rule = sarif::Rule {
            id: "survivor",
            description: "No assertion catches this change",
            help: "retrocheck made this small change to the code, and no run violated an assertion that it had kept. \
                   Add one that the change would break, or a run that shows the difference.",
            level: "warning",
            tags: &[],
        };
        let findings = self.all().filter(|(_, trial)| trial.fate == Fate::Survived).map(|(mutant, trial)| {
            let changed_lines = diff_lines(mutant).into_iter().skip(DIFF_HEAD).filter(|it| it.starts_with(['-', '+']));
            sarif::Finding {
                rule: 0,
                kind: "fail",
                level: if trial.differs == Some(false) { "note" } else { "warning" },
                message: vec![format!("{}: {}", mutant.summary(), self.outcome(trial))],
                file: &mutant.file,
                line: mutant.line,
                identity: mutant.change.function.iter().cloned().chain(changed_lines).collect(),
                properties: json!({ "diff": mutant.diff() }),
            }
        });
        sarif::Log { rules: vec![rule], findings: findings.collect(), ..Default::default() }.write(out)
    }
}
