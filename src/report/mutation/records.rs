//! The formats for programs, with a record for each mutant or each survivor.

use std::io::{self, Write};

use retrocheck_monitor::Verdict;
use retrocheck_mutate::MutantFate;
use serde_json::json;

use super::{DIFF_HEAD, MutationReport, diff_lines, title};
use crate::report::output::csv::write_records;
use crate::report::output::jsonl::write_line;
use crate::report::output::{junit, sarif};

impl MutationReport<'_> {
    pub(super) fn write_jsonl(&self, out: &mut dyn Write) -> io::Result<()> {
        self.all().try_for_each(|(mutant, result)| {
            let row = json!({
                "file": mutant.file.to_string_lossy(),
                "line": mutant.line,
                "function": mutant.change.function,
                "change": mutant.summary(),
                "fate": result.fate,
                "caught_by": self.names_with(result, Verdict::Violated),
                "possible": self.names_with(result, Verdict::Possible),
                "unknown": self.names_with(result, Verdict::Unknown),
                "differs": result.differs,
                "reason": result.reason,
                "diff": mutant.diff(),
            });
            write_line(out, &row)
        })
    }

    pub(super) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let records = self.all().map(|(mutant, result)| {
            [
                mutant.file.display().to_string(),
                mutant.line.to_string(),
                mutant.change.function.clone().unwrap_or_default(),
                mutant.summary(),
                json!(result.fate).as_str().unwrap_or_default().to_owned(),
                self.names_with(result, Verdict::Violated).join(" "),
                result.differs.map(|differs| differs.to_string()).unwrap_or_default(),
            ]
        });
        write_records(out, ["file", "line", "function", "change", "fate", "caught_by", "differs"], records)
    }

    pub(super) fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let cases = self.all().map(|(mutant, result)| junit::TestCase {
            name: title(mutant),
            file: mutant.file.display().to_string(),
            line: mutant.line,
            ending: match result.fate {
                MutantFate::Caught => None,
                MutantFate::Survived => Some("failure"),
                _ => Some("skipped"),
            },
            message: self.outcome(result),
            details: mutant.diff(),
        });
        junit::write_cases(out, &Vec::from_iter(cases))
    }

    pub(super) fn write_sarif(&self, out: &mut dyn Write) -> io::Result<()> {
        let rule = sarif::SarifRule {
            id: "survivor",
            description: "No assertion catches this change",
            help: "retrocheck made this small change to the code, and no run violated an assertion that it had kept. \
                   Add one that the change would break, or a run that shows the difference.",
            level: "warning",
            tags: &[],
        };
        let findings = self.all().filter(|(_, result)| result.fate == MutantFate::Survived).map(|(mutant, result)| {
            let changed_lines = diff_lines(mutant).into_iter().skip(DIFF_HEAD).filter(|it| it.starts_with(['-', '+']));
            sarif::SarifResult {
                rule: 0,
                kind: "fail",
                level: if result.differs == Some(false) { "note" } else { "warning" },
                message: vec![format!("{}: {}", mutant.summary(), self.outcome(result))],
                file: &mutant.file,
                line: mutant.line,
                identity: mutant.change.function.iter().cloned().chain(changed_lines).collect(),
                properties: json!({ "diff": mutant.diff() }),
            }
        });
        sarif::SarifLog { rules: vec![rule], findings: findings.collect(), ..Default::default() }.write(out)
    }
}
