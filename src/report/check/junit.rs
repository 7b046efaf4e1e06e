//! JUnit XML: a test case for each assertion.

use std::io::{self, Write};

use retrocheck_batch::results::{CheckResults, VerdictCounts};
use retrocheck_batch::wording::escape;
use retrocheck_explain::Violation;
use retrocheck_monitor::Verdict;

use super::text::write_violations;
use super::warnings::Warning;
use crate::report::output::junit::{TestCase, write_cases};
use crate::report::output::omissions::{HOW_TO_FORGET, Omissions};

/// `failing` has the verdicts that fail a check.
pub fn write(
    out: &mut dyn Write,
    results: &CheckResults,
    listed: &[Vec<Violation>],
    errors: &[String],
    omissions: &Omissions,
    failing: &[Verdict],
) -> io::Result<()> {
    let mut cases = Vec::new();
    for (index, assertion) in results.assertions.iter().enumerate() {
        let counts = VerdictCounts::of_assertion(results, index);
        let fails = assertion.severity().is_none() && failing.iter().any(|&verdict| counts.count(verdict) > 0);
        let mut details = format!("{}\n", escape(&assertion.text)).into_bytes();
        write_violations(&mut details, results, index, &listed[index])?;
        cases.push(TestCase {
            name: assertion.name.clone(),
            file: assertion.file.to_string_lossy().into_owned(),
            line: assertion.line,
            // What was not shown to hold has not passed.
            ending: if fails { Some("failure") } else { (counts.worst() != Some(Verdict::Holds)).then_some("skipped") },
            message: counts.to_string(),
            details: String::from_utf8_lossy(&details).into_owned(),
        });
    }
    let of_the_check = |name: &str, ending, message: &String, details: &str| TestCase {
        name: name.to_owned(),
        file: "retrocheck".to_owned(),
        line: 1,
        ending: Some(ending),
        message: message.clone(),
        details: details.to_owned(),
    };
    let Omissions { missing, sample } = omissions;
    cases.extend(errors.first().map(|first| of_the_check("every run is checked", "error", first, &errors.join("\n"))));
    cases.extend(missing.iter().map(|missing| of_the_check("every run is stored", "error", missing, HOW_TO_FORGET)));
    cases.extend(sample.iter().map(|sample| of_the_check("every run is recorded", "skipped", sample, "")));
    let warnings = Vec::from_iter(Warning::all(results).iter().map(ToString::to_string));
    let of_warnings = |first| of_the_check("no annotation has a warning", "skipped", first, &warnings.join("\n"));
    cases.extend(warnings.first().map(of_warnings));
    write_cases(out, &cases)
}
